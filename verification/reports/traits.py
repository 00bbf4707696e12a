"""Each trait's distribution, by model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Sum

from studio.text import listed, percent
from verification.judging import marks, reasons
from verification.models import MarkTally, Pairing, Run
from verification.reports.ratings import part_label, tone
from verification.reports.standings import lost_too_many
from verification.stats.intervals import wilson

TRAITS_SHOWN = 30


@dataclass
class Segment:
    tally: MarkTally
    start: float
    share: float
    # A tone, or one of the colours that have no meaning.
    style: str


@dataclass
class Distribution:
    pairing: Pairing
    replicates: int
    # From the low end of the scale.
    bars: list[MarkTally] = field(default_factory=list)
    unrated: list[MarkTally] = field(default_factory=list)
    is_best: bool = False

    @property
    def rated(self) -> int:
        return sum(bar.results for bar in self.bars)

    @property
    def mean(self) -> float | None:
        return sum(bar.total for bar in self.bars) / self.rated if self.rated else None

    @property
    def is_incomplete(self) -> bool:
        faults = sum(tally.results for tally in self.unrated if tally.label in reasons.FAULTS)
        return lost_too_many(faults, self.rated)

    @property
    def headline(self) -> str:
        if self.mean is None:
            return "–"
        commonest = max(self.bars, key=lambda bar: bar.results)
        modes = [bar.label for bar in self.bars if bar.results == commonest.results]
        return {
            "yes_no": f"{percent(self.mean)} yes",
            "share": percent(self.mean),
            "classes": f"a tie of {listed(modes)}" if modes[1:] else f"most often {modes[0]}",
        }.get(commonest.scale, f"{self.mean:,.2f}")

    @property
    def interval(self) -> tuple[float, float] | None:
        """Replicates of a question count as one, which errs on the wide side."""
        if self.mean is None or self.bars[0].scale != "yes_no":
            return None
        questions = max(self.rated / self.replicates, 1)
        return wilson(self.mean * questions, questions)

    def segments(self) -> Iterator[Segment]:
        start = 0.0
        for bar in self.bars if self.bars and self.bars[0].label else ():
            number, share = bar.total / bar.results, bar.results / self.rated
            style = tone(number, bar.low, bar.high, bar.higher_is_better)
            yield Segment(bar, start, share, style or f"series-{_colour(bar, number)}")
            start += share

    def labelled_unrated(self) -> list[tuple[MarkTally, str, bool]]:
        return [(t, reasons.LABELS[t.label], t.label in reasons.FAULTS) for t in self.unrated]


def _colour(bar: MarkTally, number: float) -> int:
    return int(5 * number / (bar.high or 1) if bar.scale == "share" else number) % 8


@dataclass
class TraitTable:
    rows: list[Distribution]
    name: str
    part: str
    scale: str
    low: float | None
    high: float | None
    higher_is_better: bool | None

    @property
    def title(self) -> str:
        return f"{self.name}: {part_label(self.part)}" if self.part else self.name

    @property
    def direction(self) -> str:
        if self.higher_is_better is None or not self.scale:
            return ""
        words = {"yes_no": ("Yes", "No"), "classes": ("Later", "Earlier")}
        return f"{words.get(self.scale, ('Higher', 'Lower'))[not self.higher_is_better]} is better"

    def mark_the_best(self) -> None:
        sign = {True: 1, False: -1, None: 0}[self.higher_is_better]
        sound = [
            (sign * r.mean, r) for r in self.rows if r.mean is not None and not r.is_incomplete
        ]
        for mean, row in sound if len({round(mean, 9) for mean, _ in sound}) > 1 else ():
            row.is_best = mean > max(other for other, _ in sound) - 1e-9


def trait_tables(
    run: Run, pairings: Sequence[Pairing], most: int | None = None
) -> list[TraitTable]:
    """The benchmark's traits in their order, then the questions' own that most results have."""
    judged = [pairing for pairing in pairings if not pairing.majority]
    tallies = MarkTally.objects.filter(
        pairing__in=judged, measure__in=marks.OF_TRAITS, results__gt=0
    )
    by_use = tallies.values_list("name").annotate(n=Sum("results")).order_by("-n", "name")
    if not (names := [name for name, _ in by_use[:most]]):
        return []
    shared = [trait.name for trait in run.rubric.content.traits] if run.rubric else []
    places = {name: place for place, name in enumerate(dict.fromkeys([*shared, *names]))}
    found: dict[str, list[MarkTally]] = defaultdict(list)
    for tally in tallies.filter(name__in=names) if most else tallies:
        found[tally.name].append(tally)
    in_order = sorted(found, key=places.__getitem__)
    return [table for name in in_order for table in _tables(found[name], judged, run.replicates)]


def _tables(tallies: list[MarkTally], pairings: list[Pairing], replicates: int) -> list[TraitTable]:
    """One for each part and scale of a trait."""

    def scale(t: MarkTally) -> tuple[Any, ...]:
        return t.part, t.scale, t.low, t.high, t.higher_is_better

    bars = sorted(
        (t for t in tallies if t.measure == marks.TRAIT), key=lambda t: t.total / t.results
    )
    tables = []
    for which in sorted({scale(bar) for bar in bars} or {scale(tallies[0])}, key=str):
        rows = {pairing.pk: Distribution(pairing, replicates) for pairing in pairings}
        for tally in tallies:
            if tally.measure == marks.UNRATED:
                rows[tally.pairing_id].unrated.append(tally)
        for bar in bars:
            if scale(bar) == which:
                rows[bar.pairing_id].bars.append(bar)
        tables.append(TraitTable(list(rows.values()), tallies[0].name, *which))
        tables[-1].mark_the_best()
    return tables
