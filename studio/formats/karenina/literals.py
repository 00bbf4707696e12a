"""Values in Python source, read from its syntax tree. Nothing is executed."""

import ast
import warnings
from dataclasses import dataclass
from typing import Any

from studio.errors import InputError
from studio.text import quoted, storable

MAX_SOURCE_CHARACTERS = 200_000
MAX_DEPTH = 50
# Constants can refer to each other, so a short source can spell a huge value.
_MAX_VALUE_SIZE = 2 * MAX_SOURCE_CHARACTERS
_TOO_DEEP = "The template is nested too deeply."


@dataclass
class Call:
    """A call as it is written, such as ExactMatch(normalize=["strip"])."""

    name: str
    positional: list[Any]
    keywords: dict[str, Any]

    def __repr__(self) -> str:
        return f"{self.name}(…)"


def parse(source: str) -> ast.Module:
    if len(source) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"A template can have at most {MAX_SOURCE_CHARACTERS:,} characters.")
    try:
        # A pattern such as "\d" in a plain string makes Python warn, yet means what it says.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        where = f"Line {error.lineno}: " if error.lineno else ""
        raise InputError(f"{where}The template is not valid Python: {error.msg}.") from None
    except ValueError:
        raise InputError("The template holds a character that is not text.") from None
    except RecursionError, MemoryError:
        raise InputError(_TOO_DEEP) from None


def name_of(node: ast.expr | None) -> str:
    """The last part of a name: List for both List and typing.List."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def assignments(body: list[ast.stmt]) -> dict[str, ast.expr]:
    found = {}
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value
            ):
                found[name] = value
    return found


class Literals:
    def __init__(self, module: ast.Module) -> None:
        self.constants = assignments(module.body)
        self._size = 0

    def read(self, node: ast.expr, depth: int = 0) -> Any:
        self.spend(1, depth)
        depth += 1
        match node:
            case ast.Constant(str(text)):
                self.spend(len(text), depth - 1)
                return storable(text)
            case ast.Constant(int(number)) if number.bit_length() > 600:
                raise InputError(f"Line {node.lineno}: This number is too large.")
            case ast.Constant(int() | float() | None):
                return node.value
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                if isinstance(value := self.read(operand, depth), int | float):
                    return -value if isinstance(sign, ast.USub) else value
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self.read(item, depth) for item in items]
            case ast.Dict(keys, values) if all(keys):
                names = [str(self.read(key, depth)) for key in keys if key]
                return dict(zip(names, (self.read(v, depth) for v in values), strict=True))
            case ast.Name(name) if name in self.constants:
                return self.read(self.constants[name], depth)
            case ast.Call(callee, positional, named) if name_of(callee)[:1].isupper() and all(
                keyword.arg for keyword in named
            ):
                keywords = {str(k.arg): self.read(k.value, depth) for k in named}
                return Call(name_of(callee), [self.read(a, depth) for a in positional], keywords)
        raise InputError(f"Line {node.lineno}: {shown(node)} is not a plain value, and is not run.")

    def spend(self, size: int, depth: int) -> None:
        """Counts one step of reading against the limits."""
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        self._size += size
        if self._size > _MAX_VALUE_SIZE:
            raise InputError("The template's values are too large.")


def shown(node: ast.expr | ast.stmt) -> str:
    try:
        return quoted(ast.unparse(node), 60)
    except RecursionError, ValueError:
        return "This"
