"""A JSON file that is a list of objects, or an object that holds such lists. Read in pieces."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from studio.errors import InputError
from studio.formats.cells import TOO_DEEP
from studio.formats.limits import MAX_LINE_CHARACTERS, Problems
from studio.formats.records import Record, objects
from studio.text import storable

_BLOCK = 2**16
_MARK = re.compile(r"\S|\Z")
_SKIMMER = json.JSONDecoder(parse_int=str, parse_float=str)


class _Cursor:
    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self._buffer, self._at, self._lines = text, "", 0, 1

    def peek(self) -> str:
        while not (mark := _MARK.search(self._buffer, self._at)) or not mark[0]:
            self._at = len(self._buffer)
            if not self._more():
                return ""
        self._at = mark.start()
        return mark[0]

    def take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self.error(f"Expecting {' or '.join(marks)}", self._at)
        self._at += 1
        return mark

    def value(self) -> str:
        """The source of the next value."""
        self.peek()
        while True:
            try:
                _, end = _SKIMMER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                fault = self.error(error.msg.removesuffix(" at"), error.pos)
                if len(self._buffer) - self._at > MAX_LINE_CHARACTERS:
                    raise InputError(f"{fault} Or one item holds more than 16 MB.") from None
                if not self._more():
                    raise fault from None
            except RecursionError:
                raise InputError(TOO_DEEP) from None
            else:
                # A number near the end of the buffer may go on.
                if end + 2 < len(self._buffer) or not self._more():
                    source, self._at = self._buffer[self._at : end], end
                    return source

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of a list or an object, for the caller to read it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take("," + closing) == ",":
            yield

    def names(self) -> Iterator[str]:
        """Stops before each value of an object."""
        for _ in self.members("{", "}"):
            if self.peek() != '"':
                raise self.error("Expecting a name in quotation marks", self._at)
            name = storable(json.loads(self.value()))
            self.take(":")
            yield name

    def error(self, cause: str, at: int) -> InputError:
        line = self._lines + self._buffer.count("\n", 0, at)
        return InputError(f"Line {line}: This is not valid JSON: {cause}.")

    def _more(self) -> bool:
        if block := self._text.read(max(_BLOCK, len(self._buffer) - self._at)):
            self._lines += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + block, 0
        return bool(block)


@contextmanager
def opened(stream: BinaryIO) -> Iterator[_Cursor]:
    stream.seek(0)
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        yield _Cursor(text)
    except UnicodeError:
        raise InputError(f"Part of the file is not {encoding} text. Save it as UTF-8.") from None
    finally:
        if not stream.closed:
            text.detach()  # Or the wrapper would close the caller's stream.


def _lists(cursor: _Cursor) -> Iterator[tuple[str, str]]:
    """The source of each item of each list in an object, with the list's name."""
    for name in cursor.names():
        if cursor.peek() == "[":
            yield from ((name, cursor.value()) for _ in cursor.members("[", "]"))
        else:
            cursor.value()


def is_list(stream: BinaryIO) -> bool:
    stream.seek(0)
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*\[\s*\{", stream.read(1024)))


def list_names(stream: BinaryIO) -> list[str] | None:
    """Empty if the file is one list. None if it is really JSONL."""
    with opened(stream) as cursor:
        if not cursor.peek():
            raise InputError("The file is empty.")
        if cursor.peek() == "[":
            return []
        if cursor.peek() != "{":
            raise InputError(f"JSON starts with [ or {{, but this starts with “{cursor.peek()}”.")
        names = {name: None for name, item in _lists(cursor) if item.startswith("{")}
        if cursor.peek() == "{":
            return None
        if cursor.peek():
            cursor.take("{")
    if not names:
        raise InputError('The file must hold a list of objects, such as [{"question": "…"}].')
    return list(names)


def items(stream: BinaryIO, name: str | None, problems: Problems) -> Iterator[tuple[int, Record]]:
    with opened(stream) as cursor:
        if name is None:
            sources = (cursor.value() for _ in cursor.members("[", "]"))
        else:
            sources = (item for inside, item in _lists(cursor) if inside == name)
        yield from objects(enumerate(sources, 1), problems)
        if cursor.peek():
            raise InputError("The JSON ends, but the file goes on. It must hold just one list.")
