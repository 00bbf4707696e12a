"""A spending cap that counts calls in flight."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from studio.text import dollars


class OverBudgetError(Exception):
    pass


@dataclass(frozen=True)
class Reservation:
    # The most that the call costs if the server obeys `output_limit`.
    cost: float
    # What other calls cannot use meanwhile. It allows for a server that does not obey.
    held: float
    output_limit: int | None = None


# Takes the available dollars and whether the call is alone. Returns the reservation that fits, or
# else the smallest one that would.
type Quote = Callable[[float, bool], Reservation]


class Budget:
    def __init__(
        self, cap: float, reported: float, unreported: float, flush: Callable[[], Awaitable[None]]
    ) -> None:
        """`flush` returns when the drain's pending writes are stored."""
        self.cap, self.flush = cap, flush
        self.reported = reported
        # The reservations of calls that may have been billed and returned no token counts.
        self.unreported = unreported
        self.finished_jobs = 0
        self._spent_before = self.spent
        self._held: list[float] = []
        # Retries and judgements go first, so that the money buys results and not only responses.
        self._begun: deque[tuple[Quote, asyncio.Future[Reservation]]] = deque()
        self._new: deque[tuple[Quote, asyncio.Future[Reservation]]] = deque()

    @property
    def spent(self) -> float:
        return self.reported + self.unreported

    def affordable_jobs(self) -> float:
        """Starting more would spend the rest on responses that could not then be judged."""
        if not self.finished_jobs:
            return 1
        each = (self.spent - self._spent_before) / self.finished_jobs
        return max((self.cap - self.spent) / each, 1) if each else math.inf

    @asynccontextmanager
    async def reserve(self, quote: Quote, begun: bool) -> AsyncIterator[Reservation]:
        """Wait until the cap has room for the call. Raise OverBudgetError if it never will."""
        granted: asyncio.Future[Reservation] = asyncio.get_running_loop().create_future()
        (self._begun if begun else self._new).append((quote, granted))
        self._admit()
        try:
            yield await granted
        finally:
            if granted.done() and not granted.cancelled() and not granted.exception():
                self._held.remove(granted.result().held)
            self._admit()

    def _admit(self) -> None:
        while queue := self._begun or self._new:
            quote, granted = queue[0]
            if not granted.cancelled():
                available = self.cap - self.spent - sum(self._held)
                reservation = quote(available, not self._held)
                if reservation.held <= available:
                    self._held.append(reservation.held)
                    granted.set_result(reservation)
                elif self._held:
                    return
                else:
                    granted.set_exception(OverBudgetError(self._describe_shortfall(reservation)))
            queue.popleft()

    def _describe_shortfall(self, reservation: Reservation) -> str:
        unreported = (
            f"calls that returned no token counts may have cost {dollars(self.unreported)} more, "
            if self.unreported
            else ""
        )
        return (
            f"The spending cap of ${self.cap:g} is reached: {dollars(self.reported)} is spent, "
            f"{unreported}and the next call could cost {dollars(reservation.cost)}."
        )
