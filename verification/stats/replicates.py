"""What asking each question several times shows."""

from math import comb

from verification.stats.intervals import Clusters


def pass_at(k: int, clusters: Clusters) -> float | None:
    """The chance that one of k tries passes, over questions with k scored."""
    return _mean(
        [(1 - comb(size - s, k) / comb(size, k), n) for s, size, n in clusters if size >= k]
    )


def pass_every(k: int, clusters: Clusters) -> float | None:
    """The chance that all of k tries pass."""
    return _mean([(comb(s, k) / comb(size, k), n) for s, size, n in clusters if size >= k])


def consistency(clusters: Clusters) -> float | None:
    """Of the questions scored more than once, the share whose outcome never changed."""
    return _mean([(s in (0, size), n) for s, size, n in clusters if size > 1])


def _mean(weighted: list[tuple[float, int]]) -> float | None:
    weight = sum(n for _, n in weighted)
    return sum(value * n for value, n in weighted) / weight if weight else None
