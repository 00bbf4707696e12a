"""What went wrong in a call, sorted by what to do about it."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from verification.judging.requests import Usage


class Kind(Enum):
    TRANSIENT = auto()
    TIMEOUT = auto()
    RATE_LIMITED = auto()
    # A gateway relays an upstream 429 in the body of a 200.
    RATE_LIMITED_UPSTREAM = auto()
    OVERLOADED = auto()
    # No connection was established, so nothing was sent.
    UNREACHABLE = auto()
    # This request will never be served, though others may be.
    REFUSED = auto()
    # The prompt and output limit exceed a rate limit by themselves, so waiting cannot help.
    TOO_LARGE = auto()
    BLOCKED = auto()
    # No request will be served until a person does something.
    FATAL = auto()
    # FATAL, or REFUSED once others have been served: a firewall or a search can deny one question.
    DENIED = auto()


@dataclass(eq=False)
class ProviderError(Exception):
    kind: Kind
    message: str
    retry_after: float | None = None
    is_retryable: bool = True
    # The service failed, as opposed to one reply being unusable.
    may_be_outage: bool = False
    # The model may have generated tokens. `usage` has them if the provider reported them.
    may_be_billed: bool = False
    usage: Usage | None = None

    def __str__(self) -> str:
        return self.message


_NO_QUOTA = re.compile(
    r"insufficient_quota|credit balance|billing_|insufficient credits|usage limits|budget_exceeded"
    r"|openrouter_(key_limit|guardrail_budget|workspace_budget)|key limit exceeded"
)
# Gemini sends a retryDelay of under a minute even for these.
_NO_DAILY_QUOTA = re.compile(r"quotaid\W+\w*perday|free-models-per-day|, limit: 0\b")
_BAD_KEY = re.compile(
    r"invalid_api_key|api key not valid|api_key_invalid|incorrect api key|pass a valid api key"
)
_NO_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|not a valid model|invalid model|unknown model"
)
_BLOCKED = re.compile(
    r"content_filter|content_policy|content management policy|invalid_prompt|flagged"
)
_RETRY_DELAY = re.compile(
    r"(?:retrydelay\W+|(?:retry|try again) (?:in|after) )((?:\d{1,7}(?:\.\d+)? ?(?:ms|s|m|h))+)"
)
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# A gateway stopped waiting, while the model behind it may have continued.
_GATEWAY_TIMEOUTS = (408, 504, 524)
_OUTAGE_KINDS = (Kind.TRANSIENT, Kind.OVERLOADED, Kind.RATE_LIMITED_UPSTREAM)


def from_reply(status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
    """`body` is the error's JSON or text. A status of 200 means an error inside a normal reply."""
    body_text = str(body).lower()
    embedded_status = _find_embedded_status(body) if status == 200 else None
    kind, cause = _classify(embedded_status or status, body_text)
    should_retry = headers.get("x-should-retry")
    if kind is Kind.REFUSED and should_retry == "true":
        kind = Kind.TRANSIENT
    elif kind is Kind.RATE_LIMITED and embedded_status:
        kind = Kind.RATE_LIMITED_UPSTREAM
    retry_after = _retry_after(headers)
    if retry_after is None and (delay := _RETRY_DELAY.search(body_text)):
        retry_after = _seconds_until(delay[1])
    was_rejected = embedded_status is not None and embedded_status < 500
    return ProviderError(
        kind,
        f"{cause} HTTP {status}: {_message(body)}".lstrip(),
        retry_after,
        is_retryable=should_retry != "false",
        may_be_outage=kind in _OUTAGE_KINDS,
        may_be_billed=status in _GATEWAY_TIMEOUTS or (status == 200 and not was_rejected),
    )


def _classify(status: int, body_text: str) -> tuple[Kind, str]:
    """Return the kind of error, and a sentence on its cause if the user has to act."""
    if status == 402 and "openrouter_in_flight_budget" in body_text:
        return Kind.RATE_LIMITED, ""
    if status == 402 or (status < 500 and _NO_QUOTA.search(body_text)):
        return Kind.FATAL, "The quota or credit is used up."
    if status == 429 and _NO_DAILY_QUOTA.search(body_text):
        return Kind.FATAL, "The daily quota is used up."
    if status in (413, 429) and "request too large" in body_text:
        return Kind.TOO_LARGE, ""
    if status in (200, 400, 403) and _BLOCKED.search(body_text):
        return Kind.BLOCKED, ""
    names_key, names_model = _BAD_KEY.search(body_text), _NO_MODEL.search(body_text)
    denial = Kind.FATAL if status not in (403, 404) or names_key or names_model else Kind.DENIED
    if status in (401, 403) or (status == 400 and names_key):
        return denial, "The key was refused."
    if status in (404, 405) or (status == 400 and names_model):
        return denial, "The model or address is unknown."
    if status == 407:
        return Kind.FATAL, "The proxy refused its credentials."
    if 300 <= status < 400:
        return Kind.FATAL, "The address redirects, which is not followed."
    kinds = {429: Kind.RATE_LIMITED, 503: Kind.OVERLOADED, 529: Kind.OVERLOADED}
    is_refused = 400 <= status < 500 and status not in (408, 409, 425)
    return kinds.get(status, Kind.REFUSED if is_refused else Kind.TRANSIENT), ""


def _find_embedded_status(body: object) -> int | None:
    """Return the HTTP status that a gateway put in `error.code`."""
    match body:
        case {"error": {"code": code}} if re.fullmatch("[45][0-9][0-9]", str(code)):
            return int(code)
    return None


def exhausted_for(headers: Mapping[str, str], like: Usage) -> float:
    """Seconds until the rate limits in these headers have room for another call like this one."""
    wait = 0.0
    for name, left in headers.items():
        if "ratelimit" in name and "remaining" in name and left.isdecimal():
            tokens = like.input * ("output" not in name) + like.output * ("input" not in name)
            needed = tokens if "token" in name else 1
            if int(left) < needed:
                until_full = _seconds_until(headers.get(name.replace("remaining", "reset"), ""))
                wait = max(wait, until_full or 0)
    return wait


def _message(body: object) -> str:
    upstream_error = ""
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):
            body = body[0]
        elif inner := body.get("error") or body.get("message") or body.get("detail"):
            # OpenRouter's own message is only "Provider returned error".
            if isinstance(metadata := body.get("metadata"), dict) and metadata.get("raw"):
                upstream_error = f": {metadata['raw']}"
            parameter = body.get("param")
            body = f"{inner} ({parameter})" if parameter and isinstance(inner, str) else inner
        else:
            break
    return " ".join(f"{body or 'no message'}{upstream_error}".split())


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if milliseconds := headers.get("retry-after-ms"):
        return _seconds_until(f"{milliseconds}ms")
    return _seconds_until(headers.get("retry-after", ""))


def _seconds_until(text: str) -> float | None:
    """Reads "2", "6m0s", an ISO time or an HTTP date."""
    if re.fullmatch(r"\d{1,7}(\.\d+)?", text):
        return float(text)
    if text and not _DURATION.sub("", text):
        return sum(float(amount) * _SECONDS[unit] for amount, unit in _DURATION.findall(text))
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            return max(parse(text).timestamp() - time.time(), 0)
        except ValueError, OverflowError:
            continue
    return None
