import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from pydantic import BaseModel

from studio.backup import FORMAT, VERSION
from studio.errors import InputError

_CHUNK_BYTES = 2**20
_DAMAGE = (gzip.BadGzipFile, zlib.error, ValueError)


class Header(BaseModel):
    rows: int
    migrations: list[tuple[str, str]]


class Heading(BaseModel):
    table: str
    columns: list[str]
    last_id: int | None


class Reader:
    """Goes through a backup a row at a time, after a quick pass that tests its checksum."""

    def __init__(self, file: BinaryIO) -> None:
        unpacked = gzip.GzipFile(fileobj=file, mode="rb")
        if (first := _first_line(unpacked)) is None:
            raise InputError("This is not a file that `studio backup` made, or it is damaged.")
        if first.get("version") != VERSION:
            raise too_new()
        try:
            self.header, start = Header.model_validate(first), unpacked.tell()
            while unpacked.read(_CHUNK_BYTES):
                pass
        except EOFError:
            raise InputError("The backup is cut off.") from None
        except _DAMAGE:
            raise damaged() from None
        unpacked.seek(start)
        self._lines = io.BufferedReader(unpacked, _CHUNK_BYTES)
        self._heading: Any = None
        self.done = 0

    def tables(self) -> Iterator[tuple[Heading, Iterator[Any]]]:
        """Each table's rows must be read before the next is asked for."""
        try:
            if next(self._rows(), None) is not None:
                raise damaged()
            while self._heading != {"end": self.done}:
                yield Heading.model_validate(self._heading), self._rows()
        except ValueError:
            raise damaged() from None
        if self._lines.read(1):
            raise damaged()

    def _rows(self) -> Iterator[Any]:
        self._heading = None
        for value in map(orjson.loads, self._lines):
            if isinstance(value, dict):
                self._heading = value
                return
            self.done += 1
            yield value


def is_backup(path: Path) -> bool:
    with gzip.open(path) as file:
        return _first_line(file) is not None


def damaged() -> InputError:
    return InputError("The backup is damaged.")


def too_new() -> InputError:
    return InputError("The backup is from a later release. Upgrade this installation first.")


def _first_line(file: gzip.GzipFile) -> dict[str, Any] | None:
    try:
        first = orjson.loads(file.readline(_CHUNK_BYTES))
    except (*_DAMAGE, EOFError):
        return None
    return first if isinstance(first, dict) and first.get("format") == FORMAT else None
