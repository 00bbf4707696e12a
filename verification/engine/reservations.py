"""Computes the worst-case cost of one model's calls, and the output limit that enforces it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from verification.engine.budget import Quote, Reservation
from verification.judging.requests import Reply, Request
from verification.providers.prices import Price
from verification.providers.tokens import compute_max_input_tokens

# The limit for a model that has none. A server may ignore a lower one, so this much is held anyway.
DEFAULT_OUTPUT_TOKENS = 32_768
MIN_OUTPUT_TOKENS = 16
MIN_HALVED_OUTPUT_TOKENS = 1024
LIMIT_GROWTH_FACTOR = 4
RECENT_CALL_COUNT = 8
# One costly call long ago leaves at most this share of the cap unspent.
MAX_MARGIN_SHARE = 0.25
# A call without token counts is charged its reservation, which must not exhaust a small cap.
# A limit that costs over MAX_LIMIT_SHARE of the cap therefore starts at INITIAL_LIMIT_SHARE.
MAX_LIMIT_SHARE = 0.5
INITIAL_LIMIT_SHARE = 0.25
# A single rejection of the output limit may have had another cause.
REJECTIONS_TO_OMIT_LIMIT = 2


@dataclass(slots=True)
class OutputRange:
    """What earlier attempts of one call have shown about the output limit that it needs."""

    lowest: int = MIN_OUTPUT_TOKENS
    highest: int | None = None
    last_sent: int | None = None

    def halve_limit(self) -> bool:
        """Lower the next attempt's limit, and return whether that leaves a usable one."""
        self.highest = (self.last_sent or 0) // 2
        return self.highest >= max(self.lowest, MIN_HALVED_OUTPUT_TOKENS)


class ReservationPolicy:
    def __init__(self, price: Price, cap: float, earlier_costs: Sequence[float]) -> None:
        """`earlier_costs` are those of the model's latest stored calls in the run, oldest first."""
        self._price, self._cap = price, cap
        self._recent_costs = deque(earlier_costs, RECENT_CALL_COUNT)
        self._highest_cost = max(earlier_costs, default=0.0)
        self._default_limit = DEFAULT_OUTPUT_TOKENS
        # A server that rejects a limit as too high cannot exceed it when it is sent none.
        self._rejected_limits: deque[int] = deque(maxlen=REJECTIONS_TO_OMIT_LIMIT)

    def build_quote(self, request: Request, own_limit: int | None, needed: OutputRange) -> Quote:
        """`own_limit` is the output limit that `request` has without a cap."""
        input_cost, token_cost = self._price.compute_max_rates(compute_max_input_tokens(request))
        if request.embeds or not token_cost:
            return lambda *_: Reservation(input_cost, input_cost)

        def compute_reservation(available: float, is_alone: bool) -> Reservation:
            server_limit = None if own_limit else self._get_server_limit()
            limit = own_limit or needed.highest or server_limit or self._default_limit
            lowest = min(needed.lowest, limit)
            if needed.lowest == MIN_OUTPUT_TOKENS:  # No attempt of this call has been cut off.
                limit = max(self._compute_initial_limit(limit, token_cost), lowest)
            unenforced = 0 if self._price.endpoint.enforces_output_limit else DEFAULT_OUTPUT_TOKENS
            held = input_cost + max(max(limit, unenforced) * token_cost, 2 * self._highest_cost)
            # A server that ignores the limit bills what it usually does.
            margin = self._get_margin()
            if held > available and is_alone:
                limit = max(min(limit, int((available - input_cost) / token_cost)), lowest)
                held = max(available, input_cost + max(lowest * token_cost, margin))
            cost = input_cost + max(limit * token_cost, margin)
            return Reservation(cost, held, None if limit == server_limit else limit)

        return compute_reservation

    def record_cost(self, cost: float) -> None:
        self._recent_costs.append(cost)
        self._highest_cost = max(self._highest_cost, cost)

    def record_reply(self, request: Request, reply: Reply, needed: OutputRange) -> None:
        limit = needed.last_sent or 0
        if reply.budget_limit == "reached":
            needed.lowest, needed.highest = limit + 1, None
            self._default_limit = max(self._default_limit, LIMIT_GROWTH_FACTOR * limit)
        if reply.budget_limit == "rejected":
            # With the prompt, since the server may have compared the sum with its context length.
            self._rejected_limits.append(limit + compute_max_input_tokens(request))
        elif reply.usage.output > (self._get_server_limit() or reply.usage.output):
            self._rejected_limits.clear()

    def _compute_initial_limit(self, limit: int, token_cost: float) -> int:
        if limit * token_cost <= MAX_LIMIT_SHARE * self._cap:
            return limit
        cost = max(INITIAL_LIMIT_SHARE * self._cap, LIMIT_GROWTH_FACTOR * self._highest_cost)
        return min(limit, int(cost / token_cost))

    def _get_server_limit(self) -> int | None:
        is_known = len(self._rejected_limits) == REJECTIONS_TO_OMIT_LIMIT
        return max(self._rejected_limits) if is_known else None

    def _get_margin(self) -> float:
        return max([min(self._highest_cost, MAX_MARGIN_SHARE * self._cap), *self._recent_costs])
