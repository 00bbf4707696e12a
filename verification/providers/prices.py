"""What calls cost. An unknown price is None, never zero."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

lazy import genai_prices

from verification.judging.requests import Usage
from verification.providers.endpoints import Endpoint

_AMOUNT = r"\s*\$?(\d{0,9}\.?\d{1,9})\s*"


def read_price(text: str) -> tuple[str, list[float]] | None:
    """Reads "model = 0.5, 1.5"."""
    match = re.fullmatch(f"(.+)={_AMOUNT},{_AMOUNT}", text)
    return (match[1].strip(), [float(match[2]), float(match[3])]) if match else None


@dataclass
class Price:
    model: str
    endpoint: Endpoint
    # US dollars per million tokens in and out.
    override: Sequence[float] | None = None

    @property
    def is_known(self) -> bool:
        return self.override is not None or self._provider is not None

    def cost(self, usage: Usage) -> float | None:
        if self.override is not None:
            return (usage.input * self.override[0] + usage.output * self.override[1]) / 1e6
        if self._provider is None:
            return None

        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cached,
            cache_write_tokens=usage.cache_written,
        )
        try:
            return float(
                genai_prices.calc_price(
                    tokens, self._listed_name, provider_id=self._provider
                ).total_price
            )
        except ValueError:  # The provider's counts contradict each other.
            return None

    def compute_max_rates(self, input_tokens: int) -> tuple[float, float]:
        """Return the highest cost of `input_tokens`, and of one output token in that tier."""
        uncached = self.cost(Usage(input_tokens)) or 0.0
        written = self.cost(Usage(input_tokens, cache_written=input_tokens)) or 0.0
        with_output = self.cost(Usage(input_tokens, 10**6)) or 0.0
        return max(uncached, written), (with_output - uncached) / 10**6

    @property
    def _listed_name(self) -> str:
        return self.model.removeprefix("models/")  # As Gemini's model list spells them.

    @cached_property
    def _provider(self) -> str | None:
        """Whose price list has the model: the address's owner, or else the model's maker."""
        if self.endpoint.preset.local:
            return None

        for url in (self.endpoint.base_url, None):
            try:
                found = genai_prices.calc_price(
                    genai_prices.Usage(), self._listed_name, provider_api_url=url
                )
            except LookupError:
                continue
            return str(found.provider.id)
        return None
