"""Keeps each pairing's totals in step with its results. The caller holds the transaction."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import connection

from studio import bulk
from verification.engine import marking
from verification.engine.records import Scored
from verification.judging.reasons import FAULTS
from verification.models import FieldTally, Response, Result, Tally, Trial

_TALLY = Tally._meta.db_table
_SUMS = {
    "results": "COUNT(*)",
    "score": "SUM(r.score)",
    "responses": "COUNT(c.id)",
    "milliseconds": "SUM(c.milliseconds)",
    "truncated": "COUNT(CASE WHEN c.cut_off THEN 1 END)",
    "priced": "COUNT(c.cost)",
    "cost": "SUM(c.cost)",
}
# In SQL, since a drain does this twenty times a second, and building the query would cost most.
_ADD = f"""
    INSERT INTO {_TALLY} (pairing_id, outcome, reason, {", ".join(_SUMS)})
    SELECT r.pairing_id, r.outcome, r.reason,
        {", ".join(f"{{sign}} * COALESCE({total}, 0)" for total in _SUMS.values())}
    FROM {Result._meta.db_table} r JOIN {Trial._meta.db_table} t ON t.id = r.trial_id
    LEFT JOIN {Response._meta.db_table} c
        ON c.id = t.response_id AND c.fault IN ('', 'empty_response')
    WHERE r.id IN ({{ids}}) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    ON CONFLICT {bulk.adding(Tally, "pairing_id outcome reason", " ".join(_SUMS))}"""
_FIELD_SUMS = "results passed earned lost"


def add(result_ids: Sequence[int], results: Sequence[Scored]) -> None:
    _add_outcomes(result_ids, 1)
    sums: dict[tuple[int, str], list[Any]] = defaultdict(lambda: [0, 0, 0.0, 0.0])
    for scored in results:
        if scored.verdict.score is not None:
            for field in scored.verdict.fields:
                tally = sums[scored.pairing_id, field.name]
                tally[0] += 1
                tally[1] += field.passed
                tally[2] += field.earned
                tally[3] += field.lost
    rows = [(*key, *tally) for key, tally in sorted(sums.items())]
    on_conflict = bulk.adding(FieldTally, "pairing_id name", _FIELD_SUMS)
    bulk.insert(FieldTally, f"pairing_id name {_FIELD_SUMS}", rows, on_conflict)


def withdraw_faults(finished: set[int], answered: set[int]) -> list[int]:
    """Takes these trials' faults off the totals, and deletes those of the finished ones.

    Gives the rest, to be added again with the time and cost of their new response.
    """
    # Sifted here, so that no database is tempted by another index.
    stored = Result.objects.filter(trial__in=finished | answered)
    rows = stored.values_list("id", "pairing", "marks", "reason", "trial", named=True)
    if not (faulty := [row for row in rows if row.reason in FAULTS]):
        return []
    # In the order in which `add` takes them, so that two drains' locks cannot cross.
    totals = Tally.objects.filter(pairing__run=Trial.objects.get(id=faulty[0].trial).run_id)
    list(totals.select_for_update(of=["self"]).order_by("pairing_id", "outcome", "reason"))
    _add_outcomes([row.id for row in faulty], -1)
    replaced = [row for row in faulty if row.trial in finished]
    marking.remove((row.pairing, row.marks) for row in replaced)
    Result.objects.filter(id__in=[row.id for row in replaced]).delete()
    return [row.id for row in faulty if row.trial not in finished]


def _add_outcomes(result_ids: Sequence[int], sign: int) -> None:
    if result_ids:
        with connection.cursor() as cursor:
            cursor.execute(_ADD.format(sign=sign, ids=",".join(f"{id_:d}" for id_ in result_ids)))
