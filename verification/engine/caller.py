"""Makes one model's calls: within the limits, with retries, and counting what they cost."""

import asyncio
import contextlib
import random
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from verification.engine.budget import Budget, OverBudgetError, Reservation
from verification.engine.limiter import HaltedError, Limiter
from verification.engine.meter import Meter
from verification.engine.outage import OutageMonitor
from verification.engine.records import Call, Spending, Writes
from verification.engine.reservations import OutputRange
from verification.judging.requests import InvalidReplyError, ModelSettings, Reply, Request, Usage
from verification.models import RunModel
from verification.providers import faults
from verification.providers.client import Client, Model
from verification.providers.faults import Kind, ProviderError
from verification.providers.prices import Price
from verification.providers.tokens import is_prompt_truncated

FIRST_BACKOFF_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 15.0
LONGEST_HOLD_SECONDS = 60.0
# A provider that asks for a longer wait has a daily limit, and the run pauses.
LONGEST_WAIT_SECONDS = 600.0
# For each fault: the result's reason, and how many times a call may meet it.
_FAULTS = {
    Kind.TRANSIENT: ("provider_error", 6),
    Kind.UNREACHABLE: ("provider_error", 6),
    Kind.RATE_LIMITED_UPSTREAM: ("provider_error", 6),
    Kind.OVERLOADED: ("provider_error", 7),
    Kind.RATE_LIMITED: ("rate_limited", 10),
    Kind.TIMEOUT: ("timeout", 2),
    Kind.REFUSED: ("request_refused", 1),
    Kind.TOO_LARGE: ("request_refused", 1),
    Kind.DENIED: ("request_refused", 1),
    Kind.BLOCKED: ("content_blocked", 1),
}
INVALID_REPLY_TRIES = 4


class Supervisor(Protocol):
    """The drain, as a caller sees it."""

    writes: Writes
    halted: asyncio.Event
    budget: Budget | None
    slots: contextlib.AbstractAsyncContextManager[Any]

    def pause(self, reason: str) -> None: ...


@dataclass(slots=True)
class _Retries:
    """One call's failed attempts."""

    errors: Counter[object] = field(default_factory=Counter)
    # Rate limits that do not count against the call's tries.
    excused_count: int = 0
    # As numbered by the outage monitor.
    first_attempt: int = 0
    previous_attempt: int = 0
    attempt: int = 0
    output_range: OutputRange = field(default_factory=OutputRange)


