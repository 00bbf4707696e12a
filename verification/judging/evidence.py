"""What code can check of a judge's claims: their passages, their numbers, and what they omit."""

import re
import unicodedata
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from studio.scoring.checks.judged import Claim
from studio.scoring.mentions import Mention, meanings_of, mentions
from studio.scoring.question import QuestionContent
from studio.text import quoted
from verification.judging import quotes

# Enough of the source around a passage to hold the rest of a number that the passage cuts.
_MARGIN = 80
# Scripts that put no space between words count by the character.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LONG_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{4,}}|\d+")
_WORD = re.compile(r"\w+")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|neither|nor|without)\b|n['’]t\b", re.I)
_END_OF_SENTENCE = re.compile(r"[.!?](?:\s|$)")


def firm_numbers(text: str) -> list[Mention]:
    return [mention for mention in mentions(text) if mention.is_firm]


class Evidence:
    def __init__(self, question: QuestionContent, response: str, claims: list[str]) -> None:
        self.question, self.response, self.claims = question, response, "\n".join(claims)

    def objection(self, claim: Claim) -> str:
        """Why a claim that the judge calls supported is not."""
        if not any(map(str.isalnum, claim.passage)):
            return "The judge gave no passage."
        objections = [
            _skipped_denial(spans, source) or self._differing(claim, spans, source)
            for source in self.question.passages
            if (spans := quotes.locate(claim.passage, source))
        ]
        absent = "The passage is not in the sources."
        return min(objections, key=len, default=absent) or self._corrected(claim.claim)

    def left_out(self) -> str:
        """A weak judge may list the source's claims, stop after the first, or drop a number."""
        said = set(_LONG_WORD.findall(self.response.casefold()))
        if 2 * len(said.intersection(_LONG_WORD.findall(self.claims.casefold()))) < len(said):
            return "The judge's claims hold under half of the response's words."
        return self._unclaimed and f"The number {self._unclaimed} is in no claim and no source."

    def _differing(self, claim: Claim, spans: list[tuple[int, int]], source: str) -> str:
        stated, passage = mentions(claim.claim), _at(spans, source)
        backed, claimed = meanings_of(passage, stated), meanings_of(stated, passage)
        spare = [mention for mention in passage if not mention.is_among(claimed)]
        for mention in stated:
            if mention.sort == "word" or mention.is_among(backed) or _is_an_article(mention, claim):
                continue
            written = claim.claim[mention.start : mention.end]
            rivals = [other for other in spare if other.sort == mention.sort]
            # A judge writes "Apollo 11" where the passage says "it".
            is_known_name = bool(mention.name) and self._is_given(mention.name + written)
            if is_known_name and mention.is_doubtful:
                rivals = [other for other in rivals if other.name == mention.name]
            elif written.lower() in ("one", "half"):
                place = _neighbours(mention, claim.claim)
                rivals = [other for other in rivals if place & _neighbours(other, source)]
            if rivals or not (is_known_name or mention.is_doubtful):
                return f"The number {quoted(written)} is not in the passage."
        return ""

    def _corrected(self, claim: str) -> str:
        """A judge may copy the source's number into a claim, where the response has another."""
        if numbers := self._unclaimed and firm_numbers(claim):
            said = meanings_of([*self._in_response, *mentions(self.question.text)], numbers)
            if new := next((m for m in numbers if not m.is_among(said)), None):
                return (
                    f"The response has {self._unclaimed}, not {quoted(claim[new.start : new.end])}."
                )
        return ""

    def _is_given(self, name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)}(?![.,]?\d)", self._given))

    @cached_property
    def _given(self) -> str:
        """With m² as m2, and CO₂ as CO2."""
        return unicodedata.normalize("NFKC", self._sources)

    @property
    def _sources(self) -> str:
        return "\n".join([self.question.text, *self.question.passages])

    @cached_property
    def _in_response(self) -> list[Mention]:
        return mentions(self.response)

    @cached_property
    def _unclaimed(self) -> str:
        """A number of the response's that is in no claim and no source, quoted."""
        claimed = meanings_of(mentions(self.claims), self._in_response)
        left = [m for m in self._in_response if m.is_firm and not m.is_among(claimed)]
        given = meanings_of(mentions(self._sources), left) if left else set()
        new = (quoted(self.response[m.start : m.end]) for m in left if not m.is_among(given))
        return next(new, "")


def _at(spans: list[tuple[int, int]], source: str) -> list[Mention]:
    """Read from the source, so that "2 cents" quoted out of "12 cents" is still 12."""
    found = []
    for start, end in spans:
        offset = max(start - _MARGIN, 0)
        near = mentions(source[offset : end + _MARGIN])
        placed = (replace(m, start=m.start + offset, end=m.end + offset) for m in near)
        found += [mention for mention in placed if mention.start < end and start < mention.end]
    return found


def _neighbours(mention: Mention, text: str) -> set[tuple[int, str]]:
    """The starts of the word before it and the two after. A year stands in nothing's place."""
    if re.fullmatch(r"(1\d|20)\d\d", text[mention.start : mention.end]):
        return set()
    sentence = _END_OF_SENTENCE.split(text[max(mention.start - 30, 0) : mention.start])[-1]
    before = ["", *_WORD.findall(sentence)][-1]
    after = _WORD.findall(text[mention.end : mention.end + 30])[:2]
    return {(place, word[:3].lower()) for place, word in enumerate([before, *after])}


def _is_an_article(mention: Mention, claim: Claim) -> bool:
    """Whether the passage has "a year" for the claim's "1 year"."""
    noun = _WORD.findall(claim.claim[mention.end : mention.end + 30])[:1]
    singular = rf"\b(?:an?|per|each|every|single) {''.join(noun)}\b"
    return bool(noun and 1 in mention.meanings and re.search(singular, claim.passage, re.I))


def _skipped_denial(spans: list[tuple[int, int]], source: str) -> str:
    """An ellipsis may skip whole sentences, but not the "not" in one that it quotes from."""
    for (_, end), (start, _) in pairwise(spans):
        sentences = _END_OF_SENTENCE.split(source[end:start])
        if denial := _DENIAL.search(sentences[0]) or _DENIAL.search(sentences[-1]):
            return f"The passage leaves out {quoted(denial[0])}."
    return ""
