"""Maps the finish reasons of both APIs, and of the servers that imitate them, to an ending."""

from verification.judging.requests import Ending

_FINISH_REASONS: dict[Ending, tuple[str, ...]] = {
    "complete": (
        *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "end_of_turn", "end"),
        *("complete", "completed", "finished", "normal"),
        *("tool_calls", "tool_call", "tool_use", "function_call"),
    ),
    "cut_off": (
        *("length", "max_tokens", "max_output_tokens", "max_length", "model_length"),
        *("token_limit", "model_context_window_exceeded", "context_length_exceeded", "pause_turn"),
    ),
    "blocked": (
        *("content_filter", "content_filtered", "refusal", "sensitive", "safety", "recitation"),
        *("blocklist", "prohibited_content", "spii", "guardrail_intervened", "error_toxic"),
    ),
}
_ENDINGS = {reason: ending for ending, reasons in _FINISH_REASONS.items() for reason in reasons}


class AbnormalFinishError(Exception):
    """The model generated tokens, and stopped for an error or an unknown reason."""


def classify_finish_reason(finish_reason: object) -> Ending:
    """Return the ending for `finish_reason`, which some servers omit after a normal stop."""
    if finish_reason in (None, ""):
        return "complete"
    # Gemini appends a category, as in "content_filter: RECITATION".
    name = str(finish_reason).partition(":")[0].strip().lower().replace("-", "_")
    if name not in _ENDINGS:
        raise AbnormalFinishError(f"The reply ended with the finish reason {finish_reason!r}.")
    return _ENDINGS[name]
