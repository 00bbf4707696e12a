"""Skips the summary rows that spreadsheets often end with."""

from collections.abc import Iterator
from itertools import chain, pairwise

from studio.formats.cells import is_blank
from studio.formats.columns import Roles, cell_at
from studio.formats.limits import Tally
from studio.formats.records import Record

_TOTAL_LABELS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "average"}


def is_total_label(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) < 20 and cell.strip(" :").lower() in _TOTAL_LABELS


def skip_total_rows(
    rows: Iterator[tuple[int, Record]], roles: Roles, skipped: Tally
) -> Iterator[tuple[int, Record]]:
    for (line, record), (next_line, _) in pairwise(chain(rows, [(0, Record())])):
        if _is_total_row(record, roles, is_last=not next_line):
            skipped.add(line)
        else:
            yield line, record


def _is_total_row(record: Record, roles: Roles, is_last: bool) -> bool:
    if not roles.question or not roles.are_cells:
        return False
    text = cell_at(record, roles.question)
    if is_blank(text):
        has_other_text = any(not is_blank(cell_at(record, path)) for path in roles.instruction)
        return not has_other_text and any(map(is_total_label, record.values()))
    # Elsewhere, or in an export, "sum" may be a word to define or to translate.
    if not is_last or roles.template:
        return False
    has_label_id = bool(roles.id and is_total_label(cell_at(record, roles.id)))
    return is_total_label(text) or (has_label_id and str(text).strip().isdecimal())
