"""Tells a provider's outage from a few bad questions, and holds calls until it ends."""

import asyncio
from collections.abc import Callable

from verification.engine.limiter import Limiter
from verification.engine.streak import QUESTIONS_IN_A_ROW
from verification.providers.faults import Kind, ProviderError

# This many different calls failing suggest an outage. QUESTIONS_IN_A_ROW confirm it.
SUSPECT_CALL_COUNT = 4
# With the usual backoff: about 90 seconds, and 30 minutes.
SUSPECTED_OUTAGE_PROBES = 11
CONFIRMED_OUTAGE_PROBES = 180
# The first and the longest interval between probes, as multiples of a call's first backoff.
FIRST_PROBE_INTERVAL = 4
MAX_PROBE_INTERVAL = 40


class OutageMonitor:
    """One per model. Attempts are numbered in the order in which they start."""

    def __init__(
        self, limiter: Limiter, halted: asyncio.Event, report: Callable[[str], None] | None
    ) -> None:
        """`report` takes the error during an outage, and "" after it. Without it, none waits."""
        self._limiter, self._halted, self._report = limiter, halted, report
        self._attempt_count = 0
        self.last_successful_attempt = 0
        # By call key: its first attempt, if no attempt that started later has succeeded.
        self._failing: dict[str, int] = {}
        # Exists during an outage, and is set at its end.
        self._recovered: asyncio.Event | None = None
        self._probe_lock = asyncio.Lock()
        self._probe_count = 0
        self._has_given_up = False
        self._last_attempt_of_outage = 0

    def begin_attempt(self) -> int:
        self._attempt_count += 1
        return self._attempt_count

    def record_success(self, attempt: int) -> None:
        self.last_successful_attempt = max(self.last_successful_attempt, attempt)
        self._limiter.has_connected, self._has_given_up = True, False
        if self._failing:
            self._failing = {key: first for key, first in self._failing.items() if first > attempt}
        if self._recovered:
            self._last_attempt_of_outage = self._attempt_count
            self._limiter.window.restart()
            self._end_outage()

    def record_failure(self, key: str, first_attempt: int) -> None:
        if first_attempt > self.last_successful_attempt:
            self._failing[key] = first_attempt

    async def wait_to_retry(
        self, error: ProviderError, attempt: int, has_tries_left: bool, backoff_seconds: float
    ) -> bool:
        """Return False if there is no outage, or else wait for its end or this call's probe."""
        max_probes = self._get_max_probes(error)
        if not self._recovered:
            if attempt <= self._last_attempt_of_outage:
                return True  # It was in flight when the outage ended.
            if has_tries_left or self._has_given_up or not (max_probes and self._report):
                return False
            self._recovered, self._probe_count = asyncio.Event(), 0
            self._report(str(error))
        recovered = self._recovered
        async with self._probe_lock:
            if recovered.is_set() or self._halted.is_set():
                return not self._has_given_up
            if self._probe_count >= max(max_probes, SUSPECTED_OUTAGE_PROBES):
                self._has_given_up = True
                self._end_outage()
                return False
            interval = min(FIRST_PROBE_INTERVAL * 2**self._probe_count, MAX_PROBE_INTERVAL)
            self._probe_count += 1
            await _wait_for_any([recovered, self._halted], interval * backoff_seconds)
            return True

    def _get_max_probes(self, error: ProviderError) -> int:
        if error.kind is Kind.UNREACHABLE:
            # An address that has never answered is more likely wrong than down.
            return CONFIRMED_OUTAGE_PROBES if self._limiter.has_connected else 0
        has_worked = bool(self.last_successful_attempt)
        if len(self._failing) >= QUESTIONS_IN_A_ROW:
            return CONFIRMED_OUTAGE_PROBES if has_worked else SUSPECTED_OUTAGE_PROBES
        is_plausible = has_worked or error.kind is Kind.OVERLOADED
        is_suspected = is_plausible and len(self._failing) >= SUSPECT_CALL_COUNT
        return SUSPECTED_OUTAGE_PROBES if is_suspected else 0

    def _end_outage(self) -> None:
        if self._recovered and self._report:
            self._recovered.set()
            self._recovered = None
            self._report("")


async def _wait_for_any(events: list[asyncio.Event], timeout: float) -> None:
    waiters = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waiters, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for waiter in waiters:
            waiter.cancel()
