"""Every pair of models, in one run or across two, on the questions that they share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress, product
from math import ceil
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from studio.text import counted, listed, points
from verification.models import Run
from verification.reports.memory import remembered
from verification.reports.outcomes import Outcomes, each, outcomes_of
from verification.reports.overlap import Overlap
from verification.reports.standings import Standing, contenders, standings_of
from verification.stats.paired import ALPHA, Paired, holm

# For each pass rate, the questions that have it, as an integer with one byte for each question.
# Hundreds of pairs then cost a few bitwise operations each.
Rates = dict[float, int]


@dataclass(eq=False)
class Side:
    standing: Standing
    name: str
    # Its run's ids for the shared questions.
    questions: list[int]
    rates: Rates
    # As if the results that faults left unscored had failed.
    rates_with_faults: Rates


def _rates_of(standings: Sequence[Standing], questions: list[int]) -> list[tuple[Rates, Rates]]:
    """For each, as in Side."""
    places = dict(zip(questions, range(len(questions)), strict=True))

    def mask(ids: Iterable[int]) -> int:
        marks = bytearray(len(places))
        for place in map(places.get, ids):
            if place is not None:
                marks[place] = 1
        return int.from_bytes(marks, "little")

    def rates(passes: Counter[int], fails: Counter[int]) -> Rates:
        ids, alike = list(passes.keys() | fails.keys()), defaultdict(list)
        for id_, p, f in zip(ids, each(passes, ids), each(fails, ids), strict=True):
            alike[p / (p + f)].append(id_)
        return {rate: mask(own) for rate, own in alike.items()}

    def both(own: Outcomes) -> tuple[Rates, Rates]:
        if standings[0].run.replicates == 1:
            passed, failed = mask(own.passed), mask(own.failed)
            return {1.0: passed, 0.0: failed}, {1.0: passed, 0.0: failed | mask(own.faulty)}
        plain = rates(own.passes, own.fails)
        return plain, rates(own.passes, Counter(own.failed + own.faulty)) if own.faulty else plain

    outcomes = outcomes_of(standing.pairing for standing in standings)
    return [both(outcomes[standing.pairing.pk]) for standing in standings]


def _paired(a: Rates, b: Rates) -> Paired | None:
    differences: Counter[float] = Counter()
    for (rate_a, mask_a), (rate_b, mask_b) in product(a.items(), b.items()):
        if count := (mask_a & mask_b).bit_count():
            differences[round(rate_a - rate_b, 15)] += count
    return Paired(differences) if differences else None


@dataclass
class Pair:
    a: Side
    b: Side
    # None when no question has a scored result on both sides.
    test: Paired | None
    judge: str = ""
    p_corrected: float | None = None
    # How many pairs that is corrected for.
    family: int = 1
    # The largest difference that its comparison draws.
    reach: float = 1.0

    @property
    def url(self) -> str:
        a, b = self.a.standing, self.b.standing
        chosen = {"with": b.run.id, "a": a.pairing.pk, "b": b.pairing.pk}
        judge = {"judge": self.judge} if self.judge else {}
        return f"{reverse('compare', args=[a.run.id])}?{urlencode(chosen | judge)}"

    @property
    def has_replicates(self) -> bool:
        return self.a.standing.run.replicates > 1 or self.b.standing.run.replicates > 1

    @cached_property
    def drawn(self) -> list[float]:
        """The interval's ends, with the difference between them, on a scale from 0 to 1."""
        values = sorted([*self.test.interval, self.test.difference]) if self.test else []
        return [0.5 + value / self.reach / 2.1 for value in values]

    @property
    def incomplete(self) -> list[str]:
        return [side.name for side in (self.a, self.b) if side.standing.is_incomplete]

    @property
    def better(self) -> Side | None:
        if (
            not self.test
            or self.p_corrected is None
            or self.p_corrected >= ALPHA
            or self.incomplete
        ):
            return None
        return self.a if self.test.difference > 0 else self.b

    @property
    def needed(self) -> int | None:
        if not self.test or self.better or self.incomplete:
            return None
        return self.test.needed(ALPHA / self.family)

    @cached_property
    def sentence(self) -> str:
        if not self.test:
            return "No question has a scored result on both sides."
        if self.incomplete:
            return f"No verdict: {listed(self.incomplete)} lost too many results to faults."
        if self.better:
            sign, worse = (1, self.b) if self.better is self.a else (-1, self.a)
            low, high = map(points, sorted(sign * end for end in self.test.interval))
            return (
                f"{self.better.name} is better than {worse.name} by "
                f"{points(sign * self.test.difference)} points, 95% interval {low} to {high}."
            )
        if self.needed is None:
            return f"Too close to call: level on {counted(self.test.n, 'question')}."
        step = 10 ** max(len(str(self.needed)) - 2, 0)
        return f"Too close to call: about {ceil(self.needed / step) * step:,} questions would tell."

    @cached_property
    def difference_with_faults(self) -> float | None:
        """If there are any: the difference, had the results that they left unscored failed."""
        if not (self.a.standing.faults or self.b.standing.faults):
            return None
        test = _paired(self.a.rates_with_faults, self.b.rates_with_faults)
        return test.difference if test else None

    @property
    def caveat(self) -> str:
        if not self.test or self.difference_with_faults is None:
            return ""
        ahead = self.a if self.difference_with_faults >= 0 else self.b
        lead = points(abs(self.difference_with_faults))
        then = (
            "they would be level" if lead == "0.0" else f"{ahead.name} would lead by {lead} points"
        )
        return f"Had the results that faults left unscored failed, {then}."

    def flips(self, sign: int) -> list[tuple[int, int]]:
        """Each side's id for the questions on which a did better (1) or worse (-1)."""
        mask = 0
        for (rate_a, mask_a), (rate_b, mask_b) in product(
            self.a.rates.items(), self.b.rates.items()
        ):
            if sign * (rate_a - rate_b) > 0:
                mask |= mask_a & mask_b
        marks = mask.to_bytes(len(self.a.questions), "little")
        return list(compress(zip(self.a.questions, self.b.questions, strict=True), marks))

    def as_json(self) -> dict[str, Any]:
        test, a, b = self.test, self.a.standing, self.b.standing
        return {
            "a": a.pairing.answering.label,
            "b": b.pairing.answering.label,
            "only_a": test.only_a if test else 0,
            "only_b": test.only_b if test else 0,
            "difference": test and test.difference,
            "interval": test and test.interval,
            "p": test and test.p,
            "p_corrected": self.p_corrected,
            "standard_error": test and test.standard_error,
            "questions": test.n if test else 0,
            "better": self.better and ("a" if self.better is self.a else "b"),
            "questions_needed": self.needed,
            "incomplete": bool(self.incomplete),
            "difference_if_faults_failed": self.difference_with_faults,
            "sentence": self.sentence,
            "run_a": str(a.run.id),
            "run_b": str(b.run.id),
            "judge_a": a.judge_label,
            "judge_b": b.judge_label,
        }


