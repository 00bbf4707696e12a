"""Questions. A change names the version that it is based on."""

from typing import Annotated, Any, Literal, NotRequired, Self, TypedDict
from uuid import UUID

from django.http import HttpResponse, QueryDict
from django.utils.http import urlencode
from ninja import Query, Router
from pydantic import Field, ValidationError, field_validator, model_validator

from studio import access
from studio.actions import approvals, questions
from studio.actions.many_questions import Many
from studio.api.base import Number, Page, Paging, Request, Word, page_of, reply
from studio.api.benchmarks import ONE
from studio.api.templates import UsableTemplate
from studio.errors import InputError, problems_by_name
from studio.forms.grid import matching
from studio.models import Benchmark, Question, Role
from studio.models.benchmarks import QuestionSet, state_from
from studio.models.releases import rubric_in
from studio.scoring.base import Spec
from studio.scoring.question import MAX_PINS, QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import quoted

router = Router(tags=["Questions"])

_QUESTION = ONE + "/questions/{int:question_id}"

StatusName = Literal["draft", "in_review", "ready"]
Version = Annotated[Word, Field(description="The question's `version` when it was read.")]


class QuestionFacts(TypedDict):
    id: int
    key: str
    status: StatusName
    deleted: bool
    version: str
    template_id: int | None
    content: QuestionContent
    # Not in lists.
    template: NotRequired[TemplateContent | None]
    problems: NotRequired[list[str]]


class QuestionFilters(Paging):
    q: Word = Field("", description="Part of the question or its reference, or its whole key.")
    key: Word = ""
    status: Literal[StatusName, "deleted"] | None = None
    tag: Word = ""
    template: str = Field("", pattern=r"^([0-9]{0,18}|none|unbuilt)$")


class _Draft(Spec):
    content: QuestionContent
    template: UsableTemplate | None = Field(None, description="A template of its own.")
    template_id: Number | None = Field(None, description="Or one that it shares with others.")

    @field_validator("content", mode="before")
    @classmethod
    def _numbers_as_typed(cls, content: Any) -> Any:
        """Or an expected 1 would be read as true."""
        if isinstance(content, dict) and isinstance(expected := content.get("expected"), dict):
            return content | {"expected": {id_: _typed(v) for id_, v in expected.items()}}
        return content

    @model_validator(mode="after")
    def _has_one_template(self) -> Self:
        if self.template and self.template_id:
            raise ValueError("Give template or template_id, not both.")
        return self


class NewQuestion(_Draft):
    key: Word = Field("", description="Its id in files and results. Default: a random one.")


class QuestionEdit(_Draft):
    """With neither `template` nor `template_id`, it keeps its template. A null takes that away."""

    version: Version


class StatusChange(Spec):
    status: StatusName


class Decision(Spec):
    version: Version
    approved: bool = Field(description="False sends it back to its author as a draft.")
    jointly: bool = Field(
        False,
        description="For a question that every possible reviewer has changed. "
        "It is ready once two of them have approved the same version.",
    )


def _typed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_typed, value))
    return str(value) if type(value) in (int, float) else value


def _facts(ids: list[int]) -> list[QuestionFacts]:
    """In one statement, so that each version goes with its content."""
    rows = QuestionSet(Question).filter(id__in=ids).order_by("id")
    columns = "id", "key", "status", "deleted_at", "version", "template", "template__version"
    return [
        QuestionFacts(
            id=id_,
            key=key,
            status=status,
            deleted=deleted_at is not None,
            version=state_from(*state),
            template_id=state[1],
            content=content,
        )
        for id_, key, status, deleted_at, *state, content in rows.contents(*columns)
    ]


def _whole(question: Question, status: int = 200) -> HttpResponse:
    [facts] = _facts([question.pk])
    shared = question.benchmark.templates.filter(id=facts["template_id"] or 0).first()
    facts["template"] = template = shared.revision.content if shared else None
    facts["problems"] = _problems(facts["content"], template)
    return reply(facts, status)


def _problems(content: QuestionContent, template: TemplateContent | None) -> list[str]:
    try:
        return template.for_question(content).problems(content) if template else ["No template."]
    except ValidationError as error:
        return [f"overrides: {sentence}" for _, sentence in problems_by_name(error)]


