"""Saving questions and their templates. Every change is a new revision."""

from dataclasses import dataclass, replace
from itertools import batched
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from studio import bulk
from studio.actions import activity
from studio.actions.benchmarks import lock, mark_edited
from studio.actions.statuses import is_held, is_question_held, permitted, reopen, status_for
from studio.errors import InputError
from studio.models import (
    Benchmark,
    Question,
    QuestionRevision,
    Status,
    Template,
    TemplateRevision,
    User,
)
from studio.models.benchmarks import QuestionSet, tag_column
from studio.scoring.lint import fingerprint
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import digest, quoted

# Questions with one wording and different options are compared up to this many.
MOST_ALIKE = 200


class EditConflictError(Exception):
    """Someone else saved first. `latest` is the question as they left it."""

    def __init__(self, latest: Question) -> None:
        self.latest = latest


class TemplateConflictError(Exception):
    def __init__(self, latest: Template) -> None:
        self.latest = latest


@dataclass(frozen=True)
class Edit:
    content: QuestionContent
    template: TemplateContent | None
    # What the editor was opened on. A save from an older one is a conflict.
    based_on: str = ""
    # Gives this question a template of its own instead of changing a shared one.
    detach: bool = False
    # Gives it this one of the benchmark's, as it stands, in place of `template`.
    shares: Template | None = None
    # Ends a draft by choice, which otherwise stays a draft.
    marks_ready: bool = False


def others_sharing_template(question: Question) -> int:
    if question.template is None:
        return 0
    sharing = Question.objects.filter(
        benchmark=question.benchmark, template=question.template, deleted_at=None
    )
    return sharing.count() - (question.deleted_at is None)


def find_duplicate(
    benchmark: Benchmark, content: QuestionContent, but: Question | None
) -> str | None:
    """The id of another question that asks the same."""
    alike = (
        benchmark.live_questions().order_by().worded(content.text).exclude(id=but.pk if but else 0)
    )
    ids, wanted = list(alike.values_list("id", flat=True)[:MOST_ALIKE]), fingerprint(content)
    others = QuestionSet(Question).filter(id__in=ids).order_by("id").contents("key")
    return next((key for key, other in list(others) if fingerprint(other) == wanted), None)


@transaction.atomic
def add_question(benchmark: Benchmark, edit: Edit, by: User | None, key: str = "") -> Question:
    question = Question(benchmark=lock(benchmark), key=key or uuid4().hex[:10])
    if key and benchmark.live_questions().filter(key=key).exists():
        raise InputError(f"Another question has the id {quoted(key)}.")
    if edit.shares:
        edit = _share(question, edit)
    elif edit.template:
        question.template = create_template(benchmark, edit.template, by)
    _revise(question, edit, by)
    record(question, "Added", by)
    return question


def edit_question(question: Question, edit: Edit, by: User | None) -> Question:
    with transaction.atomic():
        # Locking the benchmark also orders edits that meet only in a shared template.
        benchmark = lock(question.benchmark)
        latest = Question.objects.select_related("template").get(id=question.pk)
        if latest.state != edit.based_on:
            raise EditConflictError(latest)
        latest.benchmark, was = benchmark, latest.status
        latest.held = is_question_held(latest) and not edit.marks_ready
        template, shared, revised = latest.template, others_sharing_template(latest), False
        before = template.revision.content if template else None
        if edit.shares:
            edit = _share(latest, edit)
        elif edit.template is None:
            latest.template = None
        elif template is None or (shared and edit.detach):
            latest.template = create_template(benchmark, edit.template, by)
        elif edit.template.stored() != template.revision.content.stored():
            revise_template(benchmark, template, edit.template, by)
            revised = True
        _revise(latest, edit, by, revised)
        if (latest.state, latest.status) != (edit.based_on, was):
            also = f", and the template that it shares with {shared:,} more"
            record(latest, "Edited", by, also * bool(revised and shared))
    still_shared = shared and template and latest.template == template
    if still_shared and template and _demands(before) != _demands(edit.template):
        _refresh_statuses(template, before, except_id=latest.pk)
    return latest


def _share(question: Question, edit: Edit) -> Edit:
    """Read again under the benchmark's lock, since the question's status rests on it."""
    assert edit.shares
    question.template = question.benchmark.templates.get(id=edit.shares.pk)
    return replace(edit, template=question.template.revision.content)


def edit_template(
    template: Template, content: TemplateContent, based_on: int, by: User | None
) -> None:
    """For every question that has it. `based_on` is the version that was edited."""
    with transaction.atomic():
        benchmark = lock(template.benchmark)
        latest = benchmark.templates.get(id=template.pk)
        if latest.version != based_on:
            raise TemplateConflictError(latest)
        if (before := latest.revision.content).stored() == content.stored():
            return
        revise_template(benchmark, latest, content, by)
        mark_edited(benchmark)
        name = latest.name or ", ".join(field.name for field in content.fields)
        said = f"Edited the template {quoted(name)}."
        activity.record(benchmark, activity.Kind.QUESTIONS, said, by)
    if _demands(before) != _demands(content):
        _refresh_statuses(latest, before)


