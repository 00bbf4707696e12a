"""Each pairing's counts, pass rate and interval."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from uuid import UUID

from verification.judging import reasons
from verification.models import Pairing, Result, Run, RunStatus, Tally
from verification.reports.outcomes import outcomes_of
from verification.stats import replicates
from verification.stats.intervals import Clusters, clustered_wilson, totals, wilson

# A rate that lost more than this share of its results to faults is neither ranked nor gated.
MOST_FAULTS = 0.1
# A rate on a smaller share of the run's results is not ranked.
MIN_RANKED_COVERAGE = 0.9


def lost_too_many(faults: int, scored: int) -> bool:
    return faults > MOST_FAULTS * (scored + faults)


@dataclass
class Standing:
    pairing: Pairing
    run: Run
    passed: int = 0
    failed: int = 0
    # Of the failed, those with no answer and those that a guard failed, by reason.
    guarded: Counter[str] = field(default_factory=Counter)
    score_sum: float = 0.0
    # Results whose response reached its output limit.
    truncated: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    tallies: list[Tally] = field(default_factory=list)
    # Among the models that the same judge read, if there are several.
    rank: int | None = None

    def add(self, tally: Tally) -> None:
        self.tallies.append(tally)
        self.score_sum += tally.score
        self.truncated += tally.truncated
        if tally.outcome == Result.Outcome.PASSED:
            self.passed += tally.results
        elif tally.outcome == Result.Outcome.FAILED:
            self.failed += tally.results
            self.guarded.update({tally.reason: tally.results} if tally.reason else {})
        else:
            self.reasons[tally.reason] += tally.results

    @property
    def url(self) -> str:
        """Of its results. More filters can follow."""
        return f"{self.run.get_absolute_url()}?pairing={self.pairing.pk}"

    @property
    def judge_label(self) -> str | None:
        return self.pairing.judge_label

    @property
    def total(self) -> int:
        return self.run.questions * self.run.replicates

    @property
    def scored(self) -> int:
        return self.passed + self.failed

    @property
    def unscored(self) -> int:
        return self.reasons.total()

    @property
    def pending(self) -> int:
        return self.total - self.scored - self.unscored

    @property
    def faults(self) -> int:
        return sum(count for reason, count in self.reasons.items() if reason in reasons.FAULTS)

    @property
    def is_incomplete(self) -> bool:
        return lost_too_many(self.faults, self.scored)

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None

    @property
    def coverage(self) -> float:
        """Return the share of the run's results for this pairing that the pass rate rests on."""
        return self.scored / self.total if self.total else 0.0

    @property
    def is_partial(self) -> bool:
        """Return whether the rate misses too much of the run to be set against another rate."""
        is_cancelled = self.run.status == RunStatus.CANCELLED
        return is_cancelled or self.is_incomplete or self.coverage < MIN_RANKED_COVERAGE

    @property
    def merit(self) -> float | None:
        """What it is ranked by. Saying nothing must not lift a model above one that tries."""
        if self.is_partial:
            return None
        return self.passed / (self.scored + self.reasons["empty_response"])

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The rate if the unscored had all failed, and if they had all passed."""
        if not self.scored:
            return None
        done = self.scored + self.unscored
        return self.passed / done, (self.passed + self.unscored) / done

    @property
    def mean_score(self) -> float | None:
        return round(self.score_sum / self.scored, 12) if self.scored else None

    @property
    def mean_seconds(self) -> float | None:
        responses = sum(tally.responses for tally in self.tallies)
        if not responses or not self.pairing.answering.connection_id:
            return None
        return sum(tally.milliseconds for tally in self.tallies) / responses / 1000

    @property
    def mean_cost(self) -> float | None:
        """Of a response, without its judging. Unknown if that of any is."""
        responses = sum(tally.responses for tally in self.tallies)
        if self.mean_seconds is None or sum(tally.priced for tally in self.tallies) < responses:
            return None
        return sum(tally.cost for tally in self.tallies) / responses

    @cached_property
    def clusters(self) -> Clusters:
        """How many questions have each number of passes out of each number of scored replicates."""
        pairing = self.pairing
        if totals(pairing.clusters) != (self.passed, self.scored):
            pairing.clusters = outcomes_of([pairing])[pairing.pk].clusters()
            if not self.run.is_active:
                Pairing.objects.filter(id=pairing.pk).update(clusters=pairing.clusters)
        return list(pairing.clusters)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        if not self.scored:
            return None
        if self.run.replicates > 1 and self.clusters:
            return clustered_wilson(self.clusters)
        return wilson(self.passed, self.scored)

    @property
    def whole_clusters(self) -> Clusters:
        """Those with every replicate scored. On other questions for each k, pass@k could fall."""
        return [cluster for cluster in self.clusters if cluster[1] == self.run.replicates]

    @property
    def whole_questions(self) -> int:
        return sum(count for _, _, count in self.whole_clusters)

    @property
    def pass_at(self) -> dict[int, float | None]:
        most = self.run.replicates
        tries = [k for k in (1, 2, 3, 5, 10, 20, 50) if k < most] + [most]
        return {k: replicates.pass_at(k, self.whole_clusters) for k in tries}

    @property
    def pass_every(self) -> float | None:
        return replicates.pass_every(self.run.replicates, self.clusters)

    @property
    def consistency(self) -> float | None:
        return replicates.consistency(self.whole_clusters)

    @property
    def counts(self) -> str:
        unscored = f", {self.unscored:,} unscored" if self.unscored else ""
        pending = f", {self.pending:,} pending" if self.pending else ""
        incomplete = ", incomplete" if self.is_incomplete else ""
        return f"{self.passed:,} of {self.scored:,}{unscored}{pending}{incomplete}"

    def bar(self) -> list[tuple[str, float, float]]:
        """Each outcome, where its part of a bar starts, and how wide it is."""
        counts = {"passed": self.passed, "failed": self.failed, "unscored": self.unscored}
        starts = accumulate(counts.values(), initial=0)
        total = self.total or 1
        return [
            (o, start / total, n / total)
            for (o, n), start in zip(counts.items(), starts, strict=False)
        ]

    def labelled_reasons(self) -> list[tuple[str, str, int]]:
        return _labelled(self.reasons)

    def labelled_guards(self) -> list[tuple[str, str, int]]:
        return _labelled(self.guarded)

    def meets(self, least_rate: float) -> bool:
        return (
            not self.is_incomplete and self.pass_rate is not None and self.pass_rate >= least_rate
        )


def _labelled(counts: Counter[str]) -> list[tuple[str, str, int]]:
    return [(reason, reasons.LABELS[reason], n) for reason, n in counts.most_common()]


def standings_by_run(runs: Sequence[Run]) -> dict[UUID, list[Standing]]:
    by_id = {run.id: run for run in runs}
    pairings = Pairing.objects.filter(run__in=list(by_id)).select_related("answering", "judge")
    standings = {p.pk: Standing(p, by_id[p.run_id]) for p in pairings}
    for tally in Tally.objects.filter(pairing__run__in=list(by_id), results__gt=0).order_by("id"):
        standings[tally.pairing_id].add(tally)
    found, rivals = defaultdict(list), defaultdict(list)
    for standing in standings.values():
        found[standing.run.id].append(standing)
        rivals[standing.run.id, standing.pairing.judge_id].append(standing)
    for group in rivals.values():
        _rank(group)
    return found


def standings_of(run: Run) -> list[Standing]:
    return standings_by_run([run])[run.id]


def _rank(rivals: list[Standing]) -> None:
    merits = [standing.merit for standing in rivals]
    ordered = sorted((merit for merit in merits if merit is not None), reverse=True)
    for standing, merit in zip(rivals, merits, strict=True):
        if merit is not None and len(rivals) > 1:
            standing.rank = ordered.index(merit) + 1


def in_rank_order(standings: Sequence[Standing]) -> list[Standing]:
    """The majority's first, then each judge's. Those without a rank come last."""
    return sorted(standings, key=lambda s: (s.pairing.judge_id or 0, not s.rank, s.rank))


def judges_of(standings: Sequence[Standing]) -> list[str]:
    """The majority first."""
    return list(dict.fromkeys(filter(None, (s.judge_label for s in in_rank_order(standings)))))


def contenders(standings: Sequence[Standing], judge: str = "") -> list[Standing]:
    """One for each answering model: as this judge read it, or else as most of the judges did."""
    judges = judges_of(standings)
    chosen = judge if judge in judges else next(iter(judges), None)
    return [standing for standing in standings if standing.judge_label == chosen]
