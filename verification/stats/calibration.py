"""Whether answers given with some confidence are right that often."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from math import fsum, sqrt

BINS = 10

# A confidence from 0 to 1, how many answers had it, and how many of those were right.
Group = tuple[float, int, int]


@dataclass(frozen=True)
class Bin:
    """From `number` tenths up to the next, which only the last bin includes."""

    number: int
    count: int
    right: int
    confidence: float

    @property
    def accuracy(self) -> float:
        return self.right / self.count


class Calibration:
    """Of at least one answer. Every bin counts, the last one too."""

    def __init__(self, groups: Iterable[Group]) -> None:
        merged: dict[float, tuple[int, int]] = {}
        for confidence, count, right in groups:
            before = merged.get(confidence, (0, 0))
            merged[confidence] = (before[0] + count, before[1] + right)
        self._groups = [(confidence, *merged[confidence]) for confidence in sorted(merged)]
        self.n = sum(count for _, count, _ in self._groups)
        self.right = sum(right for _, _, right in self._groups)
        by_bin = groupby(self._groups, lambda group: _bin_of(group[0]))
        self.bins = [_bin(number, list(inside)) for number, inside in by_bin]

    @property
    def mean_confidence(self) -> float:
        return fsum(b.count * b.confidence for b in self.bins) / self.n

    @property
    def accuracy(self) -> float:
        return self.right / self.n

    @property
    def ece(self) -> float:
        return fsum(b.count * abs(b.accuracy - b.confidence) for b in self.bins) / self.n

    @property
    def rms(self) -> float:
        return sqrt(fsum(b.count * (b.accuracy - b.confidence) ** 2 for b in self.bins) / self.n)

    @property
    def brier(self) -> float:
        errors = (right * (1 - c) ** 2 + (n - right) * c**2 for c, n, right in self._groups)
        return fsum(errors) / self.n

    @property
    def auroc(self) -> float | None:
        """How often a right answer had more confidence than a wrong one. A tie counts half."""
        wins, wrong_below = 0.0, 0
        for _, count, right in self._groups:
            wins += right * (wrong_below + (count - right) / 2)
            wrong_below += count - right
        return wins / (self.right * wrong_below) if self.right and wrong_below else None


def _bin(number: int, groups: list[Group]) -> Bin:
    count = sum(n for _, n, _ in groups)
    mean = fsum(confidence * n for confidence, n, _ in groups) / count
    return Bin(number, count, sum(right for _, _, right in groups), mean)


def _bin_of(confidence: float) -> int:
    return sum(confidence >= number / BINS for number in range(1, BINS))
