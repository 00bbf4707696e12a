"""A run's tabs that look into its results: the breakdown, the matrix and comparisons."""

from typing import Any
from uuid import UUID

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse

from studio import access as workspace_access
from studio.models import Role
from studio.views.pages import PAGE_SIZE, query
from verification import access
from verification.actions.control import current_runs
from verification.models import Run
from verification.reports import breakdown as breakdowns
from verification.reports.comparison import Comparison
from verification.reports.flips import side_by_side
from verification.reports.health import SIGNS, Health
from verification.reports.standings import contenders, in_rank_order, judges_of, standings_of
from verification.views.run_pages import number, run_page

# A page's time goes into drawing its cells, so more models mean fewer rows.
MOST_CELLS = 400
FLIPS_SHOWN, MOST_PAIRS, RUNS_OFFERED = 20, 45, 50


def _columns(request: HttpRequest, run: Run) -> dict[str, Any]:
    every, judge = standings_of(run), query(request, "judge")
    # A link to one pairing need not name its judge.
    pairing = number(request, "pairing")
    judge = judge or next((s.judge_label or "" for s in every if s.pairing.pk == pairing), "")
    standings = in_rank_order(contenders(every, judge))
    return {"standings": standings, "judges": judges_of(every), "judge": judge}


def _page_of(request: HttpRequest, rows: list[Any], columns: int) -> Page:
    size = min(max(MOST_CELLS // columns, 10), PAGE_SIZE)
    return Paginator(rows, size).get_page(request.GET.get("page"))


def breakdown(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    context, dimensions = _columns(request, run), breakdowns.dimensions(run)
    by = query(request, "by") if query(request, "by") in dimensions else next(iter(dimensions))
    table, order = breakdowns.breakdown(context["standings"], by), query(request, "order")
    listed = _page_of(request, table.lines(order), len(table.standings))
    context |= {"dimensions": dimensions, "by": by, "title": dimensions[by], "order": order}
    context |= {"orders": breakdowns.ORDERS, "listed": listed, "rows": table.rows(list(listed))}
    return run_page(request, "runs/breakdown.html", run, **context)


def questions(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    context, pairing = _columns(request, run), number(request, "pairing")
    every = context["standings"]
    context |= {"every": every, "pairing": pairing}
    context["standings"] = [s for s in every if s.pairing.pk == pairing] or every
    health, sign, order = (
        Health(context["standings"]),
        query(request, "sign"),
        query(request, "order"),
    )
    ids = health.questions(sign, hardest_first=order == "hardest")
    listed = _page_of(request, ids, len(health.standings))
    context |= {
        "signs": [(name, *SIGNS[name], len(found)) for name, found in health.signs.items()],
        "sign": sign if sign in health.signs else "",
        "order": order,
    }
    return run_page(
        request, "runs/matrix.html", run, listed=listed, rows=health.rows(list(listed)), **context
    )


def compare(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    other, judge = _other_run(request, run), query(request, "judge")
    comparison = Comparison(run, other, judge)
    pair, pairs = comparison.pair(number(request, "a"), number(request, "b")), comparison.pairs
    context: dict[str, Any] = {"comparison": comparison, "pair": pair, "other": other}
    context |= {
        "judges": judges_of(comparison.standings),
        "judge": judge,
        "offered": _offered(request, run, other),
    }
    if pair and len(pairs) > MOST_PAIRS:
        pairs = [p for p in pairs if p.a is pair.a or p.b is pair.a]
    if pair and pair.test:
        side = query(request, "only") or ("a" if pair.test.only_a else "b")
        sign = 1 if side == "a" else -1
        listed = Paginator(pair.flips(sign), FLIPS_SHOWN).get_page(request.GET.get("page"))
        context |= {"sign": sign, "listed": listed, "flips": side_by_side(pair, sign, list(listed))}
    return run_page(request, "runs/compare.html", run, pairs=pairs, **context)


def _other_run(request: HttpRequest, run: Run) -> Run:
    """The one asked for. Otherwise this run, if it has models to compare, or the one before."""
    if asked := query(request, "with"):
        try:
            return access.run(request.user, UUID(asked), Role.VIEWER)
        except ValueError:
            raise Http404 from None
    earlier = current_runs().filter(benchmark=run.benchmark_id, number__lt=run.number)
    if run.pairings.values("answering").distinct().count() > 1:
        return run
    reused = earlier.filter(id=run.reuses_id).first() if run.reuses_id else None
    return reused or earlier.order_by("number").last() or run


def _offered(request: HttpRequest, run: Run, other: Run) -> list[Run]:
    runs = current_runs().exclude(id=run.id).select_related("benchmark").order_by("-created_at")
    runs = runs.only("number", "name", "benchmark__name")
    visible = workspace_access.benchmarks(request.user, run.benchmark.workspace)
    others = visible.filter(archived=False).exclude(id=run.benchmark_id)
    own, foreign = runs.filter(benchmark=run.benchmark_id), runs.filter(benchmark__in=others)
    found = [*own[:RUNS_OFFERED], *foreign[:RUNS_OFFERED]]
    return found if other in (run, *found) else [other, *found]
