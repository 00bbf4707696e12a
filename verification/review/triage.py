"""Finds the responses whose verdict is most likely to be wrong."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

import orjson
from django.db.models import Count, F, Max, Min, QuerySet, TextField
from django.db.models.functions import Cast

from studio.scoring.base import UnreadableError
from studio.scoring.numbers import read_number
from verification.judging.reasons import FLAGS
from verification.models import Pairing, Result, Run

_FLAGGED = ("quote_not_found", "claims_left_out")
# The most telling first: any one outranks all those after it together.
SIGNALS = {
    "judges_disagree": "Judges disagree",
    **{flag: FLAGS[flag] for flag in _FLAGGED},
    "near_miss": "Near miss",
    "all_fail": "Every model fails",
}
# Near misses are looked for in this many failed results, the highest scores first.
FAILURES_READ = 3000
NEAR_SCORE, NEAR_NUMBER, NEAR_TEXT = 0.5, 20, 0.8
_LONGEST_COMPARED = 200


def scored_results(pairings: Iterable[Pairing]) -> QuerySet[Result]:
    return Result.objects.filter(pairing__in=list(pairings), outcome__in=("passed", "failed"))


def most_suspicious(
    run: Run, pairings: list[Pairing], count: int, but: set[int]
) -> list[tuple[int, str]]:
    """Trial ids, each with its signals. It takes none of `but`, and none without a signal."""
    scored = scored_results(pairings)
    found: dict[str, Iterable[int]] = {
        **{
            flag: scored.filter(flags__contains=f" {flag} ").values_list("trial", flat=True)
            for flag in _FLAGGED
        },
        "near_miss": _near_misses(scored.filter(outcome="failed"), but),
        "all_fail": _failed_by_all(run, pairings),
    }
    if len({pairing.judge_id for pairing in pairings}) > 1:
        ends = scored.values("trial").alias(low=Min("outcome"), high=Max("outcome"))
        split = ends.annotate(n=Count("*")).filter(low__lt=F("high"))
        found["judges_disagree"] = (row["trial"] for row in split)
    signals = defaultdict(list)
    for signal in SIGNALS:
        for trial in set(found.get(signal, ())) - but:
            signals[trial].append(signal)
    ranked = sorted(signals, key=lambda t: ([s not in signals[t] for s in SIGNALS], t))
    return [(trial, " ".join(signals[trial])) for trial in ranked[:count]]


def _failed_by_all(run: Run, pairings: list[Pairing]) -> list[int]:
    """Where several models have failed a question and none has passed it."""
    everyone = list(run.pairings.all())
    if len({pairing.answering_id for pairing in everyone}) < 2:
        return []
    models = {pairing.pk: pairing.answering_id for pairing in everyone}
    scored, wanted = scored_results(everyone), {pairing.pk for pairing in pairings}
    passed = set(scored.filter(outcome="passed").values_list("question", flat=True))
    failed = scored.filter(outcome="failed").values_list("question", "pairing", "trial")
    rows = [row for row in failed if row[0] not in passed]
    failing = Counter(question for question, _ in {(q, models[p]) for q, p, _ in rows})
    return [trial for q, pairing, trial in rows if failing[q] > 1 and pairing in wanted]


def _near_misses(failed: QuerySet[Result], but: set[int]) -> Iterator[int]:
    best_first = failed.order_by("-score", "id").values_list("id", "trial")
    unseen = (id_ for id_, trial in best_first if trial not in but)
    rows = Result.objects.filter(id__in=list(islice(unseen, FAILURES_READ))).values_list(
        "trial", "score", "trial__response__text", Cast("fields", TextField())
    )
    for trial, score, response, fields in rows.iterator(chunk_size=200):
        missed = (field for field in orjson.loads(fields) if field["passed"] is False)
        if (score or 0) >= NEAR_SCORE or any(_nearly_passes(f, response) for f in missed):
            yield trial


def _nearly_passes(field: dict[str, Any], response: str) -> bool:
    value, expected = field["value"], field["expected"]
    accepted = [e for e in (expected if isinstance(expected, list) else [expected]) if e]
    return any(is_near(value, e, response) for e in accepted if isinstance(e, str))


def is_near(value: object, expected: str, response: str) -> bool:
    """Whether the value is almost the expected one, or that was there to be read."""
    if value is None:
        # A lone letter or digit is in most responses.
        return len(expected) > 1 and _mentions(response, expected)
    if not isinstance(value, str):
        return False
    with suppress(UnreadableError, ArithmeticError):
        wanted = read_number(expected)
        return abs(read_number(value) - wanted) * NEAR_NUMBER <= abs(wanted)
    if min(len(value), len(expected)) < 2:
        return False
    short = (text[:_LONGEST_COMPARED].casefold() for text in (value, expected))
    alike = SequenceMatcher(None, next(short), next(short))
    return (
        _mentions(value, expected)
        or _mentions(expected, value)
        or (alike.quick_ratio() >= NEAR_TEXT and alike.ratio() >= NEAR_TEXT)
    )


def _mentions(text: str, phrase: str) -> bool:
    text, phrase = text.casefold(), phrase.casefold()
    return phrase in text and bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))
