"""Counts of a run's results by what people say of them.

A file can label every response, so these are kept, and each new review moves only its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any, NamedTuple, Self

from django.db.models import Count, Max

from studio.models import Label
from verification.models import Result, Review, Run
from verification.reports.memory import MEMORY, key_of
from verification.reports.standings import Standing
from verification.review import verdicts
from verification.review.verdicts import BATCH_IDS, IMPORTED, Reviewed


class View(NamedTuple):
    """What people make of a response, without who they are."""

    verdict: bool | None
    share: float | None
    cause: str
    # "reviewed", "imported", "outdated", or empty if all was withdrawn.
    state: str
    has_random_label: bool
    # Before any adjudication.
    first_two: tuple[bool, ...]

    @classmethod
    def of(cls, people: Reviewed) -> Self:
        if people.current:
            state = "imported" if people.current[0].kind in IMPORTED else "reviewed"
        else:
            state = "outdated" if people.outdated else ""
        voices = tuple(people.voices[:2])
        return cls(people.verdict, people.share, people.cause, state, people.is_random, voices)

    @property
    def is_current(self) -> bool:
        return self.share is not None

    def difference(self, judge: bool) -> str:
        """The cause for which people overturn the judge, or else why they give no verdict."""
        if self.verdict is not None:
            return "" if self.verdict == judge else self.cause or "unexplained"
        return "disputed" if self.is_current else self.state


@dataclass
class Ledger:
    # It holds the reviews up to this id, of which there are so many.
    last_review: int = 0
    reviews: int = 0
    responses: Counter[View] = field(default_factory=Counter)
    # Of the scored ones, by pairing and the judge's verdict.
    results: Counter[tuple[int, bool, View]] = field(default_factory=Counter)
    # By pairing and field.
    misread: Counter[tuple[int, str]] = field(default_factory=Counter)
    # By trial and pairing: the result's id, its `View.difference`, and people's verdict.
    differences: dict[tuple[int, int], tuple[int, str, bool | None]] = field(default_factory=dict)

    def enter(self, people: dict[int, Reviewed], sign: int = 1) -> None:
        """Adds these trials, or with a `sign` of -1 takes them off."""
        views, correcting = {trial: View.of(each) for trial, each in people.items()}, {}
        for view in views.values():
            self.responses[view] += sign
        results = Result.objects.filter(trial__in=list(people))
        for id_, trial, pairing, outcome in results.values_list(
            "id", "trial", "pairing", "outcome"
        ):
            if outcome == "unscored":
                continue
            view, judge = views[trial], outcome == "passed"
            self.results[pairing, judge, view] += sign
            if (difference := view.difference(judge)) and sign > 0:
                self.differences[trial, pairing] = id_, difference, view.verdict
            elif difference:
                self.differences.pop((trial, pairing), None)
            ids = [said.id for said in people[trial].current if said.has_corrections]
            if ids or difference == "misread":
                correcting[id_] = ids
        for misread in _misread_fields(correcting):
            self.misread[misread] += sign


class State(NamedTuple):
    """Of the labels and the reviews that could bear on a run. Both are only added, or purged."""

    last_label: int
    labels: int
    last_review: int
    reviews: int

    @classmethod
    def of(cls, run: Run) -> Self:
        kinds = Label.objects.filter(benchmark=run.benchmark_id), verdicts.reviews_near(run)
        ends = (rows.aggregate(last=Max("id", default=0), count=Count("*")) for rows in kinds)
        return cls(*(end[name] for end in ends for name in ("last", "count")))


def ledger_of(run: Run, standings: Sequence[Standing], state: State) -> Ledger:
    key, last = key_of(["ledger", state.last_label, state.labels], standings), state.last_review
    ledger: Ledger | None = MEMORY.get(key)
    # Fewer after a purge, and more if one with an earlier id was slow to commit.
    held = verdicts.reviews_near(run).filter(id__lte=ledger.last_review if ledger else 0)
    if ledger and held.count() == ledger.reviews and last >= ledger.last_review:
        for trials in batched(verdicts.reviewed_since(run, ledger.last_review), BATCH_IDS):
            ledger.enter(verdicts.reviewed(run, trials, ledger.last_review), -1)
            ledger.enter(verdicts.reviewed(run, trials, last))
    else:
        ledger = Ledger()
        for people in verdicts.in_batches(run, None, last):
            ledger.enter(people)
    ledger.last_review, ledger.reviews = last, state.reviews
    MEMORY.set(key, ledger)
    return ledger


def _misread_fields(correcting: dict[int, list[int]]) -> Iterator[tuple[int, str]]:
    """`correcting` has, by result, the ids of the reviews that correct a value."""
    for batch in batched(correcting, BATCH_IDS // 10):
        reviews = Review.objects.filter(id__in=[i for id_ in batch for i in correcting[id_]])
        corrections = dict(reviews.values_list("id", "corrections"))
        results = Result.objects.filter(id__in=batch)
        for id_, pairing, fields in results.values_list("id", "pairing", "fields"):
            stated = {name: v for i in correcting[id_] for name, v in corrections[i].items()}
            yield from ((pairing, name) for name in _misread(fields, stated))


def _misread(fields: list[dict[str, Any]], stated: dict[str, Any]) -> list[str]:
    if stated:
        return [f["name"] for f in fields if stated.get(f["name"], f["value"]) != f["value"]]
    # With no correction, "the judge misread" names a field only if just one can be meant.
    suspects = [f for f in fields if f["passed"] is False] or fields
    return [suspects[0]["name"]] if len(suspects) == 1 else []
