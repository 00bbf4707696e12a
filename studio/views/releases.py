from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from studio import access
from studio.actions import copying, errands, releases, restoring
from studio.errors import InputError
from studio.forms.conflicts import rubric_differences
from studio.forms.releases import CopyForm, ReleaseForm, described
from studio.models import Benchmark, Release, Role
from studio.models.releases import Edition, questions_of, rubric_in
from studio.views import exports
from studio.views.benchmarks import benchmark_page
from studio.views.pages import PAGE_SIZE, page, paginate, query, saying, to_change

# More than this goes to a worker.
QUESTIONS_AT_ONCE = 1000


def _is_large(*editions: Edition) -> bool:
    return any(questions_of(e).order_by()[QUESTIONS_AT_ONCE:].exists() for e in editions)


def overview(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark, by = (
        access.benchmark(request.user, benchmark_id, to_change(request)),
        access.member(request.user),
    )
    form = ReleaseForm(request.POST or None, benchmark)
    if form.is_valid():
        if _is_large(benchmark):
            work = releases.release_as_errand, "Releasing", benchmark, by, request.path
            return redirect(errands.submit(*work, **form.cleaned_data))
        try:
            return redirect(releases.create_release(benchmark, **form.cleaned_data, by=by))
        except InputError as error:
            form.add_error("name", str(error))
    newest = benchmark.releases.order_by("-created_at")
    return benchmark_page(
        request,
        "releases/overview.html",
        benchmark,
        form=form,
        listed=paginate(request, newest, Release.objects.select_related("created_by")),
        origin=benchmark.origin_id and access.benchmarks(by).filter(id=benchmark.origin_id).first(),
    )


def listing(request: HttpRequest, release: Release) -> dict[str, object]:
    """A page of its questions: each one's id, key, status and content."""
    questions = questions_of(release)
    listed = Paginator(questions.values_list("id", flat=True), PAGE_SIZE)
    current = listed.get_page(request.GET.get("page"))
    rows = questions.filter(id__in=list(current)).contents("id", "key", "status")
    return {"release": release, "listed": current, "rows": list(rows)}


def release(request: HttpRequest, benchmark_id: UUID, release_id: UUID) -> HttpResponse:
    found = access.release(request.user, benchmark_id, release_id, Role.VIEWER)
    benchmark = found.benchmark
    return page(
        request,
        "releases/release.html",
        benchmark,
        traits=rubric_in(found).traits,
        extensions=exports.EXTENSIONS,
        **listing(request, found),
    )


def compare(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    before, after = (_edition(benchmark, query(request, side)) for side in ("from", "to"))
    comparison, kind = releases.remembered_comparison(before, after), query(request, "change")
    changes = [change for change in comparison.changes if kind in ("", change.kind)]
    listed = Paginator(changes, PAGE_SIZE).get_page(request.GET.get("page"))
    return benchmark_page(
        request,
        "releases/compare.html",
        benchmark,
        releases=benchmark.releases.order_by("-created_at"),
        before=before if isinstance(before, Release) else None,
        after=after if isinstance(after, Release) else None,
        comparison=comparison,
        rubric=rubric_differences(rubric_in(before), rubric_in(after)),
        listed=listed,
        changes=list(described(list(listed))),
    )


def _edition(benchmark: Benchmark, name: str) -> Edition:
    try:
        return releases.find_release(benchmark, name) if name else benchmark
    except InputError:
        raise Http404 from None


def export(
    request: HttpRequest, benchmark_id: UUID, release_id: UUID, extension: str
) -> StreamingHttpResponse:
    found = access.release(request.user, benchmark_id, release_id, Role.VIEWER)
    return exports.file_of(found, extension)


@require_POST
def restore(request: HttpRequest, benchmark_id: UUID, release_id: UUID) -> HttpResponse:
    found = access.release(request.user, benchmark_id, release_id, Role.CURATOR)
    benchmark, by = found.benchmark, access.member(request.user)
    back = reverse("releases", args=[benchmark.id])
    if _is_large(found, benchmark):
        work = restoring.as_errand, "Restoring", benchmark, by, back
        return redirect(errands.submit(*work, release=str(found.id)))
    with saying(request):
        messages.success(request, restoring.restore_release(found, by))
    return redirect(back)


def copy(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    by = access.member(request.user)
    form = CopyForm(request.POST or None, benchmark, by)
    if not form.is_valid():
        return benchmark_page(request, "releases/copy.html", benchmark, form=form)
    name, chosen = form.cleaned_data["name"], form.cleaned_data["release"]
    workspace = form.workspaces[form.cleaned_data["workspace"]]
    if not _is_large(chosen or benchmark):
        return redirect(copying.copy_benchmark(chosen or benchmark, workspace, name, by))
    work = copying.as_errand, "Copying", workspace, by, workspace.get_absolute_url()
    what: dict[str, Any] = {
        "benchmark_id": str(benchmark.id),
        "release": str(chosen.id) if chosen else "",
    }
    return redirect(errands.submit(*work, name=name, **what))
