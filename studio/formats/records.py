"""Turns the bytes of each type of file into records. It knows nothing of what columns mean."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

lazy import chardet
lazy from clevercsv import Detector

from studio.errors import InputError
from studio.formats.cells import TOO_LONG, parse_json
from studio.formats.limits import (
    MAX_CELL_CHARACTERS,
    MAX_COLUMNS,
    MAX_LINE_CHARACTERS,
    MAX_ROWS,
    Problems,
    RowError,
)
from studio.text import storable

# The column that marks a file as one of our own exports.
TEMPLATE = "studio:template"

Record = dict[str, Any]
# Rows of cells, each with the line that it starts on. Every call starts again from the top.
Grid = Callable[[], Iterator[tuple[int, list[str]]]]

_ENCODING_SAMPLE_BYTES = 2**20
_SEPARATOR_SAMPLE_CHARACTERS = 8192
_SEPARATORS = [",", ";", "\t", "|"]
# Ends a table that was copied from a chat.
_FENCE = "```"


@dataclass
class Records:
    """Every call of `read` starts again from the top, and gives each record with its line."""

    columns: list[str]
    read: Callable[[Problems], Iterator[tuple[int, Record]]]
    has_header: bool = True
    # Complete once `read` has run to its end.
    warnings: list[str] = field(default_factory=list)
    # What the number that comes with each record counts.
    unit: str = "Line"
    # In rows of cells, the header's line, or 0 if there is none.
    header_row: int | None = None


def with_keys(
    read: Callable[[Problems], Iterator[tuple[int, Record]]], unit: str, limit: int | None
) -> Records:
    # Any record may bring a new key, so all are read before a column is given a role.
    columns: Record = {}
    problems = Problems(unit)
    for count, (_, record) in enumerate(islice(read(problems), limit), 1):
        columns |= record
        check_length(count)
        check_width(len(columns))
    problems.raise_if_any()
    if not columns:
        raise InputError("The file is empty.")
    return Records(list(columns), read, unit=unit)


def json_lines(stream: BinaryIO, problems: Problems) -> Iterator[tuple[int, Record]]:
    def sources() -> Iterator[tuple[int, str]]:
        # JSON is Unicode by definition, and the standard library tells its forms apart.
        stream.seek(0)
        for line, text in enumerate(_lines(stream, json.detect_encoding(stream.read(4))), 1):
            if text.strip() in ("[", "{"):
                raise problems.error(f"Line {line}: JSONL has one whole object on each line.")
            if not (text.isspace() or text.startswith(_FENCE)):
                yield line, text.strip("\ufeff\r\n")

    return objects(sources(), problems)


def objects(sources: Iterator[tuple[int, str]], problems: Problems) -> Iterator[tuple[int, Record]]:
    for number, source in sources:
        try:
            if not isinstance(record := parse_json(source), dict):
                raise RowError('This must be one JSON object, such as {"question": "…"}.')
        except RowError as error:
            problems.add(number, error)
        else:
            yield number, record


def delimited(
    stream: BinaryIO, usual_separator: str, is_known: Callable[[str], bool]
) -> tuple[Grid, list[str]]:
    """The rows of a CSV or TSV file, and warnings."""

    stream.seek(0)
    found = chardet.detect(stream.read(_ENCODING_SAMPLE_BYTES), max_bytes=_ENCODING_SAMPLE_BYTES)
    # An ASCII start says nothing of the rest.
    encoding = "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])
    sample = ""
    for text in _lines(stream, encoding):
        sample += text[:_SEPARATOR_SAMPLE_CHARACTERS] if text.strip() else ""
        if len(sample) >= _SEPARATOR_SAMPLE_CHARACTERS:
            break
    separator = _separator(sample, usual_separator, is_known)
    guessed = f"The text was read as {encoding}. If letters look wrong, save the file as UTF-8."
    warnings = [] if encoding.lower().startswith("utf") else [guessed]
    # Spaces belong to the separator only where one comes before every unquoted cell.
    bare = re.sub(r'"[^"]*"', '""', sample)
    spaced = separator in bare and not re.search(rf"{re.escape(separator)}[^ \"\r\n]", bare)
    return partial(_rows, stream, encoding, separator, spaced), warnings


def _separator(sample: str, usual: str, is_known: Callable[[str], bool]) -> str:
    lines = sample.splitlines() or [""]
    # A header of familiar names settles it, whatever the cells below it hold.
    known = {m: sum(is_known(name.strip('"')) for name in lines[0].split(m)) for m in _SEPARATORS}
    if known[best := max(known, key=known.__getitem__)] > 1:
        return best
    # Where every cell is in quotation marks, only what lies between them can separate.
    between = re.sub(r'"[^"]*(?:"|\Z)', "", sample)
    if not between.strip(usual + "\r\n"):
        return usual
    # A mark that shows only once below the first line is punctuation in a lone column.
    marks = [m for m in _SEPARATORS if m in lines[0] or sum(m in line for line in lines) > 1]
    if marks in ([], [usual]):
        return usual

    dialect = Detector().detect(sample, delimiters=marks)
    return str(dialect.delimiter) if dialect and dialect.delimiter in marks else usual


def _rows(
    stream: BinaryIO, encoding: str, separator: str, spaced: bool
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    lines = _lines(stream, encoding)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip() not in ("", _FENCE):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        quote = (
            "A cell starts with a quotation mark but does not end with one. "
            'Put the whole cell in quotation marks, and write those inside it twice ("").'
        )
        raise InputError(f"Line {line}: {TOO_LONG if 'limit' in str(error) else quote}") from None


def _lines(stream: BinaryIO, encoding: str) -> Iterator[str]:
    stream.seek(0)
    # Escaping a bad byte, rather than failing on its block, lets the message name its line.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
    unreadable = f"is not {encoding} text. Save the file as UTF-8."
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"Line {number}: The line holds more than 16 MB.")
            if "\0" in line:
                raise InputError(f"Line {number}: The text holds a NUL character.")
            if not line.isascii() and storable(line) != line:
                raise InputError(f"Line {number}: This {unreadable}")
            yield line
    except UnicodeError:
        raise InputError(f"Part of the file {unreadable}") from None
    finally:
        if not stream.closed:
            text.detach()  # Or the wrapper would close the caller's stream.


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The file has more than {MAX_COLUMNS:,} columns.")


def check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"The file has more than {MAX_ROWS:,} rows. Split it into several.")
