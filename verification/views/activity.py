from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse

from studio import access
from studio.actions import activity
from studio.forms.base import id_in
from studio.models import Benchmark, Event, Role, User, Workspace
from studio.views.benchmarks import benchmark_page
from studio.views.pages import page, paginate, query
from verification.reports.teamwork import spend_by_person, spend_by_run


def of_workspace(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.VIEWER)
    return page(request, "team/workspace_activity.html", workspace, **_log(request, workspace))


def of_benchmark(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    log = _log(request, benchmark.workspace, benchmark)
    return benchmark_page(request, "team/benchmark_activity.html", benchmark, **log)


def _log(
    request: HttpRequest, workspace: Workspace, only: Benchmark | None = None
) -> dict[str, Any]:
    user, person = access.member(request.user), id_in(request.GET, "person")
    events, visible = activity.events(user, only or workspace), access.benchmarks(user, workspace)
    if kind := query(request, "kind"):
        events = events.filter(kind=kind)
    if person is not None:
        events = events.filter(created_by=person or None)
    listed = paginate(request, events, Event.objects.select_related("created_by", "benchmark"))
    starts = {event.pk: event.run_id for event in listed if event.starts_run}
    spent = spend_by_run(starts.values())
    return {
        "listed": listed,
        "rows": [(event, spent.get(starts.get(event.pk))) for event in listed],  # type: ignore[arg-type]
        "kinds": Event.Kind.choices,
        "person": person,
        "people": User.objects.filter(memberships__workspace=workspace).order_by("name"),
        "spending": spend_by_person(visible.filter(id=only.id) if only else visible),
    }
