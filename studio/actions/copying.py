"""Copies a benchmark's content, and nothing of its past or of the people who worked on it."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import orjson
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from studio import access, bulk
from studio.actions import activity
from studio.actions.benchmarks import lock
from studio.actions.recorded_responses import get_response_revision, load_responses
from studio.actions.releases import Entry, content_hash, entries, find_release
from studio.actions.revisions import Columns, NewQuestion, add_questions, add_templates
from studio.actions.rubrics import save_rubric
from studio.actions.tables import BATCH_ROWS, OnProgress, delete_unpublished
from studio.errors import InputError
from studio.formats.rows import NamedTemplate
from studio.models import (
    Benchmark,
    Errand,
    QuestionRevision,
    RecordedResponse,
    Role,
    TemplateRevision,
    User,
    Workspace,
)
from studio.models.releases import Edition, benchmark_of, rubric_revision_of
from studio.text import counted, storable


def copy_benchmark(
    edition: Edition,
    workspace: Workspace,
    name: str = "",
    by: User | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Benchmark:
    """All or nothing. The copy of a restricted benchmark is restricted to whoever made it."""
    source = benchmark_of(edition)
    if by and not access.may(by, workspace, Role.CURATOR):
        raise InputError("A copy can go only to a workspace in which you are a curator.")
    with transaction.atomic():  # An import or a restore changes all three in one step.
        lock(source)
        rubric, rows = rubric_revision_of(edition), list(map(Entry._make, entries(edition)))
        response_revision = get_response_revision(edition)
    copy = Benchmark.with_hidden.create(
        workspace=workspace,
        name=storable(name.strip() or source.name)[:200],
        description=source.description,
        importing=True,
        restricted=source.restricted,
        origin=source,
        created_by=by,
    )
    try:
        copier = _Copier(copy, by, response_revision)
        for batch in batched(rows, BATCH_ROWS):
            copier.add(batch)
            on_progress(len(copier.hashed), len(rows))
        if rubric:
            save_rubric(copy, rubric.content, by)
        copy.importing, copy.origin_digest = False, content_hash(copier.hashed, rubric)
        with transaction.atomic():
            for maker in workspace.memberships.filter(user=by) if copy.restricted else ():
                copy.named_members.get_or_create(membership=maker)
            copy.save()
            # Neither side's members are told the other's name.
            size, kind = counted(len(rows), "question"), activity.Kind.RELEASES
            where = "this" if workspace == source.workspace else "another"
            activity.record(source, kind, f"Copied {size} to a benchmark in {where} workspace.", by)
            activity.record(copy, kind, f"Made this benchmark as a copy, with {size}.", by)
    except Exception:
        delete_unpublished(copy)
        raise
    return copy


def as_errand(errand: Errand, benchmark_id: str, release: str, name: str) -> str:
    by = errand.created_by
    if not (source := by and access.benchmarks(by).filter(id=benchmark_id).first()):
        raise InputError("The benchmark no longer exists.")
    edition = find_release(source, release) if release else source
    copy = copy_benchmark(edition, errand.workspace, name, by, errand.advance)
    errand.next_url = copy.get_absolute_url()
    return "This is the copy."


class _Copier:
    """Moves content as it is stored, which is several times faster than validating it."""

    def __init__(self, copy: Benchmark, by: User | None, response_revision: int) -> None:
        self._copy, self._by, self._response_revision = copy, by, response_revision
        # By the original's revision: the new template's id, and its hash.
        self._templates: dict[int | None, tuple[int | None, str | None]] = {None: (None, None)}
        self.hashed: list[tuple[str, str, str | None]] = []

    def add(self, batch: Sequence[Entry]) -> None:
        self._add_templates({entry.template_revision for entry in batch})
        found = QuestionRevision.objects.filter(id__in=[entry.revision for entry in batch])
        stored = dict(found.values_list("id", Cast("stored", TextField())))
        questions = []
        for entry in batch:
            columns = Columns.of(orjson.loads(stored[entry.revision]))
            template, shared = self._templates[entry.template_revision]
            questions.append(NewQuestion(entry.key, entry.status, template, columns))
            self.hashed.append((entry.key, columns.digest, shared))
        originals = [entry.question for entry in batch]
        responses = load_responses(originals, self._response_revision)
        with transaction.atomic():
            new = dict(zip(originals, add_questions(self._copy, questions, self._by), strict=True))
            answers = [(new[question], model, r.text) for (question, model), r in responses.items()]
            bulk.insert(
                RecordedResponse, "question_id model text", answers, benchmark_id=self._copy.id
            )

    def _add_templates(self, revision_ids: set[Any]) -> None:
        found = TemplateRevision.objects.filter(id__in=revision_ids - self._templates.keys())
        new = list(found.select_related("template").order_by("id"))
        named = [NamedTemplate(r.content, r.template.name) for r in new]
        ids = add_templates(self._copy, named, self._by)
        self._templates |= {r.pk: (id_, r.digest) for id_, r in zip(ids, new, strict=True)}
