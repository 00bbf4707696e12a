"""Templates as classes. One is written out as source from what it holds, and then read as any is.

A class from a notebook, a REPL or `exec` has no source of its own to fetch.
"""

import ast
import inspect
import numbers
import textwrap
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import MISSING, dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any, get_type_hints

from studio.sdk.errors import StudioError
from studio.sdk.primitives import Primitive, Written


class BaseAnswer:
    """Subclass it, with a VerifiedField for each thing that a response must get right."""


@dataclass
class _Declared:
    function: str
    arguments: dict[str, Any]


def VerifiedField(
    description: str,
    ground_truth: Any,
    verify_with: Primitive,
    weight: float = 1.0,
    extraction_hint: str | None = None,
    **more: Any,
) -> Any:
    """A judge reads the value as `description` says, and `verify_with` compares it."""
    given = {"description": description, "ground_truth": ground_truth, "verify_with": verify_with}
    given |= {"weight": weight} if weight != 1 else {}
    given |= {"extraction_hint": extraction_hint} if extraction_hint else {}
    if type(verify_with).__name__.startswith("Trace"):
        given["default"] = False  # Karenina cannot run such a field without one.
    more.pop("default_factory", None)  # No default is ever applied.
    return _Declared("VerifiedField", given | more)


def Field(default: Any = ..., *, description: str = "", **more: Any) -> Any:
    """For a template with a hand-written `verify`. Constraints such as `ge` are not applied."""
    default = more["default_factory"]() if more.get("default_factory") else default
    given = {} if default is ... else {"default": default}
    return _Declared("Field", given | {"description": description})


def source_of(template: type[BaseAnswer]) -> str:
    if not (isinstance(template, type) and issubclass(template, BaseAnswer)):
        raise StudioError("A template is a subclass of BaseAnswer, or its source as text.")
    body = "\n".join(_statements(template)) or "pass"
    return f"class Answer(BaseAnswer):\n{textwrap.indent(body, '    ')}\n"


def _statements(template: type) -> Iterator[str]:
    members: dict[str, Any] = {}
    types: dict[str, Any] = {}
    for parent in reversed(template.__mro__[:-1]):
        members |= vars(parent)
        types |= inspect.get_annotations(parent)
    with suppress(NameError, TypeError):  # Those that stay as text are read as source.
        types |= get_type_hints(template)
    for name, kind in types.items():
        written = kind if isinstance(kind, str) else inspect.formatannotation(kind)
        yield f"{name}: {written}" + (
            f" = {_field(name, members[name])}" if name in members else ""
        )
    for name, member in members.items():
        if name in types or (name.startswith("__") and not _is_own_method(name, member)):
            continue
        if name == "VerificationStrategy":
            rule = _written(name, getattr(member, "verify_strategy", None))
            yield f"\nclass VerificationStrategy:\n    verify_strategy = {rule}"
        elif inspect.isfunction(member):
            yield f"\n{_method(name, member)}"
        else:
            yield f"{name} = {_field(name, member)}"


def _is_own_method(name: str, member: object) -> bool:
    return inspect.isfunction(member) and not name.startswith("__annotate")


def _field(name: str, value: Any) -> str:
    if type(value).__name__ == "FieldInfo":
        given = (
            {} if value.is_required() else {"default": value.get_default(call_default_factory=True)}
        )
        value = Field(**given, description=value.description or "")
    if not isinstance(value, _Declared):
        return _written(name, value)
    lines = [f"    {key}={_written(name, part)},\n" for key, part in value.arguments.items()]
    return f"{value.function}(\n{''.join(lines)})"


def _written(name: str, value: Any) -> str:
    match value:
        case Written():
            own = {k: v for k, v in vars(value).items() if v != getattr(type(value), k, MISSING)}
            if own.get("mode") == "percentage" and "tolerance" in own:  # Karenina lacks that mode.
                own |= {"mode": "relative", "tolerance": Decimal(str(own["tolerance"])) / 100}
            settings = ", ".join(f"{key}={_written(name, part)}" for key, part in own.items())
            return f"{type(value).__name__}({settings})"
        case Enum():
            return _written(name, value.value)
        case None | bool():
            return repr(value)
        case str() | date():
            return repr(str(value))
        case numbers.Integral():
            return repr(int(value))
        case Decimal():
            return str(value) if Decimal(repr(float(value))) == value else repr(str(value))
        case numbers.Real():
            return repr(float(value))
        case Mapping():
            pairs = (f"{_written(name, k)}: {_written(name, v)}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
        case Set() | Sequence():
            items = [_written(name, item) for item in value]
            return f"[{', '.join(sorted(items) if isinstance(value, Set) else items)}]"
        case _ if hasattr(value, "tolist"):  # From numpy or pandas.
            return _written(name, value.tolist())
    raise StudioError(
        f"{name}: A template holds plain values, and this is a {type(value).__name__}."
    )


def _method(name: str, function: Any) -> str:
    """It is translated, never run, so its source is needed."""
    with suppress(OSError, SyntaxError):
        source = inspect.getsource(function.__code__)
        # As a block, so that text over several lines keeps its own indentation.
        tree = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
        node = next((n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)), None)
        code = function.__code__
        # A file that was edited since it was loaded has something else on those lines.
        if node and node.name == code.co_name and all(word in source for word in code.co_names):
            node.name = name
            return ast.unparse(node)
    raise StudioError(
        f"The source of the method “{name}” cannot be found, so its checks would be lost. Write "
        "them as VerifiedFields, or give the template's source as text."
    )
