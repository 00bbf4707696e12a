"""The Checks page, and drafts for a selection."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access
from studio.actions import errands
from studio.forms.grid import selected_questions
from studio.models import Benchmark, Finding, Role
from studio.models.findings import KINDS, RANKS
from studio.views.benchmarks import benchmark_page
from studio.views.pages import page, paginate, query, to_change
from verification.bench import checkup, drafts
from verification.forms.bench import BenchModels

# Up to this many questions, the free pass takes less time than waiting for a worker would.
CHECKED_AT_ONCE = 300


def checks(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, to_change(request))
    form = BenchModels(benchmark, request.POST)
    small = not benchmark.live_questions().order_by()[CHECKED_AT_ONCE:].exists()
    if "stop" in request.POST:
        checkup.stop(benchmark)
        return redirect("checks", benchmark.id)
    if request.method == "POST" and not form.problems():
        return _start(request, form, small)
    last = checkup.checkup_of(benchmark)
    if small and not (request.POST or last.is_under_way or checkup.is_current(last, form)):
        checkup.check_now(form)
        last = checkup.checkup_of(benchmark)
    return benchmark_page(
        request,
        "bench/checks.html",
        benchmark,
        form=form,
        models=form.models(),
        checkup=last,
        current=checkup.is_current(last, form),
        **_findings(request, benchmark),
    )


def _start(request: HttpRequest, form: BenchModels, small: bool) -> HttpResponse:
    """Pays only for the number of calls that the person has seen."""
    last, by = checkup.checkup_of(form.benchmark), access.member(request.user)
    agreed = request.POST.get("calls", "")
    pay = checkup.is_current(last, form) and agreed == str(last.totals.get("calls"))
    form.remember()
    if agreed and not pay:
        messages.warning(
            request, "Something has changed, so the calls are counted again. None is made yet."
        )
    if pay or not small:
        checkup.start(form, pay, by)
    return redirect("checks", form.benchmark.id)


def _findings(request: HttpRequest, benchmark: Benchmark) -> dict[str, Any]:
    rows = Finding.objects.filter(benchmark=benchmark)
    counts = dict(rows.values_list("rank").annotate(Count("id")))
    if (kind := query(request, "kind")) in RANKS:
        rows = rows.filter(rank=RANKS[kind])
    detailed = Finding.objects.select_related("question__template")
    listed = paginate(request, rows.order_by("rank", "id"), detailed)
    return {
        "listed": listed,
        "findings": [(f, f.state != f.question.state or f.question.deleted_at) for f in listed],
        "kinds": [(k, label, counts[RANKS[k]]) for k, label in KINDS.items() if RANKS[k] in counts],
        "found": sum(counts.values()),
    }


@require_POST
def draft_questions(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    selected, form = (
        selected_questions(benchmark, request.POST),
        BenchModels(benchmark, request.POST),
    )
    if judge := form.rows.get("judge"):
        judge.fields["name"].label, judge.fields["name"].required = (
            "Model",
            "confirm" in request.POST,
        )
    replace = "replace" in request.POST
    ids = list(drafts.draftable(selected, replace).values_list("id", flat=True))
    if "confirm" in request.POST and ids and form.models().judge:
        errand = errands.submit(
            drafts.draft_selection,
            "Drafting fields",
            benchmark,
            access.member(request.user),
            f"{benchmark.get_absolute_url()}?status=draft",
            benchmark=str(benchmark.id),
            chosen=form.inputs(),
            ids=ids,
            replace=replace,
        )
        return redirect(errand)
    ours = ("bench-", "confirm", "replace", "csrfmiddlewaretoken")
    return page(
        request,
        "bench/draft.html",
        benchmark,
        form=form,
        count=len(ids),
        replace=replace,
        written=selected.exclude(template=None).exclude(reference="").count(),
        unanswered=selected.filter(reference="").count(),
        carried=[(n, v) for n, vs in request.POST.lists() if not n.startswith(ours) for v in vs],
    )
