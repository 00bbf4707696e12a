from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from studio import access
from studio.errors import InputError
from studio.models import Role
from studio.views.pages import go_to, page, query, whole_or
from verification.actions import forecast as forecasts
from verification.actions.control import visible_runs
from verification.actions.launch import create_run
from verification.actions.selection import describe_left_out
from verification.engine.tasks import ring
from verification.forms import launch as launching
from verification.forms import presets


def launch(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    runs, action = visible_runs().filter(benchmark=benchmark), request.POST.get("action", "start")
    told: list[str] = []
    refusal = ""
    if request.POST:
        launching.apply(data := request.POST.copy(), action)
        try:
            data, told = presets.apply(data, action, benchmark)
        except InputError as error:
            refusal = str(error)
    elif (number := query(request, "reuse")).isdecimal():
        data = launching.data_for(benchmark, get_object_or_404(runs, number=number), reuse=True)
    else:
        data = launching.data_for(benchmark, runs.order_by("number").last(), reuse=False)
    data.setdefault("release", query(request, "release"))
    form, problem = launching.LaunchForm(data, benchmark), ""
    chosen = form.launch()
    if not request.POST or action != "start":
        for part in () if refusal else form.parts():
            part.hide_errors()
    elif chosen:
        try:
            run = create_run(chosen, access.member(request.user))
            ring(run.id)
            return go_to(request, run.get_absolute_url())
        except InputError as error:
            problem = str(error)
    else:
        problem = "Some inputs need another look."
    template = whole_or(request, "runs/launch.html", "form")
    compares_meaning = benchmark.templates.filter(needs_embeddings=True).exists()
    return page(
        request,
        template,
        benchmark,
        compares_meaning=compares_meaning,
        form=form,
        problem=problem,
        told=told,
        refusal=refusal,
        reused=form.cleaned_data.get("reuse"),
    )


@require_POST
def forecast(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    context: dict[str, Any] = {"benchmark": benchmark}
    try:
        if not (chosen := launching.LaunchForm(request.POST.copy(), benchmark).launch()):
            raise InputError("Fill in the form to see what the run will take.")
        expected = forecasts.forecast(chosen, _so_far(request))
        context |= {"forecast": expected, "reused": chosen.reuses}
        context["left_out"] = describe_left_out(expected.left_out) if expected.left_out else ""
        context["so_far"] = signing.dumps(asdict(expected), salt="forecast", compress=True)
    except InputError as error:
        context["problem"] = str(error)
    return page(request, "runs/forecast.html", benchmark.workspace, **context)


def _so_far(request: HttpRequest) -> forecasts.Forecast | None:
    try:
        return forecasts.Forecast(**signing.loads(request.POST.get("so_far", ""), salt="forecast"))
    except signing.BadSignature:
        return None
