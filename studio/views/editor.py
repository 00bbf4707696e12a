from dataclasses import replace
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event
from pydantic import ValidationError

from studio import access
from studio.actions import history, questions
from studio.actions.concurrent_edits import load_base_version, save_merged_question
from studio.actions.statuses import is_question_held
from studio.errors import InputError
from studio.forms import editor as editing
from studio.forms import editor_actions, pins
from studio.forms.conflicts import describe_conflicts, get_choices
from studio.forms.field_card import KINDS, STARTING_KINDS
from studio.merge.documents import MergeConflictError
from studio.models import Benchmark, Question, Role, Status
from studio.models.releases import rubric_in
from studio.scoring.lint import duplicate_of
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import counted
from studio.views.approvals import standing
from studio.views.pages import go_to, is_partial, page, query, saying, to_change

TEMPLATE = "questions/editor.html"


class UnconfirmedDraftsError(Exception):
    """Saving would turn `count` other questions into drafts, and the user has not agreed."""

    def __init__(self, count: int) -> None:
        self.count = count


def new(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    return _editor(request, access.benchmark(request.user, benchmark_id, Role.CURATOR), None)


def edit(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, to_change(request))
    return _editor(request, question.benchmark, question)


@require_POST
def delete(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    questions.delete_question(question)
    return redirect(question)


@require_POST
def restore(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    with saying(request):
        questions.restore_question(question)
    return redirect(question)


def stored(question: Question | None) -> tuple[Any, TemplateContent | None]:
    content: QuestionContent | None = question.revision.content if question else None
    return content, question.template.revision.content if question and question.template else None


def editor_url(benchmark: Benchmark, question: Question | None) -> str:
    return question.get_absolute_url() if question else reverse("new-question", args=[benchmark.id])


def _editor(request: HttpRequest, benchmark: Benchmark, question: Question | None) -> HttpResponse:
    action = request.POST.get("action", "save" if request.POST else "")
    editor, context = _read(request, benchmark, question, action)
    if not action.startswith("save"):
        editor.hide_errors()
    elif editor.is_valid():
        try:
            return _save(request, benchmark, question, editor.edit(), action)
        except MergeConflictError as error:
            # A conflict does not carry over the confirmation of a shared change.
            save_action = action if action in ("save-next", "save-ready") else "save"
            context |= {"conflicts": describe_conflicts(error, request.POST)}
            context["save_action"] = save_action
        except UnconfirmedDraftsError as error:
            context |= {"new_draft_count": error.count, "choices": get_choices(request.POST)}
        except InputError as error:
            context["refused"] = str(error)
    else:
        context["refused"] = "some inputs need another look."
    if editor.question.cleaned_data.get("text"):
        twin = questions.find_duplicate(benchmark, editor.content, question)
        context["question_lint"] = [duplicate_of(twin)] if twin else []
    if (
        question
        and not question.deleted_at
        and (action.startswith("save") or not is_partial(request))
    ):
        context |= {"standing": standing(request, question), "is_held": is_question_held(question)}
        if request.GET.get("saved") == question.state:
            context["undo_version"] = query(request, "undo")
    response = page(
        request,
        TEMPLATE + (_part(action) if is_partial(request) else ""),
        benchmark,
        question=question,
        editor=editor,
        traits=editor.traits,
        kinds=[(kind, KINDS[kind]) for kind in STARTING_KINDS],
        **context,
    )
    # The bench and the preview listen for this, since either may have been asked before the change.
    return (
        response
        if action == "preview"
        else trigger_client_event(response, "edited", after="settle")
    )


def _read(
    request: HttpRequest, benchmark: Benchmark, question: Question | None, action: str
) -> tuple[editing.Editor, dict[str, Any]]:
    """The draft, after the button that was pressed."""
    before, state = stored(question), question.state if question else ""
    data = request.POST.copy() if request.POST else editing.data_for(*before, state)
    if question and request.POST:
        before = load_base_version(question, data.get("based_on", ""))[:2]
    shared = questions.others_sharing_template(question) if question and action != "preview" else 0
    context: dict[str, Any] = {"added": editor_actions.apply(data, action), "shared_with": shared}
    if action.partition(":")[0] in editor_actions.REVISIONS:
        try:
            editor_actions.revise(editing.Editor(data, *before), action, bool(shared))
        except InputError as error:
            context["declined"] = str(error)
    return editing.Editor(data, *before, rubric_in(benchmark).traits), context


def _part(action: str) -> str:
    if action.startswith("save"):
        return "#form"
    if action == "preview":
        return "#preview"
    if action.partition(":")[0].endswith("-trait"):
        return "#traits"
    return "#examples" if "example" in action else "#fields"


def _save(
    request: HttpRequest,
    benchmark: Benchmark,
    question: Question | None,
    edit: questions.Edit,
    action: str,
) -> HttpResponse:
    by, new_draft_count, undo_version = access.member(request.user), 0, ""
    detach = edit.detach or action == "save-detached"
    edit = replace(edit, detach=detach, marks_ready=action == "save-ready")

    def check_shared_change(latest: Question, merged: questions.Edit) -> None:
        nonlocal new_draft_count, undo_version
        new_draft_count, undo_version = 0, history.get_version_name(latest)
        if merged.template and not merged.detach:
            new_draft_count = questions.count_new_drafts(latest, merged.template)
        if new_draft_count and action != "save-shared":
            raise UnconfirmedDraftsError(new_draft_count)

    if question:
        choices = get_choices(request.POST)
        saved = save_merged_question(question, edit, choices, by, check_shared_change)
    else:
        saved = questions.add_question(benchmark, edit, by)
    _report_status(request, saved)
    if question and edit.based_on != question.state:
        messages.info(request, "Your changes are merged with those that someone saved meanwhile.")
    if action == "save-next":
        following = benchmark.live_questions().filter(id__gt=saved.pk).first()
        return go_to(request, editor_url(benchmark, following))
    if on_bench := pins.response_in(request.POST):
        request.session[pins.RESPONSE] = {str(saved.pk): on_bench}
    url = saved.get_absolute_url()
    if new_draft_count:
        messages.warning(
            request, f"This made drafts of {counted(new_draft_count, 'other question')}."
        )
        url += f"?{urlencode({'undo': undo_version, 'saved': saved.state})}"
    return go_to(request, url)


def _report_status(request: HttpRequest, saved: Question) -> None:
    if saved.deleted_at:
        messages.warning(request, "Saved, but someone has deleted the question.")
    elif saved.status == Status.READY:
        messages.success(request, "Saved. The question is ready to run.")
    elif saved.status == Status.IN_REVIEW:
        messages.success(request, "Saved. The question waits for approval.")
    else:
        messages.warning(request, f"Saved as a draft. {' '.join(_get_draft_reasons(saved))}")


def _get_draft_reasons(question: Question) -> list[str]:
    content, template = stored(question)
    if template is None:
        return ["It has no field yet."]
    try:
        reasons = template.for_question(content).problems(content)
    except ValidationError:
        reasons = ["Its own settings for a field do not suit the shared check."]
    if content.drafted_by:
        reasons.append("A model drafted its fields, and nobody has accepted them yet.")
    if question.held:
        reasons.append("Someone made it a draft, and it stays one until it is marked ready.")
    return reasons
