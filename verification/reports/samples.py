"""Which of people's verdicts are a random sample of a run. Only those may correct its rates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched, chain

from django.db.models import Exists, Max, Min, OuterRef, QuerySet

from studio.models import Label
from verification.actions.control import visible_runs
from verification.models import Result, Review, ReviewQueue, Run, Turn
from verification.reports.ledger import View
from verification.reports.standings import Standing
from verification.review.frames import marks, was_edited
from verification.review.seats import standing_reviews
from verification.review.verdicts import BATCH_IDS, Reviewed, reviewed

# A response and its question: the same in every run that an audit certifies.
Key = tuple[int, int]


@dataclass
class Sample:
    # Responses, by the share of people who pass them (None if skipped) and the judge's verdict.
    verdicts: Counter[tuple[float | None, bool]] = field(default_factory=Counter)
    # "complete", or any of "audit" and "random_labels".
    sources: list[str] = field(default_factory=list)
    # Its random labels were seen before the questions or templates were last edited.
    labels_spent: bool = False


class Samples:
    def __init__(self, run: Run, standings: Sequence[Standing]):
        self._run, self._standings = run, standings
        self._drawn_by: dict[int, dict[int, dict[Key, bool]]] = {}
        self._people: dict[Key, Reviewed] = {}
        self.used_audits: set[int] = set()

    def of(self, standing: Standing, checked: Counter[tuple[View, bool]]) -> Sample:
        """`checked` counts the pairing's reviewed results, with the judge's verdict."""
        if not checked:
            return Sample()
        drawn = self._audited(standing)
        if sum(n for (view, _), n in checked.items() if view.is_current) >= standing.scored:
            return Sample(_shares(checked), ["complete"])
        labelled = _shares({kind: n for kind, n in checked.items() if kind[0].has_random_label})
        sample = Sample(sources=["audit"] if drawn else [])
        sample.labels_spent = bool(labelled) and self._edited_since_labels(standing)
        if uses_labels := bool(labelled) and not sample.labels_spent:
            sample.verdicts += labelled
            sample.sources.append("random_labels")
        for key, judge in drawn.items():
            people = self._people.get(key)
            if not (uses_labels and people and people.is_random):
                sample.verdicts[people.share if people else None, judge] += 1
        return sample

    @cached_property
    def _marks(self) -> dict[int, str]:
        return marks(self._run, self._standings)

    @cached_property
    def _audits(self) -> list[ReviewQueue]:
        return list(_begun_audits(self._run))

    def _audited(self, standing: Standing) -> dict[Key, bool]:
        drawn: dict[Key, bool] = {}
        for audit in self._audits:
            if pairing := audit.frame.get(self._marks[standing.pairing.pk]):
                if audit.pk not in self.used_audits:
                    self.used_audits.add(audit.pk)
                    self._drawn_by[audit.pk] = self._read(audit)
                drawn |= self._drawn_by[audit.pk][pairing]
        return drawn

    def _read(self, audit: ReviewQueue) -> dict[int, dict[Key, bool]]:
        """The judges' verdicts on all that was drawn up to the furthest point reached."""
        furthest = audit.turns.filter(reached=True).aggregate(n=Max("position"))["n"]
        turns = audit.turns.filter(position__lte=furthest, seat=Turn.Seat.FIRST)
        columns = "pairing", "outcome", "trial__response", "question", "trial__key"
        drawn: dict[int, dict[Key, bool]] = defaultdict(dict)
        for trials in batched(turns.values_list("trial", flat=True), BATCH_IDS):
            rows = Result.objects.filter(trial__in=trials).values_list(*columns)
            for pairing, outcome, response, question, _ in rows:
                if outcome != "unscored":
                    drawn[pairing][response, question] = outcome == "passed"
            if audit.run_id != self._run.id:
                same = self._run.trials.filter(key__in={row[-1] for row in rows})
                trials = tuple(same.values_list("id", flat=True))
            for people in reviewed(self._run, trials).values():
                self._people[people.response_id, people.question_id] = people
        return drawn

    def _edited_since_labels(self, standing: Standing) -> bool:
        """Whether anything in the run was edited after labels and results could be compared."""
        benchmark = self._run.benchmark
        labels = Label.objects.filter(
            benchmark=benchmark, recorded_model=standing.pairing.answering.name, random=True
        )
        labelled_at, *run_starts = (
            rows.aggregate(first=Min("created_at"))["first"]
            for rows in (labels, benchmark.runs, benchmark.purged_runs)
        )
        seen_at = max(labelled_at, min(filter(None, run_starts)))
        return was_edited(benchmark, seen_at, self._run.created_at)

    def count_unblinded(self) -> int:
        """Audit answers that were given or changed after the judge's verdict had been shown."""
        answers = standing_reviews().filter(
            turn__queue__in=self.used_audits, kind=Review.Kind.AUDIT
        )
        rows = list(answers.values_list("id", "blind"))
        # A drawn response may also have got its reviews outside these audits.
        opinions = (
            {said.id for said in people.current if said.is_opinion}
            for people in self._people.values()
        )
        answer_ids = {id_ for id_, _ in rows}
        outside = [ids for ids in opinions if ids and ids.isdisjoint(answer_ids)]
        blind_ids: set[int] = set()
        for batch in batched(chain.from_iterable(outside), BATCH_IDS):
            blind_ids.update(
                Review.objects.filter(id__in=batch, blind=True).values_list("id", flat=True)
            )
        return sum(not blind for _, blind in rows) + sum(map(blind_ids.isdisjoint, outside))


def _shares(checked: dict[tuple[View, bool], int]) -> Counter[tuple[float | None, bool]]:
    shares: Counter[tuple[float | None, bool]] = Counter()
    for (view, judge), count in checked.items():
        shares[view.share, judge] += count
    return shares


def _begun_audits(run: Run) -> QuerySet[ReviewQueue]:
    """In any run of its benchmark."""
    runs = visible_runs().filter(benchmark=run.benchmark_id)
    begun = Exists(Turn.objects.filter(queue=OuterRef("pk"), reached=True))
    return ReviewQueue.objects.filter(begun, run__in=runs, kind=ReviewQueue.Kind.AUDIT)


def spent_audit(run: Run, standings: Sequence[Standing]) -> ReviewQueue | None:
    """The latest up to this run, if it was drawn from something else."""
    earlier = _begun_audits(run).filter(run__number__lte=run.number)
    latest = earlier.select_related("run").order_by("id").last()
    return (
        latest
        if latest and latest.frame.keys().isdisjoint(marks(run, standings).values())
        else None
    )