def _edit(benchmark: Benchmark, body: _Draft, question: Question | None) -> questions.Edit:
    current = question.template if question else None
    template: TemplateContent | None = body.template
    shared = benchmark.templates.filter(id=body.template_id or 0).first()
    if body.template_id and not shared:
        raise InputError(f"template_id: This benchmark has no template {body.template_id}.")
    keeps = not body.model_fields_set & {"template", "template_id"}
    if keeps or (current and template == current.revision.content):
        shared = current
    template = shared.revision.content if shared else template
    _check(benchmark, body.content, template, question.revision.content if question else None)
    return questions.Edit(body.content, template, getattr(body, "version", ""), True, shared)


def _check(
    benchmark: Benchmark,
    content: QuestionContent,
    template: TemplateContent | None,
    before: QuestionContent | None,
) -> None:
    """What the editor's inputs rule out."""
    if template:
        known = [field.id for field in template.fields]
        known += [*before.expected, *before.overrides] if before else []
        if unknown := {*content.expected, *content.overrides}.difference(known):
            raise InputError(f"content: The template has no field with id {quoted(min(unknown))}.")
        try:
            template.for_question(content)
        except ValidationError:
            raise InputError(*_problems(content, template)) from None
    if len(content.pins) > MAX_PINS:
        raise InputError(f"content.pins: A question can have {MAX_PINS} pins.")
    shared = {trait.name.casefold() for trait in rubric_in(benchmark).traits}
    for trait in content.traits:
        if trait.name.casefold() in shared and trait not in (before.traits if before else ()):
            raise InputError(f"content.traits: The rubric has a trait called {quoted(trait.name)}.")


@router.get(ONE + "/questions", response=Page[QuestionFacts])
def list_questions(
    request: Request, benchmark_id: UUID, filters: Query[QuestionFilters]
) -> HttpResponse:
    """In the benchmark's order."""
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    rows = matching(benchmark, QueryDict(urlencode(filters.model_dump(exclude_none=True))))
    ids, cursor = page_of(rows.filter(key=filters.key) if filters.key else rows, filters, "id")
    return reply(Page(items=_facts(ids), next=cursor))


@router.post(ONE + "/questions", response={201: QuestionFacts})
def add_question(request: Request, benchmark_id: UUID, body: NewQuestion) -> HttpResponse:
    """One that cannot be scored yet is saved as a draft, and `problems` says why."""
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    edit = _edit(benchmark, body, None)
    return _whole(questions.add_question(benchmark, edit, request.user, body.key.strip()), 201)


@router.get(_QUESTION, response=QuestionFacts)
def get_question(request: Request, benchmark_id: UUID, question_id: int) -> HttpResponse:
    return _whole(access.question(request.user, benchmark_id, question_id, Role.VIEWER))


@router.put(_QUESTION, response=QuestionFacts)
def edit_question(
    request: Request, benchmark_id: UUID, question_id: int, body: QuestionEdit
) -> HttpResponse:
    """Replaces its content. It never changes a template that other questions share."""
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    _require_version(question, body.version)
    edit = _edit(question.benchmark, body, question)
    return _whole(questions.edit_question(question, edit, request.user))


@router.delete(_QUESTION, response={204: None})
def delete_question(request: Request, benchmark_id: UUID, question_id: int) -> None:
    """Past runs keep it, and it can be restored."""
    questions.delete_question(
        access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    )


@router.post(_QUESTION + "/restore", response=QuestionFacts)
def restore_question(request: Request, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    questions.restore_question(question)
    return _whole(question)


@router.put(_QUESTION + "/status", response=QuestionFacts)
def set_status(
    request: Request, benchmark_id: UUID, question_id: int, body: StatusChange
) -> HttpResponse:
    """One with problems stays a draft. Where approval is required, ready means in review."""
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    one = Many(question.benchmark, [question.pk], request.user)
    changes = {"draft": one.mark_draft, "in_review": one.ask_for_review, "ready": one.mark_ready}
    changes[body.status]()
    return _whole(question)


@router.post(_QUESTION + "/approval", response=QuestionFacts)
def approve_question(
    request: Request, benchmark_id: UUID, question_id: int, body: Decision
) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.REVIEWER)
    _require_version(question, body.version)
    if body.approved:
        approvals.approve(question, body.version, request.user, body.jointly)
    else:
        approvals.send_back(question, body.version, request.user)
    return _whole(question)


def _require_version(question: Question, version: str) -> None:
    """Before any other complaint. The actions look again, under their lock."""
    if question.state != version:
        raise questions.EditConflictError(question)
