"""What a launch would take and change, worked out without making a call."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Sum

from studio.errors import InputError
from studio.models.benchmarks import QuestionSet
from studio.text import quoted
from verification.actions.launch import Launch, load_revision_ids, pairings_of, trial_rows
from verification.actions.launch_checks import check_launch, price_of
from verification.actions.launch_preview import describe_passage_exposure
from verification.engine.loading import TrialRow, load_jobs
from verification.engine.plan import Plan
from verification.engine.records import Call, Job, Scored
from verification.engine.trial import run_trial
from verification.judging.requests import Request, Usage
from verification.models import Result, RunModel

# A step takes a fraction of a second, so that a page can show figures as they come.
TRIALS_PER_STEP = 2000
TRIALS_SAMPLED = 200
FLIPS_SHOWN = 20
CHARACTERS_PER_TOKEN = 4
# For a model that has not been used in this workspace yet.
USUAL_OUTPUT_TOKENS = {"answering": 400, "judge": 100, "embedding": 0}
_NOT_YET_KNOWN = "not_yet_known"


@dataclass(frozen=True)
class Forecast:
    questions: int
    results: int
    left_out: dict[str, int]
    calls: int = 0
    cost: float | None = 0.0
    # Results of the reused run whose outcome changes with no new call.
    to_pass: int = 0
    to_fail: int = 0
    flips: list[dict[str, Any]] = field(default_factory=list)
    examined: int = 0
    # When set, the figures stop at this question. Pass the forecast back for more.
    resume_after: int | None = None
    warnings: list[str] = field(default_factory=list)


def forecast(launch: Launch, so_far: Forecast | None = None) -> Forecast:
    questions, count, left_out = check_launch(launch)
    trials_each = len(launch.answering) * launch.replicates
    start = so_far or Forecast(count, count * launch.results_per_question, left_out)
    start = replace(start, warnings=list_launch_warnings(launch))
    if launch.reuses:
        return _compare_next(launch, questions, max(TRIALS_PER_STEP // trials_each, 1), start)
    # A large fresh run is forecast from a sample of its questions.
    ids = list(questions.values_list("id", flat=True))
    sampled = ids[:: max(count * trials_each // TRIALS_SAMPLED, 1)]
    rehearsal = _Rehearsal(launch, questions.filter(id__in=sampled))
    calls = round(rehearsal.calls.total() * count / len(sampled))
    cost = rehearsal.cost()
    return replace(start, calls=calls, cost=cost and cost * count / len(sampled), examined=count)


def list_launch_warnings(launch: Launch) -> list[str]:
    """Return warnings of settings that an API rejects, and of passages sent to an application."""
    names = dict.fromkeys(
        choice.name
        for choice in (*launch.answering, *launch.judges)
        if choice.connection
        and choice.connection.service.api == "anthropic"
        and choice.settings.temperature is not None
    )
    return describe_passage_exposure(launch) + [
        f"Anthropic's current API rejects a temperature. Unless its server accepts one, "
        f"{quoted(name)} runs at its default temperature."
        for name in names
    ]


def _compare_next(launch: Launch, questions: QuestionSet, step: int, start: Forecast) -> Forecast:
    remaining = questions.filter(id__gt=start.resume_after or 0)
    ids = list(remaining.values_list("id", flat=True)[: step + 1])
    rehearsal = _Rehearsal(launch, remaining.filter(id__in=ids[:step]))
    cost, flips = rehearsal.cost(), rehearsal.flips()
    return replace(
        start,
        calls=start.calls + rehearsal.calls.total(),
        cost=None if cost is None or start.cost is None else start.cost + cost,
        to_pass=start.to_pass + sum(flip["outcome"] == "passed" for flip in flips),
        to_fail=start.to_fail + sum(flip["outcome"] == "failed" for flip in flips),
        flips=(start.flips + flips)[:FLIPS_SHOWN],
        examined=start.examined + len(ids[:step]),
        resume_after=ids[step - 1] if len(ids) > step else None,
    )


class _Rehearsal:
    """Takes trials through the engine's own steps, counting each call instead of making it."""

    def __init__(self, launch: Launch, questions: QuestionSet) -> None:
        self.launch, models = launch, launch.run_models()
        for number, model in enumerate(models, 1):
            model.pk = number
        self.pairings = dict(enumerate(pairings_of(models, launch.has_majority), 1))
        for number, pairing in self.pairings.items():
            pairing.pk = number
        self.plan = Plan.of(launch.unsaved_run(), models, self.pairings.values())
        self.output_tokens = {model.pk: self._usual_output(model) for model in models}
        self.calls: Counter[int] = Counter()
        self.characters: Counter[int] = Counter()
        rows = trial_rows(load_revision_ids(questions), models, launch.replicates)
        self.jobs = load_jobs(self.plan, [TrialRow(0, *row) for row in rows])
        self.results = asyncio.run(self._run())

    async def _run(self) -> list[list[Scored]]:
        return [await run_trial(self.plan, job, self) for job in self.jobs]

    async def answer(self, job: Job) -> None:
        if self.plan.models[job.answering_id].connection_id:
            self._count(job.answering_id, job.request)
            length = CHARACTERS_PER_TOKEN * self.output_tokens[job.answering_id]
            job.response = Call(job.key, "." * length, detail=_NOT_YET_KNOWN)
        elif job.recorded is not None:
            job.response = Call(job.key, job.recorded)

    async def judge[T](
        self, job: Job, model_id: int, key: str, request: Request, read: Callable[[str], T]
    ) -> tuple[Call, T | None]:
        self._count(model_id, request)
        return Call(key, fault="no_judge"), None  # As a fault, it could still undo a majority.

    def _count(self, model_id: int, request: Request) -> None:
        self.calls[model_id] += 1
        self.characters[model_id] += request.characters()

    def _usual_output(self, model: RunModel) -> int:
        earlier = RunModel.objects.filter(
            connection=model.connection, name=model.name, role=model.role
        )
        used = earlier.aggregate(tokens=Sum("output_tokens"), calls=Sum("calls"))
        usual = (
            used["tokens"] // used["calls"] if used["tokens"] else USUAL_OUTPUT_TOKENS[model.role]
        )
        return int(min(usual, model.settings.get("max_tokens", usual)))

    def cost(self) -> float | None:
        total = 0.0
        for model_id, calls in self.calls.items():
            tokens = self.characters[model_id] // calls // CHARACTERS_PER_TOKEN
            try:
                price = price_of(self.plan.models[model_id])
            except InputError:
                return None
            if (
                not price
                or (each := price.cost(Usage(tokens, self.output_tokens[model_id]))) is None
            ):
                return None
            total += calls * each
        return total

    def flips(self) -> list[dict[str, Any]]:
        earlier = Result.objects.filter(
            trial__run=self.launch.reuses, trial__key__in={j.key for j in self.jobs}
        )
        columns = ("trial__key", "trial__question__key", "pairing__judge__label", "id", "outcome")
        before = {tuple(row[:3]): row[3:] for row in earlier.values_list(*columns)}
        flips = []
        for job, results in zip(self.jobs, self.results, strict=True):
            for scored in results if job.response and not job.response.detail else ():
                pairing, outcome = self.pairings[scored.pairing_id], scored.verdict.outcome
                was = before.get((job.key, job.question_key, pairing.judge and pairing.judge.label))
                if was and outcome not in (was[1], "unscored"):
                    question, model = job.question.text[:120], pairing.answering.label
                    flips.append(
                        {
                            "result": was[0],
                            "question": question,
                            "model": model,
                            "was": was[1],
                            "outcome": outcome,
                        }
                    )
        return flips
