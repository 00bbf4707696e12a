"""The one error that every interface shows to its user as it stands."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from studio.text import storable
from studio.validation_messages import describe_error

MAX_PROBLEMS = 20

# A line may quote a name or a value of any length. Its ends say where, and what is wrong.
_LONG_LINE = re.compile(r"^(.{600}).+(.{300})$", re.MULTILINE)
_TABLE_FLAG = re.compile(
    r" \(--(question|answer|source|ignore|sheet|passing-label|check)(?: (\w+))?\)"
    r"|--((?:answer|read)-pattern(?=: )|labels(?= needs)|responses(?= that))"
)


class StudioError(Exception):
    """What a program that uses `studio.sdk` catches. The message names the cause."""


class InputError(StudioError):
    """Something a person supplied cannot be used. Each problem is a sentence naming the cause."""

    def __init__(self, *problems: str) -> None:
        self.problems = [storable(_LONG_LINE.sub(r"\1…\2", problem)) for problem in problems]
        super().__init__("\n".join(self.problems))


class PartError(ValueError):
    """What is wrong with one part of an input. Whoever catches it knows the place."""


@contextmanager
def reported(place: object = "") -> Iterator[None]:
    """Turns what is wrong with an input into an InputError that says where."""
    prefix = f"{place}: " if place else ""
    try:
        yield
    except ValidationError as error:
        raise InputError(*(prefix + problem for problem in problems_by_path(error))) from None
    except PartError as error:
        raise InputError(f"{prefix}{error}") from None
    except InputError as error:
        if not place:
            raise
        raise InputError(*(prefix + problem for problem in error.problems)) from None


def replace_flags(sentence: str, with_parameters: bool) -> str:
    """Rewrite the table flags in `sentence` as REST and Python parameters, or else remove them."""

    def replace(match: re.Match[str]) -> str:
        if match[3]:  # The flag is the sentence's subject or prefix.
            return match[3].replace("-", "_" if with_parameters else " ")
        value = f"={match[2]}" if match[2] else ""
        return f" ({match[1].replace('-', '_')}{value})" if with_parameters else ""

    return _TABLE_FLAG.sub(replace, sentence)


@contextmanager
def flags_as_parameters() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(replace_flags(problem, True) for problem in error.problems)) from None


def describe_installation(package: str) -> str:
    """Return the commands that install the optional `package` into this interpreter."""
    python, requirement = shlex.quote(sys.executable), shlex.quote(package)
    return (
        f"Install it with `uv pip install --python {python} {requirement}` "
        f"or `{python} -m pip install {requirement}`."
    )


def problems_by_path(error: ValidationError) -> list[str]:
    """Pydantic's complaints, each after its dotted path, and with no value: one may be a key."""
    problems = []
    for detail in error.errors()[:MAX_PROBLEMS]:
        said = describe_error(detail)
        path = ".".join(map(str, detail["loc"])).replace("\n", " ")
        problems.append(f"{path}: {said}" if path else said)
    return problems


def problems_by_name(error: ValidationError) -> list[tuple[str, str]]:
    """Each of pydantic's complaints as (the attribute's name or "", a sentence)."""
    problems = []
    for detail in error.errors():
        name, *path = detail["loc"] or ("",)
        sentence = describe_error(detail)
        if path and isinstance(index := path[0], int):
            sentence = f"{', '.join([f'Item {index + 1}', *map(str, path[1:2])])}: {sentence}"
        problems.append((str(name), sentence))
    return problems
