"""What people have said of a run's responses, in any run or in an imported file."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import batched, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from django.db import connection
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from studio.models import Benchmark, QuestionRevision
from studio.text import digest
from verification.models import Review, Run, Trial

LABEL, RANDOM_LABEL = "label", "random_label"
IMPORTED = (LABEL, RANDOM_LABEL)
BATCH_IDS = 5000

# What a person reads in order to judge. Without a reference, expected values stand in for one.
_BASIS = ("text", "earlier_messages", "options", "passages", "reference", "alternatives")

_OF_REVIEW = (
    "v.id, v.kind, v.revision_id, v.passed, v.created_by_id, v.replaces_id, v.cause, "
    "v.corrections <> '{}'"
)
_OF_LABEL = (
    f"v.id, CASE WHEN v.random THEN '{RANDOM_LABEL}' ELSE '{LABEL}' END, v.revision_id, v.passed, "
    "NULL, NULL, '', FALSE"
)
_SAME_RECORDING = """CROSS JOIN verification_runmodel m CROSS JOIN verification_response p
    WHERE t.question_id = v.question_id AND m.id = t.answering_id AND m.connection_id IS NULL
        AND m.name = v.recorded_model AND p.id = t.response_id AND p.text = v.recorded_text
        AND v.benchmark_id = %(benchmark)s"""
# A run may reuse the responses of another benchmark's.
_SAME_RESPONSE = """WHERE t.key = v.key AND t.response_id = v.response_id AND v.benchmark_id IN (
    SELECT id FROM studio_benchmark
    WHERE workspace_id = %(workspace)s AND (id = %(benchmark)s OR NOT (restricted OR importing)))"""
# A table, its columns, and what ties one of its rows to a trial.
_REVIEWS = [
    ("verification_review", _OF_REVIEW, _SAME_RESPONSE),
    ("verification_review", _OF_REVIEW, f"{_SAME_RECORDING} AND t.response_id <> v.response_id"),
]
_LABELS = ("studio_label", _OF_LABEL, _SAME_RECORDING)


class Said(NamedTuple):
    """A row of Review or, if its kind is in IMPORTED, of Label."""

    id: int
    kind: str
    revision_id: int
    passed: bool | None
    person_id: int | None
    replaces_id: int | None
    cause: str
    has_corrections: bool

    @property
    def is_opinion(self) -> bool:
        return self.person_id is not None and self.kind != Review.Kind.ADJUDICATION


@dataclass(slots=True)
class Reviewed:
    """One response's reviews, as they bear on one trial."""

    response_id: int
    question_id: int
    revision_id: int
    # Labels and then reviews, each oldest first.
    history: list[Said] = field(default_factory=list)
    # Those that are neither replaced nor withdrawn, by whether the trial's question is as then.
    current: list[Said] = field(default_factory=list)
    outdated: list[Said] = field(default_factory=list)
    # Each person's latest verdict. The imported label counts as one person.
    voices: list[bool] = field(default_factory=list)
    # None if there is no current review, or if people disagree and nobody has adjudicated.
    verdict: bool | None = None

    @property
    def is_disputed(self) -> bool:
        return self.verdict is None and bool(self.current)

    @property
    def share(self) -> float | None:
        """The verdict as a number. To leave disputes out would bias a rate."""
        return sum(self.voices) / len(self.voices) if self.is_disputed else self.verdict

    @property
    def cause(self) -> str:
        held = (said for said in reversed(self.current) if said.passed == self.verdict)
        return next((said.cause for said in held if said.cause), "")

    @property
    def is_random(self) -> bool:
        return any(said.kind == RANDOM_LABEL for said in self.history)

    @property
    def reviewer_ids(self) -> set[int]:
        """The users with a current verdict, not counting adjudications."""
        return {said.person_id for said in self.current if said.person_id and said.is_opinion}

    @property
    def adjudication(self) -> Said | None:
        return next((s for s in reversed(self.current) if s.kind == Review.Kind.ADJUDICATION), None)

    @property
    def last_review_id(self) -> int:
        return max((said.id for said in self.history if said.kind not in IMPORTED), default=0)

    def get_opinion(self, person_id: int) -> Said | None:
        opinions = (said for said in reversed(self.current) if said.is_opinion)
        return next((said for said in opinions if said.person_id == person_id), None)

    def own(self, person_id: int) -> Said | None:
        return next((s for s in reversed(self.current) if s.person_id == person_id), None)

    def weigh(self, bases: dict[int, str]) -> None:
        labels = [said for said in self.history if said.kind in IMPORTED]
        replaced = {said.replaces_id for said in self.history}
        reviews = [said for said in self.history[len(labels) :] if said.id not in replaced]
        for said in labels[-1:] + reviews:
            if said.passed is not None:
                same = bases.get(said.revision_id) == bases.get(self.revision_id)
                is_current = same or said.revision_id == self.revision_id
                (self.current if is_current else self.outdated).append(said)
        # Someone who meets a response in two queues may change their mind.
        latest = {said.person_id: said.passed for said in self.current if said.is_opinion}
        self.current = [
            s for s in self.current if not s.is_opinion or latest[s.person_id] == s.passed
        ]
        voices: dict[object, bool] = {}
        ruling: set[bool] = set()
        for said in self.current:
            if said.kind == Review.Kind.ADJUDICATION:
                ruling = {bool(said.passed)}
            else:
                voices[said.person_id or (said.kind, said.id)] = bool(said.passed)
        self.voices = list(voices.values())
        views = ruling or set(self.voices)
        self.verdict = views.pop() if len(views) == 1 else None


