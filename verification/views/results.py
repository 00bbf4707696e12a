from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from studio import access as workspace_access
from studio.forms.grid import selected_questions
from studio.models import Role
from studio.views.exports import download
from studio.views.pages import PAGE_SIZE, page, paginate, query
from verification import access
from verification.actions.control import current_runs
from verification.exports import files
from verification.exports.allowlist import Level
from verification.exports.report import LEVELS, Report, policy
from verification.judging import reasons
from verification.models import Result, Run
from verification.reports import results
from verification.reports.explanation import Explanation
from verification.reports.measures import describe_bin, describe_mark
from verification.views.run_pages import number

_WORD_FILTERS = (
    "outcome",
    "reason",
    "missed",
    "flag",
    "tag",
    "template",
    "column",
    "value",
    "mark",
    "confidence",
)
_FILTERS = ("pairing", "q", "question", *_WORD_FILTERS)


def _filters(request: HttpRequest) -> results.Filters:
    words: dict[str, Any] = {name: query(request, name) for name in _WORD_FILTERS}
    ids: dict[str, Any] = {name: number(request, name) for name in ("pairing", "question")}
    return results.Filters(search=query(request, "q"), **words, **ids)


def _filter_query(request: HttpRequest, without: Collection[str] = ()) -> str:
    """Carries the list's filters to its export and through its results' pages."""
    kept = {name: query(request, name) for name in _FILTERS if name not in without}
    encoded = urlencode({name: value for name, value in kept.items() if value})
    return encoded and f"?{encoded}"


def _chips(request: HttpRequest, run: Run, filters: results.Filters) -> list[dict[str, Any]]:
    """The filters that links set, and the form has no input for."""
    labels = {
        ("missed",): f"missed {filters.missed}",
        ("reason",): reasons.LABELS.get(filters.reason, filters.reason),
        ("question",): "one question",
        ("tag",): f"tag: {filters.tag}",
        ("template",): f"template: {filters.template}",
        ("mark",): filters.mark and describe_mark(run, filters.mark),
        ("confidence",): describe_bin(filters.confidence),
        ("value", "column"): f"{filters.column}: {filters.value}",
    }
    return [
        {
            "label": label,
            "inputs": [(name, query(request, name)) for name in names],
            "without": _filter_query(request, names) or "?",
        }
        for names, label in labels.items()
        if getattr(filters, names[0])
    ]


def listing(request: HttpRequest, run: Run) -> dict[str, Any]:
    filters = _filters(request)
    detailed = Result.objects.select_related("trial__question_revision", "pairing")
    return {
        "listed": paginate(request, results.filtered(run, filters), detailed),
        "filters": filters,
        "chips": _chips(request, run, filters),
        "filter_query": _filter_query(request),
        "outcomes": Result.Outcome.choices,
        "flags": reasons.FLAGS,
    }


def result(request: HttpRequest, run_id: UUID, result_id: int) -> HttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    related = (
        "trial__question",
        "trial__question_revision",
        "trial__template_revision",
        "trial__response__model",
    )
    found = get_object_or_404(
        Result.objects.select_related(*related, "pairing__answering", "pairing__judge"),
        id=result_id,
        trial__run=run,
    )
    return page(
        request,
        "runs/result.html",
        run.benchmark,
        run=run,
        result=found,
        filter_query=_filter_query(request),
        why=Explanation(run, found),
        neighbours=results.neighbours(run, _filters(request), found),
    )


def latest_outcomes(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    """For the question grid, which belongs to the other app."""
    benchmark = workspace_access.benchmark(request.user, benchmark_id, Role.VIEWER)
    run = current_runs().filter(benchmark=benchmark).order_by("number").last()
    ids = list(selected_questions(benchmark, request.GET).values_list("id", flat=True)[:PAGE_SIZE])
    latest = results.by_question(run, ids).items() if run else ()
    return page(request, "runs/latest_outcomes.html", benchmark.workspace, run=run, latest=latest)


def export(request: HttpRequest, run_id: UUID, extension: str) -> StreamingHttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    if extension not in files.EXTENSIONS:
        raise Http404
    level = LEVELS.get(query(request, "level"), Level.TOTALS)
    chunks = files.export(run, extension, _filters(request), level)
    return download(chunks, f"{run.benchmark.name} {run.title}", extension)


def report(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    level = LEVELS.get(query(request, "level"), Level.TOTALS)
    return report_page(Report(run, level, _filters(request)))


def report_page(report: Report) -> HttpResponse:
    headers = {"Content-Security-Policy": f"{policy()}; frame-ancestors 'none'"}
    return HttpResponse(report.html(), headers=headers)