class Comparison:
    def __init__(self, run: Run, other: Run | None = None, judge: str = "") -> None:
        self.run, self.other = run, other if other != run else None
        self.overlap = Overlap(run, self.other or run)
        self.standings = standings_of(run)
        self.first = self.second = self._sides(self.standings, judge, 0)
        if self.other:
            others = standings_of(self.other)
            self.standings = self.standings + others
            self.second = self._sides(others, judge, 1)
        self.pairs = [Pair(a, b, _paired(a.rates, b.rates), judge) for a, b in self._matches()]
        tested = [(pair, pair.test) for pair in self.pairs if pair.test]
        reach = max((abs(end) for _, test in tested for end in test.interval), default=1)
        for (pair, _), p in zip(tested, holm([test.p for _, test in tested]), strict=True):
            pair.p_corrected, pair.family, pair.reach = p, len(tested), reach

    def _sides(self, standings: Sequence[Standing], judge: str, which: int) -> list[Side]:
        chosen, questions = contenders(standings, judge), self.overlap.questions[which]
        what = ["rates", *(str(run.id) for run in self.overlap.runs)]
        rates = remembered(what, chosen, lambda: _rates_of(chosen, questions))
        return [Side(s, self._name(s), questions, *r) for s, r in zip(chosen, rates, strict=True)]

    def _name(self, standing: Standing) -> str:
        label = standing.pairing.answering.label
        return f"{label} ({self.overlap.title(standing.run)})" if self.other else label

    def _matches(self) -> Iterator[tuple[Side, Side]]:
        if not self.other:
            return combinations(self.first, 2)

        def differ(match: tuple[Side, Side]) -> bool:
            return len({side.standing.pairing.answering.label for side in match}) > 1

        return iter(sorted(product(self.first, self.second), key=differ))

    def pair(self, a: int | None, b: int | None) -> Pair | None:
        """That of these two pairings, in this order, or else the nearest."""

        def distance(pair: Pair) -> tuple[bool, bool]:
            return pair.a.standing.pairing.pk != a, pair.b.standing.pairing.pk != b

        swapped = [] if self.other else [replace(p, a=p.b, b=p.a) for p in self.pairs]
        if found := min(self.pairs + swapped, key=distance, default=None):
            found.test = _paired(found.a.rates, found.b.rates)
        return found

    def _panel(self, run: Run) -> str:
        judges = (s.pairing.judge for s in self.standings if s.run == run)
        return listed(sorted({judge.label for judge in judges if judge}))

    @cached_property
    def notes(self) -> list[str]:
        """What else could explain a gap."""
        notes = self.overlap.differences()
        judges = [
            side.standing.judge_label or "no judge" for side in (self.first[0], self.second[0])
        ]
        if judges == ["majority"] * 2:
            judges = [self._panel(run) for run in self.overlap.runs]
        if judges[0] != judges[1]:
            notes.append(f"The judges differ: {judges[0]} against {judges[1]}.")
        if any(side.standing.pending for side in self.first + self.second):
            notes.append("Some results are missing, as a run has not finished.")
        return notes
