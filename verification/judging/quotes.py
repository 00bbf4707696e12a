"""Checks that a judge's quote is really in the text."""

import re
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate

# Models change these without changing a word.
_ALIKE = str.maketrans("‘’“”–—−ς", "''\"\"---σ")
_LAYOUT = r"\s*_`#\u00ad\u200b"
# Layout is dropped. A ligature is spelt out, and a letter is joined with its accents.
_UNEVEN = re.compile(rf"([{_LAYOUT}]+|[\ufb00-\ufb06]|.[\u0300-\u036f]+)")
_STARTS_AS_LAYOUT = re.compile(f"[{_LAYOUT}]").match
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")


def locate(quote: str, text: str) -> list[tuple[int, int]]:
    """Where each part of the quote stands in the text. Empty unless all parts do, in order."""
    if quote and (start := text.find(quote)) >= 0:
        end = start + len(quote)
        if text[start - 1 : start].isalnum() or text[end : end + 1].isalnum():
            whole = re.search(rf"(?<!\w){re.escape(quote)}(?!\w)", text)
            start = whole.start() if whole else start
        return [(start, start + len(quote))]
    spans, position = [], 0
    for part in _ELLIPSIS.split(quote):
        if wanted := _Bare(part).text.strip("\"'.,;"):
            if (start := (bare := _bare(text)).text.find(wanted, position)) < 0:
                return []
            position = start + len(wanted)
            spans.append((bare.place(start), bare.end(position)))
    return spans


def _folded(text: str) -> str:
    # The dotted capital I is the one letter whose lower case is longer, which would shift spans.
    return text.replace("İ", "i").lower().translate(_ALIKE)


class _Bare:
    """A text, folded and without its layout."""

    def __init__(self, text: str) -> None:
        pieces = _UNEVEN.split(_folded(text))
        self._starts = array("I", accumulate(map(len, pieces), initial=0))
        pieces[1::2] = [
            "" if _STARTS_AS_LAYOUT(piece) else unicodedata.normalize("NFKC", piece)
            for piece in pieces[1::2]
        ]
        self._bare_starts = array("I", accumulate(map(len, pieces), initial=0))
        self.text = "".join(pieces)

    def place(self, position: int) -> int:
        """In the whole text."""
        piece = bisect_right(self._bare_starts, position) - 1
        return self._starts[piece] + (0 if piece % 2 else position - self._bare_starts[piece])

    def end(self, position: int) -> int:
        piece = bisect_left(self._bare_starts, position) - 1
        return self._starts[piece + 1] if piece % 2 else self.place(position - 1) + 1


# Each field and each claim looks into the same few texts.
_bare = lru_cache(maxsize=64)(_Bare)
