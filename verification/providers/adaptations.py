"""What can be changed in a request that a provider refuses."""

import re

from verification.judging.requests import ModelSettings, Request

# As a run reports each.
ADAPTATIONS = {
    "temperature": "The provider refused the temperature, so it was not sent.",
    "effort": "The provider refused the reasoning effort, so it was not sent.",
    "output_limit": "The provider refused the output limit as first sent, so it was adapted.",
    "schema": "The provider refused a reply schema, so that one was described in the prompt only.",
}
# Omits the output limit that a spending cap added. It applies to one request and is not reported.
OMIT_BUDGET_LIMIT = "omit_budget_limit"

_LIMIT_TOO_HIGH = re.compile(
    r"too (large|high|big)|at most|less than|greater than|maximum|context|exceed|range|between|<="
)


def select_adaptation(
    refusal: str,
    settings: ModelSettings,
    request: Request,
    tried: frozenset[str],
    can_omit_limit: bool,
) -> str | None:
    """Return the adaptation, not yet in `tried`, that most likely avoids `refusal`."""
    message = refusal.lower()
    # Renaming a limit that is only too high could select a name that the server ignores.
    is_too_high = can_omit_limit and bool(_LIMIT_TOO_HIGH.search(message))
    names_limit = "max_tokens" in message or "max_completion_tokens" in message
    candidates = (
        ("temperature", settings.temperature is not None and "temperature" in message),
        ("effort", settings.effort is not None and "effort" in message),
        (OMIT_BUDGET_LIMIT, is_too_high and "schema" not in message),
        ("output_limit", names_limit and not is_too_high),
        (OMIT_BUDGET_LIMIT, can_omit_limit and names_limit),
        ("schema", request.preamble.schema is not None),
        (OMIT_BUDGET_LIMIT, can_omit_limit),
    )
    return next((name for name, applies in candidates if applies and name not in tried), None)
