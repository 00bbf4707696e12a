"""Counts what one model's calls cost, including calls whose cost is never reported."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from verification.engine.budget import Budget, Reservation
from verification.engine.records import Call, Spending
from verification.engine.reservations import OutputRange, ReservationPolicy
from verification.judging.requests import Reply, Request, Usage
from verification.providers.prices import Price


class Meter:
    """A call is recorded as open before it is sent, and stays so unless its cost becomes known.

    A timeout, a cancellation and a crash therefore need no handling of their own.
    """

    def __init__(
        self,
        price: Price,
        get_spending: Callable[[], Spending],
        budget: Budget | None,
        earlier_costs: Sequence[float],
    ) -> None:
        self.price, self._get_spending, self._budget = price, get_spending, budget
        self._policy = budget and ReservationPolicy(price, budget.cap, earlier_costs)
        self._max_overrun_ratio = 1.0

    def reserve_cost(
        self, request: Request, own_limit: int | None, needed: OutputRange, begun: bool
    ) -> AbstractAsyncContextManager[Reservation | None]:
        if not (self._budget and self._policy):
            return nullcontext()
        return self._budget.reserve(self._policy.build_quote(request, own_limit, needed), begun)

    def open_call(self, reservation: Reservation | None) -> None:
        self._add_open_calls(reservation, 1)

    def close_call(self, reservation: Reservation | None) -> None:
        """Record that the call was not billed, or that its cost is counted."""
        self._add_open_calls(reservation, -1)

    def abandon_call(self, reservation: Reservation | None) -> None:
        """Count the reservation of a call that may have been billed against the cap."""
        if self._budget and reservation:
            self._budget.unreported += reservation.cost

    def record_overrun(self, reservation: Reservation | None, usage: Usage) -> None:
        """Scale the charge for lost calls if `usage` shows that the server ignores its limit."""
        if not (self._budget and self._budget.unreported and reservation and reservation.cost):
            return
        ratio = (self.price.cost(usage) or 0) / reservation.cost
        if ratio > self._max_overrun_ratio:
            extra_cost = self._budget.unreported * (ratio / self._max_overrun_ratio - 1)
            self._max_overrun_ratio = ratio
            self._budget.unreported += extra_cost
            self._get_spending().reserved_cost += extra_cost

    def record_usage(self, call: Call, usage: Usage, is_complete: bool) -> bool:
        """Add `usage` to the totals, and return whether it accounts for the whole call."""
        spending = self._get_spending()
        spending.usage.add(usage)
        if call.usage:
            call.usage.add(usage)
        cost = self.price.cost(usage) if is_complete else None
        if cost is None:
            spending.unpriced_calls += 1
            return is_complete and not self._budget
        call.cost = (call.cost or 0) + cost
        spending.cost += cost
        if self._budget and self._policy:
            self._budget.reported += cost
            self._policy.record_cost(cost)
        return True

    def record_reply(self, call: Call, request: Request, reply: Reply, needed: OutputRange) -> bool:
        """Like `record_usage`, for a call that returned `reply`."""
        if self._policy:
            self._policy.record_reply(request, reply, needed)
        has_output_count = bool(reply.usage.output or request.embeds or not reply.text)
        return self.record_usage(call, reply.usage, bool(reply.usage.input) and has_output_count)

    def _add_open_calls(self, reservation: Reservation | None, count: int) -> None:
        if reservation:
            self._get_spending().reserved_cost += count * reservation.cost
        else:
            self._get_spending().unreserved_calls += count
