from collections.abc import Sequence
from math import sqrt

Z_95 = 1.959963984540054

# Each entry is (successes, size, how many clusters are like this).
Clusters = Sequence[Sequence[int]]


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """The 95% Wilson score interval for a proportion."""
    rate, spread = successes / trials, Z_95**2 / trials
    centre = rate + spread / 2
    margin = Z_95 * sqrt((rate * (1 - rate) + spread / 4) / trials)
    low = 0.0 if successes == 0 else (centre - margin) / (1 + spread)
    high = 1.0 if successes == trials else (centre + margin) / (1 + spread)
    return low, high


def totals(clusters: Clusters) -> tuple[int, int]:
    """Successes and trials."""
    return sum(s * n for s, _, n in clusters), sum(size * n for _, size, n in clusters)


def clustered_error(clusters: Clusters, corrected: bool = False) -> float:
    """A rate's standard error. `corrected` scales its square by C / (C − 1)."""
    successes, trials = totals(clusters)
    squares = sum((s - successes / trials * size) ** 2 * n for s, size, n in clusters)
    count = sum(n for _, _, n in clusters)
    return sqrt(squares * (count / (count - 1) if corrected else 1)) / trials


def clustered_wilson(clusters: Clusters) -> tuple[float, float]:
    """Wilson's interval on the effective sample size, for results that come in clusters.

    Asking one question five times says less than asking five questions, and the plain interval
    would hide that.
    """
    successes, trials = totals(clusters)
    rate, variance = successes / trials, clustered_error(clusters) ** 2
    if 0 < successes < trials:
        effective = min(trials, rate * (1 - rate) / variance) if variance else trials
    else:  # Every cluster agrees within itself, so each counts once.
        effective = sum(count for _, _, count in clusters)
    return wilson(rate * effective, effective)
