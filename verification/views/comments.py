"""Threads, as a part that a question's or a result's page loads."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from studio import access as workspace_access
from studio.errors import InputError
from studio.forms.base import Text, id_in
from studio.models import Benchmark, Role
from studio.text import storable
from studio.views.pages import page, to_change
from verification import access
from verification.actions import comments
from verification.models import Result


def on_question(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = workspace_access.question(
        request.user, benchmark_id, question_id, to_change(request, Role.REVIEWER)
    )
    return _threads(request, question.benchmark, question)


def on_result(request: HttpRequest, run_id: UUID, result_id: int) -> HttpResponse:
    run = access.run(request.user, run_id, to_change(request, Role.REVIEWER))
    return _threads(request, run.benchmark, get_object_or_404(Result, id=result_id, trial__run=run))


def _threads(request: HttpRequest, benchmark: Benchmark, subject: comments.Subject) -> HttpResponse:
    threads, by = comments.threads_on(subject), workspace_access.member(request.user)
    action, id_ = request.POST.get("action"), id_in(request.POST, "thread")
    thread, problem = get_object_or_404(threads, id=id_) if id_ else None, ""
    text = Text().to_python(storable(request.POST.get("text", "")))
    try:
        if action == "comment" and not thread:
            comments.start_thread(subject, text, by)
        elif thread and (text or action == "comment"):
            comments.reply(thread, text, by, resolved=action == "resolve")
        elif thread and action in ("resolve", "reopen"):
            comments.set_resolved(thread, action == "resolve", by)
    except InputError as error:
        problem = str(error)
    return page(
        request,
        "team/comments.html",
        benchmark.workspace,
        threads=comments.threads_on(subject).prefetch_related("comments__created_by"),
        problem=problem,
        unknown_mentions=[] if problem else comments.find_unknown_mentions(text, benchmark),
        people=workspace_access.audience(benchmark).exclude(id=by.pk),
        sent=(id_ or 0) if action and not problem else None,
    )


@require_POST
def dismiss(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = workspace_access.workspace(request.user, slug, Role.VIEWER)
    own = comments.notices(workspace_access.member(request.user), workspace)
    own.filter(id=id_in(request.POST, "notice") or 0).delete()
    return redirect(workspace)
