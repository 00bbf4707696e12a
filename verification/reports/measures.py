"""What a run measured besides pass and fail: traits, calibration, claims, its judges' agreement."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Q

from studio.text import counted, listed, percent
from verification.judging import marks, reasons
from verification.judging.claims import VERDICTS
from verification.models import MarkTally, Pairing, Result, Run
from verification.reports.charts import Axis, Chart, Point, Series
from verification.reports.standings import Standing
from verification.reports.traits import TRAITS_SHOWN, TraitTable, trait_tables
from verification.stats.agreement import Confusion
from verification.stats.calibration import BINS, Calibration, Group
from verification.stats.intervals import wilson

BINNING = f"{BINS} bins of equal width"
# Points from fewer answers are drawn hollow.
FEW_ANSWERS = 5


@dataclass
class CalibrationRow:
    pairing: Pairing
    figures: Calibration | None
    # Scored results with no confidence that could be read.
    missing: int


@dataclass
class ClaimsRow:
    standing: Standing
    field: str
    # By verdict, for those that there are.
    tallies: dict[str, MarkTally]

    def cells(self) -> list[tuple[int, MarkTally | None]]:
        found = [self.tallies.get(verdict) for verdict in VERDICTS]
        return [(round(tally.total) if tally else 0, tally) for tally in found]

    @property
    def supported_share(self) -> float:
        counts = [count for count, _ in self.cells()]
        return counts[0] / sum(counts)


@dataclass
class JudgesRow:
    first: Pairing
    second: Pairing
    confusion: Confusion
    # The marks of the results that only the first passes, and only the second.
    keys: tuple[str, str]


def describe_mark(run: Run, key: str) -> str:
    if not (tally := MarkTally.objects.filter(pairing__run=run, key=key).first()):
        return "not in this run"
    if tally.measure == marks.JUDGES:
        return "two judges: " + listed(tally.label.split())
    label = reasons.LABELS[tally.label] if tally.measure == marks.UNRATED else tally.label
    return f"{tally.name} {tally.part}".strip() + f": {label}"


def describe_bin(name: str) -> str:
    if name not in map(str, range(BINS)):
        return "no confidence"
    return f"confidence {percent(int(name) / BINS)} to {percent((int(name) + 1) / BINS)}"


class Measures:
    def __init__(self, run: Run, standings: Sequence[Standing]) -> None:
        self.run, self.standings = run, {s.pairing.pk: s for s in standings}
        self.binning = BINNING

    @cached_property
    def _tallies(self) -> list[MarkTally]:
        tallies = MarkTally.objects.filter(pairing__in=list(self.standings), results__gt=0)
        only_faults = Q(measure=marks.UNRATED, label__in=reasons.FAULTS)
        return list(tallies.filter(Q(measure__in=[marks.CLAIMS, marks.JUDGES]) | only_faults))

    @property
    def trait_faults(self) -> int:
        return sum(tally.results for tally in self._tallies if tally.measure == marks.UNRATED)

    @cached_property
    def traits(self) -> list[TraitTable]:
        return trait_tables(self.run, [s.pairing for s in self.standings.values()], TRAITS_SHOWN)

    @property
    def has_more_traits(self) -> bool:
        return len({table.name for table in self.traits}) == TRAITS_SHOWN

    @cached_property
    def calibration(self) -> list[CalibrationRow]:
        """For models that were asked for their confidence, or that mostly gave it unasked."""
        stated = Result.objects.filter(pairing__in=list(self.standings), confidence__isnull=False)
        counts = stated.values_list("pairing", "confidence", "outcome").annotate(Count("outcome"))
        groups: dict[int, list[Group]] = defaultdict(list)
        for pairing_id, confidence, outcome, count in counts:
            if confidence is not None and outcome != "unscored":
                groups[pairing_id].append((confidence, count, count * (outcome == "passed")))
        rows = []
        for pairing_id, standing in self.standings.items():
            figures = Calibration(groups[pairing_id]) if groups[pairing_id] else None
            missing = max(standing.scored - (figures.n if figures else 0), 0)
            was_asked = self.run.answer_settings.confidence and standing.scored
            if was_asked or (figures and figures.n >= missing):
                rows.append(CalibrationRow(standing.pairing, figures, missing))
        return rows

    def reliability(self) -> Chart:
        series = [Series("Perfect calibration", [Point(0, 0), Point(1, 1)], guide=True)]
        for row in self.calibration:
            url = f"{self.run.get_absolute_url()}?pairing={row.pairing.pk}&confidence={{}}#list"
            points = [
                Point(
                    found.confidence,
                    found.accuracy,
                    wilson(found.right, found.count) if self.run.replicates == 1 else None,
                    url.format(found.number),
                    f"{found.right:,} right of {counted(found.count, 'answer')}",
                    found.count < FEW_ANSWERS,
                )
                for found in (row.figures.bins if row.figures else ())
            ]
            series.insert(-1, Series(row.pairing.label, points, joined=True))
        axes = Axis.of_shares("Stated confidence"), Axis.of_shares("Pass rate")
        return Chart("Reliability", *axes, series)

    @cached_property
    def claims(self) -> list[ClaimsRow]:
        found: dict[tuple[str, int], dict[str, MarkTally]] = defaultdict(dict)
        for tally in self._tallies:
            if tally.measure == marks.CLAIMS:
                found[tally.name, tally.pairing_id][tally.label] = tally
        return [ClaimsRow(self.standings[p], name, found[name, p]) for name, p in sorted(found)]

    @cached_property
    def judges(self) -> list[JudgesRow]:
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for tally in self._tallies:
            if tally.measure == marks.JUDGES:
                votes[tally.name][tally.label] += tally.results
        cells, rows = ("passed passed", "passed failed", "failed passed", "failed failed"), []
        for name in sorted(votes, key=lambda name: list(map(int, name.split()))):
            first, second = (self.standings[int(number)].pairing for number in name.split())
            only_first, only_second = (
                marks.key_of(marks.Bar(marks.JUDGES, name, cell)) for cell in cells[1:3]
            )
            confusion = Confusion(*(votes[name][cell] for cell in cells))
            rows.append(JudgesRow(first, second, confusion, (only_first, only_second)))
        return rows

    def by_pairing(self) -> dict[int, dict[str, Any]]:
        """As `--json` prints them."""
        found: dict[int, dict[str, Any]] = defaultdict(dict)
        for row in self.calibration:
            figures = {
                n: row.figures and getattr(row.figures, n) for n in ("ece", "rms", "brier", "auroc")
            }
            counts = {"n": row.figures.n if row.figures else 0, "missing": row.missing}
            found[row.pairing.pk]["calibration"] = figures | counts | {"bins": BINS}
        for claims in self.claims:
            totals = found[claims.standing.pairing.pk].setdefault("claims", {})
            for verdict, (count, _) in zip(VERDICTS, claims.cells(), strict=True):
                totals[verdict] = totals.get(verdict, 0) + count
        for table in trait_tables(self.run, [s.pairing for s in self.standings.values()]):
            for spread in table.rows:
                found[spread.pairing.pk].setdefault("traits", []).append(
                    {
                        "name": ".".join(filter(None, [table.name, table.part])),
                        "higher_is_better": table.higher_is_better,
                        "n": spread.rated,
                        "mean": spread.mean,
                        "counts": {bar.label: bar.results for bar in spread.bars if bar.label},
                        "unscored": {tally.label: tally.results for tally in spread.unrated},
                    }
                )
        return found

    def judge_agreement(self) -> list[dict[str, Any]]:
        return [
            {
                "answering": row.first.answering.label,
                "judges": [p.judge.label for p in (row.first, row.second) if p.judge],
                **{name: getattr(row.confusion, name) for name in ("n", "agreement", "kappa")},
            }
            for row in self.judges
        ]
