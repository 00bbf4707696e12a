"""Karenina puts a header line before a live response, and none before a manual trace.

The checks that are exported must give the same verdict with and without it.
"""

import re
from collections.abc import Callable

from studio.scoring import patterns
from studio.scoring.base import UncheckableError
from studio.scoring.checks.base import Check
from studio.scoring.checks.trace import TraceContains, TraceLength, TraceRegex

HEADER = "--- AI Message ---\n"
HEADER_WARNING = (
    "Karenina puts the line “--- AI Message ---” before a live response, so {} can give another "
    "verdict there."
)

_HEADER = r"---\x20AI\x20Message\x20---\n"
_RESPONSE_START = rf"(?:\A(?!{_HEADER})|(?<=\A{_HEADER}))"
_SKIP_HEADER = rf"\A(?:{_HEADER}|(?!{_HEADER}))[\s\S]*?"
_GLOBAL_FLAGS = re.compile(r"(?:\(\?[a-zA-Z]+\))*")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\^", re.DOTALL)


def adapt_check(check: Check, warn: Callable[[str], None]) -> Check:
    """Return a check that ignores the header. Where there is none, call `warn`."""
    match check:
        case TraceLength():
            warn(HEADER_WARNING.format("a length check"))
        case TraceContains() if _overlaps_header(check.substring):
            pattern = _SKIP_HEADER + re.escape(check.substring)
            return TraceRegex.model_construct(pattern=pattern)
        case TraceRegex():
            flags, body = _split_flags(check.pattern)
            is_line_start = "m" in flags
            body = _TOKEN.sub(lambda token: _replace_anchor(token[0], is_line_start), body)
            if _matches_header(check.pattern):
                if check.count_min > 1:
                    warn(HEADER_WARNING.format("a count of matches"))
                else:  # In verbose mode, a trailing comment would swallow the parenthesis.
                    body = f"{_SKIP_HEADER}(?:{body}{'\n' * ('x' in flags)})"
            return check.model_copy(update={"pattern": flags + body})
    return check


def depends_on_header(pattern: str) -> bool:
    """Whether the header can change the result of a search for `pattern`."""
    flags, body = _split_flags(pattern)
    tokens = _TOKEN.findall(body)
    return any(_replace_anchor(t, "m" in flags) != t for t in tokens) or _matches_header(pattern)


def _split_flags(pattern: str) -> tuple[str, str]:
    body = _GLOBAL_FLAGS.sub("", pattern, count=1)
    return pattern.removesuffix(body), body


def _replace_anchor(token: str, is_line_start: bool) -> str:
    return _RESPONSE_START if token == r"\A" or (token == "^" and not is_line_start) else token


def _overlaps_header(phrase: str) -> bool:
    return phrase in HEADER or any(phrase.startswith(HEADER[n:]) for n in range(len(HEADER)))


def _matches_header(pattern: str) -> bool:
    try:
        matches = patterns.find(pattern, HEADER + "x", most=1)
    except UncheckableError, ValueError:
        return True
    return any(match.start() < len(HEADER) for match in matches)
