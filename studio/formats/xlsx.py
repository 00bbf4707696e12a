"""The sheets of an Excel workbook, as rows of text."""

import io
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial, reduce
from itertools import chain
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility
lazy import openpyxl

from studio.errors import InputError
from studio.formats.cells import TOO_LONG
from studio.formats.limits import MAX_CELL_CHARACTERS, MAX_CELLS, check_unpacked
from studio.formats.records import Grid, check_width
from studio.text import storable

_DAMAGED = (
    "This is not a readable .xlsx file. It may be damaged, have a password, or be of another "
    "type. Open it in a spreadsheet and save it again."
)
# A damaged archive can send the reader to a place before its start.
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
    CalamineError,
)
_PLACE = re.compile(rb"""\sr=["']([A-Za-z]+)(\d{1,12})["']""")
# 9 and 10 are the built-in percentages.
_MAY_MATTER = re.compile(rb'numFmtId="(?:9|10)"|formatCode="(?:[^"]{0,255}%|00+")')
_LITERALS = re.compile(r'"[^"]*"|\\.')
_SHARED_USE = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_SHARED_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")


class Workbook:
    def __init__(self, stream: BinaryIO) -> None:
        try:
            _check_size(stream)
            stream.seek(0)
            self._book = CalamineWorkbook.from_filelike(stream)
            self._formatted = _copy_if_formats_matter(stream)
        except _FAULTS:
            raise InputError(_DAMAGED) from None
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [
            s.name for s in sorted(sheets, key=lambda s: s.visible != Visibility.Visible)
        ]

    def grid(self, name: str) -> Grid:
        try:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError:
            raise InputError(_DAMAGED) from None
        check_width(sheet.width)
        formats = _formats_that_matter(self._formatted, name) if self._formatted else {}
        return partial(_rows, sheet, formats)


def _copy_if_formats_matter(stream: BinaryIO) -> BinaryIO | None:
    """Excel stores a typed 50% as 0.5, and 007 as 7. Only the cell's format says which it was."""
    with zipfile.ZipFile(stream) as archive:
        styles = [archive.read(name) for name in archive.namelist() if name == "xl/styles.xml"]
    if not any(map(_MAY_MATTER.search, styles)):
        return None
    stream.seek(0)
    return io.BytesIO(stream.read())


def _formats_that_matter(stream: BinaryIO, name: str) -> dict[int, dict[int, str]]:
    """By row and column."""

    formats: dict[int, dict[int, str]] = defaultdict(dict)
    try:
        with warnings.catch_warnings(action="ignore"):
            sheet = openpyxl.load_workbook(stream, read_only=True, data_only=True)[name]
            sheet.reset_dimensions()
            for cell in chain.from_iterable(sheet.iter_rows()):
                code = _LITERALS.sub("", cell.number_format or "")
                if cell.value is not None and ("%" in code or re.fullmatch("00+", code)):
                    formats[cell.row][cell.column] = code
    except Exception:  # A damaged file makes it raise anything.
        raise InputError(_DAMAGED) from None
    return formats


def _as_typed(number: str, code: str) -> str:
    return f"{Decimal(number).scaleb(2):f}%" if "%" in code else number.zfill(len(code))


def _rows(sheet: Any, formats: dict[int, dict[int, str]]) -> Iterator[tuple[int, list[str]]]:
    for line, values in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.end else (), 1):
        cells = [value if isinstance(value, str) else _shown(value) for value in values]
        for column, code in formats.get(line, {}).items():
            if type(values[place := column - 1 - sheet.start[1]]) in (int, float):
                cells[place] = _as_typed(cells[place], code)
        whole = "".join(cells)
        if len(whole) > MAX_CELL_CHARACTERS and max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise InputError(f"Row {line}: {TOO_LONG}")
        if storable(whole) != whole:
            raise InputError(f"Row {line}: The text holds a NUL character.")
        if whole.strip():
            yield line, cells


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel shows 15 digits, and so hides what binary fractions add.
        return f"{Decimal(f'{value:.15g}'):f}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, CellError):
        return value.value
    return value.isoformat() if type(value) is date else str(value)


def _check_size(stream: BinaryIO) -> None:
    """The library holds a sheet whole, with a copy of each repeated text and each empty cell."""
    with zipfile.ZipFile(stream) as archive:
        parts = [part for part in archive.infolist() if part.filename.lower().endswith(".xml")]
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        lengths: list[int] = []
        for part in parts:
            if "sharedstrings" in part.filename.lower():
                pieces = _pieces(archive, part, b"si>")
                lengths += [len(text) for p in pieces for text in _SHARED_END.split(p)[:-1]]
        for part in parts:
            text = rows = columns = 0
            for piece in _pieces(archive, part, b"row>"):
                used = map(int, _SHARED_USE.findall(piece))
                check_unpacked(text := text + sum(lengths[n] for n in used if n < len(lengths)))
                # Cells that are only formatted close at once, and take no room.
                if places := _PLACE.findall(re.sub(rb"<[^<>]*/>", b"", piece)):
                    letters, numbers = zip(*places, strict=True)
                    rows = max(rows, *map(int, numbers))
                    columns = max(columns, *map(_column_number, set(letters)))
            if rows * columns > MAX_CELLS:
                raise InputError(
                    f"A sheet reaches to row {rows:,} and column {columns:,}, which is more than "
                    f"{MAX_CELLS:,} cells. Delete what lies beyond the table."
                )


def _pieces(archive: zipfile.ZipFile, part: zipfile.ZipInfo, end: bytes) -> Iterator[bytes]:
    rest = b""
    with archive.open(part) as file:
        while block := file.read(2**20 + len(rest)):
            whole, mark, rest = (rest + block).rpartition(end)
            yield whole + mark
    yield rest


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - 64, letters.upper()[:9], 0)
