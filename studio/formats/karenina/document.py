"""A checkpoint as JSON: its shape, and its questions one at a time."""

import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from math import isfinite
from pathlib import PurePath
from typing import Any, BinaryIO, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from studio.errors import InputError, problems_by_path
from studio.formats import json_lists
from studio.formats.cells import TOO_DEEP
from studio.formats.limits import MAX_NESTING, RowError
from studio.text import counted, quoted, storable

Json = dict[str, Any]

ELEMENTS, PROPERTIES = "dataFeedElement", "additionalProperty"
MAX_NOTES = 40

_SUSPECT = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_REPLACED = "A NUL, or half of a character, was replaced by “\ufffd”."


class Notes:
    """Warnings, each said once with the questions that it is about."""

    def __init__(self) -> None:
        self.about = ""
        # For each: the first question, the latest, and how many.
        self._found: dict[str, tuple[str, str, int]] = {}
        self._left_out = 0

    def add(self, note: str, always: bool = True) -> None:
        """Notes that are not `always` said are those of which a file can hold any number."""
        first, latest, count = self._found.get(note, (self.about, None, 0))
        if count or always or len(self._found) < MAX_NOTES:
            self._found[note] = first, self.about, count + (latest != self.about)
        else:
            self._left_out += 1

    def sentences(self) -> list[str]:
        said = []
        for note, (first, _, count) in self._found.items():
            who = f"{count:,} questions, first" if count > 1 else "Question"
            said.append(f"{who} {quoted(first, 120)}: {note}" if first else note)
        more = f"{counted(self._left_out, 'more warning')} about templates."
        return [*said, more] if self._left_out else said


class _Number(str):
    """One that no database holds. It is text to us, and is written back as it came."""

    __slots__ = ()


def _integer(text: str) -> int | str:
    return int(text) if len(text) < 21 and -(2**63) <= int(text) < 2**64 else _Number(text)


def _fraction(text: str) -> float | str:
    return float(text) if isfinite(float(text)) else _Number(text)


_DECODER = json.JSONDecoder(parse_int=_integer, parse_float=_fraction, parse_constant=_Number)


def loads(source: str, notes: Notes | None = None) -> Any:
    """Raises RowError."""
    try:
        value = _DECODER.decode(source)
    except json.JSONDecodeError as error:
        raise RowError(f"This is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise RowError(TOO_DEEP) from None
    if source.count("{") + source.count("[") > MAX_NESTING or _SUSPECT.search(source):
        return _storable(value, 0, notes or Notes())
    return value


def dumps(value: object, indented: bool = False) -> bytes:
    option = orjson.OPT_PASSTHROUGH_SUBCLASS | orjson.OPT_INDENT_2 * indented
    return orjson.dumps(value, lambda number: orjson.Fragment(str(number)), option)


def unpacked(value: Any, notes: Notes | None = None) -> Any:
    """Karenina writes some lists and objects as JSON inside a string."""
    with suppress(RowError):
        return loads(value, notes) if isinstance(value, str) else value
    return value


def _storable(value: Any, depth: int, notes: Notes) -> Any:
    # Our own part of a file holds a question's metadata a few levels further down.
    if depth > 2 * MAX_NESTING:
        raise RowError(TOO_DEEP)
    if isinstance(value, list):
        return [_storable(item, depth + 1, notes) for item in value]
    if isinstance(value, dict):
        return {_storable(k, 0, notes): _storable(v, depth + 1, notes) for k, v in value.items()}
    if isinstance(value, str) and (text := storable(value)) != value:
        notes.add(_REPLACED)
        return text
    return value


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Property(_Shape):
    type: Literal["PropertyValue"] | None = Field(None, alias="@type")
    name: str


class Rating(_Shape):
    type: Literal["Rating"] | None = Field(None, alias="@type")
    name: str
    description: str | None = None
    best: float = Field(1, alias="bestRating", allow_inf_nan=False)
    worst: float = Field(0, alias="worstRating", allow_inf_nan=False)
    kind: str = Field(alias="additionalType")
    properties: list[Property] | None = Field(None, alias=PROPERTIES)


class _Answer(_Shape):
    type: Literal["Answer"] | None = Field(None, alias="@type")
    text: str


class _Code(_Shape):
    type: Literal["SoftwareSourceCode"] | None = Field(None, alias="@type")
    text: str
    language: Literal["Python"] | None = Field(None, alias="programmingLanguage")


class _Question(_Shape):
    type: Literal["Question"] | None = Field(None, alias="@type")
    text: str
    answer: _Answer = Field(alias="acceptedAnswer")
    code: _Code = Field(alias="hasPart")
    rating: list[Rating] | None = None
    keywords: list[str] | None = None
    properties: list[Property] | None = Field(None, alias=PROPERTIES)


class Element(_Shape):
    type: Literal["DataFeedItem"] | None = Field(None, alias="@type")
    id: str | None = Field(None, alias="@id")
    item: _Question
    keywords: list[str] | None = None


class Root(_Shape):
    type: Literal["DataFeed"] | None = Field(None, alias="@type")
    name: str = Field(min_length=1)
    description: str | None = None
    rating: list[Rating] | None = None
    scenarios: list[Json] | None = Field(None, alias="hasPart")
    properties: list[Property] | None = Field(None, alias=PROPERTIES)


def checked[M: BaseModel](shape: type[M], value: object) -> M:
    """Raises RowError, naming the place."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise RowError(problems_by_path(error)[0]) from None


def properties_of(owner: Json) -> Json:
    """Where a name is repeated, the last wins."""
    return {entry["name"]: entry.get("value") for entry in owner.get(PROPERTIES) or ()}


def set_properties(owner: Json, values: Json, without: Container[str] = ()) -> None:
    """Each takes the place of any of its name. The names `without` go."""
    fresh = {
        name: {"@type": "PropertyValue", "name": name} | ({} if value is None else {"value": value})
        for name, value in values.items()
    }
    old = owner.get(PROPERTIES) or []
    entries = [
        fresh.pop(entry["name"], None) if entry["name"] in values else entry
        for entry in old
        if entry["name"] in values or entry["name"] not in without
    ]
    if old or fresh:
        owner[PROPERTIES] = [*filter(None, entries), *fresh.values()]


def is_checkpoint(stream: BinaryIO, filename: str) -> bool:
    suffix = PurePath(filename).suffix.lower()
    if suffix != ".json":
        return suffix == ".jsonld"
    stream.seek(0)
    head = stream.read(2**20).replace(b"\0", b"")  # Which leaves ASCII, of UTF-16 too.
    with suppress(InputError):
        if ELEMENTS.encode() in head or b'"@context"' in head:
            return any(name == ELEMENTS for name, _ in members(stream))
    return False


def members(stream: BinaryIO) -> Iterator[tuple[str, str | None]]:
    """Each key with its value's source. The questions' key comes bare, then with each of them."""
    with json_lists.opened(stream) as cursor:
        if cursor.peek() != "{":
            start = f"starts with {quoted(cursor.peek())}" if cursor.peek() else "is empty"
            raise InputError(f"A checkpoint is one JSON object, but this file {start}.")
        for name in cursor.names():
            if name != ELEMENTS:
                yield name, cursor.value()
                continue
            if cursor.peek() != "[":
                raise InputError(f"{ELEMENTS}: This must be a list of questions.")
            yield name, None
            yield from ((name, cursor.value()) for _ in cursor.members("[", "]"))
        if cursor.peek():
            raise InputError("The JSON ends, but the file goes on. It must hold one checkpoint.")
