from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from studio import access as workspace_access
from studio.errors import InputError
from studio.models import Role
from studio.views.benchmarks import benchmark_page
from studio.views.pages import paginate, saying
from verification import access
from verification.actions import control
from verification.actions.connections import offered
from verification.actions.selection import describe_left_out
from verification.engine.tasks import ring
from verification.forms.launch import LimitsForm
from verification.models import Run
from verification.reports.dashboard import Dashboard
from verification.reports.plots import trend
from verification.reports.standings import in_rank_order, standings_by_run
from verification.views.results import listing
from verification.views.run_pages import run_page


def history(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = workspace_access.benchmark(request.user, benchmark_id, Role.VIEWER)
    runs, archived = control.visible_runs().filter(benchmark=benchmark), "archived" in request.GET
    listed = paginate(
        request, runs.filter(archived=archived).order_by("-number"), runs.select_related("release")
    )
    standings = standings_by_run(list(listed))
    rows = [(run, in_rank_order(standings[run.id])) for run in listed]
    return benchmark_page(
        request,
        "runs/history.html",
        benchmark,
        listed=listed,
        rows=rows,
        trend=trend(rows[::-1]),
        archived=archived,
        has_archived=runs.filter(archived=True).exists(),
    )


def dashboard(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    workspace, part = run.benchmark.workspace, request.headers.get("HX-Target")
    if part == "results":
        return run_page(request, "runs/results.html#results", run, **listing(request, run))
    context: dict[str, Any] = {
        "board": Dashboard(run),
        "limits": LimitsForm(initial=LimitsForm.values_of(run)),
    }
    if run.left_out:
        context |= {
            "left_out": describe_left_out(run.left_out),
            "connected": offered(workspace).exists(),
        }
    if part != "board":
        return run_page(request, "runs/dashboard.html", run, **context, **listing(request, run))
    response = run_page(request, "runs/dashboard.html#board", run, polled=True, **context)
    return trigger_client_event(response, "run-advanced" if run.is_active else "run-ended")


@require_POST
def pause(request: HttpRequest, run_id: UUID) -> HttpResponse:
    control.pause_run(run := access.run(request.user, run_id, Role.CURATOR))
    return redirect(run)


@require_POST
def cancel(request: HttpRequest, run_id: UUID) -> HttpResponse:
    control.cancel_run(run := access.run(request.user, run_id, Role.CURATOR))
    return redirect(run)


@require_POST
def resume(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.CURATOR)
    with saying(request):
        _set_limits(run, request)
        control.require_offered_connections(run)
        control.resume_run(run)
        ring(run.id)
    return redirect(run)


def _set_limits(run: Run, request: HttpRequest) -> None:
    if "max_cost" not in request.POST:
        return
    if not (form := LimitsForm(request.POST)).is_valid():
        raise InputError("The spending cap and the time limit must be positive numbers, or empty.")
    for name, value in form.limits().items():
        setattr(run, name, value)
