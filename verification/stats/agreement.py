"""How far two raters agree on pass or fail."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True)
class Confusion:
    """Where one rater is taken as the truth, it is the first."""

    both: int = 0
    only_first: int = 0
    only_second: int = 0
    neither: int = 0

    @classmethod
    def of(cls, verdicts: Iterable[tuple[bool, bool]]) -> Self:
        """Of each pair of verdicts, or of a Counter of them."""
        seen = Counter(verdicts)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def n(self) -> int:
        return self.both + self.only_first + self.only_second + self.neither

    @property
    def agreed(self) -> int:
        return self.both + self.neither

    @property
    def agreement(self) -> float | None:
        return _share(self.agreed, self.n)

    @property
    def kappa(self) -> float | None:
        """Cohen's. There is none when both raters always give one and the same verdict."""
        first, second, n = self.both + self.only_first, self.both + self.only_second, self.n
        by_chance = first * second + (n - first) * (n - second)
        return _share(n * self.agreed - by_chance, n * n - by_chance)

    @property
    def sensitivity(self) -> float | None:
        return _share(self.both, self.both + self.only_first)

    @property
    def specificity(self) -> float | None:
        return _share(self.neither, self.neither + self.only_second)

    @property
    def balanced_accuracy(self) -> float | None:
        if self.sensitivity is None or self.specificity is None:
            return None
        return (self.sensitivity + self.specificity) / 2


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
