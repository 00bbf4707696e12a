"""Users' regular expressions, bounded in size and in time."""

from functools import lru_cache
from itertools import islice
from typing import Annotated

import regex
from pydantic import AfterValidator

from studio.errors import PartError
from studio.scoring.base import UncheckableError
from studio.text import quoted

MAX_CHARACTERS = 2000
MAX_EXPANDED_SIZE = 50_000
TIMEOUT_SECONDS = 1.0

_LITERAL = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_TOKEN = regex.compile(_LITERAL + r"|\{(\d+)(?:,\d*)?\}|.", regex.DOTALL)
# What the compiler skips, in a plain and in a verbose pattern. Either could hide a count's group.
_SKIPPED = [
    regex.compile(rf"({_LITERAL})|\(\?#[^)]*\){more}", regex.DOTALL)
    for more in ("", r"|#[^\n]*|\s")
]


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str, flags: int = 0) -> regex.Pattern[str]:
    if len(pattern) > MAX_CHARACTERS:
        raise PartError(f"A pattern can have at most {MAX_CHARACTERS:,} characters.")
    if max(_expanded_size(skipped.sub(r"\1", pattern)) for skipped in _SKIPPED) > MAX_EXPANDED_SIZE:
        raise PartError("This pattern's repeat counts are too large.")
    try:
        return regex.compile(pattern, flags)
    except (regex.error, RecursionError, OverflowError, KeyError, ValueError) as error:
        raise PartError(f"This is not a valid pattern: {error}.") from None


def find(
    pattern: str, text: str, flags: int = 0, most: int | None = None
) -> list[regex.Match[str]]:
    """The first `most` matches that do not overlap."""
    matches = compile_pattern(pattern, flags).finditer(text, timeout=TIMEOUT_SECONDS)
    try:
        return list(islice(matches, most))
    except TimeoutError, MemoryError:
        message = f"The pattern {quoted(pattern)} took too long on this text."
        raise UncheckableError("pattern_timeout", message) from None


def last_match(pattern: str, text: str, whole_words: bool = False) -> tuple[str, str] | None:
    """What a multi-line pattern takes, and the match around it.

    The last match counts, and its first group if it has one.
    """
    for match in reversed(find(pattern, text, regex.MULTILINE)):
        group = next((n for n, taken in enumerate(match.groups(), 1) if taken is not None), 0)
        start, end = match.span(group)
        if not (whole_words and (_inside_word(text, start) or _inside_word(text, end))):
            return text[start:end].strip(), match[0]
    return None


def _inside_word(text: str, position: int) -> bool:
    pair = text[max(position - 1, 0) : position + 1]
    return position > 0 and regex.fullmatch(r"[\p{Latin}\d]{2}", pair) is not None


def _expanded_size(pattern: str) -> int:
    """Compiling writes out each counted repeat, and has no time limit of its own."""
    groups, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[1]:
            groups[-1] -= last
            last *= max(int(token[1]), 1)
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop()
        else:
            last = 1
        groups[-1] += last
    return sum(groups)


def _valid(pattern: str) -> str:
    if not pattern:
        raise PartError("Enter a pattern.")
    compile_pattern(pattern)
    return pattern


Pattern = Annotated[str, AfterValidator(_valid)]