class Caller:
    def __init__(
        self,
        row: RunModel,
        client: Client,
        limiter: Limiter,
        drain: Supervisor,
        report_outage: Callable[[str], None] | None = None,
        earlier_costs: Sequence[float] = (),
    ) -> None:
        self.row, self.client, self.limiter, self.drain = row, client, limiter, drain
        self.model = Model(row.name, ModelSettings(**row.settings), frozenset(row.adaptations))
        price = Price(row.name, client.endpoint, row.price)
        self.meter = Meter(price, self._get_spending, drain.budget, earlier_costs)
        self._outage = OutageMonitor(limiter, drain.halted, report_outage)
        self.has_been_served = False

    async def call[T](
        self, key: str, request: Request, read: Callable[[str], T] | None = None
    ) -> tuple[Call, T | None]:
        """Gives up with a fault on the call, or raises HaltedError. `read` makes it a judge's."""
        request = request.told(self.model.settings.system_prompt)
        call = Call(key, model_id=self.row.pk, request=request, usage=Usage())
        retries, complaint = _Retries(), ""
        while True:
            try:
                call.request = request.corrected(complaint) if complaint else request
                reply = await self._attempt(
                    call, call.request, retries, bool(call.attempts or read)
                )
                if reply.budget_limit == "reached":
                    continue  # The cap cut it off, so it is not the model's response.
                call.fault, call.detail = _fault_in(call.request, reply, read is not None)
                call.text, call.cut_off = reply.text, reply.ending == "cut_off"
                return call, read(reply.text) if read and not call.fault else None
            except InvalidReplyError as error:
                call.fault, call.detail = "invalid_judge_reply", str(error)
                complaint = call.detail
                retries.errors[call.fault] += 1
                if retries.errors[call.fault] >= INVALID_REPLY_TRIES:
                    return call, None
            except ProviderError as error:
                self._record_fault(call, error)
                if not await self._wait_to_retry(key, error, retries):
                    return call, None

    def _record_fault(self, call: Call, error: ProviderError) -> None:
        """Raise HaltedError if `error` pauses the run."""
        is_denied = error.kind is Kind.DENIED
        is_fatal = error.kind is Kind.FATAL or (is_denied and not self.has_been_served)
        if is_fatal or (error.retry_after or 0) > LONGEST_WAIT_SECONDS:
            self.drain.pause(f"{self.row.label}: {error}")
            raise HaltedError from None
        call.fault = _FAULTS[error.kind][0]
        # Without its guess at the cause, which has proved wrong.
        call.detail = str(error).partition(". ")[2] if is_denied else str(error)

    async def _wait_to_retry(self, key: str, error: ProviderError, retries: _Retries) -> bool:
        """Return whether the call is to be tried again after `error`."""
        if error.kind is Kind.TOO_LARGE:  # The cap's output limit may be the cause.
            return not self._get_own_limit() and retries.output_range.halve_limit()
        if not error.is_retryable:
            return False
        retries.errors[error.kind] += 1
        error_count, tries = retries.errors[error.kind], _FAULTS[error.kind][1]
        if error.kind is Kind.RATE_LIMITED:
            # Other calls have used the quota since the previous attempt, so this one's turn comes.
            retries.excused_count += self._outage.last_successful_attempt > retries.previous_attempt
            tries += retries.excused_count
        has_tries_left = error_count < tries
        if error.may_be_outage:
            self._outage.record_failure(key, retries.first_attempt)
            if await self._outage.wait_to_retry(
                error, retries.attempt, has_tries_left, FIRST_BACKOFF_SECONDS
            ):
                retries.errors[error.kind] = retries.first_attempt = 0
                return True
        if has_tries_left:
            with contextlib.suppress(TimeoutError):
                wait = _wait(error_count, error.retry_after)
                await asyncio.wait_for(self.drain.halted.wait(), wait)
        return has_tries_left

    def _get_spending(self) -> Spending:
        return self.drain.writes.spending[self.row.pk]

    def _get_own_limit(self) -> int | None:
        return self.client.get_output_limit(self.model, self.model.adaptations)

    async def _attempt(self, call: Call, request: Request, retries: _Retries, begun: bool) -> Reply:
        reserving = self.meter.reserve_cost(
            request, self._get_own_limit(), retries.output_range, begun
        )
        try:
            async with reserving as reservation:
                await self.limiter.acquire(begun)
                try:
                    async with self.drain.slots:
                        await self._open_call(reservation)
                        return await self._send(call, request, retries, reservation)
                finally:
                    self.limiter.release()
        except OverBudgetError as error:
            self.drain.pause(str(error))
            raise HaltedError from None

    async def _open_call(self, reservation: Reservation | None) -> None:
        self.meter.open_call(reservation)
        try:
            if self.drain.budget and not self.drain.halted.is_set():
                await self.drain.budget.flush()  # The reservation must survive a crash.
            if self.drain.halted.is_set():
                raise HaltedError
        except BaseException:
            self.meter.close_call(reservation)
            raise

    async def _send(
        self, call: Call, request: Request, retries: _Retries, reservation: Reservation | None
    ) -> Reply:
        generation, started = self.limiter.window.generation, time.monotonic()
        call.attempts += 1
        retries.previous_attempt, retries.attempt = retries.attempt, self._outage.begin_attempt()
        retries.first_attempt = retries.first_attempt or retries.attempt
        limit = retries.output_range.last_sent = reservation.output_limit if reservation else None
        is_cost_known = False
        try:
            reply, headers = await self.client.complete(self.model, request, limit)
            is_cost_known = self.meter.record_reply(call, request, reply, retries.output_range)
            self.meter.record_overrun(reservation, reply.usage)
        except ProviderError as error:
            self._back_off(error, generation)
            is_cost_known = not error.may_be_billed
            if error.usage and error.usage.input and error.usage.output:
                is_cost_known = self.meter.record_usage(call, error.usage, True)
            raise
        finally:
            seconds = time.monotonic() - started
            call.milliseconds = round(1000 * seconds)
            self._get_spending().calls += 1
            (self.meter.close_call if is_cost_known else self.meter.abandon_call)(reservation)
        self.has_been_served = True
        self._get_spending().adaptations = self.model.adaptations
        self._outage.record_success(retries.attempt)
        self._speed_up(reply.usage, headers, seconds, generation)
        return reply

    def _back_off(self, error: ProviderError, generation: int) -> None:
        limiter = self.limiter
        if error.kind in (Kind.RATE_LIMITED, Kind.RATE_LIMITED_UPSTREAM):
            limiter.window.refused(others := limiter.in_flight - 1)
            if not others and (error.retry_after or 0) <= LONGEST_WAIT_SECONDS:
                # Not even one call is taken, so the wait is for all of them.
                limiter.hold(error.retry_after or 2 * FIRST_BACKOFF_SECONDS)
        elif error.kind is Kind.OVERLOADED:
            limiter.window.overloaded(generation)
        elif error.kind is Kind.TIMEOUT:
            limiter.window.choked(generation)

    def _speed_up(
        self, usage: Usage, headers: Mapping[str, str], seconds: float, generation: int
    ) -> None:
        limiter = self.limiter
        limiter.window.succeeded(
            self.row.name, seconds, usage.output, generation, limiter.has_queue
        )
        if wait := faults.exhausted_for(headers, usage):
            limiter.hold(min(wait, LONGEST_HOLD_SECONDS))


def _wait(times: int, retry_after: float | None) -> float:
    """Never less than the provider asks, and not much more."""
    longest = LONGEST_BACKOFF_SECONDS if retry_after is None else LONGEST_BACKOFF_SECONDS / 4
    backoff = min(FIRST_BACKOFF_SECONDS * 2.0 ** (times - 1), longest)
    return max(retry_after or 0, backoff * random.uniform(0.75, 1.25))


def _fault_in(request: Request, reply: Reply, from_judge: bool) -> tuple[str, str]:
    if reply.ending == "blocked":
        return "content_blocked", f"The provider withheld the reply. {reply.detail}".strip()
    if is_prompt_truncated(request, reply.usage):
        return "prompt_truncated", (
            f"The server read only {reply.usage.input:,} tokens of a prompt of "
            f"{request.characters():,} characters. Raise the model's context length "
            "(in Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx), or shorten the prompt."
        )
    if from_judge and reply.ending == "cut_off":
        return "truncated_judge_reply", "The judge reached its output limit."
    if not from_judge and not reply.text.strip():
        spent = reply.ending == "cut_off"
        return (
            "empty_response",
            "The model reached its output limit before it said anything." if spent else "",
        )
    return "", ""
