"""Writes many questions and templates at once, each row together with its revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from studio import bulk
from studio.formats.rows import NamedTemplate
from studio.models import Benchmark, Question, QuestionRevision, Template, TemplateRevision, User
from studio.models.benchmarks import tag_column
from studio.scoring.question import QuestionContent
from studio.text import digest


class Columns(NamedTuple):
    """A question's content: three columns of its row, then two of its revision."""

    text: str
    reference: str
    tags: str
    digest: str
    stored: str

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Columns:
        listed = stored["text"], stored.get("reference", ""), tag_column(stored.get("tags", ()))
        return cls(*listed, digest(stored), bulk.as_json(stored))


class NewQuestion(NamedTuple):
    key: str
    status: str
    template_id: int | None
    columns: Columns


@dataclass
class Row:
    id: int
    version: int
    status: str
    template_id: int | None
    content: QuestionContent


@transaction.atomic
def add_templates(benchmark: Benchmark, new: Sequence[NamedTemplate], by: User | None) -> list[int]:
    rows = [(t.name, t.content.needs_judge, t.content.needs_embeddings) for t in new]
    columns = "name needs_judge needs_embeddings"
    ids = bulk.insert_for_ids(Template, columns, rows, version=1, benchmark_id=benchmark.id)
    revisions = [
        (id_, t.digest, bulk.as_json(t.content.stored())) for id_, t in zip(ids, new, strict=True)
    ]
    bulk.insert(TemplateRevision, "template_id digest stored", revisions, number=1, **made(by))
    return ids


@transaction.atomic
def add_questions(benchmark: Benchmark, new: Sequence[NewQuestion], by: User | None) -> list[int]:
    ids = bulk.insert_for_ids(
        Question,
        "key status template_id text reference tags",
        [(q.key, q.status, q.template_id, *q.columns[:3]) for q in new],
        benchmark_id=benchmark.id,
        version=1,
        author_id=by and by.pk,
    )
    pairs = zip(ids, new, strict=True)
    _add_revisions([(id_, 1, q.template_id, *q.columns[3:]) for id_, q in pairs], by)
    return ids


def revise_questions(rows: Sequence[Row], by: User | None) -> None:
    """Makes each row's content the next revision of its question."""
    pairs = [(row, Columns.of(row.content.stored())) for row in rows]
    _add_revisions([(r.id, r.version + 1, r.template_id, *c[3:]) for r, c in pairs], by)
    states = [(r.id, r.version + 1, r.status, *c[:3]) for r, c in pairs]
    bulk.update(Question, "version status text reference tags", states)
    Question.objects.filter(id__in=[r.id for r in rows if not r.template_id]).update(template=None)
    bulk.update(Question, "template_id", [(r.id, r.template_id) for r in rows if r.template_id])


def made(by: User | None) -> dict[str, Any]:
    return {"created_by_id": by and by.pk, "created_at": timezone.now()}


def _add_revisions(rows: Sequence[bulk.Row], by: User | None) -> None:
    bulk.insert(QuestionRevision, "question_id number template_id digest stored", rows, **made(by))
