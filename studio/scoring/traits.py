"""Rubric traits: measures of a response's quality. None of them changes an outcome."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from studio.scoring import patterns
from studio.scoring.base import Spec, require_distinct
from studio.text import quoted

MAX_TRAITS = 100
MAX_ITEMS = 100
# A wider range has no bar for each of its scores.
MOST_LEVELS = 21

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Words = Annotated[str, StringConstraints(max_length=20_000)]


class Point(NamedTuple):
    """Where one value of a trait falls on a scale, which is what dashboards count."""

    scale: Literal["yes_no", "score", "classes", "share", "number"]
    label: str
    number: float
    low: float | None = 0
    high: float | None = 1
    # Which of the trait's values it is, if it has several.
    part: str = ""


def _yes_or_no(value: bool, part: str = "") -> Point:
    return Point("yes_no", "Yes" if value else "No", float(value), part=part)


def _fifth(share: float) -> str:
    start = 20 * min(int(round(share * 5, 9)), 4)
    return f"{start}–{start + 20}%"


class Trait(Spec):
    kind: str
    label: ClassVar[str]

    name: Name
    description: Words = ""
    # None when neither direction is better.
    higher_is_better: bool | None = True
    # When set, the trait applies only to responses in which a judge finds this subject.
    subject: Words = ""
    sees_reference: bool = False
    # Its JSON in the checkpoint that it came from, if that says more, for exports.
    kept: str = Field("", exclude_if=lambda kept: not kept)

    @model_validator(mode="after")
    def _has_a_plain_name(self) -> Self:
        if "." in self.name:  # Exports put one between a trait and its parts.
            raise ValueError("A trait's name cannot hold a full stop.")
        return self

    @property
    def needs_judge(self) -> bool:
        return True

    def points(self, value: Any) -> Iterator[Point]:
        yield _yes_or_no(value)


class _Described(Trait):
    @model_validator(mode="after")
    def _is_described(self) -> Self:
        if not (self.description.strip() or self.subject.strip()):
            raise ValueError("Say what the judge should look for.")
        return self


class YesNo(_Described):
    kind: Literal["yes_no"] = "yes_no"
    label = "Yes or no"


class Level(Spec):
    score: int
    meaning: Words


class Score(_Described):
    kind: Literal["score"] = "score"
    label = "Score on a range"

    min: int = Field(1, ge=-(10**6), le=10**6)
    max: int = Field(5, ge=-(10**6), le=10**6)
    levels: tuple[Level, ...] = Field((), max_length=MAX_ITEMS)

    @model_validator(mode="after")
    def _levels_are_in_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError("The lowest score must be below the highest.")
        require_distinct([str(level.score) for level in self.levels], "levels")
        for level in self.levels:
            if not self.min <= level.score <= self.max:
                raise ValueError(f"The level {level.score} is outside {self.min} to {self.max}.")
        return self

    def points(self, value: int) -> Iterator[Point]:
        span = self.max - self.min
        label = str(value) if span < MOST_LEVELS else _fifth((value - self.min) / span)
        yield Point("score", label, value, self.min, self.max)


class NamedClass(Spec):
    name: Name
    meaning: Words = ""


class Classes(Trait):
    """In order, so that "higher" means later."""

    kind: Literal["classes"] = "classes"
    label = "Named classes"

    classes: tuple[NamedClass, ...]

    @model_validator(mode="after")
    def _classes_are_distinct(self) -> Self:
        if not 2 <= len(self.classes) <= 20:
            raise ValueError("It takes from 2 to 20 classes.")
        require_distinct([name.casefold() for name in self.names], "classes")
        return self

    @property
    def names(self) -> list[str]:
        return [named.name for named in self.classes]

    def points(self, value: str) -> Iterator[Point]:
        yield Point("classes", value, self.names.index(value), 0, len(self.classes) - 1)


class Part(Spec):
    name: Name
    type: Literal["boolean", "number", "text", "list", "choice"]
    description: Words = ""
    choices: tuple[Name, ...] = Field((), max_length=MAX_ITEMS)

    @model_validator(mode="after")
    def _choices_suit(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError(f"{quoted(self.name)} lists choices if, and only if, it is a choice.")
        return self


class Structured(Trait):
    """Its value maps each part's name to what the judge found, or to None."""

    kind: Literal["structured"] = "structured"
    label = "Structured"

    higher_is_better: bool | None = None
    parts: tuple[Part, ...] = Field(max_length=MAX_ITEMS)

    @model_validator(mode="after")
    def _parts_are_distinct(self) -> Self:
        if not self.parts:
            raise ValueError("It takes at least one part.")
        require_distinct([part.name.casefold() for part in self.parts], "parts")
        return self

    def points(self, value: dict[str, Any]) -> Iterator[Point]:
        for part in self.parts:
            if (found := value[part.name]) is None:
                continue
            if part.type == "boolean":
                yield _yes_or_no(found, part.name)
            elif part.type == "choice":
                place, last = part.choices.index(found), len(part.choices) - 1
                yield Point("classes", found, place, 0, last, part.name)
            elif part.type == "number":
                yield Point("number", "", found, None, None, part.name)


