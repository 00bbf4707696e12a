"""Opens a table of any type as records."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import BinaryIO

from studio.errors import InputError
from studio.formats import json_lists
from studio.formats.guessing import is_known
from studio.formats.header import with_header
from studio.formats.karenina.document import is_checkpoint
from studio.formats.limits import MAX_BYTES
from studio.formats.parquet import parquet
from studio.formats.records import TEMPLATE, Grid, Records, delimited, json_lines, with_keys
from studio.formats.rows import TableOptions
from studio.formats.spreadsheets import restored
from studio.formats.verbatim import restore_cells
from studio.formats.xlsx import Workbook
from studio.text import listed, quoted

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet", ".txt", ".jsonld")
# A spreadsheet quotes only the copied cells that hold a tab or a line break.
_COPIED_CELL = re.compile(r'(?:"((?:[^"\t\n]|"")*+[\t\n](?:[^"]|"")*+)"|([^\t\n]*))([\t\n]|\Z)')


def check_file(filename: str, size: int) -> None:
    if PurePath(filename).suffix.lower() not in SUFFIXES:
        types = ".csv, .tsv, .xlsx, .json, .jsonl, .parquet or .jsonld"
        raise InputError(f"{quoted(filename)} cannot be read. Save it as {types}.")
    if size > MAX_BYTES:
        raise InputError(f"The file is larger than {MAX_BYTES // 2**20} MB. Split it into several.")


class TableFile:
    """`sheets` names the tables in a file that can hold several."""

    def __init__(self, stream: BinaryIO, filename: str) -> None:
        check_file(filename, stream.seek(0, io.SEEK_END))
        if is_checkpoint(stream, filename):
            raise InputError(
                "This file is a checkpoint. Import it as a new benchmark, not into another."
            )
        self._stream, self._suffix = stream, PurePath(filename).suffix.lower()
        self.sheets: list[str] = []
        self.has_rows_of_cells = self._suffix in (*_SEPARATORS, ".xlsx")
        if self._suffix == ".xlsx":
            self._book = Workbook(stream)
            self.sheets = self._book.sheets
        elif self._suffix == ".json" or (self._suffix == ".jsonl" and json_lists.is_list(stream)):
            names = json_lists.list_names(stream)
            self._suffix, self.sheets = ".jsonl" if names is None else ".json", names or []
        self.sheet: str | None = None

    def records(self, options: TableOptions, limit: int | None = None) -> Records:
        """With a `limit`, only so many from the top."""
        self.sheet = self._asked_sheet(options.sheet)
        if self.has_rows_of_cells:
            records = restore_cells(self._from_cells(options))
        elif self._suffix == ".json":
            self.sheet = self.sheet or next(iter(self.sheets), None)
            records = with_keys(partial(json_lists.items, self._stream, self.sheet), "Item", limit)
        elif self._suffix == ".parquet":
            records = parquet(self._stream)
        else:
            records = with_keys(partial(json_lines, self._stream), "Line", limit)
        if len(self.sheets) > 1 and not options.sheet:
            others = listed(quoted(name) for name in self.sheets if name != self.sheet)
            records.warnings.append(f"{quoted(self.sheet)} was read, and not {others} (--sheet).")
        return replace(records, read=lambda problems: islice(records.read(problems), limit))

    def _asked_sheet(self, asked: str | None) -> str | None:
        if not asked or asked in self.sheets:
            return asked or None
        known = {str(number): name for number, name in enumerate(self.sheets, 1)}
        known |= {name.casefold(): name for name in self.sheets}
        if asked.casefold() not in known:
            names = listed(map(quoted, self.sheets)) if self.sheets else "no sheets"
            raise InputError(f"There is no sheet {quoted(asked)}. The file has {names}.")
        return known[asked.casefold()]

    def _from_cells(self, options: TableOptions) -> Records:
        known = partial(is_known, options=options)
        if self._suffix == ".xlsx":
            self.sheet = self.sheet or self._likeliest_sheet(options)
            records = with_header(self._book.grid(self.sheet), known, [], options.header_row)
            return replace(records, unit="Row")
        grid, warnings = delimited(self._stream, _SEPARATORS[self._suffix], known)
        # Only in our own files is an apostrophe before a formula not part of the text.
        if any(TEMPLATE in cells for _, cells in islice(grid(), 5)):
            grid = _restoring(grid)
        return with_header(grid, known, warnings, options.header_row)

    def _likeliest_sheet(self, options: TableOptions) -> str:
        """The first with a familiar header, since a cover sheet often comes before it."""

        def promise(name: str) -> int:
            top = [cells for _, cells in islice(self._book.grid(name)(), 10)]
            known = [sum(is_known(cell, options) for cell in cells) for cells in top]
            return min(max(known, default=-1), 2)

        if not self.sheets:
            raise InputError("The file is empty.")
        return max(self.sheets, key=promise) if self.sheets[1:] else self.sheets[0]


def _restoring(grid: Grid) -> Grid:
    return lambda: ((line, list(map(restored, cells))) for line, cells in grid())


def pasted(text: str) -> tuple[str, bytes]:
    """Text from the clipboard, as the suffix and content of a file."""
    text = text.replace("\r\n", "\n")
    if fenced := re.fullmatch(r"```\w*\n(.*)```", text.strip(), re.DOTALL):  # Copied from a chat.
        text = fenced[1]
    if re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return (".json" if text.lstrip().startswith("[") else ".jsonl"), text.encode()
    names = re.split("[,;]", text.lstrip().partition("\n")[0])
    if "\t" not in text and names[1:] and any(is_known(name, TableOptions()) for name in names):
        return ".csv", text.encode()
    file = io.StringIO()
    writer, row = csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL), []
    for in_quotes, bare, end in _COPIED_CELL.findall(text):
        row.append(in_quotes.replace('""', '"') or bare)
        if end != "\t":
            writer.writerow(row)
            row = []
    return ".tsv", file.getvalue().encode("utf-8-sig")
