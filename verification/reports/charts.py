"""A chart of points, for parts/chart.html to draw as SVG with a table behind it.

Positions are percentages, so that a chart fits any width while its text keeps its size.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, floor, log10
from typing import Any, Self

from studio.text import percent

COLOURS = 8


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    show: Callable[[float], str] = "{:g}".format

    @classmethod
    def of_shares(cls, title: str) -> Self:
        return cls(title, (0, 0.25, 0.5, 0.75, 1), percent)

    @classmethod
    def from_zero(cls, title: str, most: float, show: Callable[[float], str]) -> Self:
        """With up to five round steps."""
        most = most or 1
        unit = 10.0 ** floor(log10(most / 4))
        step = next(unit * n for n in (1, 2, 5, 10) if unit * n * 5 >= most)
        return cls(title, [step * n for n in range(ceil(most / step) + 1)], show)

    def share(self, value: float) -> float:
        span = self.ticks[-1] - self.ticks[0]
        return (value - self.ticks[0]) / span if span else 0.5


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    interval: tuple[float, float] | None = None
    url: str = ""
    # Said in the table and the tooltip, such as the counts behind a rate.
    note: str = ""
    # Drawn hollow, and left out of the line.
    doubtful: bool = False
    # A line joins only points with the same key.
    line_key: object = None


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    joined: bool = False
    # A dashed line to read the others against, such as perfect calibration.
    guide: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]

    def x_ticks(self) -> list[tuple[str, str]]:
        return [(self._left(tick), self.x.show(tick)) for tick in self.x.ticks]

    def y_ticks(self) -> list[tuple[str, str]]:
        return [(self._top(tick), self.y.show(tick)) for tick in self.y.ticks]

    @cached_property
    def drawn(self) -> list[dict[str, Any]]:
        return list(self._drawn())

    def _drawn(self) -> Iterator[dict[str, Any]]:
        for number, series in enumerate(self.series):
            marks = [self._mark(point) for point in series.points]
            marks_by_line = defaultdict(list)
            for mark in (mark for mark in marks if not mark["point"].doubtful):
                marks_by_line[mark["point"].line_key].append(mark)
            lines = [pair for line in marks_by_line.values() for pair in pairwise(line)]
            yield {
                "name": series.name,
                # Once colours repeat, numbers tell the series apart.
                "number": number + 1 if len(self.series) > COLOURS else None,
                "style": "guide" if series.guide else f"series-{number % COLOURS}",
                "lines": lines if series.joined or series.guide else [],
                "marks": [] if series.guide else marks,
            }

    def _mark(self, point: Point) -> dict[str, Any]:
        return {
            "point": point,
            "left": self._left(point.x),
            "top": self._top(point.y),
            "ends": [self._top(end) for end in point.interval or ()],
            "x": self.x.show(point.x),
            "y": self.y.show(point.y),
            "interval": " to ".join(map(self.y.show, point.interval or ())),
        }

    def _left(self, x: float) -> str:
        return f"{100 * self.x.share(x):.2f}%"

    def _top(self, y: float) -> str:
        return f"{100 - 100 * self.y.share(y):.2f}%"
