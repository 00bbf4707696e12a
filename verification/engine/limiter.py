"""Lets calls through to a connection, as far as this drain's share of its window allows."""

import asyncio
import time
from collections import deque

from verification.engine.sharing import Claim, Grant
from verification.engine.window import MOST, Window


class HaltedError(Exception):
    """The drain is stopping, so no new call may start."""


class Limiter:
    def __init__(self, fixed: int | None = None) -> None:
        self.window = Window(floor=fixed) if fixed else Window()
        self.in_flight = 0
        self.has_connected = False
        self._granted: float | None = None
        # This drain's part of the connection's ceiling. None may start until the first grant.
        self._ceiling = 0
        self._held_until = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._most = fixed or MOST
        # Calls that begin a trial, and those that carry one on: retries and judgements.
        self._new: deque[asyncio.Future[None]] = deque()
        self._begun: deque[asyncio.Future[None]] = deque()
        self._closed = False
        self._backlog = True

    @property
    def allowed(self) -> int:
        return min(max(int(self.window.limit), 1), self._ceiling, self._most)

    @property
    def has_queue(self) -> bool:
        """Calls are waiting, and a larger window would let them through."""
        # Near the end of a run, one more refusal would cost more than one more slot could gain.
        worth_trying = self._backlog or not self.window.was_refused
        has_room = self.window.limit < min(self._ceiling, self._most)
        return bool(self._new or self._begun) and has_room and worth_trying

    async def acquire(self, begun: bool) -> None:
        if self._closed:
            raise HaltedError
        turn = asyncio.get_running_loop().create_future()
        (self._begun if begun else self._new).append(turn)
        self._admit()
        await turn
        if self._closed:
            self.in_flight -= 1
            raise HaltedError

    def release(self) -> None:
        self.in_flight -= 1
        self._admit()

    def hold(self, seconds: float) -> None:
        self._held_until = max(self._held_until, time.time() + seconds)

    def close(self) -> None:
        self._closed = True
        while queue := self._next_queue():
            if not (turn := queue.popleft()).done():
                turn.set_exception(HaltedError())

    def claim(self, backlog: bool) -> Claim:
        change = 0.0 if self._granted is None else self.window.limit - self._granted
        self._granted, self._backlog = self.window.limit, backlog
        waiting = len(self._new) + len(self._begun) + (self.window.floor if backlog else 0)
        demand = min(self.in_flight + waiting, self._most)
        return Claim(change, int(demand), self.in_flight, self._held_until, self.window.floor)

    def accept(self, grant: Grant) -> None:
        # The window may have moved while the claim was on its way. That goes into the next one.
        moved = self.window.limit - (self._granted or 0)
        self.window.limit, self._granted = max(grant.limit + moved, 0), grant.limit
        self._ceiling = grant.ceiling
        self._held_until = max(self._held_until, grant.held_until)
        self._admit()

    def _admit(self) -> None:
        if (wait := self._held_until - time.time()) > 0:
            self._timer = self._timer or asyncio.get_running_loop().call_later(wait, self._reopen)
            return
        while self.in_flight < self.allowed and (queue := self._next_queue()):
            if not (turn := queue.popleft()).done():
                self.in_flight += 1
                turn.set_result(None)

    def _next_queue(self) -> deque[asyncio.Future[None]]:
        """Begun trials go first, so that results come early. The last few start early instead."""
        nearly_over = not self._backlog and len(self._new) <= 2 * self.allowed
        return (self._new or self._begun) if nearly_over else (self._begun or self._new)

    def _reopen(self) -> None:
        self._timer = None
        self._admit()
