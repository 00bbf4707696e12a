"""From a wish to run a benchmark to a queued run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched, product
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from studio import bulk
from studio.actions import activity
from studio.actions.recorded_responses import select_response_revision
from studio.errors import InputError
from studio.models import Benchmark, Release, User
from studio.models.benchmarks import QuestionSet
from studio.models.releases import Edition, rubric_revision_of
from studio.text import counted, listed, quoted
from verification.actions.launch_checks import check_launch
from verification.actions.roster import record_roster
from verification.actions.selection import Selection
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Connection, Pairing, Run, RunModel, RunStatus, Trial
from verification.providers.endpoints import FUNCTION
lazy from verification.providers import functions

BATCH_TRIALS = 7000

Role = RunModel.Role


@dataclass(frozen=True)
class ModelChoice:
    name: str
    # None for recorded responses.
    connection: Connection | None = None
    settings: ModelSettings = field(default_factory=ModelSettings)
    price: Sequence[float] | None = field(default=None, compare=False)
    alias: str = ""
    # The id of the manual traces that it answers from.
    traces: int | None = None
    is_replay: bool = False
    # Of a function model in an earlier run. It counts only if the function itself is not at hand.
    function_hash: str = field(default="", compare=False)

    @classmethod
    def of(cls, model: RunModel) -> ModelChoice:
        return cls(
            model.name,
            model.connection,
            ModelSettings(**model.settings),
            model.price,
            model.alias,
            model.traces_id,
            is_replay=bool(model.connection and model.connection.is_removed),
            function_hash=model.function_hash,
        )


@dataclass
class Launch:
    benchmark: Benchmark
    answering: list[ModelChoice] = field(default_factory=list)
    judges: list[ModelChoice] = field(default_factory=list)
    embedding: ModelChoice | None = None
    settings: AnswerSettings = field(default_factory=AnswerSettings)
    selection: Selection = field(default_factory=Selection)
    replicates: int = 1
    reuses: Run | None = None
    name: str = ""
    concurrency: int | None = None
    max_cost: float | None = None
    time_limit: float | None = None
    judging: JudgeSettings = field(default_factory=JudgeSettings)
    release: Release | None = None
    # An application or a function may have changed in a way that no call key can show.
    reuses_application_responses: bool = True

    @classmethod
    def like(cls, run: Run, benchmark: Benchmark) -> Launch:
        """A launch that reuses `run`, with its models, prompts and limits."""
        models = list(run.run_models.select_related("connection"))
        by_role = {role: [ModelChoice.of(m) for m in models if m.role == role] for role in Role}
        return cls(
            benchmark,
            by_role[Role.ANSWERING],
            by_role[Role.JUDGE],
            next(iter(by_role[Role.EMBEDDING]), None),
            run.answer_settings,
            replicates=run.replicates,
            reuses=run,
            concurrency=run.concurrency,
            max_cost=run.max_cost,
            time_limit=run.time_limit,
            judging=run.judge_settings,
        )

    def drop_own_system_prompts(self) -> None:
        """The run's is then the only one."""
        self.answering = [
            replace(choice, settings=choice.settings.model_copy(update={"system_prompt": None}))
            for choice in self.answering
        ]

    def set_price(self, name: str, price: Sequence[float]) -> None:
        def priced(choice: ModelChoice) -> ModelChoice:
            return replace(choice, price=price) if choice.name == name else choice

        if name not in [model.name for model in self.run_models()]:
            raise InputError(f"There is a price for {quoted(name)}, which is not in this run.")
        self.answering, self.judges = (
            list(map(priced, self.answering)),
            list(map(priced, self.judges)),
        )
        self.embedding = self.embedding and priced(self.embedding)

    @property
    def edition(self) -> Edition:
        return self.release or self.benchmark

    @property
    def has_majority(self) -> bool:
        return self.judging.majority and len(self.judges) > 1

    @property
    def results_per_question(self) -> int:
        verdicts = max(len(self.judges), 1) + self.has_majority
        return len(self.answering) * verdicts * self.replicates

    def unsaved_run(self) -> Run:
        return Run(
            benchmark=self.benchmark,
            name=self.name,
            settings=self.settings.model_dump(mode="json", exclude_defaults=True),
            judging=self.judging.model_dump(mode="json", exclude_defaults=True),
            rubric=rubric_revision_of(self.edition),
            release=self.release,
            selection=self.selection.model_dump(mode="json", exclude_defaults=True),
            replicates=self.replicates,
            reuses=self.reuses,
            reuses_application_responses=self.reuses_application_responses,
            concurrency=self.concurrency,
            max_cost=self.max_cost,
            time_limit=self.time_limit,
        )

    def run_models(self) -> list[RunModel]:
        """Unsaved, with the answering models first."""
        embedding = [self.embedding] if self.embedding else []
        roles = {Role.ANSWERING: self.answering, Role.JUDGE: self.judges, Role.EMBEDDING: embedding}
        return [
            RunModel(
                role=role,
                name=choice.name,
                label=label,
                alias=choice.alias,
                traces_id=choice.traces,
                connection=choice.connection,
                is_replay=choice.is_replay,
                function_hash=_get_function_hash(choice),
                response_revision=0
                if choice.connection
                else select_response_revision(self.edition, choice.name),
                settings=choice.settings.stored(),
                price=choice.price
                or (choice.connection and choice.connection.prices.get(choice.name)),
            )
            for role, choices in roles.items()
            for choice, label in zip(choices, _labels(choices), strict=True)
        ]