def delete_question(question: Question) -> None:
    """Past runs keep it, and `restore_question` brings it back."""
    Question.objects.filter(id=question.pk, deleted_at=None).update(deleted_at=timezone.now())
    mark_edited(question.benchmark)
    record(question, "Deleted")


def restore_question(question: Question) -> None:
    if (
        question.benchmark.live_questions()
        .filter(key=question.key)
        .exclude(id=question.pk)
        .exists()
    ):
        raise InputError(f"Another question now has the id {quoted(question.key)}.")
    Question.objects.filter(id=question.pk).update(deleted_at=None)
    mark_edited(question.benchmark)
    record(question, "Restored")


def record(
    question: Question,
    verb: str,
    by: User | None = None,
    more: str = "",
    kind: activity.Kind = activity.Kind.QUESTIONS,
) -> None:
    text = f"{verb} {quoted(' '.join(question.text[:200].split()), 60)}{more}."
    activity.record(question.benchmark, kind, text, by, route=question.route)


def create_template(
    benchmark: Benchmark, content: TemplateContent, by: User | None, name: str = ""
) -> Template:
    template = Template(benchmark=benchmark, name=name)
    _revise_template(template, content, by)
    return template


def revise_template(
    benchmark: Benchmark, template: Template, content: TemplateContent, by: User | None
) -> None:
    """Under the benchmark's lock, so that no question is ready with what nobody approved."""
    _revise_template(template, content, by)
    reopen(benchmark, template.questions.all(), by)


def _revise_template(template: Template, content: TemplateContent, by: User | None) -> None:
    template.version += 1
    template.needs_judge, template.needs_embeddings = content.needs_judge, content.needs_embeddings
    template.save()
    stored = content.stored()
    template.revision = TemplateRevision.objects.create(
        template=template,
        number=template.version,
        digest=digest(stored),
        stored=stored,
        created_by=by,
    )


def _revise(question: Question, edit: Edit, by: User | None, new_template: bool = False) -> None:
    content, stored = edit.content, edit.content.stored()
    state = (digest(stored), question.template_id)
    changed = (
        not question.version or (question.revision.digest, question.revision.template_id) != state
    )
    only_notes = bool(question.version) and (
        question.revision.template_id == question.template_id
        and content.differs_only_in_notes(question.revision.content)
    )
    question.version += changed
    question.text, question.reference = content.text, content.reference
    question.tags = tag_column(content.tags)
    was = question.status
    due = Status.DRAFT if question.held else status_for(content, edit.template)
    if (was, due) != (Status.IN_REVIEW, Status.READY):  # A review that was asked for goes on.
        question.status = permitted(question.benchmark, due, was, changed or new_template)
    if new_template or (changed and (was == Status.READY or not only_notes)):
        question.author = by
    question.save()
    if changed:
        question.revision = QuestionRevision.objects.create(
            question=question,
            number=question.version,
            template=question.template,
            digest=digest(stored),
            stored=stored,
            created_by=by,
        )
    mark_edited(question.benchmark)


def _demands(template: TemplateContent | None) -> dict[str, object]:
    """The parts of a template that decide whether a question's expected values suit it."""
    fields = template.fields if template else ()
    return {field.id: (field.type, field.choices, field.check) for field in fields}


def count_new_drafts(question: Question, content: TemplateContent) -> int:
    """Return how many other questions become drafts if their shared template gets `content`."""
    if not question.template or _demands(question.template.revision.content) == _demands(content):
        return 0
    sharing = question.benchmark.live_questions().filter(template=question.template)
    others = sharing.exclude(id=question.pk).exclude(status=Status.DRAFT)
    return sum(status_for(other, content) == Status.DRAFT for (other,) in others.contents())


def _refresh_statuses(
    template: Template, before: TemplateContent | None, except_id: int = 0
) -> None:
    """Include deleted questions, because they can be restored."""
    content, changes = template.revision.content, []
    questions = QuestionSet(Question).filter(template=template).exclude(id=except_id)
    for question_id, status, held, question in questions.contents("id", "status", "held"):
        if (due := status_for(question, content)) == status_for(question, before):
            continue
        if is_held(status, held, question, before):
            changes.append((question_id, status, True))
        elif due != status:
            changes.append((question_id, permitted(template.benchmark, due), False))
    for batch in batched(changes, 5000):
        bulk.update(Question, "status held", batch)
