"""Scores responses as a run would, from kept calls, and pays for the rest only when told to."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Self

from django.db import transaction

from studio.actions import activity
from studio.errors import InputError
from studio.models import Benchmark
from studio.scoring.question import QuestionContent
from studio.scoring.score import Verdict
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Trait
from studio.text import digest
from verification.actions.launch import Launch, ModelChoice
from verification.engine.plan import Plan
from verification.engine.records import Call, Job
from verification.engine.session import Session, Wanted
from verification.engine.trial import run_trial
from verification.judging.answering import AnswerSettings
from verification.judging.requests import InvalidReplyError, Preamble, Request
from verification.judging.rubric import Rating
from verification.models import BenchCall, Checkup, RunModel

ANSWERING, JUDGE, EMBEDDING = 1, 2, 3
# The reason of a verdict that waits for a call.
UNREAD = "unread"
# A page waits for a call, and holds one of the server's threads meanwhile.
CALL_SECONDS = 180.0
_IDS = dict(zip(RunModel.Role.values, (ANSWERING, JUDGE, EMBEDDING), strict=True))
_OUTCOME = ["fault", "cut_off", "cost", "detail", "text"]


@dataclass(frozen=True)
class Models:
    answering: ModelChoice | None = None
    judge: ModelChoice | None = None
    embedding: ModelChoice | None = None

    def plan(self, benchmark: Benchmark) -> Plan:
        answering, judges = ([m] if m else [] for m in (self.answering, self.judge))
        rows = Launch(benchmark, answering, judges, self.embedding).run_models()
        for row in rows:
            row.pk = _IDS[row.role]
        pairings = {ANSWERING: [(0, JUDGE if self.judge else None)]}
        embedding = EMBEDDING if self.embedding else None
        return Plan(AnswerSettings(), {row.pk: row for row in rows}, pairings, embedding, None)


@dataclass
class Sample:
    """A response to a question, and how it came out."""

    question: QuestionContent
    template: TemplateContent | None
    text: str
    traits: Sequence[Trait] = ()
    verdict: Verdict = field(init=False)
    ratings: Sequence[Rating] = ()
    # The calls that would take it further: not made yet, or ended in a fault.
    wants: Sequence[Wanted] = ()

    def calls_needed(self, models: Models) -> set[str]:
        keys = {wanted.key for wanted in self.wants}
        # What a judge reads is then compared by meaning, in a call whose key is not known yet.
        compares = models.embedding and self.template and self.template.needs_embeddings
        if compares and self.verdict.reason == UNREAD and self.wants[0].model_id == JUDGE:
            keys.add(digest([self.wants[0].key, self.question.expected]))
        return keys


def asked(request: Request) -> str:
    return digest([request.preamble.digest, request.messages])


class Desk:
    def __init__(self, benchmark: Benchmark, models: Models, seconds: float | None = None) -> None:
        self.benchmark, self.models, self.plan = benchmark, models, models.plan(benchmark)
        self.calls_made = 0
        self._person = activity.actor_id()
        # Called often while calls are under way. It stops them by raising InputError.
        self.watch: Callable[[], None] = lambda: None
        self._session = Session(self.plan, self._on_calls, seconds)
        self._kept: dict[str, Call] = {}
        self._wants: list[Wanted] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def score(self, samples: Sequence[Sample], pay: bool = False) -> None:
        """Gives each sample its verdict. Raises InputError if a model cannot be called at all."""
        self._kept, seen = {}, set[str]()
        while samples:
            asyncio.run(self._try(samples))
            wanted = {w.key: w for s in samples for w in s.wants if w.key not in seen}
            seen |= set(wanted)
            self._kept |= self.fetch(list(wanted.values()), pay)
            moved = wanted.keys() & self._kept.keys()
            samples = [s for s in samples if any(w.key in moved for w in s.wants)]

    def fetch(self, wanted: Sequence[Wanted], pay: bool = True) -> dict[str, Call]:
        """The calls by key. Paying makes those that are not kept, or that ended in a fault."""
        kept = self._load(wanted)
        missing = {w.key: w for w in wanted if w.key not in kept or kept[w.key].fault}
        if pay and missing:
            self._session.make(missing.values())
            kept |= self._load(list(missing.values()))
        return kept

    async def _try(self, samples: Sequence[Sample]) -> None:
        unasked = Request(Preamble(), [])
        for sample in samples:
            job = Job(0, 0, "", sample.question, sample.template, ANSWERING, 1, unasked)
            job.response, self._wants = Call("", sample.text), []
            job.traits = sample.traits
            [scored] = await run_trial(self.plan, job, self)
            sample.verdict, sample.ratings = scored.verdict, scored.ratings
            sample.wants = self._wants

    async def answer(self, job: Job) -> None:
        """Each sample comes with its response."""

    async def judge[T](
        self, job: Job, model_id: int, key: str, request: Request, read: Callable[[str], T]
    ) -> tuple[Call, T | None]:
        call = self._kept.get(key) or Call(key, fault=UNREAD)
        if not call.fault:
            return call, read(call.text)
        self._wants.append(Wanted(key, model_id, request, read))
        return call, None

    def _load(self, wanted: Sequence[Wanted]) -> dict[str, Call]:
        readers, found = {w.key: w.read for w in wanted}, {}
        for keys in batched(readers, 5000):
            for row in BenchCall.objects.filter(benchmark=self.benchmark, key__in=keys):
                call = Call(row.key, row.text, row.cut_off, fault=row.fault, detail=row.detail)
                try:
                    if not call.fault and (read := readers[row.key]):
                        read(call.text)
                except InvalidReplyError as error:  # Kept by a release that read less strictly.
                    call.fault, call.detail = "invalid_judge_reply", str(error)
                found[row.key] = call
        return found

    def _on_calls(self, ended: list[Call]) -> None:
        if not Benchmark.objects.filter(id=self.benchmark.id).exists():
            raise InputError("The benchmark is gone.")
        if ended:
            self._keep(ended)
        self.watch()

    def _keep(self, calls: list[Call]) -> None:
        self.calls_made += len(calls)
        rows = [
            BenchCall(
                benchmark=self.benchmark,
                created_by_id=self._person,
                key=call.key,
                asked=asked(call.request) if call.request and call.model_id == ANSWERING else "",
                model=self.plan.models[call.model_id].label,
                **{name: getattr(call, name) for name in _OUTCOME},
            )
            for call in calls
        ]
        with transaction.atomic():
            BenchCall.objects.bulk_create(
                [row for row in rows if not row.fault],
                update_conflicts=True,
                unique_fields=["benchmark", "key"],
                update_fields=_OUTCOME,
            )
            # A fault replaces only a fault, in case someone else's call has just succeeded.
            faults = [row for row in rows if row.fault]
            earlier = BenchCall.objects.filter(benchmark=self.benchmark).exclude(fault="")
            earlier.filter(key__in=[row.key for row in faults]).delete()
            BenchCall.objects.bulk_create(faults, ignore_conflicts=True)
            Checkup.outdate(self.benchmark)
