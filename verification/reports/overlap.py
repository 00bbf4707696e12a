"""Which questions two runs share, and what differs about them."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from operator import ne
from typing import Any, NamedTuple
from uuid import UUID

import orjson

from studio.text import counted, digest
from verification.models import Roster, Run
from verification.reports.memory import MEMORY

_CHANGES = {
    "asked": "The wording differs",
    "expected": "The reference or an expected value differs",
    "templates": "The template differs",
}
_SETTINGS = {
    "settings": "The models were told different things: the system prompt or examples differ.",
    "judging": "The judges' settings differ.",
    "replicates": "The number of replicates differs.",
}


class Overlap:
    """Within a benchmark a question is itself, however it was edited. Across two, it is the one
    that asks the same: an id from a file may be no more than a row number."""

    def __init__(self, a: Run, b: Run) -> None:
        self.runs, self.across = (a, b), a.benchmark_id != b.benchmark_id
        key = digest(["overlap", str(a.id), str(b.id)])
        shared: Any = MEMORY.get_or_set(key, lambda: _shared(a, b))
        self.questions, self._changed = shared

    def title(self, run: Run) -> str:
        if not self.across:
            return run.title if self.runs[0].title != self.runs[1].title else f"Run {run.number}"
        same_name = self.runs[0].benchmark.name == self.runs[1].benchmark.name
        return f"{run.benchmark.name}, {f'run {str(run.id)[:8]}' if same_name else run.title}"

    def differences(self) -> list[str]:
        (a, b), shared = self.runs, len(self.questions[0])
        if a == b:
            return []
        notes = []
        if self.across:
            notes.append(
                "These are runs of different benchmarks, so questions are matched by wording."
            )
        if shared < max(a.questions, b.questions):
            notes.append(
                f"The runs share {counted(shared, 'question')}, "
                f"of {a.questions:,} in the one and {b.questions:,} in the other."
            )
        for column, change in _CHANGES.items():
            if changed := self._changed[column]:
                notes.append(f"{change} for {changed:,} of {counted(shared, 'shared question')}.")
        return notes + [
            note for name, note in _SETTINGS.items() if getattr(a, name) != getattr(b, name)
        ]


def hash_question_sets(runs: Sequence[Run]) -> dict[UUID, str]:
    """Return a hash of each run's question ids. Runs of one benchmark list them in one order."""
    keys = {f"question-set-{run.id}": run.id for run in runs}
    hashes = {keys[key]: value for key, value in MEMORY.get_many(keys).items()}
    missing = Roster.objects.filter(run__in=set(keys.values()) - hashes.keys())
    for run_id, question_ids in missing.values_list("run", "questions"):
        hashes[run_id] = digest(question_ids)
        MEMORY.set(f"question-set-{run_id}", hashes[run_id])
    return hashes


class _Shared(NamedTuple):
    # Each run's ids for them, in one order.
    questions: list[list[int]]
    # How many of them differ, by the column of the roster.
    changed: dict[str, int]


def _shared(a: Run, b: Run) -> _Shared:
    if a == b:
        ids = orjson.loads(Roster.objects.values_list("questions", flat=True).get(run=a))
        return _Shared([ids, ids], {})
    by_run, rows = Roster.objects.in_bulk([a.id, b.id]), None

    def texts(column: str) -> list[str]:
        return [getattr(by_run[run.id], column) for run in (a, b)]

    def lists(column: str) -> list[list[int]]:
        """Once they are matched, of the shared questions only."""
        found = list(map(orjson.loads, texts(column)))
        return [list(map(found[n].__getitem__, rows[n])) for n in (0, 1)] if rows else found

    if ne(*texts(by := "questions" if a.benchmark_id == b.benchmark_id else "asked")):
        rows = _matching(*map(_numbered, lists(by)))
    changed = {c: sum(map(ne, *lists(c))) if rows or ne(*texts(c)) else 0 for c in _CHANGES}
    return _Shared(lists("questions"), changed)


def _numbered(hashes: list[int]) -> list[int]:
    """Makes repeats distinct, so that the second in one run meets the second in the other."""
    if len(set(hashes)) == len(hashes):
        return hashes
    seen: Counter[int] = Counter()
    numbered = []
    for value in hashes:
        numbered.append(value + seen[value])
        seen[value] += 1
    return numbered


def _matching(a: list[int], b: list[int]) -> tuple[list[int], list[int]]:
    in_b = list(map(dict(zip(b, count())).get, a))
    return [n for n, at in enumerate(in_b) if at is not None], [at for at in in_b if at is not None]
