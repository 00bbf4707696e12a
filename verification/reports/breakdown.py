"""A run's pass rates and lost score by tag, template, metadata column or field."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

import orjson
from django.db.models import Sum

from verification.models import FieldTally, Group, Run
from verification.reports.memory import remembered
from verification.reports.outcomes import Sums, each, packed_sums
from verification.reports.standings import Standing, lost_too_many
from verification.stats.intervals import clustered_wilson, wilson

FIELD = "field"
ORDERS = {
    "": "Weakest first",
    "lost": "Most score lost first",
    "size": "Largest first",
    "name": "By name",
}


@dataclass
class Cell:
    standing: Standing
    # The filters that give its results.
    query: str
    passed: int = 0
    scored: int = 0
    # In whole scores.
    shortfall: float = 0.0
    interval: tuple[float, float] | None = None
    unscored: int = 0
    faults: int = 0
    mean_score: float | None = None

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None

    @property
    def counts(self) -> str:
        return f"{self.passed:,} of {self.scored:,}"

    @property
    def lost_shown(self) -> str:
        return f"{self.lost:.3f}" if self.lost >= 0.001 else f"{self.lost:.6f}".rstrip("0")

    @property
    def is_incomplete(self) -> bool:
        return lost_too_many(self.faults, self.scored)

    @property
    def lost(self) -> float:
        """What these results take off the model's mean score."""
        return round(self.shortfall / (self.standing.scored or 1), 6)


@dataclass
class Line:
    """A row's figures over all models, by which rows are put in order."""

    name: str
    passed: int
    scored: int
    shortfall: float
    faults: int = 0
    # Of a group: its questions' ids, and each model's sums over them.
    questions: Sequence[int] = ()
    packed: Sequence[int] = ()


def dimensions(run: Run) -> dict[str, str]:
    """What a run can be broken down by, with a label for each."""
    found = Group.objects.filter(run=run).values_list("kind", "column").distinct()
    tags = {"tag": "Tag"} if (Group.Kind.TAG, "") in list(found) else {}
    columns = {f"{kind}:{column}": column for kind, column in sorted(found) if column}
    return tags | columns | {FIELD: "Field", "template": "Template"}


class Breakdown(ABC):
    def __init__(self, standings: Sequence[Standing], by: str) -> None:
        self.standings, self.run = standings, standings[0].run
        self.kind, _, self.column = by.partition(":")
        self.pairings = [standing.pairing for standing in standings]

    def lines(self, order: str = "") -> list[Line]:
        lines = sorted(self._lines(), key=lambda line: (line.name.casefold(), line.name))
        if order == "lost":
            lines.sort(key=lambda line: -line.shortfall)
        elif order == "size":
            lines.sort(key=lambda line: -(len(line.questions) or line.scored))
        elif order != "name":
            lines.sort(
                key=lambda n: (
                    2 if not n.scored or lost_too_many(n.faults, n.scored) else n.passed / n.scored
                )
            )
        return lines

    @abstractmethod
    def rows(self, lines: Sequence[Line]) -> list[tuple[Line, list[Cell]]]:
        """These lines, each with a cell for each model."""

    @abstractmethod
    def _lines(self) -> list[Line]: ...


class ByField(Breakdown):
    def _lines(self) -> list[Line]:
        names = FieldTally.objects.filter(pairing__in=self.pairings).values_list("name")
        sums = names.annotate(p=Sum("passed"), n=Sum("results"), s=Sum("lost")).filter(n__gt=0)
        return [Line(*row) for row in sums]

    def rows(self, lines: Sequence[Line]) -> list[tuple[Line, list[Cell]]]:
        tallies = FieldTally.objects.filter(
            pairing__in=self.pairings, name__in=[n.name for n in lines]
        )
        found = {(tally.name, tally.pairing_id): tally for tally in tallies}
        return [
            (
                line,
                [self._cell(s, line, found.get((line.name, s.pairing.pk))) for s in self.standings],
            )
            for line in lines
        ]

    def _cell(self, standing: Standing, line: Line, tally: FieldTally | None) -> Cell:
        cell = Cell(standing, urlencode({"pairing": standing.pairing.pk, "missed": line.name}))
        if tally and tally.results:
            cell.passed, cell.scored, cell.shortfall = tally.passed, tally.results, tally.lost
            # Sums cannot tell how far replicates agree, so they count as one.
            replicates = self.run.replicates
            cell.interval = wilson(cell.passed / replicates, cell.scored / replicates)
        return cell


class ByGroup(Breakdown):
    @cached_property
    def packed(self) -> dict[int, dict[int, int]]:
        return packed_sums(self.pairings)

    def _lines(self) -> list[Line]:
        return remembered(["groups", self.kind, self.column], self.standings, self._summed)

    def _summed(self) -> list[Line]:
        groups = Group.objects.filter(run=self.run, kind=self.kind, column=self.column)
        lines = []
        for value, joined in groups.values_list("value", "questions"):
            ids = orjson.loads(joined)
            packed = [sum(each(self.packed[pairing.pk], ids)) for pairing in self.pairings]
            sums = Sums.unpacked(sum(packed))
            lines.append(
                Line(value, sums.passed, sums.scored, sums.shortfall, sums.faulty, ids, packed)
            )
        return lines

    def rows(self, lines: Sequence[Line]) -> list[tuple[Line, list[Cell]]]:
        return [
            (
                line,
                [
                    self._cell(s, line, Sums.unpacked(own))
                    for s, own in zip(self.standings, line.packed, strict=True)
                ],
            )
            for line in lines
        ]

    def _cell(self, standing: Standing, line: Line, sums: Sums) -> Cell:
        group = (
            {"column": self.column, "value": line.name} if self.column else {self.kind: line.name}
        )
        query = urlencode({"pairing": standing.pairing.pk, **group})
        cell = Cell(standing, query, sums.passed, sums.scored, sums.shortfall)
        cell.faults, cell.unscored = sums.faulty, sums.faulty + sums.not_applicable
        if sums.scored:
            cell.mean_score, cell.interval = (
                sums.score / sums.scored,
                wilson(sums.passed, sums.scored),
            )
        if sums.scored and self.run.replicates > 1:
            alike = Counter(each(self.packed[standing.pairing.pk], line.questions))
            clusters = zip(map(Sums.unpacked, alike), alike.values(), strict=True)
            cell.interval = clustered_wilson(
                [(c.passed, c.scored, n) for c, n in clusters if c.scored]
            )
        return cell


def breakdown(standings: Sequence[Standing], by: str) -> Breakdown:
    return (ByField if by == FIELD else ByGroup)(standings, by)
