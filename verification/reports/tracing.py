"""Where each of a response's claims stands in it, and in the sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from studio.scoring.checks.judged import Claim
from verification.judging import quotes

Span = tuple[int, int]

_WORD = re.compile(r"\w+")
_STATUSES = {"supported": "passed", "unsupported": "failed", "uncheckable": "unscored"}


def cut[T](text: str, spans: Sequence[tuple[Span, T]]) -> list[tuple[str, list[T], list[T]]]:
    """The text in pieces, each with the things that cover it and those that start there."""
    cuts = sorted({0, len(text), *(edge for span, _ in spans for edge in span)})
    return [
        (
            text[start:end],
            [thing for (first, last), thing in spans if first <= start and end <= last],
            [thing for (first, _), thing in spans if first == start],
        )
        for start, end in pairwise(cuts)
    ]


@dataclass
class ClaimRow:
    number: int
    claim: Claim

    @property
    def status(self) -> str:
        return _STATUSES[self.claim.verdict]


class Tracing:
    def __init__(self, claims: Sequence[Claim], response: str, sources: Sequence[str]) -> None:
        self.rows = [ClaimRow(number, claim) for number, claim in enumerate(claims, 1)]
        # Where two claims share words, the supported one colours them: the other adds the rest.
        rows = sorted(self.rows, key=lambda row: row.claim.verdict != "supported")
        words = _Words(response)
        self.response = cut(response, [(s, r) for r in rows for s in words.closest(r.claim.claim)])
        self.sources = [
            cut(source, [(s, r) for r in rows for s in quotes.locate(r.claim.passage, source)])
            for source in sources
        ]


class _Words:
    def __init__(self, text: str) -> None:
        self.found = list(_WORD.finditer(text))
        self.matcher = SequenceMatcher(None, [], [word[0].casefold() for word in self.found])

    def closest(self, claim: str) -> list[Span]:
        """The longest run of the claim's words, since a judge rewords a claim to stand alone."""
        self.matcher.set_seq1([word.casefold() for word in _WORD.findall(claim)])
        _, start, size = self.matcher.find_longest_match()
        return [(self.found[start].start(), self.found[start + size - 1].end())] if size else []
