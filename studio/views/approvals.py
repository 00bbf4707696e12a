"""A question's way from draft to ready, and whose turn it is."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access
from studio.actions import approvals
from studio.actions.many_questions import Many
from studio.forms import grid
from studio.forms.base import id_in, ids_in
from studio.forms.benchmarks import ApprovalForm
from studio.models import Question, Role
from studio.views.pages import saying


def standing(request: HttpRequest, question: Question) -> dict[str, Any]:
    """For the bar above the editor."""
    state, person = question.state, access.member(request.user)
    waiting = question.benchmark.live_questions().filter(approvals.approvable_by(person))
    joint_approvers = approvals.get_joint_approvers(question)
    return {
        "following": waiting.filter(id__gt=question.pk).first(),
        "seen": state,
        "obstacle": approvals.obstacle(question, state, person),
        "joint_approvers": joint_approvers,
        "may_approve_jointly": person not in joint_approvers
        and not approvals.obstacle(question, state, person, jointly=True),
        "approval": approvals.approval_of(question),
        "people": list(access.audience(question.benchmark, Role.REVIEWER)),
    }


@require_POST
def advance(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    action, seen = request.POST.get("action"), request.POST.get("seen", "")
    role = Role.CURATOR if action == "ask" else Role.REVIEWER
    question = access.question(request.user, benchmark_id, question_id, role)
    by = access.member(request.user)
    one = Many(question.benchmark, [question.pk], by)
    with saying(request):
        if action in ("approve", "approve-jointly"):
            approvals.approve(question, seen, by, jointly=action == "approve-jointly")
        elif action == "send-back":
            approvals.send_back(question, seen, by)
        elif action == "ask":
            messages.success(request, one.ask_for_review())
        elif action == "assign":
            messages.success(request, one.assign(id_in(request.POST, "new_assignee")))
    return redirect(question)


@require_POST
def approve_many(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.REVIEWER)
    ticked = ids_in(request.POST, "question")
    seen = {id_: request.POST.get(f"seen-{id_}", "") for id_ in ticked}
    jointly = "jointly" in request.POST
    said = approvals.approve_many(benchmark, seen, access.member(request.user), jointly)
    only_seen = " Only questions on the page that you saw can be approved."
    messages.info(request, said + only_seen * ("all" in request.POST))
    return redirect(grid.url_of(benchmark, request.POST))


@require_POST
def require(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    """Not for curators, whose work it is there to check."""
    benchmark = access.benchmark(request.user, benchmark_id, Role.OWNER)
    form = ApprovalForm(request.POST, benchmark)
    with saying(request, "Saved."):
        form.require_valid()
        approvals.require_approval(
            benchmark, form.cleaned_data["required"], access.member(request.user)
        )
    return redirect("benchmark-settings", benchmark.id)
