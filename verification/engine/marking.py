"""Keeps the tallies of marks equal to what the stored results hold."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import F

from studio import bulk
from verification.engine.records import Scored
from verification.judging.marks import OF_TRAITS, Bar, Mark, key_of
from verification.models import MarkTally

_ADD = bulk.adding(MarkTally, "pairing_id key", "results total")


def column(marks: Iterable[Mark]) -> str:
    """As `Result.marks`."""
    return "".join(f" {key_of(bar)}={number}" for bar, number in marks)


def part_off_traits(marks: str) -> tuple[str, str]:
    """A column without the marks of traits, and one with only those."""
    initials, parts = [measure[0] for measure in OF_TRAITS], ["", ""]
    for mark in marks.split():
        parts[mark[0] in initials] += f" {mark}"
    return parts[0], parts[1]


def add(results: Iterable[Scored]) -> None:
    sums: dict[tuple[int, str], list[Any]] = {}
    for scored in results:
        for bar, number in scored.marks:
            row = sums.setdefault((scored.pairing_id, key_of(bar)), [*bar, 0, 0.0])
            row[-2] += 1
            row[-1] += number
    rows = [(*key, *sums[key]) for key in sorted(sums)]
    bulk.insert(MarkTally, f"pairing_id key {' '.join(Bar._fields)} results total", rows, _ADD)


def remove(stored: Iterable[tuple[int, str]]) -> None:
    """Takes each result's pairing and `marks`."""
    numbers = defaultdict(list)
    for pairing_id, marks in stored:
        for key, number in (mark.split("=") for mark in marks.split()):
            numbers[pairing_id, key].append(float(number))
    for (pairing_id, key), found in sorted(numbers.items()):
        MarkTally.objects.filter(pairing=pairing_id, key=key).update(
            results=F("results") - len(found), total=F("total") - sum(found)
        )
