"""Karenina's settings for features that we lack. A saved preset spells out every one of them."""

import re
from collections.abc import Collection
from typing import Any

# Turned on, each would change responses or verdicts. With the value that means off, and why not.
_SWITCHES: dict[str, tuple[object, str]] = {
    "embedding_check_enabled": (False, "Give the field the SemanticMatch check instead."),
    "deep_judgment_search_enabled": (False, "Judges do not search the web."),
    "deep_judgment_rubric_search_enabled": (False, "Judges do not search the web."),
    "deep_judgment_rubric_mode": ("disabled", "Every rating comes with a quote and a reason."),
    "deep_judgment_rubric_enabled": (False, "Every rating comes with a quote and a reason."),
    "include_extraction_hints": (True, "Judges always see a field's hint."),
    "agentic_parsing": (False, "Judges use no tools."),
    "parsing_only": (False, "Give the responses as manual traces."),
    "replay_store": (None, "Reuse an earlier run instead."),
    "skip_triples": (None, "Resume the run instead."),
    "workspace_output_mode": ("none", "Questions have no working folders."),
    "mcp_urls_dict": (None, "Models use no tools. Wrap the agent as a function model."),
    "extra_kwargs": (None, "Only temperature, max_tokens and effort are sent."),
}
_TIMEOUT = "A call may take 600 s."
_RETRIES = "Each kind of fault has its own retries."
# These change how a run is carried out, and no verdict. With Karenina's default.
_ADVICE: dict[str, tuple[object, str]] = {
    "request_timeout": (120, _TIMEOUT),
    "max_retries": (2, _RETRIES),
    "custom_error_patterns": (None, _RETRIES),
    "max_requeue_count": (5, _RETRIES),
    "task_ordering": ("auto", "Models advance together, question by question."),
    "answerer_concurrency_limits": (None, "Set a limit on the connection instead."),
    "allow_partial_trace_scoring": (False, "A call that times out leaves no text."),
}
# Without a tool, a trace is one message. The rest only tune what a switch turns on.
_IDLE = re.compile(
    r"use_full_trace_for_(template|rubric)|max_context_tokens|endpoint_base_url_mode|"
    r"(embedding_check|deep_judgment|agentic|agent|workspace|replay|scenario|mcp)_\w+"
)
_QUOTING = {
    "deep_judgment_fuzzy_match_threshold": 0.8,
    "deep_judgment_max_excerpts_per_attribute": 3,
    "deep_judgment_excerpt_retry_attempts": 2,
}
_USUAL_RETRIES = {"connection": 3, "timeout": 3, "rate_limit": 5, "server_error": 2}


def sorted_out(given: Any, known: Collection[str]) -> Any:
    """The settings that we have, and under `notes`, those that were set to no effect.

    A null sets nothing. Raises ValueError, naming every setting that cannot be honoured.
    """
    if not isinstance(given, dict):
        return given
    kept, notes, refusals = {}, [], []
    for name, value in given.items():
        if value is None:
            continue
        if name in known:
            kept[name] = value
        elif name in _SWITCHES:
            if _differs(value, _SWITCHES[name][0]):
                refusals.append(f"{name} is not supported. {_SWITCHES[name][1]}")
        elif name in _ADVICE:
            if _differs(value, _ADVICE[name][0]):
                notes.append(f"{name} has no effect. {_ADVICE[name][1]}")
        elif name == "retry_policy":
            if _has_own_retries(value):
                notes.append(f"{name} has no effect. {_RETRIES}")
        elif name in _QUOTING:
            if given.get("deep_judgment_mode") == "full" and value != _QUOTING[name]:
                notes.append(f"{name} has no effect. A field has one quote, which must be exact.")
        elif not _IDLE.fullmatch(str(name)) or (value is True and name.endswith("_enabled")):
            refusals.append(f"{name} is not a known setting.")
    if refusals:
        raise ValueError(" ".join(refusals))
    earlier = kept.get("notes", [])
    return kept | ({"notes": earlier + notes} if notes and isinstance(earlier, list) else {})


def _differs(value: object, usual: object) -> bool:
    return value != usual and value not in ({}, [])


def _has_own_retries(policy: object) -> bool:
    if not isinstance(policy, dict):
        return True
    for kind, own in policy.items():
        usual = _USUAL_RETRIES.get(kind)
        if own and not (isinstance(own, dict) and own.get("max_attempts", usual) == usual):
            return True
    return False
