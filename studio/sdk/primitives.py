"""Checks and pass rules, with Karenina's names and defaults. docs/checks.md says what each does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, dataclass_transform


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Written:
    """Only says what is wanted. It is checked when its template is given to a benchmark."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Primitive(Written): ...


class SynonymMap(Written):
    mapping: Mapping[str, str]


Normalizers = Sequence[str | SynonymMap | Mapping[str, Any]]
Mode = Literal["relative", "absolute"]
Decay = Literal["linear", "quadratic"]


class BooleanMatch(Primitive): ...


class LiteralMatch(Primitive): ...


class NumericExact(Primitive): ...


class ExactMatch(Primitive):
    normalize: Normalizers = ("lowercase", "strip")


class OrderedMatch(Primitive):
    normalize: Normalizers = ("lowercase", "strip")


class ContainsAny(Primitive):
    substrings: Sequence[str]
    normalize: Normalizers = ()


class ContainsAll(Primitive):
    substrings: Sequence[str]
    normalize: Normalizers = ()


class RegexMatch(Primitive):
    pattern: str
    flags: Sequence[str] = ()


class SemanticMatch(Primitive):
    threshold: float = 0.85


class NumericTolerance(Primitive):
    """A tolerance of 0.1 that is relative is one of 10 that is a percentage."""

    tolerance: float
    mode: Mode | Literal["percentage"] = "relative"


class _Bounded(Primitive):
    exclusive_min: bool = False
    exclusive_max: bool = False


class NumericRange(_Bounded):
    min: float | None = None
    max: float | None = None


class NumericMinimum(Primitive):
    exclusive: bool = False


class NumericMaximum(Primitive):
    exclusive: bool = False


class NumericGraded(Primitive):
    cutoff: float
    full_credit: float | None = None
    mode: Mode = "relative"
    decay: Decay = "linear"


class NumericRangeGraded(_Bounded):
    min: float
    max: float
    margin: float
    mode: Mode = "absolute"
    decay: Decay = "linear"


class NumericThresholdGraded(Primitive):
    direction: Literal["max", "min"]
    margin: float
    mode: Mode = "relative"
    decay: Decay = "linear"
    exclusive: bool = False


class SetContainment(Primitive):
    mode: Literal["exact", "subset", "superset", "overlap"] = "exact"
    min_overlap: int | None = None


class DateMatch(Primitive):
    format: str | None = None


class DateTolerance(Primitive):
    tolerance: int
    unit: Literal["days", "hours", "minutes"] = "days"


class DateRange(Primitive):
    min: str | None = None
    max: str | None = None


class TraceRegex(Primitive):
    pattern: str
    count_min: int | None = None


class TraceContains(Primitive):
    substring: str


class TraceLength(Primitive):
    min: int | None = None
    max: int | None = None
    unit: Literal["chars", "words"] = "chars"


class Condition(Written): ...


class FieldCheck(Condition):
    field: str


class AllOf(Condition):
    conditions: Sequence[Condition]


class AnyOf(Condition):
    conditions: Sequence[Condition]


class AtLeastN(Condition):
    n: int
    conditions: Sequence[Condition]


class GroundTruthCase(Written):
    value: Any
    verify_with: Primitive | None = None


class ConditionalGroundTruth(Written):
    """Its default is used, since scenarios are not run."""

    source: str
    cases: Mapping[str, GroundTruthCase]
    default: GroundTruthCase
