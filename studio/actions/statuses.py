"""The one rule for a question's status. Whatever changes a question or a template asks here."""

from django.db.models import Case, F, QuerySet, Value, When
from pydantic import ValidationError

from studio.models import Benchmark, Question, Status, User
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent


def status_for(content: QuestionContent, template: TemplateContent | None) -> Status:
    """What its content alone would earn."""
    try:
        valid = template is not None and not template.for_question(content).problems(content)
    except ValidationError:
        valid = False
    return Status.READY if valid and not content.drafted_by else Status.DRAFT


def is_held(
    status: str, held: bool, content: QuestionContent, template: TemplateContent | None
) -> bool:
    """Return whether a stored question is a draft by choice, which no edit makes ready.

    A valid draft always is one. `held` is the question's column.
    """
    return status == Status.DRAFT and (held or status_for(content, template) == Status.READY)


def is_question_held(question: Question) -> bool:
    if question.status != Status.DRAFT or not question.version:
        return False
    template = question.template.revision.content if question.template else None
    return is_held(question.status, question.held, question.revision.content, template)


def permitted(benchmark: Benchmark, wanted: str, was: str = "", changed: bool = True) -> str:
    """Where approval is required, nothing but an approval makes a question ready.

    `benchmark` must have been read under its lock.
    """
    stays_approved = was == Status.READY and not changed
    if wanted == Status.READY and benchmark.requires_approval and not stays_approved:
        return Status.IN_REVIEW.value
    return str(wanted)


def reopen(benchmark: Benchmark, questions: QuerySet[Question], by: User | None) -> None:
    """After a change to their template. Deleted ones count, as they can be brought back."""
    if not benchmark.requires_approval:
        return
    editor = Value(by and by.pk, output_field=User._meta.pk)
    is_ready = {"status": Status.READY}
    questions.update(
        status=Case(When(**is_ready, then=Value(Status.IN_REVIEW)), default=F("status")),
        # What was approved is no longer its author's alone. What was not still is.
        author=Case(When(**is_ready, then=editor), default=F("author"), output_field=User._meta.pk),
    )
