"""Calls outside a run, with a run's callers and its own fair share of each connection's window."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connections

from studio.errors import InputError
from verification.engine import sharing
from verification.engine.budget import Budget
from verification.engine.caller import Caller
from verification.engine.drain import SHARE_SECONDS
from verification.engine.limiter import HaltedError, Limiter
from verification.engine.plan import Plan
from verification.engine.records import Call, Writes
from verification.engine.streak import QUESTIONS_IN_A_ROW, Streaks
from verification.judging.reasons import LABELS
from verification.judging.requests import Request
from verification.providers.client import connect


class Wanted(NamedTuple):
    key: str
    model_id: int
    request: Request
    # Raises InvalidReplyError if the reply is worth asking for again. None for an answer.
    read: Callable[[str], Any] | None


class Session:
    """`keep` stores calls soon after they end, and may raise InputError to have no more begin.

    A call gives up after `seconds`, if that is set.
    """

    def __init__(
        self, plan: Plan, keep: Callable[[list[Call]], None], seconds: float | None = None
    ) -> None:
        self.plan, self._keep, self._seconds = plan, keep, seconds
        self.writes, self.halted = Writes(), asyncio.Event()
        self.budget: Budget | None = None
        self.slots: contextlib.AbstractAsyncContextManager[Any] = contextlib.nullcontext()
        self._reason = ""
        # In place of a lease's id, which is never negative.
        self._name = -1 - secrets.randbits(62)
        self._limiters: dict[UUID, Limiter] = {}
        self._callers: dict[int, Caller] = {}
        self._ended: list[Call] = []
        self._streaks = Streaks()
        self._runner, self._clients = asyncio.Runner(), contextlib.AsyncExitStack()
        self._database = ThreadPoolExecutor(1, "database")

    def make(self, wanted: Iterable[Wanted]) -> None:
        """Makes the calls together. Raises InputError where a run would pause."""
        calls = list(wanted)
        for model_id in {call.model_id for call in calls} - set(self._callers):
            self._connect(model_id)
        self._runner.run(self._make(calls))
        if self._reason:
            raise InputError(self._reason)

    def close(self) -> None:
        if self._callers:
            self._runner.run(self._clients.aclose())
            self._database.submit(connections.close_all)
            sharing.leave(self._name)
        self._runner.close()
        self._database.shutdown()

    def pause(self, reason: str) -> None:
        self._reason = self._reason or reason
        self.halted.set()
        for limiter in self._limiters.values():
            limiter.close()

    def _connect(self, model_id: int) -> None:
        model = self.plan.models[model_id]
        assert model.connection
        opening = self._clients.enter_async_context(connect(model.connection.endpoint()))
        limiter = self._limiters.setdefault(model.connection.id, Limiter())
        self._callers[model_id] = Caller(model, self._runner.run(opening), limiter, self)

    async def _make(self, calls: list[Wanted]) -> None:
        tasks = [asyncio.create_task(self._call(wanted)) for wanted in calls]
        waiting, loop = set(tasks), asyncio.get_running_loop()
        await asyncio.sleep(0)  # Each call joins its queue, and so counts in the first claim.
        while waiting:
            claims = {c: limiter.claim(False) for c, limiter in self._limiters.items()}
            for connection_id, claim in claims.items():
                settling = partial(sharing.settle, connection_id, self._name, claim)
                grant = await loop.run_in_executor(self._database, settling)
                self._limiters[connection_id].accept(grant)
            _, waiting = await asyncio.wait(waiting, timeout=SHARE_SECONDS)
            ended, self._ended = self._ended, []
            try:
                await loop.run_in_executor(self._database, self._keep, ended)
            except InputError as error:
                self.pause(str(error))
        await asyncio.gather(*tasks)

    async def _call(self, wanted: Wanted) -> None:
        key, model_id, request, read = wanted
        caller, begun = self._callers[model_id], self._streaks.begin(model_id)
        try:
            async with asyncio.timeout(self._seconds):
                call, _ = await caller.call(key, request, read)
        except HaltedError:
            return
        except TimeoutError:
            detail = f"No reply within {self._seconds:g} s."
            call = Call(key, fault="timeout", detail=detail, model_id=model_id, request=request)
        self._ended.append(call)
        if self._streaks.is_broken(model_id, begun, hash(key), bool(call.fault)):
            last = f"{LABELS[call.fault]}. {call.detail}".strip()
            self.pause(f"{QUESTIONS_IN_A_ROW} calls in a row to {caller.row.label} failed. {last}")
