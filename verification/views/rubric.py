"""A benchmark's traits, with a bench to try them on."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from studio import access
from studio.actions.concurrent_edits import load_rubric_version, save_merged_rubric
from studio.errors import InputError
from studio.forms import pins, trait_card
from studio.forms.base import Text
from studio.forms.conflicts import describe_conflicts, get_choices
from studio.merge.documents import MergeConflictError
from studio.models import Benchmark, Role, RubricRevision
from studio.scoring.question import QuestionContent
from studio.scoring.traits import Rubric
from studio.text import storable
from studio.views.benchmarks import benchmark_page
from studio.views.pages import go_to, is_partial, page, to_change
from verification.bench import responses
from verification.bench.desk import CALL_SECONDS, Desk, Sample
from verification.forms.bench import BenchModels
from verification.reports.ratings import rating_rows


def edit(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, to_change(request))
    data, action = request.POST.copy(), request.POST.get("action", "save") if request.POST else ""
    if not request.POST:
        latest = RubricRevision.latest_of(benchmark)
        data["based_on"] = str(latest.number if latest else 0)
        trait_card.write(data, latest.content.traits if latest else ())
    context: dict[str, Any] = {"added": trait_card.apply(data, action), "data": data}
    context["traits"] = cards = _cards(benchmark, data)
    if action != "save":
        for card in cards.cards:
            card.hide_errors()
    elif cards.is_valid() and not (problems := _save(request, benchmark, data, cards)):
        messages.success(request, "Saved. The next run rates these traits.")
        return go_to(request, request.path)
    else:
        context |= problems if cards.is_valid() else {"refused": "Some inputs need another look."}
    part = ("#form" if action == "save" else "#traits") if is_partial(request) else ""
    response = benchmark_page(request, f"rubric/edit.html{part}", benchmark, **context)
    return trigger_client_event(response, "edited", after="settle")


def _based_on(data: QueryDict) -> int:
    number = data.get("based_on", "")[:9]
    return int(number) if number.isdecimal() else 0


def _cards(benchmark: Benchmark, data: QueryDict) -> trait_card.TraitCards:
    return trait_card.TraitCards(data, load_rubric_version(benchmark, _based_on(data)).traits)


def _save(
    request: HttpRequest, benchmark: Benchmark, data: QueryDict, cards: trait_card.TraitCards
) -> dict[str, Any]:
    """What stood in the way, for the page."""
    rubric = Rubric.model_validate({"traits": cards.traits})
    by = access.member(request.user)
    try:
        save_merged_rubric(benchmark, rubric, _based_on(data), get_choices(data), by)
    except InputError as error:
        return {"refused": str(error)}
    except MergeConflictError as error:
        return {"conflicts": describe_conflicts(error, data)}
    return {}


@require_POST
def bench(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    action, form = request.POST.get("action", "open"), BenchModels(benchmark, request.POST)
    asked = storable(Text().to_python(request.POST.get("bench-question", "")))
    text, reference = pins.response_in(request.POST), request.POST.get("bench-reference", "")
    if action in ("open", "another") and (found := responses.any_response(benchmark)):
        asked, reference, text = found
    question = QuestionContent(text=asked or "(not given)", reference=storable(reference))
    traits = _cards(benchmark, request.POST.copy()).traits
    sample, error = Sample(question, None, text, traits if text.strip() else ()), ""
    with Desk(benchmark, form.models(), CALL_SECONDS) as desk:
        try:
            if action == "read":
                form.confirm()
            desk.score([sample], pay=action == "read")
        except InputError as problem:
            error = str(problem)
            desk.score([sample])
    return page(
        request,
        "rubric/bench.html" + ("" if action in ("open", "another") else "#result"),
        benchmark.workspace,
        form=form,
        models=form.models(),
        asked=asked,
        sample=sample,
        ratings=rating_rows(sample.traits, sample.ratings),
        error=error,
    )
