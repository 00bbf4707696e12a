"""Freezing a benchmark, and what differs between two of its states."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache
from itertools import batched
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import F, FilteredRelation, Q
from django.utils import timezone

from studio import bulk
from studio.actions import activity
from studio.actions.benchmarks import for_errand, lock
from studio.actions.recorded_responses import get_response_revision
from studio.errors import InputError
from studio.models import (
    Benchmark,
    Errand,
    QuestionRevision,
    Release,
    ReleasedQuestion,
    RubricRevision,
    Status,
    TemplateRevision,
    User,
)
from studio.models.releases import Edition, questions_of, rubric_in, rubric_revision_of
from studio.text import counted, digest, quoted, storable

BATCH_ROWS = 5000
MAX_NAME, MAX_NOTES = 200, 20_000


class Entry(NamedTuple):
    """A question at one moment."""

    question: int
    revision: int
    template_revision: int | None
    status: str
    key: str


def create_release(
    benchmark: Benchmark, name: str, notes: str = "", by: User | None = None
) -> Release:
    """Takes every question that is not deleted, with its status."""
    name, notes = check_name(benchmark, name), storable(notes).strip()
    if len(notes) > MAX_NOTES:
        raise InputError(f"A release's notes can have {MAX_NOTES:,} characters.")
    with transaction.atomic():  # An import or a restore changes all three in one step.
        rubric, rows = RubricRevision.latest_of(lock(benchmark)), _now(benchmark)
        response_revision = get_response_revision(benchmark)
    if not rows:
        raise InputError("There is no question to release.")
    hidden = Release.with_hidden.filter(benchmark=benchmark, digest="")
    hidden.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()  # left by a crash
    release = Release.with_hidden.create(
        benchmark=benchmark,
        name=name,
        notes=notes,
        rubric=rubric,
        response_revision=response_revision,
        created_by=by,
    )
    try:
        columns = "question_id revision_id template_revision_id status tags needs_judge"
        for batch in batched(((*row[:5], bool(row[5])) for row in rows), BATCH_ROWS):
            with transaction.atomic():
                bulk.insert(ReleasedQuestion, columns, batch, release_id=release.id)
        release.questions, release.ready = len(rows), sum(r[3] == Status.READY for r in rows)
        release.digest = content_hash((row[6:] for row in rows), rubric)
        with transaction.atomic():
            check_name(lock(benchmark), name)
            release.save()
            text = f"Released {quoted(name)}, with {counted(len(rows), 'question')}."
            activity.record(benchmark, activity.Kind.RELEASES, text, by, route=release.route)
    except BaseException:
        release.delete()
        raise
    return release


def release_as_errand(errand: Errand, name: str, notes: str) -> str:
    release = create_release(for_errand(errand), name, notes, errand.created_by)
    errand.next_url = release.get_absolute_url()
    return f"Released {quoted(release.name)}."


def check_name(benchmark: Benchmark, name: str) -> str:
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"A release needs a name of up to {MAX_NAME} characters.")
    if benchmark.releases.filter(name=name).exists():
        raise InputError(f"There is a release called {quoted(name)} already.")
    return name


def find_release(benchmark: Benchmark, name_or_id: str) -> Release:
    if found := benchmark.releases.filter(name=" ".join(storable(name_or_id).split())).first():
        return found
    try:
        return benchmark.releases.get(id=UUID(name_or_id))
    except ValueError, Release.DoesNotExist:
        raise InputError(
            f"{quoted(benchmark.name)} has no release called {quoted(name_or_id)}."
        ) from None


def facts_of(release: Release) -> dict[str, Any]:
    """As JSON."""
    return {
        "id": str(release.id),
        "benchmark": str(release.benchmark_id),
        "name": release.name,
        "hash": release.digest,
        "notes": release.notes,
        "questions": release.questions,
        "ready": release.ready,
        "created_at": release.created_at.isoformat(),
    }


def content_hash(questions: Iterable[Sequence[Any]], rubric: RubricRevision | None) -> str:
    """Of each question's id, hash and template's hash, in any order, and of the traits."""
    whole = hashlib.sha256(rubric.digest.encode() if rubric and rubric.content.traits else b"")
    for part in sorted(digest(list(question)) for question in questions):
        whole.update(f"\n{part}".encode())
    return whole.hexdigest()[:32]


def hash_of(benchmark: Benchmark) -> str:
    return content_hash((row[6:] for row in _now(benchmark)), rubric_revision_of(benchmark))


def _now(benchmark: Benchmark) -> list[Any]:
    """Read in one statement, so that it is one moment's state."""
    own = Q(revisions__number=F("version"))
    shared = Q(template__revisions__number=F("template__version"))
    questions: Any = benchmark.live_questions().alias(
        own=FilteredRelation("revisions", condition=own),
        shared=FilteredRelation("template__revisions", condition=shared),
    )
    frozen = "id own__id shared__id status tags template__needs_judge"
    return list(questions.values_list(*frozen.split(), "key", "own__digest", "shared__digest"))


