"""Works through a run's open trials in one event loop, until none is left or it must stop."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from django.db import Error, connections

from studio.errors import InputError
from studio.heartbeat import beating
from studio.scoring.score import unscored
from verification.engine import leases, sharing
from verification.engine.budget import Budget
from verification.engine.caller import Caller
from verification.engine.limiter import HaltedError, Limiter
from verification.engine.plan import Plan
from verification.engine.records import Call, Job, Scored, Writes
from verification.engine.store import Store, load_recent_costs
from verification.engine.streak import QUESTIONS_IN_A_ROW, Streaks
from verification.engine.trial import run_trial
from verification.judging.reasons import LABELS
from verification.judging.requests import Request
from verification.models import Lease, Run, RunModel, Tally
from verification.providers.client import connect
from verification.providers.endpoints import Endpoint

# How soon a pause or cancel is seen, and how often windows are shared out.
POLL_SECONDS = 0.1
SHARE_SECONDS = 0.25
# Work gathers for this long between writes, and other writers get their turn.
GATHER_SECONDS = 0.05
# The same, while a call waits for its reservation to be stored.
FLUSH_GATHER_SECONDS = 0.005
# After an interrupt or the time limit, calls in flight get this long to finish.
GRACE_SECONDS = 3.0
MOST_JOBS = 2048
_OWN_FAULTS = ("pattern_timeout", "internal_error")

logger = logging.getLogger(__name__)


class StorageError(Exception):
    """The database failed. What was stored before is whole."""


@dataclass
class Hooks:
    """How the process that runs a drain steers it and hears from it."""

    stop: threading.Event = field(default_factory=threading.Event)
    # Called after each write, with the trials that it finished.
    on_progress: Callable[[int], None] = lambda finished: None
    on_halt: Callable[[], None] = lambda: None
    # Called with a sentence for the user when a provider's outage starts or ends.
    on_outage: Callable[[str], None] = lambda message: None


def drain(run_id: UUID, hooks: Hooks, in_foreground: bool = False) -> None:
    try:
        if lease := leases.acquire(run_id, in_foreground):
            _drain_leased(lease, hooks)
    except Error as error:
        reason = f"The database failed: {str(error).strip().splitlines()[0]}."
        connections.close_all()
        with contextlib.suppress(Error):
            leases.pause(run_id, reason)
        raise StorageError(reason) from error
    except Exception as error:  # Or the sweeper would meet the same fault for ever.
        leases.pause(run_id, f"Internal error: {type(error).__name__}. The log has more.")
        raise


def _drain_leased(lease: Lease, hooks: Hooks) -> None:
    run = lease.run
    try:
        plan = Plan.of(run, run.run_models.select_related("connection"), run.pairings.all())
        draining = _Drain(run, plan, Store(lease, plan), hooks)
        connections.close_all()  # This thread's would sit idle for hours, and may not survive.
        with beating(lambda: leases.renew(lease)):
            reason = asyncio.run(draining.run())
        if reason:
            leases.pause(run.id, reason)
    except leases.LeaseLostError:
        logger.warning("A lease on run %s lapsed, so others finish its trials.", run.id)
    finally:
        with contextlib.suppress(Error):  # If this fails, the lease lapses by itself.
            leases.release(Lease.objects.filter(id=lease.pk))
            sharing.leave(lease.pk)
    leases.conclude(run.id)


def _describe_model(model: RunModel) -> str:
    return f"the {model.role} model {model.label}"


class _Drain:
    def __init__(self, run: Run, plan: Plan, store: Store, hooks: Hooks) -> None:
        self.plan, self.store, self.hooks = plan, store, hooks
        self.writes = Writes()
        self.halted = asyncio.Event()
        self._recent_costs: dict[int, list[float]] = {}
        self.budget = None if run.max_cost is None else self._load_budget(run.max_cost)
        self._is_flushing = False
        self._outages: dict[str, str] = {}
        self.slots: contextlib.AbstractAsyncContextManager[Any] = (
            asyncio.Semaphore(run.concurrency) if run.concurrency else contextlib.nullcontext()
        )
        self._limiters = {
            model.connection_id: Limiter(run.concurrency)
            for model in plan.models.values()
            if model.connection_id
        }
        self._time_limit = run.time_limit
        self._deadline = run.time_limit and run.started_at.timestamp() + run.time_limit
        self._give_up_at: float | None = None
        self._reason = ""
        self._callers: dict[int, Caller] = {}
        self._clients: dict[Endpoint, Any] = {}
        self._closing = contextlib.AsyncExitStack()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stored = asyncio.Event()
        self._changed = asyncio.Event()
        self._streaks = Streaks()
        self._has_untried = leases.unleased(run.id).filter(response=None).exists()
        scored = Tally.objects.filter(pairing__run=run, outcome__in=("passed", "failed"))
        self._served = set().union(*scored.values_list("pairing__answering", "pairing__judge"))
        self._shared_at = 0.0
        self._backlog = True

    def _load_budget(self, cap: float) -> Budget:
        reported = unreported = 0.0
        for model in self.plan.models.values():
            costs = self._recent_costs[model.pk] = load_recent_costs(model)
            reported += model.cost
            # A call that was lost before the run had a cap has no reservation to count.
            unreported += model.unreported_cost + model.unreserved_calls * max(costs, default=0)
        return Budget(cap, reported, unreported, self._flush)

    async def _flush(self) -> None:
        self._is_flushing = True
        self._changed.set()
        await self._stored.wait()

    def _report_outage(self, source: str, error: str) -> None:
        if error:
            message = f"Waiting for {source}, which is unavailable. Retries are automatic. {error}"
            self._outages[source] = message
        else:
            message = f"Stopped waiting for {source}."
            del self._outages[source]
        self.store.notice = " ".join(self._outages.values())
        self.hooks.on_outage(message)

    async def run(self) -> str:
        """Gives the reason to pause the run, if there is one."""
        loop = asyncio.get_running_loop()
        with ThreadPoolExecutor(1, "database") as thread:
            try:
                while self._tasks or self.writes or (self._backlog and not self.halted.is_set()):
                    await self._exchange(
                        lambda *a: loop.run_in_executor(thread, self.store.exchange, *a)
                    )
                    self._watch_the_clock()
                    await self._gather()
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)
                await self._closing.aclose()
                thread.submit(connections.close_all)
        return self._reason

    async def _exchange(self, exchange: Callable[..., Any]) -> None:
        writes, self.writes = self.writes, Writes()
        stored, self._stored = self._stored, asyncio.Event()
        self._is_flushing = False
        wanted, claims = self._room(len(writes.finished)), {}
        if time.monotonic() - self._shared_at >= SHARE_SECONDS:
            self._shared_at = time.monotonic()
            claims = {c: limiter.claim(self._backlog) for c, limiter in self._limiters.items()}
        exchanged = await exchange(writes, wanted, claims)
        if not exchanged.active:
            self._halt()
        stored.set()
        for connection_id, grant in exchanged.grants.items():
            self._limiters[connection_id].accept(grant)
        if wanted:
            self._backlog = len(exchanged.jobs) == wanted
        for job in exchanged.jobs:
            self._tasks.add(task := asyncio.create_task(self._work(job)))
            task.add_done_callback(self._done)
        self.hooks.on_progress(len(writes.finished))

    def _room(self, just_finished: int) -> int:
        """Enough jobs to keep every window full, or many when they need no call."""
        if self.halted.is_set() or not self._backlog:
            return 0
        windows = sum(limiter.window.limit for limiter in self._limiters.values())
        target = min(max(2 * int(windows) + 32, 3 * just_finished), MOST_JOBS)
        if self.budget:
            self.budget.finished_jobs += just_finished
            target = int(min(target, self.budget.affordable_jobs()))
        room = target - len(self._tasks)
        return room if room >= target / 8 else 0

    async def _gather(self) -> None:
        await asyncio.sleep(0)
        if self._tasks:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), POLL_SECONDS)
        if any(limiter.in_flight for limiter in self._limiters.values()):
            await asyncio.sleep(FLUSH_GATHER_SECONDS if self._is_flushing else GATHER_SECONDS)
        self._changed.clear()

    def _watch_the_clock(self) -> None:
        out_of_time = bool(self._deadline and time.time() > self._deadline)
        if self._give_up_at is None and (out_of_time or self.hooks.stop.is_set()):
            self._give_up_at = time.monotonic() + GRACE_SECONDS
            self.pause(
                f"The time limit of {self._time_limit:g} s is reached." if out_of_time else ""
            )
        elif self._give_up_at and time.monotonic() > self._give_up_at:
            for task in self._tasks:
                task.cancel()

    def pause(self, reason: str) -> None:
        if not self.halted.is_set():
            self._reason = reason
        self._halt()

    def _halt(self) -> None:
        if not self.halted.is_set():
            self.halted.set()
            self.hooks.on_halt()
            for limiter in self._limiters.values():
                limiter.close()

    def _done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._changed.set()

    async def _work(self, job: Job) -> None:
        if self.halted.is_set():
            return
        try:
            results = await run_trial(self.plan, job, self)
        except HaltedError:
            return
        except Exception as error:  # One bad question never stops a run.
            logger.exception("Trial %s met an internal error.", job.trial_id)
            verdict = unscored("internal_error", type(error).__name__)
            pairings = self.plan.pairing_ids(job.answering_id)
            results = [Scored(p, verdict, []) for p in pairings if p not in job.settled]
        self.writes.finished.append((job, results))
        own = next((r.verdict for r in results if r.verdict.reason in _OWN_FAULTS), None)
        self._note("checks", self._streaks.begin("checks"), job, own.reason if own else "", "")

    def _note(self, source: str, begun: int, job: Job, fault: str, detail: str) -> None:
        if fault and job.begun_before and self._has_untried:
            return  # Or a block of bad questions would pause the run again at each resume.
        if self._streaks.is_broken(source, begun, job.question_id, bool(fault)):
            last = f"{LABELS[fault]}. {detail}".strip()
            self.pause(
                f"{QUESTIONS_IN_A_ROW} questions in a row failed in {source}. The last: {last}"
            )

    async def answer(self, job: Job) -> None:
        model = self.plan.models[job.answering_id]
        if model.connection_id:
            job.response, _ = await self._call(job, model.pk, job.key, job.request, None)
        elif job.recorded is not None:
            job.response = Call(job.key, job.recorded, model_id=model.pk)
        if job.response:
            self.writes.responses.append(job)

    async def judge[T](
        self, job: Job, model_id: int, key: str, request: Request, read: Callable[[str], T]
    ) -> tuple[Call, T | None]:
        assert job.response
        if job.response.id is None:
            self._changed.set()
            await self._stored.wait()  # A response is stored before it is judged.
        judgement, value = await self._call(job, model_id, key, request, read)
        self.writes.judgements.append((judgement, job.response))
        return judgement, value

    async def _call[T](
        self, job: Job, model_id: int, key: str, request: Request, read: Callable[[str], T] | None
    ) -> tuple[Call, T | None]:
        caller = self._callers.get(model_id) or await self._connect(model_id)
        source = _describe_model(caller.row)
        begun = self._streaks.begin(source)
        call, value = await caller.call(key, request, read)
        self._note(source, begun, job, call.fault, call.detail)
        self._changed.set()
        return call, value

    async def _connect(self, model_id: int) -> Caller:
        """On first use, so that re-scoring needs neither a key nor an SDK."""
        model = self.plan.models[model_id]
        assert model.connection
        try:
            endpoint = model.connection.endpoint()
        except InputError as error:
            self.pause(f"{model.label}: {error}")
            raise HaltedError from None
        if endpoint not in self._clients:
            self._clients[endpoint] = await self._closing.enter_async_context(connect(endpoint))
        limiter = self._limiters[model.connection.id]
        self._callers[model_id] = Caller(
            model,
            self._clients[endpoint],
            limiter,
            self,
            partial(self._report_outage, _describe_model(model)),
            self._recent_costs.get(model_id, ()),
        )
        self._callers[model_id].has_been_served = model_id in self._served
        # Loading the price list takes as long as a quick call, so it is done during the first.
        price, loop = self._callers[model_id].meter.price, asyncio.get_running_loop()
        due = loop.call_later(POLL_SECONDS / 2, loop.run_in_executor, None, lambda: price.is_known)
        self._closing.callback(due.cancel)  # A short run can end first.
        return self._callers[model_id]
