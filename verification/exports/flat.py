"""Results in our own layout: JSON lines for programs, and a workbook for people."""

from collections.abc import Iterator
from typing import Any

import orjson

from studio.actions.exports import spreadsheet
from verification.exports.records import Json, Record, TraitColumns, as_cell, records
from verification.models import FieldTally, Run
from verification.reports.results import Filters
from verification.reports.standings import in_rank_order, standings_of

# With more, a workbook holds them all in one column.
MOST_FIELDS = 30
_COLUMNS = (
    "question_id question reference answering judge replicate response outcome reason score "
    "detail flags confidence review tags metadata"
)


def flat_row(record: Record) -> Json:
    row = {
        "question_id": record.key,
        "question": record.question["text"],
        "reference": record.question.get("reference", ""),
        "answering": record.pairing.answering.label,
        "judge": record.pairing.judge_label,
        "replicate": record.replicate,
        "response": record.response,
        "outcome": record.outcome,
        "reason": record.reason or None,
        "score": record.score,
        "fields": record.fields,
        "detail": record.detail or None,
        "flags": record.flags.split(),
    }
    optional = {
        "confidence": record.confidence,
        "traits": record.traits or None,
        "tags": record.question.get("tags"),
        "metadata": record.question.get("metadata"),
    }
    return row | {k: v for k, v in optional.items() if v is not None} | record.people


def jsonl(run: Run, filters: Filters) -> Iterator[bytes]:
    for record in records(run, filters):
        yield orjson.dumps(flat_row(record), option=orjson.OPT_APPEND_NEWLINE)


def xlsx(run: Run, filters: Filters) -> Iterator[bytes]:
    tallies = FieldTally.objects.filter(pairing__run=run).order_by("name")
    names = list(tallies.values_list("name", flat=True).distinct()[: MOST_FIELDS + 1])
    fields = {
        f"{name}: {part}": (name, part)
        for name in names
        for part in ("value", "expected", "passed")
    }
    fields, traits = fields if len(names) <= MOST_FIELDS else {}, TraitColumns(run)
    header = [*_COLUMNS.split(), *(fields or ["fields"]), *traits.cells({})]

    def cells(record: Record) -> list[Any]:
        row = flat_row(record) | traits.cells({n: t["value"] for n, t in record.traits.items()})
        row |= {title: record.fields.get(n, {}).get(part) for title, (n, part) in fields.items()}
        row |= {name: ", ".join(row.get(name, ())) for name in ("flags", "tags")}
        return [None if row.get(name) == {} else as_cell(row.get(name)) for name in header]

    rows = map(cells, records(run, filters))
    yield from spreadsheet("xlsx", "Results", header, rows, ("Whole run", *_totals(run)))


def _totals(run: Run) -> tuple[list[str], list[list[Any]]]:
    header = "answering judge rank pass_rate low high passed failed unscored pending incomplete"
    rows = [
        [
            *(s.pairing.answering.label, s.pairing.judge_label, s.rank, s.pass_rate),
            *(s.interval or (None, None)),
            *(s.passed, s.failed, s.unscored, s.pending, s.is_incomplete, s.mean_score),
        ]
        for s in in_rank_order(standings_of(run))
    ]
    return [*header.split(), "mean_score"], rows