def reviewed(
    run: Run, trial_ids: Collection[int], last_review: int | None = None
) -> dict[int, Reviewed]:
    """By trial id, for those that have any. Reviews after the id `last_review` are left out."""
    batches = in_batches(run, trial_ids, last_review)
    return {trial: people for batch in batches for trial, people in batch.items()}


def reviews_of(trial: Trial) -> Reviewed:
    found = reviewed(trial.run, [trial.pk]).get(trial.pk)
    return found or Reviewed(trial.response_id or 0, trial.question_id, trial.question_revision_id)


def in_batches(
    run: Run, trial_ids: Collection[int] | None = None, last_review: int | None = None
) -> Iterator[dict[int, Reviewed]]:
    """As `reviewed`, or of the whole run. The work grows with the reviews, not with the run."""
    until = "" if last_review is None else f"AND v.id <= {last_review:d}"
    sources = [*((*source, until) for source in _REVIEWS), (*_LABELS, "")]
    by_trial = groupby(sorted(_rows(run, trial_ids, sources), key=itemgetter(0)), itemgetter(0))
    for batch in batched(((trial, list(rows)) for trial, rows in by_trial), BATCH_IDS):
        found: dict[int, Reviewed] = {}
        differing: set[int] = set()
        for trial, rows in batch:
            found[trial] = people = Reviewed(*rows[0][1:4])
            for _, _, _, revision, id_, kind, seen, passed, *rest in rows:
                verdict = None if passed is None else bool(passed)
                people.history.append(Said(id_, kind, seen, verdict, *rest))
                if seen != revision:
                    differing.update((seen, revision))
        known = bases(differing)
        for people in found.values():
            people.history.sort(key=lambda said: (said.kind not in IMPORTED, said.id))
            people.weigh(known)
        yield found


def reviewed_since(run: Run, last_review: int) -> set[int]:
    """The ids of the trials on which a later review bears."""
    sources = [(*source, f"AND v.id > {last_review:d}") for source in _REVIEWS]
    return {row[0] for row in _rows(run, None, sources)}


def reviews_near(run: Run) -> QuerySet[Review]:
    """Those that could bear on the run, as in `_SAME_RESPONSE`."""
    is_open = Q(id=run.benchmark_id) | Q(restricted=False, importing=False)
    near = Benchmark.with_hidden.filter(is_open, workspace=run.benchmark.workspace_id)
    return Review.objects.filter(benchmark__in=near)


def bases(revision_ids: Iterable[int]) -> dict[int, str]:
    """A verdict on one revision of a question holds for any other with the same basis."""
    found = {}
    for ids in batched(revision_ids, BATCH_IDS):
        revisions = QuestionRevision.objects.filter(id__in=ids)
        for id_, text in revisions.values_list("id", Cast("stored", TextField())):
            stored = orjson.loads(text)
            parts = _BASIS if stored.get("reference") else (*_BASIS, "expected")
            found[id_] = digest([stored.get(part) for part in parts])
    return found


def _rows(run: Run, trial_ids: Collection[int] | None, sources: Iterable[Any]) -> list[Any]:
    """Each source is followed by a condition on its own rows."""
    if trial_ids is not None and not trial_ids:
        return []
    selects = []
    for table, columns, tie, condition in sources:
        # CROSS JOIN makes SQLite start from the first table, which is the one with fewer rows.
        tables = [f"{table} v", "verification_trial t"]
        if trial_ids is None:
            scope = "t.run_id = %(run)s"
        else:
            tables.reverse()
            scope = f"t.id IN ({','.join(str(int(id_)) for id_ in trial_ids)})"
        selects.append(
            f"SELECT t.id, t.response_id, t.question_id, t.question_revision_id, {columns} "
            f"FROM {' CROSS JOIN '.join(tables)} {tie} AND {scope} {condition}"
        )
    ids = {"run": run.id, "benchmark": run.benchmark_id, "workspace": run.benchmark.workspace_id}
    prepared = {n: Benchmark._meta.pk.get_db_prep_value(v, connection) for n, v in ids.items()}
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects), prepared)
        return list(cursor.fetchall())
