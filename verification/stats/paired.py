"""Whether one model is better than another on the same questions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, erfc, exp, fsum, lgamma, log, log2, sqrt
from statistics import NormalDist

from verification.stats.intervals import Z_95, wilson

ALPHA, POWER = 0.05, 0.8
# Up to this many differing questions, every assignment of signs is counted.
_MOST_ENUMERATED = 12


def mcnemar_p(only_a: int, only_b: int) -> float:
    """Exact and two-sided."""
    n, fewer = only_a + only_b, min(only_a, only_b)
    if n - 2 * fewer <= 1:
        return 1.0
    term = exp(lgamma(n + 1) - lgamma(fewer + 1) - lgamma(n - fewer + 1) - n * log(2))
    tail = 0.0
    while tail + term > tail:
        tail, term, fewer = tail + term, term * fewer / (n - fewer + 1), fewer - 1
    return min(1.0, 2 * tail)


def mcnemar_chi_square(only_a: int, only_b: int, corrected: bool = False) -> float:
    """`corrected` for continuity."""
    return max(abs(only_a - only_b) - corrected, 0) ** 2 / (only_a + only_b or 1)


def chi_square_p(statistic: float) -> float:
    """With one degree of freedom."""
    return erfc(sqrt(statistic / 2))


def questions_needed(difference: float, variance: float, alpha: float = ALPHA) -> int:
    """To find this difference four times in five."""
    z = NormalDist().inv_cdf
    return ceil((z(1 - alpha / 2) + z(POWER)) ** 2 * variance / difference**2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them all is at most their level."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[place] * (len(p_values) - rank))
        corrected[place] = min(1.0, highest)
    return corrected


@dataclass(frozen=True)
class Paired:
    # How many questions have each difference in pass rate, a less b. There is at least one.
    differences: Mapping[float, int]

    @cached_property
    def n(self) -> int:
        return sum(self.differences.values())

    @property
    def only_a(self) -> int:
        return sum(n for d, n in self.differences.items() if d > 0)

    @property
    def only_b(self) -> int:
        return sum(n for d, n in self.differences.items() if d < 0)

    @cached_property
    def difference(self) -> float:
        total = fsum(d * n for d, n in self.differences.items())
        return total / self.n if abs(total) > 1e-7 else 0.0

    @cached_property
    def variance(self) -> float:
        squares = fsum((d - self.difference) ** 2 * n for d, n in self.differences.items())
        return squares / (self.n - 1) if len(self.differences) > 1 else 0.0

    @property
    def standard_error(self) -> float:
        return sqrt(self.variance / self.n)

    @property
    def interval(self) -> tuple[float, float]:
        mean, margin = self.difference, Z_95 * self.standard_error
        if margin:
            return max(mean - margin, -1.0), min(mean + margin, 1.0)
        # All were alike, which leaves room for as large a share of others as Wilson allows.
        unseen = wilson(0, self.n)[1]
        return mean - unseen * (1 + mean), mean + unseen * (1 - mean)

    @cached_property
    def p(self) -> float:
        """Of the sign-flip test, which is McNemar's when all differences are of one size."""
        sizes = {abs(d) for d in self.differences if d}
        if len(sizes) <= 1:
            return mcnemar_p(self.only_a, self.only_b)
        seen, differing = abs(self.difference * self.n), self.only_a + self.only_b
        if differing > _MOST_ENUMERATED:
            squares = sum(d * d * n for d, n in self.differences.items())
            return chi_square_p(max(seen - min(sizes), 0) ** 2 / squares)
        sums = [0.0]
        for d in Counter({d: n for d, n in self.differences.items() if d}).elements():
            sums = [total + step for total in sums for step in (d, -d)]
        return sum(abs(total) > seen - 1e-7 for total in sums) / len(sums)

    def needed(self, alpha: float = ALPHA) -> int | None:
        """How many questions in all would tell, if the difference is as it seems."""
        if not self.difference:
            return None
        # However steady the difference, an exact test needs this many questions that differ.
        fewest = ceil(log2(2 / alpha)) * self.n / (self.only_a + self.only_b)
        return max(
            questions_needed(self.difference, self.variance, alpha), ceil(fewest), self.n + 1
        )
