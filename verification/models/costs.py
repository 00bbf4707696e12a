"""The cost of a run's calls, as a range where some may have been billed without token counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from studio.text import dollars
lazy from verification.models.runs import RunModel


@dataclass(frozen=True)
class CostBounds:
    lowest: float
    # None if a call had no price, or neither token counts nor a reservation.
    highest: float | None
    is_unknown: bool

    def as_json(self) -> list[float | None]:
        return [self.lowest, self.highest]

    def __str__(self) -> str:
        if self.is_unknown:
            return dollars(None)
        lowest = dollars(self.lowest)
        if self.highest is None:
            return f"at least {dollars(self.lowest if self.lowest >= 0.0001 else 0)}"
        highest = dollars(self.highest)
        return lowest if lowest == highest else f"{lowest} to {highest}"


def compute_cost_bounds(models: Sequence[RunModel]) -> CostBounds:
    lowest = round(sum(model.cost for model in models), 10)
    if any(m.unreserved_calls or (m.unpriced_calls and not m.unreported_cost) for m in models):
        return CostBounds(lowest, None, not lowest and any(m.unpriced_calls for m in models))
    return CostBounds(lowest, round(lowest + sum(m.unreported_cost for m in models), 10), False)
