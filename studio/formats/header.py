"""Finds the header in rows of cells, and turns the rows under it into records."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from studio.errors import InputError
from studio.formats.limits import Problems, Tally
from studio.formats.records import Grid, Record, Records, check_width
from studio.text import counted, quoted

_ROWS_SEARCHED = 30
_ROWS_SKIPPED = 1000
# Up to three words that are neither a sentence nor a number.
_NAME = re.compile(r"(?:[^\W\d]|#)[\w#.:/()\[\]-]*(?: [\w#/()-]+){0,2}(?<![.:])")


def with_header(
    grid: Grid, is_known: Callable[[str], bool], warnings: list[str], header_row: int | None = None
) -> Records:
    """`is_known` says whether a cell is the name of a column that the caller looks for."""
    top = list(islice(grid(), _ROWS_SEARCHED))
    if not top:
        raise InputError("The file is empty.")
    start, has_header = _find_start([_filled(cells) for _, cells in top], is_known)
    if header_row:
        top = list(islice(grid(), min(header_row, _ROWS_SKIPPED) + 1))
        if header_row not in (lines := [line for line, _ in top]):
            raise InputError(f"Line {header_row} is empty or too far down to be the header.")
        start, has_header = lines.index(header_row), True
    elif header_row == 0:
        has_header = False
    line, first = top[start]
    check_width(len(first))
    if start:
        warnings.append(f"The table starts on line {line}. What is above it was left out.")
    if header_row is None and not has_header:
        warnings.append(f"No header was found, so line {line} was read as a question.")
    elif header_row is None and not any(map(is_known, first)):
        warnings.append(f"Line {line} was read as the header.")
    table = _Table(grid, start, first, has_header, warnings)
    for position, name in enumerate(table.names, 1):
        if (earlier := table.names.index(name) + 1) < position:
            twice = f"Columns {earlier} and {position} are both called {quoted(name)}."
            raise InputError(f"Line {line}: {twice}")
    if has_header and top[start + 1 :] and table.every_row_is_short():
        raise InputError(
            f"Line {line}: The header has {table.needed} columns, but every row has fewer cells "
            f"(line {top[start + 1][0]} has {len(top[start + 1][1])}). A separator may be missing."
        )
    return Records(table.names, table.read, has_header, warnings, header_row=line * has_header)


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _find_start(rows: list[list[str]], is_known: Callable[[str], bool]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    widths = [len(cells) for cells in rows]
    known = [len(set(filter(is_known, cells))) for cells in rows]
    # One familiar word may be a title or an answer, so it must head the first full row.
    full = next(index for index, width in enumerate(widths) if width >= min(max(widths), 2))
    for index, cells in enumerate(rows):
        is_widest_yet = widths[index] > max(widths[:index], default=0)
        if (
            known[index]
            and is_widest_yet
            and index >= full
            and _could_be_names(cells, known[index])
        ):
            return index, True
        if known[index] > 1 and all(map(_NAME.fullmatch, cells)) and widths[index] == known[index]:
            return index, True
    if max(widths) == 1 or known[0] == widths[0] == 1:
        return next(((index, True) for index in range(len(rows)) if known[index]), (0, False))
    return full, all(map(_NAME.fullmatch, rows[full]))


def _could_be_names(cells: list[str], known: int) -> bool:
    return known > 1 or bool(_NAME.fullmatch(cells[0])) or cells[0][0].isdigit()


class _Table:
    def __init__(
        self, grid: Grid, start: int, first: list[str], has_header: bool, warnings: list[str]
    ) -> None:
        self.grid, self.warnings = grid, warnings
        self.skipped = start + has_header
        self.header = first if has_header else None
        given = [cell.strip() if has_header else "" for cell in first]
        self.names = [name or f"column {n}" for n, name in enumerate(given, 1)]
        self.unnamed = [name for name, cell in zip(self.names, given, strict=True) if not cell]
        self.needed = max(n for n, cell in enumerate(first, 1) if cell.strip())

    def every_row_is_short(self) -> bool:
        return all(len(cells) < self.needed for _, cells in islice(self.grid(), self.skipped, None))

    def read(self, problems: Problems) -> Iterator[tuple[int, Record]]:
        width, short = len(self.names), Tally()
        for line, cells in islice(self.grid(), self.skipped, None):
            if cells == self.header:  # Files that were joined end to end repeat it.
                continue
            if len(cells) > width and _filled(cells[width:]):
                cause = "A cell that holds the separator needs quotation marks around it."
                problems.add(
                    line, f"There are {len(cells)} cells for {counted(width, 'column')}. {cause}"
                )
                continue
            if len(cells) < self.needed:
                short.add(line)
            record = dict(zip(self.names, cells, strict=False))
            for name in self.unnamed:
                if not record.get(name):
                    record.pop(name, None)
            yield line, record
        columns = counted(self.needed, "column")
        warning = f"The table has {columns}, but the last cells are missing in {short}."
        if short.count and warning not in self.warnings:
            self.warnings.append(warning)
