"""A pass rate corrected for a judge's errors, from people's verdicts on a random sample."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, hypot, sqrt
from typing import Self

from verification.stats.agreement import Confusion
from verification.stats.intervals import Z_95, wilson

# Half-widths worth aiming for, widest first.
_AIMS = (0.15, 0.1, 0.075, 0.05, 0.04, 0.03, 0.02, 0.015, 0.01, 0.005)
# An aim is offered if it leaves at most this much of the present margin.
_WORTHWHILE = 0.85


def rogan_gladen(rate: float, sensitivity: float, specificity: float) -> float | None:
    """There is none for a judge that does no better than chance."""
    skill = sensitivity + specificity - 1
    return _clipped((rate + specificity - 1) / skill) if skill > 0 else None


def rogan_gladen_interval(passed: int, total: int, sample: Confusion) -> tuple[float, float] | None:
    """Lee et al. 2025. In `sample`, people are the first rater and the judge is the second."""
    n = total + Z_95**2
    rate = (passed + Z_95**2 / 2) / n
    right, wrong = sample.both + sample.only_first + 2, sample.neither + sample.only_second + 2
    q1, q0 = (sample.both + 1) / right, (sample.neither + 1) / wrong
    if (theta := rogan_gladen(rate, q1, q0)) is None:
        return None
    v1, v0 = q1 * (1 - q1) / right, q0 * (1 - q0) / wrong
    centre = theta + 2 * Z_95**2 * (theta * v1 - (1 - theta) * v0)
    variance = rate * (1 - rate) / n + (1 - theta) ** 2 * v0 + theta**2 * v1
    margin = Z_95 * sqrt(variance) / (q0 + q1 - 1)
    return _clipped(centre - margin), _clipped(centre + margin)


def prediction_powered(passed: int, total: int, sample: Confusion) -> tuple[float, float]:
    """Angelopoulos et al. 2023: the estimate and its standard error.

    The judge passed `passed` of `total` responses, none of which is in the sample.
    """
    rate, bias = passed / total, (sample.only_first - sample.only_second) / sample.n
    spread = (sample.only_first + sample.only_second) / sample.n - bias**2
    return rate + bias, sqrt(rate * (1 - rate) / (total - 1) + spread / (sample.n - 1))


@dataclass(frozen=True)
class Estimate:
    rate: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2


@dataclass(frozen=True)
class Audit:
    """A simple random sample of a run's scored responses.

    This is prediction-powered inference for a sample that is part of what the judge scored. Its
    interval is built from Wilson's, since the normal one has no width if nobody disagrees.
    """

    # The whole run, as the judge sees it.
    passed: int
    scored: int
    # How many of those responses count as independent: one for each question.
    questions: float
    answered: float = 0
    # Of the answered: those that people pass and the judge fails, and the other way round.
    missed: float = 0
    let_through: float = 0
    # All of the answered that people pass, and that they fail. A rate may not contradict these.
    right: float = 0
    wrong: float = 0
    # Drawn and passed over, by the judge's verdict. The hard ones may be among these.
    skipped_passes: int = 0
    skipped_failures: int = 0

    @classmethod
    def of(
        cls, passed: int, scored: int, questions: float, sample: Iterable[tuple[float | None, bool]]
    ) -> Self:
        """For each sampled response: the share of people who pass it, and the judge's verdict."""
        seen = Counter(sample)
        given = [(people, judge, n) for (people, judge), n in seen.items() if people is not None]
        return cls(
            *(passed, scored, questions),
            answered=sum(n for _, _, n in given),
            missed=sum(people * n for people, judge, n in given if not judge),
            let_through=sum((1 - people) * n for people, judge, n in given if judge),
            right=sum(people * n for people, _, n in given),
            wrong=sum((1 - people) * n for people, _, n in given),
            skipped_passes=seen[None, True],
            skipped_failures=seen[None, False],
        )

    @property
    def skipped(self) -> int:
        return self.skipped_passes + self.skipped_failures

    def estimate(self) -> Estimate:
        """The interval holds whatever people would have said of the skipped responses."""
        whole = replace(self, answered=self.answered + self.skipped)
        low = replace(whole, let_through=self.let_through + self.skipped_passes)._interval()[0]
        high = replace(whole, missed=self.missed + self.skipped_failures)._interval()[1]
        return Estimate(min(max(self._rate(), low), high), low, high)

    def narrower(self) -> tuple[int, float] | None:
        """How many more answers would give what half-width, if they went like those so far."""
        now, most = self.estimate().margin * _WORTHWHILE, self.scored - ceil(self.answered)
        if (least := self._margin_after(most)) > now:
            return None
        aim = next((aim for aim in _AIMS if least <= aim <= now), now)
        low, high = max(self.skipped, 1), most
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self._margin_after(middle) <= aim else (middle + 1, high)
        return low, aim

    def _margin_after(self, more: int) -> float:
        growth = 1 + more / self.answered
        counts = ("answered", "missed", "let_through", "right", "wrong")
        grown = {name: getattr(self, name) * growth for name in counts}
        return replace(self, skipped_passes=0, skipped_failures=0, **grown).estimate().margin

    def _rate(self) -> float:
        rate = self.passed / self.scored + (self.missed - self.let_through) / self.answered
        return _clipped(min(max(rate, self.right / self.scored), 1 - self.wrong / self.scored))

    def _interval(self) -> tuple[float, float]:
        """Doubt over the choice of questions, with doubt over the responses that nobody read."""
        rate, unread = self._rate(), sqrt(max(0, 1 - self.answered / self.scored))
        low, high = wilson(rate * self.questions, self.questions)
        down = _overshoot(self.missed, self.let_through, self.answered)
        up = _overshoot(self.let_through, self.missed, self.answered)
        return (
            _clipped(rate - hypot(rate - low, unread * down)),
            _clipped(rate + hypot(high - rate, unread * up)),
        )


def _overshoot(added: float, taken: float, n: float) -> float:
    """How far the true (added - taken) / n may lie below the one seen, as in Newcombe 1998."""
    a, t = min(added / n, 1), min(taken / n, 1)
    fewer, more = a - wilson(a * n, n)[0], wilson(t * n, n)[1] - t
    # No response is in both counts, so they move against each other.
    opposed = sqrt(a * t / ((1 - a) * (1 - t))) if max(a, t) < 1 else 0
    return sqrt(fewer**2 + more**2 + 2 * opposed * fewer * more)


def _clipped(rate: float) -> float:
    return min(max(rate, 0.0), 1.0)
