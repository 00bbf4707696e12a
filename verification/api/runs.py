"""Connections and runs."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, TypedDict
from uuid import UUID

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from studio import access as workspace_access
from studio.actions.releases import find_release
from studio.api.base import Name, Page, Paging, Request, reply, rows_of
from studio.api.benchmarks import ONE
from studio.errors import InputError
from studio.models import Benchmark, Role
from studio.scoring.base import Spec
from studio.text import listed, quoted
from verification import access
from verification.actions import control
from verification.actions.connections import offered
from verification.actions.forecast import list_launch_warnings
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.actions.launch_checks import MAX_REPLICATES
from verification.actions.selection import Selection
from verification.engine.tasks import ring
from verification.engine.window import MOST
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Connection, Run
from verification.reports.standings import standings_of
from verification.reports.summary import summary

router = Router(tags=["Runs"])

RUN = "/runs/{uuid:run_id}"
MOST_MODELS = 100


class ConnectionFacts(TypedDict):
    id: UUID
    name: str
    service: str
    models: list[str]


class RunFacts(TypedDict):
    id: UUID
    benchmark: UUID
    number: int
    name: str
    status: str
    reason: str | None
    questions: int
    replicates: int
    archived: bool
    created_at: datetime
    ended_at: datetime | None
    pairings: list[dict[str, Any]]


class LaunchedRun(RunFacts):
    warnings: list[str]


class RunFilters(Paging):
    archived: bool = False


class ChosenModel(ModelSettings):
    name: Name
    connection: Name | None = Field(
        None, description="Its name or id. Without one, `name` is that of recorded responses."
    )


class Limits(Spec):
    max_cost: float | None = Field(None, ge=0, le=10**9, description="In US dollars.")
    time_limit: float | None = Field(None, gt=0, le=10**8, description="In seconds.")
    concurrency: int | None = Field(None, ge=1, le=MOST)


Models = Annotated[list[ChosenModel], Field(max_length=MOST_MODELS)]


class NewRun(Limits):
    name: str = Field("", max_length=200)
    answering: Models = []
    judges: Models = []
    embedding: ChosenModel | None = None
    settings: AnswerSettings = Field(default_factory=AnswerSettings)
    judging: JudgeSettings = Field(default_factory=JudgeSettings)
    selection: Selection = Field(default_factory=Selection)
    replicates: int = Field(1, ge=1, le=MAX_REPLICATES)
    release: Name | None = Field(None, description="Its name or id.")
    reuse: UUID | None = Field(
        None, description="A run whose calls are reused, and whose models and settings are default."
    )


def _facts(run: Run) -> RunFacts:
    return RunFacts(
        id=run.id,
        benchmark=run.benchmark_id,
        number=run.number,
        name=run.title,
        status=run.effective_status,
        reason=run.reason or None,
        questions=run.questions,
        replicates=run.replicates,
        archived=run.archived,
        created_at=run.created_at,
        ended_at=run.ended_at,
        pairings=[{"id": pairing.pk, "label": pairing.label} for pairing in run.pairings.all()],
    )


def _now(run: Run) -> HttpResponse:
    run.refresh_from_db()
    return reply(_facts(run))


def _choice(model: ChosenModel, connections: list[Connection]) -> ModelChoice:
    found = next((c for c in connections if model.connection in (c.name, str(c.id))), None)
    if model.connection and not found:
        known = listed(quoted(connection.name) for connection in connections)
        raise InputError(f"There is no connection {quoted(model.connection)}. There is: {known}.")
    settings = ModelSettings(**model.model_dump(include=set(ModelSettings.model_fields)))
    return ModelChoice(model.name, found, settings)


def _launch(benchmark: Benchmark, body: NewRun) -> Launch:
    launch = Launch(benchmark)
    if body.reuse:
        if not (run := control.visible_runs().filter(benchmark=benchmark, id=body.reuse).first()):
            raise InputError("reuse: This benchmark has no such run.")
        launch = Launch.like(run, benchmark)
    connections = list(offered(benchmark.workspace))
    chosen: dict[str, Any] = {
        "answering": [_choice(model, connections) for model in body.answering],
        "judges": [_choice(model, connections) for model in body.judges],
        "embedding": body.embedding and _choice(body.embedding, connections),
        "release": body.release and find_release(benchmark, body.release),
    }
    given = {name: chosen.get(name, getattr(body, name)) for name in body.model_fields_set}
    given.pop("reuse", None)
    for name in given.keys() & {"settings", "judging"}:  # Only what is named changes.
        changes = {key: getattr(given[name], key) for key in given[name].model_fields_set}
        given[name] = getattr(launch, name).model_copy(update=changes)
    if "keys" in body.selection.model_fields_set and not body.selection.keys:
        raise InputError("selection.keys is empty. Leave it out to take every question.")
    launch = replace(launch, **given)
    others = [*launch.judges, *filter(None, [launch.embedding])]
    if unconnected := [choice.name for choice in others if not choice.connection]:
        raise InputError(f"Name the connection of {quoted(unconnected[0])}.")
    for choice in (*launch.answering, *others):
        # The reused run may have been a command's, with the operator's own keys.
        if choice.connection and not (choice.connection.offered or choice.is_replay):
            raise InputError(
                f"The connection of {quoted(choice.name)} is not open to this workspace."
            )
    return launch


@router.get("/connections", response=Page[ConnectionFacts])
def list_connections(request: Request, paging: Query[Paging]) -> HttpResponse:
    """Those that a run can use. Owners make them on the Models page."""
    found, cursor = rows_of(offered(request.workspace), paging, "created_at", "id")
    items = [
        ConnectionFacts(id=c.id, name=c.name, service=c.preset, models=c.model_names) for c in found
    ]
    return reply(Page(items=items, next=cursor))


@router.get(ONE + "/runs", response=Page[RunFacts])
def list_runs(request: Request, benchmark_id: UUID, filters: Query[RunFilters]) -> HttpResponse:
    """Newest first."""
    benchmark = workspace_access.benchmark(request.user, benchmark_id, Role.VIEWER)
    runs = control.visible_runs().filter(benchmark=benchmark, archived=filters.archived)
    found, cursor = rows_of(runs.prefetch_related("pairings"), filters, "-number")
    return reply(Page(items=list(map(_facts, found)), next=cursor))


@router.post(ONE + "/runs", response={201: LaunchedRun})
def launch_run(request: Request, benchmark_id: UUID, body: NewRun) -> HttpResponse:
    """Queues it for a worker. It is under way while its status is `queued` or `running`."""
    benchmark = workspace_access.benchmark(request.user, benchmark_id, Role.CURATOR)
    launch = _launch(benchmark, body)
    run = create_run(launch, request.user)
    ring(run.id)
    return reply(LaunchedRun(**_facts(run), warnings=list_launch_warnings(launch)), 201)


@router.get(RUN, response=RunFacts)
def get_run(request: Request, run_id: UUID) -> HttpResponse:
    return reply(_facts(access.run(request.user, run_id, Role.VIEWER)))


@router.get(RUN + "/summary", response=dict[str, Any])
def get_summary(request: Request, run_id: UUID) -> HttpResponse:
    """What `studio report --json` prints: rates, intervals, agreement with people, and cost."""
    run = access.run(request.user, run_id, Role.VIEWER)
    return reply(summary(run, standings_of(run)))


@router.post(RUN + "/pause", response=RunFacts)
def pause_run(request: Request, run_id: UUID) -> HttpResponse:
    control.pause_run(run := access.run(request.user, run_id, Role.CURATOR))
    return _now(run)


@router.post(RUN + "/cancel", response=RunFacts)
def cancel_run(request: Request, run_id: UUID) -> HttpResponse:
    control.cancel_run(run := access.run(request.user, run_id, Role.CURATOR))
    return _now(run)


@router.post(RUN + "/resume", response=RunFacts)
def resume_run(request: Request, run_id: UUID, body: Limits | None = None) -> HttpResponse:
    """Also retries what faults left unscored. A limit that is left out stays; null lifts it."""
    run = access.run(request.user, run_id, Role.CURATOR)
    for name, value in body.model_dump(exclude_unset=True).items() if body else ():
        setattr(run, name, value)
    control.require_offered_connections(run)
    control.resume_run(run)
    ring(run.id)
    return _now(run)
