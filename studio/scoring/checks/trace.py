"""Checks on the whole response. An expected value of "no" means that it must not hold."""

from typing import Literal, Self

from pydantic import Field, model_validator

from studio.scoring import patterns
from studio.scoring.checks.text import YesOrNo
from studio.text import listed, quoted


class Trace(YesOrNo):
    def holds(self, response: str) -> tuple[bool, str]:
        """Whether the condition holds, and the words that show it, if any do."""
        raise NotImplementedError

    def condition(self) -> str:
        """The condition as a verb phrase in its base form: "contain “x”"."""
        raise NotImplementedError

    def accepts(self, expected: bool) -> str:
        verb, rest = self.condition().split(" ", 1)
        does = {"match": "matches", "contain": "contains", "have": "has"}[verb]
        return f"a response that {does if expected else f'does not {verb}'} {rest}"


class TraceRegex(Trace):
    kind: Literal["TraceRegex"] = "TraceRegex"
    label = "Matches a pattern"

    pattern: patterns.Pattern = Field(title="Pattern")
    count_min: int = Field(1, ge=1, le=10**6, title="At least this many times")

    def holds(self, response: str) -> tuple[bool, str]:
        matches = patterns.find(self.pattern, response, most=self.count_min)
        return len(matches) >= self.count_min, matches[0][0] if matches else ""

    def condition(self) -> str:
        times = f" at least {self.count_min} times" if self.count_min > 1 else ""
        return f"match the pattern {quoted(self.pattern)}{times}"


class TraceFinds(Trace):
    """A match is its first group, if the pattern has one."""

    kind: Literal["TraceFinds"] = "TraceFinds"
    label = "Has these among a pattern's matches"

    pattern: patterns.Pattern = Field(title="Pattern")
    substrings: tuple[str, ...] = Field(min_length=1, title="Matches, exactly as written")
    only: bool = Field(False, title="No other match, and none twice")

    def holds(self, response: str) -> tuple[bool, str]:
        matches = patterns.find(self.pattern, response)
        found = [match.groups("")[0] if match.groups() else match[0] for match in matches]
        due = set(self.substrings)
        holds = due <= set(found) and not (self.only and len(found) > len(due))
        return holds, matches[0][0] if matches else ""

    def condition(self) -> str:
        phrases, among = listed(map(quoted, self.substrings)), "as all" if self.only else "among"
        return f"have {phrases} {among} its matches of the pattern {quoted(self.pattern)}"


class TraceContains(Trace):
    kind: Literal["TraceContains"] = "TraceContains"
    label = "Contains a phrase"

    substring: str = Field(min_length=1, title="Phrase, exactly as written")

    def holds(self, response: str) -> tuple[bool, str]:
        return (True, self.substring) if self.substring in response else (False, "")

    def condition(self) -> str:
        return f"contain {quoted(self.substring)}"


class TraceLength(Trace):
    kind: Literal["TraceLength"] = "TraceLength"
    label = "Has a length in a range"

    min: int | None = Field(None, ge=0, le=10**9, title="Shortest")
    max: int | None = Field(None, ge=0, le=10**9, title="Longest")
    unit: Literal["chars", "words"] = Field("chars", title="Counted in")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("The shortest length is above the longest.")
        return self

    def holds(self, response: str) -> tuple[bool, str]:
        length = len(response.split() if self.unit == "words" else response)
        return (self.min or 0) <= length and (self.max is None or length <= self.max), ""

    def condition(self) -> str:
        unit = "words" if self.unit == "words" else "characters"
        if self.max is None:
            return f"have at least {self.min or 0:,} {unit}"
        return f"have {f'{self.min:,} to' if self.min else 'at most'} {self.max:,} {unit}"
