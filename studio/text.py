"""Small operations on text that both apps need."""

import hashlib
import re
from collections.abc import Iterable

import orjson

# PostgreSQL cannot hold a NUL, and UTF-8 cannot hold half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """The text, with a visible replacement for each character that a database cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def digest(content: object) -> str:
    """A hash of JSON-like content that does not depend on the order of keys."""
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def md5(text: str) -> str:
    """How Karenina's files refer to a question."""
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def fingerprint(content: object) -> int:
    """A digest short enough for a database's integer."""
    return int(digest(content)[:15], 16)


def quoted(text: object, limit: int = 80) -> str:
    shown = str(text)
    return f"“{shown}”" if len(shown) <= limit else f"“{shown[: limit - 1]}…”"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *first, last = list(items) or ["nothing"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(share: float | None) -> str:
    """To one decimal, and never rounded to nothing or to everything."""
    if share is None:
        return "–"
    shown = min(max(share, 0.001), 0.999) if 0 < share < 1 else share
    return f"{shown * 100:.1f}".removesuffix(".0") + "%"


def points(share: float) -> str:
    """Percentage points to one decimal, or to the first digit that is not 0."""
    shown = f"{100 * share:.1f}" if abs(share) >= 0.0005 or not share else f"{100 * share:.1g}"
    return shown.replace("-", "−")


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
