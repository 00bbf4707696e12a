"""Checks on yes/no facts, phrases and choices."""

from functools import reduce
from operator import or_
from typing import Annotated, Literal, Self

import regex
from pydantic import Field, model_validator

from studio.scoring import patterns
from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.normalizers import Normalizer, describe, normalize
from studio.scoring.values import Value, read_boolean
from studio.text import listed, quoted

Normalizers = Annotated[tuple[Normalizer, ...], Field(title="Ignore")]
RegexFlag = Literal["IGNORECASE", "MULTILINE", "DOTALL", "VERBOSE", "ASCII"]


def require_text(expected: str, steps: tuple[Normalizer, ...]) -> None:
    if not normalize(expected, steps):
        raise UnreadableError(f"Nothing is left of {quoted(expected)} after what is ignored.")


class YesOrNo(Check):
    types = ("boolean",)

    def operand(self, value: Value) -> bool:
        return read_boolean(value)

    def passes(self, value: bool, expected: bool) -> bool:
        return value == expected


class BooleanMatch(YesOrNo):
    kind: Literal["BooleanMatch"] = "BooleanMatch"
    label = "Is yes or no"

    def accepts(self, expected: bool) -> str:
        return "a yes" if expected else "a no"


class ExactMatch(Check):
    kind: Literal["ExactMatch"] = "ExactMatch"
    label = "Matches one answer"
    types = ("text",)

    normalize: Normalizers = ("lowercase", "strip")

    def check_expected(self, expected: str) -> None:
        require_text(expected, self.normalize)

    def passes(self, value: str, expected: str) -> bool:
        return normalize(value, self.normalize) == normalize(expected, self.normalize)

    def accepts(self, expected: str) -> str:
        return quoted(expected) + describe(self.normalize)


class OneOf(Check):
    kind: Literal["OneOf"] = "OneOf"
    label = "Is one of these accepted answers"
    types = ("text", "number", "integer", "choice")
    expects = "several"

    normalize: Normalizers = ("lowercase", "strip")

    def check_expected(self, expected: list[str]) -> None:
        for answer in expected:
            require_text(answer, self.normalize)

    def passes(self, value: str, expected: list[str]) -> bool:
        given = normalize(value, self.normalize)
        return any(given == normalize(answer, self.normalize) for answer in expected)

    def accepts(self, expected: list[str]) -> str:
        return listed(map(quoted, expected), "or") + describe(self.normalize)


class LiteralMatch(Check):
    kind: Literal["LiteralMatch"] = "LiteralMatch"
    label = "Is exactly the expected one"
    types = ("choice", "text")

    def passes(self, value: str, expected: str) -> bool:
        return value == expected

    def accepts(self, expected: str) -> str:
        return f"{quoted(expected)} and nothing else"


class _Contains(Check):
    types = ("text",)
    expects = "none"

    substrings: tuple[str, ...] = Field(title="Phrases")
    normalize: Normalizers = ()

    @model_validator(mode="after")
    def _no_phrase_matches_everything(self) -> Self:
        for phrase in self.substrings:
            require_text(phrase, self.normalize)
        return self

    def _found(self, value: str) -> list[bool]:
        text = normalize(value, self.normalize)
        return [normalize(phrase, self.normalize) in text for phrase in self.substrings]

    def _containing(self, conjunction: str) -> str:
        phrases = listed(map(quoted, self.substrings), conjunction)
        return f"text that contains {phrases}{describe(self.normalize)}"


class ContainsAny(_Contains):
    kind: Literal["ContainsAny"] = "ContainsAny"
    label = "Contains any of these phrases"

    def passes(self, value: str, expected: None) -> bool:
        return any(self._found(value))

    def accepts(self, expected: None) -> str:
        return self._containing("or")


class ContainsAll(_Contains):
    kind: Literal["ContainsAll"] = "ContainsAll"
    label = "Contains all of these phrases"

    def passes(self, value: str, expected: None) -> bool:
        return all(self._found(value))

    def accepts(self, expected: None) -> str:
        return self._containing("and")


class RegexMatch(Check):
    kind: Literal["RegexMatch"] = "RegexMatch"
    label = "Matches a pattern"
    types = ("text",)
    expects = "none"

    pattern: patterns.Pattern = Field(title="Pattern")
    flags: tuple[RegexFlag, ...] = Field((), title="Pattern options")

    @model_validator(mode="after")
    def _compiles_with_its_flags(self) -> Self:
        patterns.compile_pattern(self.pattern, self._flags())
        return self

    def _flags(self) -> int:
        return reduce(or_, (getattr(regex, name) for name in self.flags), 0)

    def passes(self, value: str, expected: None) -> bool:
        return bool(patterns.find(self.pattern, value, self._flags(), most=1))

    def accepts(self, expected: None) -> str:
        options = f" ({', '.join(self.flags).lower()})" if self.flags else ""
        return f"text that matches the pattern {quoted(self.pattern)}{options}"


class SemanticMatch(Check):
    """Compares a similarity, which an embedding model measures beforehand, with a threshold."""

    kind: Literal["SemanticMatch"] = "SemanticMatch"
    label = "Means the same"
    types = ("text",)

    threshold: float = Field(0.85, ge=0, le=1, title="Least similarity, from 0 to 1")

    def passes(self, value: float, expected: str) -> bool:
        return value >= self.threshold

    def accepts(self, expected: str) -> str:
        return f"text whose similarity to {quoted(expected)} is at least {self.threshold:g}"
