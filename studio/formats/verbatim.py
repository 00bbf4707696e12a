"""Undoes what a spreadsheet does to an export that it opens and saves.

A CSV cannot mark `007` as text. The cell stays plain for other programs, and the row's
`studio:verbatim` cell holds a copy that a spreadsheet leaves alone.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import orjson

from studio.formats.cells import unpacked
from studio.formats.limits import Problems
from studio.formats.records import Record, Records
from studio.formats.spreadsheets import CUT_MARK, PLAIN_NUMBER, XLSX_CELL_CHARACTERS

COLUMN, PROBE_COLUMN = "studio:verbatim", "studio:probe"
# Loses its zero if a spreadsheet converted values. While it is intact, every change is an edit.
PROBE = "01"

_CALC_CELL_CHARACTERS = 65_535
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"({'|'.join(_MONTH_NAMES)})[a-z]*", re.IGNORECASE)
_CONVERTIBLE = re.compile(
    rf"\s*(?:true|false)\s*|(?=\D*\d)(?:[\d\s.,:/%$€£¥()+\-et]|[ap]m|{_MONTH.pattern})++",
    re.IGNORECASE,
)
_MAX_CONVERTIBLE_CHARACTERS = 400
_LINE_ENDING = re.compile(r"\r\n|\r|\n")
_LINE_ENDINGS = ("\n", "\r\n", "\r")
_LARGEST_FLOAT = Decimal("1.79e308")


def is_convertible(text: str) -> bool:
    """Whether a spreadsheet may read `text` as a value, and write that value differently."""
    return bool(
        len(text) <= _MAX_CONVERTIBLE_CHARACTERS
        and _CONVERTIBLE.fullmatch(text)
        and not PLAIN_NUMBER.fullmatch(text)
    )


def describe_cells(cells: dict[str, str], is_typed: bool) -> Record:
    """Return what `restore_cells` needs. With `is_typed`, the file format marks text as text."""
    description: Record = {}
    for column, text in cells.items():
        if "\r" in text:
            codes = (str(_LINE_ENDINGS.index(ending)) for ending in _LINE_ENDING.findall(text))
            description[column] = {"line_endings": "".join(codes)}
        elif not is_typed and is_convertible(text):
            description[column] = {"text": text}
        if not is_typed and len(text) > XLSX_CELL_CHARACTERS:
            description.setdefault(column, {})["length"] = len(text)
    return description


def format_description(description: Record) -> list[str]:
    """Return the cells of COLUMN and PROBE_COLUMN."""
    return [orjson.dumps(description).decode(), PROBE] if description else ["", ""]


def restore_cells(records: Records) -> Records:
    if COLUMN not in records.columns:
        return records

    def read(problems: Problems) -> Iterator[tuple[int, Record]]:
        for line, record in records.read(problems):
            description = unpacked(record.pop(COLUMN, None))
            is_converted = record.pop(PROBE_COLUMN, None) != PROBE
            for column, original in description.items() if isinstance(description, dict) else ():
                if isinstance(original, dict) and isinstance(record.get(column), str):
                    record[column] = _restore_cell(record[column], original, is_converted)
            yield line, record

    columns = [name for name in records.columns if name not in (COLUMN, PROBE_COLUMN)]
    return replace(records, columns=columns, read=read)


def _restore_cell(cell: str, original: dict[str, Any], is_converted: bool) -> str:
    text, codes = original.get("text"), original.get("line_endings")
    if isinstance(text, str) and is_converted and _is_same_value(text, cell):
        return text
    if isinstance(length := original.get("length"), int) and len(cell) < length:
        limits = (XLSX_CELL_CHARACTERS, _CALC_CELL_CHARACTERS)
        if len(cell.encode("utf-16-le")) // 2 in limits:
            return cell + CUT_MARK
    if isinstance(codes, str) and re.fullmatch("[012]+", codes) and "\r" not in cell:
        lines = cell.split("\n")
        if len(lines) == len(codes) + 1:
            endings = [*(_LINE_ENDINGS[int(code)] for code in codes), ""]
            return "".join(line + ending for line, ending in zip(lines, endings, strict=True))
    return cell


def _is_same_value(original: str, cell: str) -> bool:
    if original.strip().casefold() == cell.strip().casefold():
        return True
    if max(len(original), len(cell)) > _MAX_CONVERTIBLE_CHARACTERS:
        return False
    before, after = _parse_number(original), _parse_number(cell)
    if before is not None:
        return _is_same_number(before, after, cell)
    # A date or a time is rewritten in another layout. In the same layout, it was edited.
    if after is not None or re.sub(r"\d+", "0", original) == re.sub(r"\d+", "0", cell):
        return False
    numbers = _list_date_numbers(original)
    return bool(numbers and _CONVERTIBLE.fullmatch(cell)) and numbers <= _list_date_numbers(cell)


def _is_same_number(before: Decimal, after: Decimal | None, cell: str) -> bool:
    if before.copy_abs() > _LARGEST_FLOAT:
        return cell.upper() in ("#NUM!", "INF") or (after or 0) > _LARGEST_FLOAT or after == before
    if after is None or after.copy_abs() > _LARGEST_FLOAT:
        return False
    # A spreadsheet keeps 15 digits, and Excel writes only those that the cell shows.
    _, digits, exponent = after.as_tuple()
    is_rounded = "e" in cell.lower() or len(digits) >= 9
    tolerance = 10.0 ** int(exponent) if is_rounded else 0
    difference = abs(float(before) - float(after))
    is_longer = len(before.as_tuple().digits) > len(digits)
    return difference == 0 or (is_longer and difference < max(tolerance, abs(float(after)) * 1e-14))


def _parse_number(text: str) -> Decimal | None:
    plain = re.sub(r"[\s$€£¥]|,(?=\d{3}(?!\d))", "", text)
    plain = re.sub(r"^\((.+)\)$", r"-\1", plain)
    try:
        number = Decimal(plain.removesuffix("%"))
        return (number.scaleb(-2) if "%" in plain else number) if number.is_finite() else None
    except ArithmeticError:
        return None


def _list_date_numbers(text: str) -> set[int]:
    months = {_MONTH_NAMES.index(name.lower()) + 1 for name in _MONTH.findall(text)}
    return months | {int(digits[-2:]) for digits in re.findall(r"\d+", text)}