class Regex(Trait):
    kind: Literal["regex"] = "regex"
    label = "Pattern in the text"

    pattern: patterns.Pattern
    case_sensitive: bool = True
    invert: bool = False

    @property
    def needs_judge(self) -> bool:
        return bool(self.subject.strip())

    def find(self, response: str) -> tuple[bool, str]:
        """Its value, and the words that match. Raises UncheckableError."""
        found = patterns.find(self.pattern, response, 0 if self.case_sensitive else re.I, most=1)
        return bool(found) != self.invert, found[0][0] if found else ""


class Checklist(Trait):
    """Its value maps precision, recall and so on to shares.

    With nothing listed as unwanted, the judge lists the response's other points, and those count
    against precision.
    """

    kind: Literal["checklist"] = "checklist"
    label = "Checklist"

    wanted: tuple[Words, ...] = Field(max_length=MAX_ITEMS)
    unwanted: tuple[Words, ...] = Field((), max_length=MAX_ITEMS)

    @model_validator(mode="after")
    def _wants_something(self) -> Self:
        if not self.wanted:
            raise ValueError("List at least one point that a response should make.")
        return self

    def measures(self, hits: int, extras: int) -> dict[str, float]:
        def share(part: int, whole: int) -> float:
            return part / whole if whole else 0.0

        wanted, avoided = len(self.wanted), len(self.unwanted) - extras
        measures = {
            "precision": share(hits, hits + extras),
            "recall": share(hits, wanted),
            "f1": share(2 * hits, hits + extras + wanted),
        }
        if self.unwanted:
            measures["specificity"] = share(avoided, len(self.unwanted))
            measures["accuracy"] = share(hits + avoided, wanted + len(self.unwanted))
        return measures

    def points(self, value: dict[str, float]) -> Iterator[Point]:
        return (Point("share", _fifth(share), share, part=name) for name, share in value.items())


class NotRun(Trait):
    """One of Karenina's that is only kept."""

    kind: Literal["not_run"] = "not_run"
    label = "Kept, and not run"

    why: Words

    @property
    def needs_judge(self) -> bool:
        return False


def _distinct(traits: tuple[Trait, ...]) -> tuple[Trait, ...]:
    require_distinct([trait.name.casefold() for trait in traits], "traits")
    return traits


KINDS: dict[str, type[Trait]] = {
    "yes_no": YesNo,
    "score": Score,
    "classes": Classes,
    "checklist": Checklist,
    "structured": Structured,
    "regex": Regex,
}
AnyTrait = Annotated[
    YesNo | Score | Classes | Checklist | Structured | Regex | NotRun, Field(discriminator="kind")
]
Traits = Annotated[tuple[AnyTrait, ...], Field(max_length=MAX_TRAITS), AfterValidator(_distinct)]


class Rubric(Spec):
    """The traits of a whole benchmark."""

    traits: Traits = ()

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
