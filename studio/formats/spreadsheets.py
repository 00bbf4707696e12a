"""Writes a header and rows so that a spreadsheet shows each cell as it is, and runs none."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

lazy import xlsxwriter

Cell = str | int | float | bool | None

# A title, a header and rows.
Sheet = tuple[str, Sequence[str], Iterable[Sequence[Cell]]]

XLSX_ROWS = 2**20 - 1
XLSX_CELL_CHARACTERS = 32_767
CUT_MARK = "… [cut to fit a spreadsheet cell]"

_CHUNK_CHARACTERS = 2**16
# Apostrophes before the sign count too, so that taking one off always restores the text.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?")
# Numbers that a spreadsheet shows just as they are written.
PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(?:0|[1-9][0-9]{0,5})\.[0-9]{0,3}[1-9]")


def defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], byte_order_mark: bool = True
) -> Iterator[bytes]:
    buffer = io.StringIO()
    buffer.write("\ufeff" * byte_order_mark)  # Without it, Excel does not read UTF-8.
    writer, quoting_writer = csv.writer(buffer), csv.writer(buffer, quoting=csv.QUOTE_STRINGS)
    for row in chain([header], rows):
        cells = [defused(cell) if isinstance(cell, str) else cell for cell in row]
        # Calc's import dialog can split an unquoted cell at a semicolon or a tab too.
        has_separator = any(isinstance(c, str) and (";" in c or "\t" in c) for c in cells)
        (quoting_writer if has_separator else writer).writerow(cells)
        if buffer.tell() > _CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def write_xlsx(
    stream: BinaryIO,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *more: Sheet,
) -> None:
    """Rows that one sheet cannot hold go on in another."""

    with xlsxwriter.Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        for name, columns, table in [(title, header, rows), *more]:
            rest = iter(table)
            _write_sheet(book, name, columns, islice(rest, XLSX_ROWS))
            for number, row in enumerate(rest, 2):
                part = chain([row], islice(rest, XLSX_ROWS - 1))
                _write_sheet(book, f"{name} {number}", columns, part)


def _write_sheet(
    book: Any, title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> None:
    sheet = book.add_worksheet(title)
    # In a column of text, what is typed later stays as typed too.
    sheet.set_column(0, len(header) - 1, 28, book.add_format({"num_format": "@"}))
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True, "num_format": "@"})
    general = book.add_format({"align": "left"})
    for column, name in enumerate(header):
        _write_text(sheet, 0, column, name, bold)
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if isinstance(cell, bool):
                sheet.write_boolean(number, column, cell, general)
            elif isinstance(cell, int | float) or (cell and PLAIN_NUMBER.fullmatch(cell)):
                sheet.write_number(number, column, float(cell), general)
            elif cell:
                _write_text(sheet, number, column, cell)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    # Excel counts an emoji as two characters.
    if len(units := text.encode("utf-16-le")) > 2 * XLSX_CELL_CHARACTERS:
        kept = units[: 2 * (XLSX_CELL_CHARACTERS - len(CUT_MARK))]
        text = kept.decode("utf-16-le", "ignore") + CUT_MARK
    if text.startswith("<r>") and text.endswith("</r>"):
        # In one piece, the library would take this for its own markup and not escape it.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
