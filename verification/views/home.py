from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access
from studio.actions.benchmarks import progress_of
from studio.models import Role
from studio.views.pages import page, paginate
from verification.actions.connections import offered
from verification.actions.control import current_runs
from verification.actions.example import run_example
from verification.engine.tasks import ring
from verification.models import Run
from verification.reports.standings import standings_by_run
from verification.reports.teamwork import waits_for


def home(request: HttpRequest) -> HttpResponse:
    mine = [place.workspace for place in access.member(request.user).places]
    if not mine:
        raise PermissionDenied("You are not in any workspace. Ask an owner for an invitation.")
    return redirect(next((w for w in mine if w.slug == request.session.get("workspace")), mine[0]))


def workspace(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.VIEWER)
    if len(access.member(request.user).places) > 1 and request.session.get("workspace") != slug:
        request.session["workspace"] = slug
    archived = "archived" in request.GET
    visible = access.benchmarks(request.user, workspace)
    listed = paginate(request, visible.filter(archived=archived).order_by("-updated_at"))
    newest = current_runs().filter(benchmark=OuterRef("pk")).order_by("-number").values("id")[:1]
    run_ids = workspace.benchmarks.filter(id__in=[b.id for b in listed]).values(
        run=Subquery(newest)
    )
    runs = {run.benchmark_id: run for run in Run.objects.filter(id__in=run_ids)}
    progress, standings = progress_of(listed), standings_by_run(list(runs.values()))
    rows = [
        (b, progress[b.id], run, standings[run.id] if run else [])
        for b in listed
        for run in [runs.get(b.id)]
    ]
    return page(
        request,
        "home.html",
        workspace,
        listed=listed,
        rows=rows,
        waiting=not archived and waits_for(access.member(request.user), workspace),
        archived=archived,
        has_archived=visible.filter(archived=True).exists(),
        connected=offered(workspace).exists(),
    )


@require_POST
def load_example(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.CURATOR)
    run = run_example(workspace, access.member(request.user))
    ring(run.id)
    return redirect(run)
