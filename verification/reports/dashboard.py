"""All that a run's page shows above its list of results."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Sum
from django.utils import timezone

from studio.models import Label
from verification.engine.leases import faulty_results
from verification.models import FieldTally, Run, RunStatus
from verification.models.costs import compute_cost_bounds
from verification.reports import plots, summary
from verification.reports.charts import Chart
from verification.reports.measures import Measures
from verification.reports.standings import Standing, contenders, in_rank_order, standings_of
from verification.review.verdicts import reviews_near

FIELDS_SHOWN = 12


@dataclass
class FieldCell:
    standing: Standing
    tally: FieldTally | None
    # The loss, as a share of the largest in the table.
    bar: float = 0.0

    @property
    def lost(self) -> float:
        """What this field takes off the mean score. Together they make up the gap to 1."""
        return (
            self.tally.lost / self.standing.scored if self.tally and self.standing.scored else 0.0
        )


class Dashboard:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.standings = standings_of(run)
        if not run.is_active:  # Rows would jump about under the reader.
            self.standings = in_rank_order(self.standings)
        self.models = list(run.run_models.all())
        self.cost = compute_cost_bounds(self.models)
        self.calls = sum(model.calls for model in self.models)
        self.notes = summary.notes(self.models)
        self.total = sum(standing.total for standing in self.standings)
        self.done = self.total - sum(standing.pending for standing in self.standings)
        may_go_on = run.is_active or run.status == RunStatus.PAUSED
        if may_go_on and any(standing.faults for standing in self.standings):
            self.done -= faulty_results(run.id).filter(trial__open=True).count()
        self.share_done = self.done / self.total if self.total else 0.0
        self.measures = Measures(run, self.standings)
        self.faults = sum(s.faults for s in self.standings) or self.measures.trait_faults
        self.seconds = ((run.ended_at or timezone.now()) - run.started_at).total_seconds()
        self.tallies = FieldTally.objects.filter(pairing__in=[s.pairing for s in self.standings])

    @cached_property
    def is_moving(self) -> bool:
        """Worth asking for again. After a pause, calls in flight still bring results."""
        if self.run.is_active:
            return not (self.run.in_foreground and self.run.is_unattended)
        return self.run.has_live_lease()

    @cached_property
    def may_be_corrected(self) -> bool:
        """The page then asks for corrected rates, since the first reading of labels is slow."""
        labels = Label.objects.filter(benchmark=self.run.benchmark_id).values("id")
        return (
            not self.is_moving
            and labels.union(reviews_near(self.run).values("id"), all=True).exists()
        )

    @property
    def seconds_left(self) -> float | None:
        since_start = self.done - self.run.results_at_start
        if since_start < 5 or self.seconds < 2:
            return None
        return (self.total - self.done) * self.seconds / since_start

    @cached_property
    def tradeoffs(self) -> list[Chart]:
        return plots.tradeoffs(contenders(self.standings))

    @property
    def ranks_silence(self) -> bool:
        return any(s.rank and s.reasons["empty_response"] for s in self.standings)

    @cached_property
    def field_names(self) -> list[str]:
        """Those that lost most first. One more than is shown, to tell that there are more."""
        by_loss = (
            self.tallies.values_list("name").annotate(sum=Sum("lost")).order_by("-sum", "name")
        )
        return [name for name, _ in by_loss[: FIELDS_SHOWN + 1]]

    @property
    def has_more_fields(self) -> bool:
        return len(self.field_names) > FIELDS_SHOWN

    @cached_property
    def fields(self) -> list[tuple[str, list[FieldCell]]]:
        names = self.field_names[:FIELDS_SHOWN]
        found = {(t.name, t.pairing_id): t for t in self.tallies.filter(name__in=names)}
        rows = [
            (name, [FieldCell(s, found.get((name, s.pairing.pk))) for s in self.standings])
            for name in names
        ]
        cells = [cell for _, row in rows for cell in row if cell.lost]
        largest = max((cell.lost for cell in cells), default=1)
        for cell in cells:
            cell.bar = cell.lost / largest
        return rows
