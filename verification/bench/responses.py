"""Responses to put on the bench: from past runs, recorded, or asked of a model now."""

import random
from dataclasses import dataclass
from itertools import count

from django.db.models import Q

from studio.errors import InputError
from studio.models import Benchmark, Question, RecordedResponse
from studio.scoring.question import QuestionContent
from verification.actions.control import visible_runs
from verification.actions.launch import ModelChoice
from verification.bench.desk import ANSWERING, EMBEDDING, JUDGE, Desk, Models, asked
from verification.engine.plan import Plan
from verification.engine.records import Call
from verification.engine.session import Wanted
from verification.judging import confidence
from verification.judging.answering import AnswerSettings, answer_request
from verification.judging.requests import Preamble, Request
from verification.models import BenchCall, Checkup, Judgement, Response, Run, RunModel, Trial

RUNS_OFFERED = 10
REPLICATES_OFFERED = 5
REVISIONS_SEARCHED = 50
MOST_OFFERED = 40


@dataclass
class Offer:
    id: str
    group: str
    model: str
    text: str
    cut_off: bool = False
    response_id: int | None = None


def offers(
    benchmark: Benchmark, question: Question | None, content: QuestionContent
) -> list[Offer]:
    wording = asked(answer_request(content, AnswerSettings()))
    calls = BenchCall.objects.filter(benchmark=benchmark, asked=wording, fault="").order_by("-id")
    found = [
        Offer(f"call-{call.pk}", "Asked on the bench", call.model, call.text, call.cut_off)
        for call in calls[:MOST_OFFERED]
    ]
    if question:
        recorded = list(RecordedResponse.objects.filter(question=question).order_by("id"))
        found += _from_runs(question, {r.model: r.text for r in recorded})
        found += [Offer(f"recorded-{r.pk}", "Recorded", r.model, r.text) for r in recorded]
    return found


def _from_runs(question: Question, recorded: dict[str, str]) -> list[Offer]:
    """Trials have no index by question, so they are found by the keys that they must have."""
    runs = visible_runs().filter(benchmark=question.benchmark).order_by("-number")
    revisions = [r.content for r in question.revisions.order_by("-number")[:REVISIONS_SEARCHED]]
    wanted = Q(pk__in=[])
    for run in runs.prefetch_related("run_models")[:RUNS_OFFERED]:
        wanted |= Q(run=run, key__in=_keys(run, revisions, recorded))
    trials = Trial.objects.filter(wanted, question=question).select_related(
        "run", "answering", "response"
    )
    found = []
    for trial in sorted(trials, key=lambda trial: (-trial.run.number, trial.pk)):
        response: Response = trial.response
        model = trial.answering.label + (f" #{trial.replicate}" if trial.run.replicates > 1 else "")
        if not response.fault:
            text = confidence.read(response.text, trial.run.answer_settings.confidence).text
            offer = (trial.run.title, model, text, response.cut_off, response.pk)
            found.append(Offer(f"trial-{trial.pk}", *offer))
    return found[:MOST_OFFERED]


def any_response(benchmark: Benchmark) -> tuple[str, str, str] | None:
    """A question, its reference answer and a response to it, from the first few at random."""
    run = visible_runs().filter(benchmark=benchmark).order_by("number").last()
    answered = Trial.objects.filter(run=run, response__fault="").order_by("id")
    if run and (ids := answered.values_list("id", flat=True)[:MOST_OFFERED]):
        trial = Trial.objects.get(id=random.choice(ids))
        text = confidence.read(trial.response.text, run.answer_settings.confidence).text
        return trial.question.text, trial.question.reference, text
    recorded = RecordedResponse.objects.filter(benchmark=benchmark)[:MOST_OFFERED]
    rows = recorded.values_list("question__text", "question__reference", "text")
    return random.choice(rows) if rows else None


def _keys(run: Run, revisions: list[QuestionContent], recorded: dict[str, str]) -> set[str]:
    plan = Plan.of(run, run.run_models.all(), [])
    told = (plan.settings, AnswerSettings())  # Some models have prompts of their own.
    requests = {asked(r): r for r in (answer_request(c, s) for c in revisions for s in told)}
    return {
        plan.key(model.pk, request, n, None if model.connection_id else recorded.get(model.name))
        for model in plan.models.values()
        if model.role == RunModel.Role.ANSWERING
        for request in requests.values()
        for n in range(1, min(run.replicates, REPLICATES_OFFERED) + 1)
    }


def adopt_judgements(benchmark: Benchmark, response_id: int) -> list[ModelChoice]:
    """Keeps what runs paid to have a response read, and gives the judges that read it."""
    judgements = Judgement.objects.filter(response=response_id, fault="").order_by("-id")
    judges, copies = [], []
    for judgement in judgements.select_related("model__connection"):
        model, preamble = judgement.model, judgement.preamble()
        if preamble and model.connection and model.connection.offered:
            choice = ModelChoice.of(model)
            role = JUDGE if model.role == RunModel.Role.JUDGE else EMBEDDING
            request = Request(Preamble(preamble.system, preamble.schema), judgement.messages)
            # The run's key holds its replicate. On the bench, every response is the first.
            key = Models(None, choice, choice).plan(benchmark).key(role, request, 1)
            copy = {"model": model.label, "run_id": model.run_id, "text": judgement.text}
            copies.append(BenchCall(benchmark=benchmark, key=key, **copy))
            judges += [choice] if role == JUDGE else []
    BenchCall.objects.bulk_create(copies, ignore_conflicts=True)
    Checkup.outdate(benchmark)
    return judges


def ask(desk: Desk, content: QuestionContent) -> Call:
    """A new response each time: the earlier ones stay on offer."""
    if not desk.models.answering:
        raise InputError("Choose a model to answer, under Models.")
    if content.unsent_attachments:
        raise InputError("This question needs an attachment, and models are sent text only.")
    request = answer_request(content, AnswerSettings())
    earlier = BenchCall.objects.filter(benchmark=desk.benchmark, asked=asked(request), fault="")
    taken = set(earlier.values_list("key", flat=True))
    key = next(key for n in count(1) if (key := desk.plan.key(ANSWERING, request, n)) not in taken)
    return desk.fetch([Wanted(key, ANSWERING, request, None)])[key]