def entries(edition: Edition) -> Any:
    """A query for the values of each `Entry`."""
    questions: Any = questions_of(edition).with_revision_ids()
    named = questions.annotate(state=questions.column("status"), name=F("key"))
    return named.values_list("id", "revision_id", "template_revision_id", "state", "name")


def only_in(edition: Edition, other: Edition) -> list[Entry]:
    rows = entries(edition).order_by().difference(entries(other).order_by())
    return sorted(map(Entry._make, rows))


class Change(NamedTuple):
    key: str
    before: Entry | None
    after: Entry | None

    @property
    def kind(self) -> str:
        return "added" if not self.before else "removed" if not self.after else "changed"


@dataclass
class Comparison:
    """Questions are matched by the id that users see, and compared by content and status."""

    before: Edition
    after: Edition

    @cached_property
    def changes(self) -> list[Change]:
        old, new = (
            {entry.key: entry for entry in only_in(*pair)}
            for pair in ((self.before, self.after), (self.after, self.before))
        )
        both = [(entry, new[key]) for key, entry in old.items() if key in new]
        revised = (e.revision for pair in both if pair[0][1] != pair[1][1] for e in pair)
        own = _digests(QuestionRevision, revised)
        shared = _digests(TemplateRevision, (e.template_revision for pair in both for e in pair))

        def state(entry: Entry | None) -> object:
            return entry and (
                own.get(entry.revision),
                shared.get(entry.template_revision),
                entry.status,
            )

        pairs = (Change(key, old.get(key), new.get(key)) for key in new | old)
        return [change for change in pairs if state(change.before) != state(change.after)]

    @property
    def counts(self) -> dict[str, int]:
        kinds = [change.kind for change in self.changes]
        return {kind: kinds.count(kind) for kind in ("added", "changed", "removed")}

    @property
    def rubric_differs(self) -> bool:
        if rubric_revision_of(self.before) == rubric_revision_of(self.after):
            return False
        return rubric_in(self.before) != rubric_in(self.after)

    @property
    def is_empty(self) -> bool:
        return not self.changes and not self.rubric_differs

    def sentence(self) -> str:
        added, changed, removed = self.counts.values()
        rubric = " The rubric differs." * self.rubric_differs
        return (
            f"{counted(added, 'question')} added, {changed:,} changed, {removed:,} removed.{rubric}"
        )


def remembered_comparison(before: Edition, after: Edition) -> Comparison:
    """For whoever pages through the changes. Finding them takes seconds in a large benchmark."""
    comparison = Comparison(before, after)
    comparison.changes = _changes(
        before, after, compute_state_hash(before), compute_state_hash(after)
    )
    return comparison


@lru_cache(maxsize=2)
def _changes(before: Edition, after: Edition, *marks: str) -> list[Change]:
    return Comparison(before, after).changes


def compute_state_hash(edition: Edition) -> str:
    """Return a hash that changes with the entries, the rubric and the recorded responses."""
    if isinstance(edition, Release):
        return ""
    questions = edition.live_questions().values_list("id", "version", "template", "status")
    templates, rubric = edition.templates.values_list("id", "version"), rubric_revision_of(edition)
    return digest(
        [list(questions), list(templates), rubric and rubric.pk, get_response_revision(edition)]
    )


def _digests(model: Any, ids: Iterable[int | None]) -> dict[int | None, str]:
    found: dict[int | None, str] = {}
    for batch in batched(sorted({id_ for id_ in ids if id_}), BATCH_ROWS):
        found.update(model.objects.filter(id__in=batch).values_list("id", "digest"))
    return found
