"""The charts of pass rates: against cost, against time, and over a benchmark's runs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from studio.text import dollars
from verification.models import Run
from verification.reports.charts import COLOURS, Axis, Chart, Point, Series
from verification.reports.overlap import hash_question_sets
from verification.reports.standings import Standing, contenders

RATE = Axis.of_shares("Pass rate")
MOST_TICKS = 10


def _point(x: float, standing: Standing) -> Point:
    rate, url = standing.pass_rate or 0, f"{standing.url}#list"
    return Point(x, rate, standing.interval, url, standing.counts, standing.is_partial)


def tradeoffs(standings: Sequence[Standing]) -> list[Chart]:
    """Those in which there are at least two models to weigh."""
    costs = [None if s.mean_cost is None else 1000 * s.mean_cost for s in standings]
    measures: list[tuple[str, str, list[float | None], Callable[[float], str]]] = [
        ("Cost", "Cost of 1,000 responses", costs, dollars),
        ("Speed", "Mean time to respond", [s.mean_seconds for s in standings], "{:.3g} s".format),
    ]
    charts = []
    for title, axis, values, show in measures:
        known = [
            (s, x) for s, x in zip(standings, values, strict=True) if s.scored and x is not None
        ]
        if len(known) > 1:
            series = [Series(s.pairing.answering.label, [_point(x, s)]) for s, x in known]
            charts.append(
                Chart(title, Axis.from_zero(axis, max(x for _, x in known), show), RATE, series)
            )
    return charts


def trend(runs: Sequence[tuple[Run, Sequence[Standing]]]) -> Chart | None:
    """Chart the models that were run most recently. `runs` come oldest first.

    A line joins only runs that asked the same questions and had the same judge.
    """
    question_sets = hash_question_sets([run for run, _ in runs])
    points: dict[str, list[Point]] = defaultdict(list)
    for place, (run, standings) in reversed(list(enumerate(runs))):
        for standing in contenders(standings):
            label = standing.pairing.answering.label
            if standing.scored and (label in points or len(points) < COLOURS):
                line_key = (question_sets.get(run.id), standing.judge_label)
                points[label].insert(0, replace(_point(place, standing), line_key=line_key))
    if len({point.x for own in points.values() for point in own}) < 2:
        return None
    last = len(runs) - 1
    ticks = [*range(0, last - last // MOST_TICKS // 2, last // MOST_TICKS + 1), last]
    axis = Axis("Run", ticks, lambda place: str(runs[int(place)][0].number))
    return Chart(
        "Trend", axis, RATE, [Series(name, own, joined=True) for name, own in points.items()]
    )
