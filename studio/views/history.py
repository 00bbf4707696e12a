from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from studio import access
from studio.actions import history
from studio.actions.questions import EditConflictError, others_sharing_template
from studio.forms.conflicts import differences
from studio.models import Question
from studio.views.pages import page, to_change

STATES_A_PAGE = 20
_MODE_OUTCOMES = {
    history.RestoreMode.SHARED: " It uses the shared fields as they are now.",
    history.RestoreMode.OWN: " It now has fields of its own.",
    history.RestoreMode.ALL: " The shared fields are restored for all their questions.",
}


def question_history(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, to_change(request))
    states = history.states(question)
    if "state" in request.POST:
        return _go_back(request, question, states)
    steps = list(zip(states, [None, *states], strict=False))[::-1]
    listed = Paginator(steps, STATES_A_PAGE).get_page(request.GET.get("page"))
    return page(
        request,
        "questions/history.html",
        question.benchmark,
        question=question,
        listed=listed,
        latest=states[-1],
        based_on=question.state,
        shared_count=others_sharing_template(question) + 1,
        steps=[
            (
                state,
                before and differences(before.contents(), state.contents()),
                history.get_restore_modes(question, state),
            )
            for state, before in listed
        ],
    )


def _go_back(request: HttpRequest, question: Question, states: list[history.State]) -> HttpResponse:
    if not (state := next((s for s in states if s.name == request.POST["state"]), None)):
        raise Http404
    modes = history.get_restore_modes(question, state)
    mode = next((mode for mode in modes if mode == request.POST.get("mode")), modes[0])
    based_on, by = request.POST.get("based_on", ""), access.member(request.user)
    try:
        history.go_back_to(question, state, based_on, mode, by)
        outcome = _MODE_OUTCOMES[mode] if len(modes) > 1 else ""
        messages.success(request, f"Restored, as a new version.{outcome}")
    except EditConflictError:
        messages.error(request, "Someone saved this question just now. Look again, then restore.")
    return redirect(request.path)
