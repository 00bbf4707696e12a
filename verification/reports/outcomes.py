"""A run's outcomes by question. They come from one index as a few long strings, since fetching
a row for each result would take several times as long."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, Self

import orjson
from django.db.models import BigIntegerField, Expression, Lookup, StringAgg, TextField, Value
from django.db.models.functions import Cast, Coalesce

from verification.judging import reasons
from verification.models import Pairing, Result

# Room for the scores of the largest run.
_FULL_SCORE, _BITS = 10**12, 66


def join_numbers(column: str | Expression) -> StringAgg:
    """Aggregate `column` as comma-separated text. Aggregates of one query share an order."""
    return StringAgg(Cast(column, TextField()), Value(","))


def numbers(joined: str | None) -> list[Any]:
    found: list[Any] = orjson.loads(f"[{joined or ''}]")
    return found


class Among(Lookup):
    """A column's id is in a JSON list of any length. Adding 0 keeps it to one pass of an index."""

    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        column, _ = self.process_lhs(compiler, connection)
        return f"{column} + 0 IN (SELECT value FROM JSON_EACH(%s))", [self.rhs]

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, _ = self.process_lhs(compiler, connection)
        return f"{column} + 0 = ANY(%s::bigint[])", [f"{{{self.rhs[1:-1]}}}"]


@dataclass
class Outcomes:
    """One pairing's. Each list holds a question's id once for each result of that kind."""

    passed: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    faulty: list[int] = field(default_factory=list)
    not_applicable: list[int] = field(default_factory=list)

    @cached_property
    def passes(self) -> Counter[int]:
        return Counter(self.passed)

    @cached_property
    def fails(self) -> Counter[int]:
        return Counter(self.failed)

    def clusters(self) -> list[list[int]]:
        """As in `stats.intervals`."""
        ids = {*self.passed, *self.failed}
        alike = Counter(zip(each(self.passes, ids), each(self.fails, ids), strict=True))
        return sorted([p, p + f, n] for (p, f), n in alike.items())


def each(values: dict[int, int], questions: Iterable[int]) -> Iterable[int]:
    return map(values.get, questions, repeat(0))


def _groups(pairings: Iterable[Pairing], *columns: Any) -> Iterator[tuple[Any, ...]]:
    """A pairing's id, the name of a kind of result, and each column's numbers."""
    results = Result.objects.filter(pairing__in=[pairing.pk for pairing in pairings])
    joined = {f"column{n}": join_numbers(column) for n, column in enumerate(columns)}
    groups = results.values_list("pairing", "outcome", "reason").annotate(**joined)
    for pairing, outcome, reason, *lists in groups:
        unscored = "faulty" if reason in reasons.FAULTS else "not_applicable"
        yield pairing, unscored if outcome == "unscored" else outcome, *map(numbers, lists)


def outcomes_of(pairings: Iterable[Pairing]) -> dict[int, Outcomes]:
    """By the pairing's id."""
    found: dict[int, Outcomes] = defaultdict(Outcomes)
    for pairing, kind, questions in _groups(pairings, "question"):
        getattr(found[pairing], kind).extend(questions)
    return found


class Sums(NamedTuple):
    """Packed, these are the digits of one integer, so that one `sum` adds them all up."""

    score: float
    passed: int
    failed: int
    faulty: int
    not_applicable: int

    @classmethod
    def unpacked(cls, packed: int) -> Self:
        score, *counts = (packed >> _BITS * n & (1 << _BITS) - 1 for n in range(len(cls._fields)))
        return cls(score / _FULL_SCORE, *counts)

    @property
    def scored(self) -> int:
        return self.passed + self.failed

    @property
    def shortfall(self) -> float:
        return self.scored - self.score


def packed_sums(pairings: Iterable[Pairing]) -> dict[int, dict[int, int]]:
    """By the pairing's id, and then by the question's."""
    found: dict[int, dict[int, int]] = defaultdict(dict)
    score = Cast(Coalesce("score", 0.0) * _FULL_SCORE, BigIntegerField())
    for pairing, kind, questions, scores in _groups(pairings, "question", score):
        own, one = found[pairing], 1 << _BITS * Sums._fields.index(kind)
        for question, earned in zip(questions, scores, strict=True):
            own[question] = own.get(question, 0) + one + earned
    return found
