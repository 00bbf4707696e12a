"""Holds changes to many questions out of sight, and then publishes them in one step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from studio import bulk
from studio.actions.benchmarks import lock, mark_edited
from studio.actions.questions import create_template
from studio.actions.recorded_responses import get_response_revision
from studio.actions.revisions import Columns
from studio.actions.statuses import permitted, status_for
from studio.errors import InputError
from studio.formats.rows import NamedTemplate
from studio.models import (
    Benchmark,
    Merge,
    Question,
    StagedQuestion,
    StagedResponse,
    Status,
    Template,
    TemplateRevision,
    User,
)
from studio.scoring.question import QuestionContent
from studio.text import digest, quoted

# By model: a response, and people's verdict on it.
Recorded = dict[str, tuple[str, bool | None]]

_LIVE = "q.benchmark_id = %(benchmark)s AND q.key = s.key AND q.deleted_at IS NULL"
_KEEPS_AUTHORS = "s.only_notes AND studio_question.status <> 'ready'"
_PUBLISH = [
    f"""UPDATE studio_question SET version = s.version, status = s.status, text = s.text,
           reference = s.reference, tags = s.tags, template_id = NULLIF(s.template, 0),
           author_id = CASE WHEN {_KEEPS_AUTHORS} THEN author_id ELSE %(by)s END
       FROM studio_stagedquestion s
       WHERE s.merge_id = %(merge)s AND studio_question.id = s.question_pk
           AND s.version > s.old_version""",
    """INSERT INTO studio_question
           (benchmark_id, key, version, status, text, reference, tags, template_id, author_id)
       SELECT %(benchmark)s, key, version, status, text, reference, tags, NULLIF(template, 0),
           %(by)s
       FROM studio_stagedquestion WHERE merge_id = %(merge)s AND question_pk = 0 ORDER BY id""",
    f"""INSERT INTO studio_questionrevision
            (question_id, template_id, number, digest, stored, created_by_id, created_at)
        SELECT q.id, q.template_id, s.version, s.digest, s.stored, %(by)s, %(now)s
        FROM studio_stagedquestion s CROSS JOIN studio_question q
        WHERE s.merge_id = %(merge)s AND s.version > s.old_version AND {_LIVE}""",
    # A label that a file has emptied is withdrawn.
    f"""INSERT INTO studio_label (benchmark_id, question_id, revision_id, recorded_model,
            recorded_text, passed, random, created_by_id, created_at)
        SELECT q.benchmark_id, q.id, r.id, s.model, s.text, s.verdict, %(random)s, %(by)s, %(now)s
        FROM studio_stagedresponse s CROSS JOIN studio_question q
            CROSS JOIN studio_questionrevision r
        WHERE s.merge_id = %(merge)s AND {_LIVE} AND r.question_id = q.id AND r.number = q.version
            AND (s.verdict IS NOT NULL OR EXISTS (
                SELECT 1 FROM studio_recordedresponse o
                WHERE o.question_id = q.id AND o.model = s.model AND o.text = s.text))
        ORDER BY s.id""",
    f"""INSERT INTO studio_responsechange
            (benchmark_id, revision, question_id, model, previous_text, previous_version)
        SELECT q.benchmark_id, %(response_revision)s, q.id, s.model, o.text, o.version
        FROM studio_stagedresponse s CROSS JOIN studio_question q
            LEFT JOIN studio_recordedresponse o ON o.question_id = q.id AND o.model = s.model
        WHERE s.merge_id = %(merge)s AND {_LIVE} AND (o.id IS NULL OR o.text <> s.text)""",
    f"""INSERT INTO studio_recordedresponse
            (benchmark_id, question_id, model, text, verdict, version)
        SELECT q.benchmark_id, q.id, s.model, s.text, s.verdict, q.version
        FROM studio_stagedresponse s CROSS JOIN studio_question q
        WHERE s.merge_id = %(merge)s AND {_LIVE} ORDER BY s.id
        ON CONFLICT (question_id, model)
        DO UPDATE SET text = excluded.text, verdict = excluded.verdict,
            version = CASE WHEN studio_recordedresponse.text = excluded.text
                THEN studio_recordedresponse.version ELSE excluded.version END""",
]


@dataclass
class Stored:
    """A question as it was when its row was compared with it."""

    id: int
    version: int
    status: str
    template_id: int | None
    template: NamedTemplate | None
    content: QuestionContent
    recorded: Recorded

    def due_status(self) -> str:
        return status_for(self.content, self.template.content if self.template else None)


@dataclass
class Change:
    key: str
    old: Stored | None
    content: QuestionContent
    # None beside a template that is new, or that is yet to be looked for.
    template_id: int | None
    template: NamedTemplate | None
    # Only those that are new or different.
    recorded: Recorded

    @cached_property
    def stored(self) -> dict[str, Any]:
        return self.content.stored()

    @property
    def is_revised(self) -> bool:
        return self.old is None or self.old.content != self.content or self.is_retemplated

    @property
    def is_retemplated(self) -> bool:
        return self.old is not None and self.old.template is not self.template

    def fingerprint(self) -> str:
        old = self.old
        was = old and [old.id, old.version, old.template and old.template.digest, old.recorded]
        now = [self.stored, self.template and self.template.digest, self.recorded]
        return digest([self.key, was, now])


class Stage:
    def __init__(self, merge: Merge) -> None:
        self.merge, self._benchmark = merge, merge.benchmark
        self._template_versions = self._versions()
        self._new_templates: list[NamedTemplate] = []
        self._places: dict[str, int] = {}
        self._used: set[int] = set()

    def add(self, changes: list[Change]) -> None:
        questions = [self._row(change) for change in changes]
        responses = [(c.key, model, *both) for c in changes for model, both in c.recorded.items()]
        columns = "key question_pk old_version old_template only_notes template version status"
        with transaction.atomic():
            columns += " text reference tags digest stored"
            bulk.insert(StagedQuestion, columns, questions, merge_id=self.merge.pk)
            bulk.insert(StagedResponse, "key model text verdict", responses, merge_id=self.merge.pk)

    @transaction.atomic
    def publish(
        self, by: User | None, on_publish: Callable[[], None], random_labels: bool = False
    ) -> None:
        # The editor takes the same lock.
        status = permitted(lock(self._benchmark), Status.READY)
        self._refuse_if_edited()
        held = self._benchmark.questions.filter(status=Status.DRAFT, held=True).values("id")
        self.merge.questions.filter(question_pk__in=held).update(status=Status.DRAFT)
        if status != Status.READY:
            self.merge.questions.filter(status=Status.READY).update(status=status)
        for place, template in enumerate(self._new_templates, 1):
            made = create_template(self._benchmark, template.content, by, template.name)
            self.merge.questions.filter(template=-place).update(template=made.pk)
        key = Benchmark._meta.pk.get_db_prep_value(self._benchmark.id, connection)
        values = {
            "merge": self.merge.pk,
            "benchmark": key,
            "by": by and by.pk,
            "response_revision": get_response_revision(self._benchmark) + 1,
            "random": random_labels,
        }
        values["now"] = connection.ops.adapt_datetimefield_value(timezone.now())
        with connection.cursor() as cursor:
            for statement in _PUBLISH:
                cursor.execute(statement, values)
        if self.merge.questions.exists():
            mark_edited(self._benchmark)
        on_publish()

    def _refuse_if_edited(self) -> None:
        live = self._benchmark.live_questions().order_by()
        as_compared = live.alias(
            shared=Coalesce("template_id", Value(0), output_field=Question._meta.pk)
        ).filter(
            id=OuterRef("question_pk"),
            version=OuterRef("old_version"),
            shared=OuterRef("old_template"),
        )
        staged, versions = self.merge.questions, self._versions()
        revised = [pk for pk in self._used if versions.get(pk) != self._template_versions.get(pk)]
        for edited in (
            staged.exclude(question_pk=0).exclude(Exists(as_compared)),
            staged.filter(Exists(live.filter(key=OuterRef("key"))), question_pk=0),
            staged.filter(template__in=revised),
        ):
            for key in edited.values_list("key", flat=True)[:1]:
                raise InputError(
                    f"The question {quoted(key)} was edited during the import, so nothing was "
                    "saved. Look over the changes again."
                )

    def _versions(self) -> dict[int, int]:
        return dict(Template.objects.filter(benchmark=self._benchmark).values_list("id", "version"))

    def _row(self, change: Change) -> bulk.Row:
        old, content, template = change.old, change.content, change.template
        status = status_for(content, template.content if template else None).value
        # A valid question that a person has held back stays so.
        if old and status != old.status and status == old.due_status():
            status = old.status
        was = (old.id, old.version, old.template_id or 0) if old else (0, 0, 0)
        place = change.template_id or (self._place(template) if template else 0)
        self._used.add(place)
        version = was[1] + change.is_revised
        only_notes = bool(
            old and not change.is_retemplated and content.differs_only_in_notes(old.content)
        )
        return change.key, *was, only_notes, place, version, status, *Columns.of(change.stored)

    def _place(self, template: NamedTemplate) -> int:
        """A template is shared with any that is just like it."""
        if template.digest not in self._places:
            alike = TemplateRevision.objects.filter(
                template__benchmark=self._benchmark,
                number=F("template__version"),
                digest=template.digest,
            )
            if not (place := alike.values_list("template", flat=True).first()):
                self._new_templates.append(template)
            self._places[template.digest] = place or -len(self._new_templates)
        return self._places[template.digest]
