"""A run's results: filtered for pages and files alike."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import F, Q, QuerySet, Subquery

from studio.forms.grid import containing
from studio.models import Question
from verification.models import Group, Result, Run
from verification.reports.outcomes import Among, join_numbers
from verification.stats.calibration import BINS


@dataclass(frozen=True)
class Filters:
    pairing: int | None = None
    outcome: str = ""
    reason: str = ""
    missed: str = ""
    flag: str = ""
    search: str = ""
    question: int | None = None
    tag: str = ""
    template: str = ""
    # A metadata column, and a value in it.
    column: str = ""
    value: str = ""
    # The key of a MarkTally.
    mark: str = ""
    # The number of a bin of the reliability diagram, or "none".
    confidence: str = ""


def filtered(run: Run, filters: Filters) -> QuerySet[Result]:
    """What is left to test is all in one index, so counting and paging read no row."""
    indexed = {
        name: getattr(filters, name) for name in ("pairing", "question", "outcome", "reason")
    }
    results = Result.objects.filter(
        _all_of(indexed), pairing__in=list(run.pairings.values_list("id", flat=True))
    )
    results = _of_questions(results, run, filters)
    in_rows = _in_rows(filters)
    if connection.vendor == "postgresql":
        # It would go through every run's results, unless it is told where this one's are.
        results = results.filter(in_rows, trial__id__range=_span(run, "id"))
    elif in_rows:
        # By id, so that rows are read in the order in which they are stored.
        rows = Result.objects.filter(in_rows, id__in=results.values("id"))
        results = results.filter(_among("id", rows))
    return results.order_by("trial_id", "pairing_id")


def in_stored_order(run: Run, filters: Filters, from_start: bool) -> QuerySet[Result]:
    """The same results, for a reader that goes on from a trial and stops when it has enough.

    Only the index by trial can serve this, so nothing is sorted and earlier pages are not read.
    """
    trials = run.trials.filter(_all_of({"question": filters.question})).values_list("id", flat=True)
    pairings = run.pairings.filter(_all_of({"id": filters.pairing})).values_list("id", flat=True)
    # Given two lower bounds, SQLite would start at either.
    first = Q(trial__gte=trials.first() or 0) if from_start else Q()
    results = Result.objects.alias(unindexed=F("pairing") + 0).filter(
        first,
        _all_of({name: getattr(filters, name) for name in ("question", "outcome", "reason")}),
        _in_rows(filters),
        trial__lte=trials.last() or 0,
        unindexed__in=list(pairings),
    )
    return _of_questions(results, run, filters)


def _of_questions(results: QuerySet[Result], run: Run, filters: Filters) -> QuerySet[Result]:
    for kind, column, value in (
        (Group.Kind.TAG, "", filters.tag),
        (Group.Kind.TEMPLATE, "", filters.template),
        (Group.Kind.METADATA, filters.column, filters.value),
    ):
        if value:
            group = Group.objects.filter(run=run, kind=kind, column=column, value=value).first()
            results = results.filter(Among(F("question"), group.questions if group else "[]"))
    if filters.search:
        matching = containing("text", filters.search) | Q(key=filters.search)
        span = _span(run, "question_id")
        questions = Question.objects.filter(matching, benchmark=run.benchmark_id, id__range=span)
        results = results.filter(_among("question", questions))
    return results


def _span(run: Run, column: str) -> tuple[int, int]:
    """The least and the greatest among its trials, from the two ends of an index."""
    values = run.trials.values(column)
    ends = (Subquery(values.order_by(order)[:1]) for order in (column, f"-{column}"))
    low, high = Run.objects.values_list(*ends).get(id=run.id)
    return low or 0, high or 0


def _all_of(conditions: dict[str, Any]) -> Q:
    return Q(**{name: value for name, value in conditions.items() if value})


def _among(column: str, rows: QuerySet[Any]) -> Among:
    return Among(F(column), f"[{rows.aggregate(ids=join_numbers('id'))['ids'] or ''}]")


def _in_rows(filters: Filters) -> Q:
    words = {
        "missed__contains": filters.missed and f" {filters.missed} ",
        "flags__contains": filters.flag and f" {filters.flag} ",
        "marks__contains": filters.mark and f" {filters.mark}=",
    }
    confident = _in_bin(filters.confidence) & ~Q(outcome="unscored") if filters.confidence else Q()
    return _all_of(words) & confident


def _in_bin(name: str) -> Q:
    if name not in map(str, range(BINS)):
        return Q(confidence=None)
    low, high = int(name) / BINS, (int(name) + 1) / BINS
    return Q(confidence__gte=low) & (Q(confidence__lt=high) if high < 1 else Q())


def neighbours(run: Run, filters: Filters, result: Result) -> tuple[int | None, int | None]:
    """The ids of the results before and after this one in the filtered list."""
    ids = filtered(run, filters).values_list("id", flat=True)
    trial, pairing = result.trial_id, result.pairing_id
    before = ids.filter(trial__lte=trial).exclude(trial=trial, pairing__gte=pairing)
    after = ids.filter(trial__gte=trial).exclude(trial=trial, pairing__lte=pairing)
    return before.last(), after.first()


def by_question(run: Run, question_ids: list[int]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    rows = filtered(run, Filters()).filter(question__in=question_ids)
    for row in rows.values("id", "outcome", "pairing__label", "question"):
        found[row["question"]].append(row)
    return found
