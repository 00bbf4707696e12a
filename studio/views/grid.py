"""The question grid: finding questions, and changing one in place or many at once."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access
from studio.actions import benchmarks, errands, many_questions
from studio.actions.concurrent_edits import save_merged_question
from studio.actions.questions import create_template
from studio.errors import InputError
from studio.forms import grid
from studio.forms.assignment import AssignmentForm
from studio.forms.base import id_in, typed
from studio.forms.conflicts import describe_conflicts, get_choices
from studio.forms.row import RowForm
from studio.merge.documents import MergeConflictError
from studio.models import Benchmark, Question, Role, Status
from studio.models.benchmarks import QuestionSet
from studio.models.findings import KINDS, PIN_KINDS, Finding
from studio.scoring.starters import KEY_POINTS
from studio.text import counted
from studio.views.benchmarks import benchmark_page
from studio.views.pages import go_to, is_partial, page, paginate, saying, whole_or

GRID = "benchmarks/questions.html"
# More than this goes to a worker.
QUESTIONS_AT_ONCE = 1000

_CHANGES = {
    "add_tag",
    "remove_tag",
    "mark_draft",
    "mark_ready",
    "delete",
    "restore",
    "ask_for_review",
    "assign",
}


def _rows(questions: Any) -> list[tuple[Question, list[str], list[str]]]:
    """Each with its fields' names, and what about it needs a look."""
    fields = benchmarks.field_names({q.template for q in questions if q.template})
    states = {question.pk: question.state for question in questions}
    marks: dict[int, dict[str, None]] = {id_: {} for id_ in states}
    drafts = QuestionSet(Question).filter(id__in=states, status=Status.DRAFT)
    for id_, content in drafts.contents("id"):
        if content.drafted_by:
            marks[id_][KINDS["drafted"]] = None
    bare = QuestionSet(Question).filter(id__in=[q.pk for q in questions if not q.template_id])
    for id_ in bare.unbuilt().values_list("id", flat=True):
        marks[id_]["Needs rebuilding"] = None
    for finding in Finding.objects.filter(question__in=states, kind__in=PIN_KINDS):
        if finding.state == states[finding.question_id]:
            marks[finding.question_id][finding.label] = None
    return [(q, fields.get(q.template_id, []), list(marks[q.pk])) for q in questions]


def questions(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    filters = {name: typed(request.GET, name) for name in grid.FILTERS}
    found = grid.in_order(grid.matching(benchmark, request.GET), typed(request.GET, "sort"))
    listed = paginate(
        request,
        found,
        Question.objects.select_related("template", "assignee"),
        slow=bool(filters["q"] or filters["tag"]),
    )
    context: dict[str, Any] = {"listed": listed, "rows": _rows(listed), "filters": filters}
    context["people"] = list(access.audience(benchmark, Role.REVIEWER))
    if is_partial(request):
        return page(request, f"{GRID}#grid", benchmark, **context)
    context |= {
        "templates": benchmarks.shared_templates(benchmark),
        "has_any": benchmark.questions.exists(),
    }
    return benchmark_page(request, GRID, benchmark, **context)


def row(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    benchmark, form = question.benchmark, RowForm(request.POST.copy() or None, question)
    context: dict[str, Any] = {"benchmark": benchmark, "question": question, "form": form}
    closed = "close" in request.GET
    if form.is_valid():
        choices, by = get_choices(request.POST), access.member(request.user)
        try:
            question, closed = save_merged_question(question, form.edit(), choices, by), True
        except MergeConflictError as error:
            context["conflicts"] = describe_conflicts(error, request.POST)
        except InputError as error:
            form.add_error(None, str(error))
    if not closed:
        return page(request, "benchmarks/row_form.html", benchmark.workspace, **context)
    [(question, fields, marks)] = _rows([question])
    return page(
        request,
        f"{GRID}#row",
        benchmark,
        question=question,
        fields=fields,
        marks=marks,
        was_open=True,
    )


@require_POST
def change_many(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    change, tag = (request.POST.get("change", ""), " ".join(typed(request.POST, "new_tag").split()))
    if change not in _CHANGES or (change.endswith("_tag") and not tag):
        messages.error(
            request, "Type the tag first." if change in _CHANGES else "Choose what to do."
        )
        return redirect(grid.url_of(benchmark, request.POST))
    if change == "assign":
        return _change(
            request, benchmark, change, {"assignee": id_in(request.POST, "new_assignee")}
        )
    return _change(request, benchmark, change, {"tag": tag} if change.endswith("_tag") else {})


@require_POST
def apply_template(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    selected = grid.selected_questions(benchmark, request.POST)
    form = AssignmentForm(request.POST.copy(), benchmark, selected)
    if form.is_valid() and form.sample and request.POST.get("action") == "apply":
        sources = {field: source.model_dump() for field, source in form.sources().items()}
        if not form.template:
            return _change(request, benchmark, "apply_key_points", {"source": sources[KEY_POINTS]})
        template = form.existing or create_template(
            benchmark, form.template, access.member(request.user), form.name
        )
        return _change(
            request, benchmark, "apply_template", {"template_id": template.pk, "sources": sources}
        )
    carried = [(n, v) for n in grid.SELECTION_FIELDS for v in request.POST.getlist(n)]
    return page(
        request,
        whole_or(request, "benchmarks/apply_template.html", "form"),
        benchmark,
        form=form,
        count=selected.count(),
        carried=carried,
    )


def _change(
    request: HttpRequest, benchmark: Benchmark, change: str, arguments: dict[str, Any]
) -> HttpResponse:
    ids = list(grid.selected_questions(benchmark, request.POST).values_list("id", flat=True))
    by, back = access.member(request.user), grid.url_of(benchmark, request.POST)
    if len(ids) <= QUESTIONS_AT_ONCE:
        with saying(request):
            messages.success(
                request, getattr(many_questions.Many(benchmark, ids, by), change)(**arguments)
            )
        return go_to(request, back)
    title = f"Changing {counted(len(ids), 'question')}"
    work = {"benchmark_id": str(benchmark.id), "ids": ids, "change": change, "arguments": arguments}
    errand = errands.submit(many_questions.as_errand, title, benchmark, by, back, **work)
    return go_to(request, errand.get_absolute_url())
