"""What questions share: templates and the rubric."""

from typing import Annotated, TypedDict
from uuid import UUID

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import AfterValidator, Field

from studio import access
from studio.actions import questions, rubrics
from studio.api.base import Name, Page, Paging, Request, page_of, reply
from studio.api.benchmarks import ONE
from studio.models import Role, RubricRevision, Template, TemplateRevision
from studio.scoring.base import Spec
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric, Traits

router = Router(tags=["Templates and the rubric"])

_TEMPLATE = ONE + "/templates/{int:template_id}"


def _tells_answers_apart(template: TemplateContent) -> TemplateContent:
    """As the editor requires."""
    ids = [field.id for field in template.fields]
    if template.holds(dict.fromkeys(ids, False)) or not template.holds(dict.fromkeys(ids, True)):
        raise ValueError("The pass rule gives the same outcome whichever fields pass.")
    if not template.attainable:
        raise ValueError("At least one field that the pass rule counts needs a weight above 0.")
    return template


UsableTemplate = Annotated[TemplateContent, AfterValidator(_tells_answers_apart)]
Version = Annotated[int, Field(description="Its `version` when it was read.")]


class TemplateFacts(TypedDict):
    id: int
    name: str
    version: int
    content: TemplateContent


class RubricFacts(TypedDict):
    version: int
    traits: Traits


class NewTemplate(Spec):
    name: Name
    content: UsableTemplate


class TemplateEdit(Spec):
    version: Version
    content: UsableTemplate


class RubricEdit(Spec):
    version: Version
    traits: Traits


def _facts(ids: list[int]) -> list[TemplateFacts]:
    latest = TemplateRevision.objects.filter(template__in=ids, number=F("template__version"))
    return [
        TemplateFacts(id=r.template_id, name=r.template.name, version=r.number, content=r.content)
        for r in latest.select_related("template").order_by("template")
    ]


def _template(request: Request, benchmark_id: UUID, template_id: int, role: Role) -> Template:
    benchmark = access.benchmark(request.user, benchmark_id, role)
    return get_object_or_404(benchmark.templates, id=template_id)


@router.get(ONE + "/templates", response=Page[TemplateFacts])
def list_templates(request: Request, benchmark_id: UUID, paging: Query[Paging]) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    ids, cursor = page_of(benchmark.templates.all(), paging, "id")
    return reply(Page(items=_facts(ids), next=cursor))


@router.post(ONE + "/templates", response={201: TemplateFacts})
def add_template(request: Request, benchmark_id: UUID, body: NewTemplate) -> HttpResponse:
    """Questions share it through their `template_id`."""
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    made = questions.create_template(benchmark, body.content, request.user, body.name)
    return reply(_facts([made.pk])[0], 201)


@router.get(_TEMPLATE, response=TemplateFacts)
def get_template(request: Request, benchmark_id: UUID, template_id: int) -> HttpResponse:
    return reply(_facts([_template(request, benchmark_id, template_id, Role.VIEWER).pk])[0])


@router.put(_TEMPLATE, response=TemplateFacts)
def edit_template(
    request: Request, benchmark_id: UUID, template_id: int, body: TemplateEdit
) -> HttpResponse:
    """For all questions that share it. Where approval is required, they go back to review."""
    template = _template(request, benchmark_id, template_id, Role.CURATOR)
    questions.edit_template(template, body.content, body.version, request.user)
    return reply(_facts([template.pk])[0])


@router.get(ONE + "/rubric", response=RubricFacts)
def get_rubric(request: Request, benchmark_id: UUID) -> HttpResponse:
    latest = RubricRevision.latest_of(access.benchmark(request.user, benchmark_id, Role.VIEWER))
    version, traits = (latest.number, latest.content.traits) if latest else (0, ())
    return reply(RubricFacts(version=version, traits=traits))


@router.put(ONE + "/rubric", response=RubricFacts)
def edit_rubric(request: Request, benchmark_id: UUID, body: RubricEdit) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    rubrics.save_rubric(benchmark, Rubric(traits=body.traits), request.user, body.version)
    return get_rubric(request, benchmark_id)
