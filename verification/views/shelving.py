"""Archiving, which can be undone, and purging, which cannot."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access as workspace_access
from studio.actions.benchmarks import set_archived
from studio.models import Role
from studio.views.pages import saying
from verification import access
from verification.actions import control, purge


@require_POST
def archive_benchmark(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = workspace_access.benchmark(request.user, benchmark_id, Role.CURATOR)
    set_archived(benchmark, "undo" not in request.POST)
    return redirect(benchmark)


@require_POST
def archive_run(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.CURATOR)
    control.set_archived(run, "undo" not in request.POST)
    return redirect(run)


@require_POST
def purge_benchmark(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = workspace_access.benchmark(request.user, benchmark_id, Role.OWNER)
    if request.POST.get("name", "").split() != benchmark.name.split():
        messages.error(request, "Nothing is purged: that is not this benchmark's name.")
        return redirect("benchmark-settings", benchmark.id)
    with saying(request):
        return redirect(purge.purge_benchmark(benchmark, workspace_access.member(request.user)))
    return redirect("benchmark-settings", benchmark.id)


@require_POST
def purge_run(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.OWNER)
    if not run.archived:
        messages.error(request, "Archive the run first.")
        return redirect(run)
    with saying(request):
        return redirect(purge.purge_run(run, workspace_access.member(request.user)))
    return redirect(run)