def _get_function_hash(choice: ModelChoice) -> str:
    is_function = choice.connection and choice.connection.service is FUNCTION
    return (is_function and functions.get_source_hash(choice.name)) or choice.function_hash


def pairings_of(models: list[RunModel], majority: bool) -> list[Pairing]:
    judges: list[RunModel | None] = [model for model in models if model.role == Role.JUDGE]
    pairings = []
    for model in (model for model in models if model.role == Role.ANSWERING):
        for judge in judges or [None]:
            label = f"{model.label} / {judge.label}" if judge and judges[1:] else model.label
            pairings.append(Pairing(answering=model, judge=judge, label=label))
        if majority:
            pairings.append(
                Pairing(answering=model, majority=True, label=f"{model.label} / majority")
            )
    return pairings


def trial_rows(
    revisions: Iterable[tuple[int, int, int | None]], models: list[RunModel], replicates: int
) -> Iterator[tuple[Any, ...]]:
    """Question by question, so that the models advance together and partial results compare."""
    answering = [model.pk for model in models if model.role == Role.ANSWERING]
    variants = list(product(answering, range(1, replicates + 1)))
    for question in revisions:
        for variant in variants:
            yield (*question, *variant)


def load_revision_ids(questions: QuestionSet) -> list[tuple[int, int, int | None]]:
    """Return each question's id with the ids of its own and its template's revision."""
    rows: Any = questions.with_revision_ids()
    return list(rows.values_list("id", "revision_id", "template_revision_id"))


def create_run(launch: Launch, by: User | None = None, in_foreground: bool = False) -> Run:
    """The run is queued. Whoever calls this then rings for a worker, or drains it."""
    questions, _, left_out = check_launch(launch)
    with transaction.atomic():
        # Under the benchmark's lock, so that questions, rubric and responses are of one moment.
        run, models = _create_hidden(launch, left_out, by, in_foreground)
        revisions = load_revision_ids(questions)
    trials, columns = (
        0,
        "question_id question_revision_id template_revision_id answering_id replicate",
    )
    try:
        for rows in batched(trial_rows(revisions, models, launch.replicates), BATCH_TRIALS):
            with transaction.atomic():
                bulk.insert(Trial, columns, rows, run_id=run.id, open=True)
            trials += len(rows)
        record_roster(run, models[0])
    except Exception:
        run.delete()
        raise
    run.questions = trials // len(launch.answering) // launch.replicates
    if launch.selection.drafts and launch.benchmark.requires_approval:
        run.unapproved_questions = questions.count() - questions.ready().count()
    run.status, run.started_at = RunStatus.QUEUED, timezone.now()
    run.save()
    size = counted(run.questions, "question")
    size += f" of release {quoted(run.release.name)}" if run.release else ""
    names = listed(quoted(choice.name) for choice in launch.answering)
    record_run(run, "Started", by, f": {size}, with {names}")
    return run


def record_run(run: Run, verb: str, by: User | None = None, more: str = "") -> None:
    about = {"route": run.route, "run_id": run.id, "starts_run": verb == "Started"}
    text = f"{verb} {quoted(run.title)}{more}."
    activity.record(run.benchmark, activity.Kind.RUNS, text, by, **about)


@transaction.atomic
def _create_hidden(
    launch: Launch, left_out: dict[str, int], by: User | None, in_foreground: bool
) -> tuple[Run, list[RunModel]]:
    Benchmark.objects.select_for_update().get(id=launch.benchmark.id)  # to take the next number
    if launch.reuses:
        # A purge takes the same lock, and is refused while this run needs the calls.
        reused = Run.objects.select_for_update().filter(id=launch.reuses.id).first()
        if not reused or reused.status == RunStatus.HIDDEN:
            raise InputError(f"{quoted(launch.reuses.title)} is purged, and cannot be reused.")
    last = max(
        runs.aggregate(last=Max("number", default=0))["last"]
        for runs in (launch.benchmark.runs, launch.benchmark.purged_runs)
    )
    run = launch.unsaved_run()
    run.number, run.left_out = last + 1, left_out
    run.in_foreground, run.created_by = in_foreground, by
    run.save(force_insert=True)
    models = launch.run_models()
    for model in models:
        model.run = run
        model.save()
    for pairing in pairings_of(models, launch.has_majority):
        pairing.run = run
        pairing.save()
    return run, models


def _labels(choices: list[ModelChoice]) -> list[str]:
    labels = []
    for choice in choices:
        namesakes = [other for other in choices if other.name == choice.name]
        marks = []
        if len({other.connection for other in namesakes}) > 1:
            marks.append(choice.connection.name if choice.connection else "recorded")
        if len({other.settings for other in namesakes}) > 1:
            settings = choice.settings.stored()
            if "system_prompt" in settings:  # Too long for a label, and reports may withhold it.
                settings["system_prompt"] = choices.index(choice) + 1
            marks += [f"{k.replace('_', ' ')} {v}" for k, v in settings.items()]
        aliases = [other.alias for other in namesakes]
        if len(set(aliases)) > 1 and choice.alias:
            marks = [choice.alias, *marks * (aliases.count(choice.alias) > 1)]
        labels.append(f"{choice.name} ({', '.join(marks)})" if marks else choice.name)
    return labels
