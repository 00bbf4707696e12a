"""Checks on numbers. All arithmetic is decimal, so 37.2 is within 0.2 of 37."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from studio.scoring.checks.base import Check
from studio.scoring.numbers import read_number
from studio.scoring.numbers import write_number as show
from studio.scoring.values import Value

Number = Annotated[Decimal, BeforeValidator(read_number)]
Mode = Annotated[Literal["absolute", "relative"], Field(title="Measured")]
Decay = Annotated[Literal["linear", "quadratic"], Field(title="Credit falls")]
# Marks a setting that is a fraction when the mode is relative. Forms show it as a percentage.
SCALED = "scaled"


class _Numeric(Check):
    types = ("number", "integer")

    def operand(self, value: Value) -> Decimal:
        return read_number(value)


def _width(amount: Decimal, mode: str, reference: Decimal) -> Decimal:
    return amount * abs(reference) if mode == "relative" else amount


def _band(expected: Decimal, amount: Decimal, mode: str) -> str:
    width = _width(amount, mode, expected)
    if not width:
        return f"exactly {show(expected)}"
    within = f"{show(amount * 100)}%" if mode == "relative" else show(amount)
    span = f"{show(expected - width)} to {show(expected + width)}"
    return f"a number within {within} of {show(expected)} ({span})"


def _shoulder_credit(gap: Decimal, shoulder: Decimal, decay: str) -> float:
    if gap <= 0:
        return 1.0
    if gap >= shoulder:
        return 0.0
    used = gap / shoulder
    return float(1 - (used if decay == "linear" else used * used))


def _at_least(value: Decimal, bound: Decimal, exclusive: bool) -> bool:
    return value > bound if exclusive else value >= bound


def _above(bound: Decimal, exclusive: bool) -> str:
    return f"above {show(bound)}" if exclusive else f"of at least {show(bound)}"


def _below(bound: Decimal, exclusive: bool) -> str:
    return f"below {show(bound)}" if exclusive else f"of at most {show(bound)}"


class NumericExact(_Numeric):
    kind: Literal["NumericExact"] = "NumericExact"
    label = "Equals a number"

    def passes(self, value: Decimal, expected: Decimal) -> bool:
        return value == expected

    def accepts(self, expected: Decimal) -> str:
        return f"exactly {show(expected)}"


class NumericTolerance(_Numeric):
    kind: Literal["NumericTolerance"] = "NumericTolerance"
    label = "Is close to a number"

    tolerance: Annotated[Number, SCALED] = Field(ge=0, title="Allowed difference")
    mode: Mode = "absolute"  # Karenina's reader supplies its own default

    def passes(self, value: Decimal, expected: Decimal) -> bool:
        return abs(value - expected) <= _width(self.tolerance, self.mode, expected)

    def accepts(self, expected: Decimal) -> str:
        return _band(expected, self.tolerance, self.mode)


class _Range(_Numeric):
    expects = "none"

    min: Number | None = Field(None, title="Lowest")
    max: Number | None = Field(None, title="Highest")
    exclusive_min: bool = Field(False, title="The lowest itself fails")
    exclusive_max: bool = Field(False, title="The highest itself fails")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("The lowest number is above the highest.")
        return self

    def passes(self, value: Decimal, expected: None) -> bool:
        return (self.min is None or _at_least(value, self.min, self.exclusive_min)) and (
            self.max is None or _at_least(self.max, value, self.exclusive_max)
        )

    def accepts(self, expected: None) -> str:
        bounds = [] if self.min is None else [_above(self.min, self.exclusive_min)]
        bounds += [] if self.max is None else [_below(self.max, self.exclusive_max)]
        return (
            f"a number {' and '.join(bounds)}".replace("and of", "and") if bounds else "any number"
        )


class NumericRange(_Range):
    kind: Literal["NumericRange"] = "NumericRange"
    label = "Is in a range"


class NumericMinimum(_Numeric):
    kind: Literal["NumericMinimum"] = "NumericMinimum"
    label = "Is at least a number"

    exclusive: bool = Field(False, title="The number itself fails")

    def passes(self, value: Decimal, expected: Decimal) -> bool:
        return _at_least(value, expected, self.exclusive)

    def accepts(self, expected: Decimal) -> str:
        return f"a number {_above(expected, self.exclusive)}"


class NumericMaximum(_Numeric):
    kind: Literal["NumericMaximum"] = "NumericMaximum"
    label = "Is at most a number"

    exclusive: bool = Field(False, title="The number itself fails")

    def passes(self, value: Decimal, expected: Decimal) -> bool:
        return _at_least(expected, value, self.exclusive)

    def accepts(self, expected: Decimal) -> str:
        return f"a number {_below(expected, self.exclusive)}"


class NumericGraded(_Numeric):
    kind: Literal["NumericGraded"] = "NumericGraded"
    label = "Is close to a number, with partial credit"

    cutoff: Annotated[Number, SCALED] = Field(gt=0, title="No credit beyond")
    full_credit: Annotated[Number | None, SCALED] = Field(None, ge=0, title="Full credit within")
    mode: Mode = "absolute"
    decay: Decay = "linear"

    @model_validator(mode="after")
    def _bands_nest(self) -> Self:
        if self.full_credit is not None and self.full_credit >= self.cutoff:
            raise ValueError("Full credit must end before all credit does.")
        return self

    def _passing_band(self) -> Decimal:
        return self.cutoff if self.full_credit is None else self.full_credit

    def passes(self, value: Decimal, expected: Decimal) -> bool:
        return abs(value - expected) <= _width(self._passing_band(), self.mode, expected)

    def credit(self, value: Decimal, expected: Decimal) -> float:
        full = _width(self.full_credit or Decimal(0), self.mode, expected)
        shoulder = _width(self.cutoff, self.mode, expected) - full
        return _shoulder_credit(abs(value - expected) - full, shoulder, self.decay)

    def accepts(self, expected: Decimal) -> str:
        width = _width(self.cutoff, self.mode, expected)
        ends = f"{show(expected - width)} and {show(expected + width)}"
        return f"{_band(expected, self._passing_band(), self.mode)}; credit falls to 0 at {ends}"


class NumericRangeGraded(_Range):
    kind: Literal["NumericRangeGraded"] = "NumericRangeGraded"
    label = "Is in a range, with partial credit"

    min: Number = Field(title="Lowest")
    max: Number = Field(title="Highest")
    margin: Annotated[Number, SCALED] = Field(gt=0, title="Partial credit up to")
    mode: Mode = "absolute"
    decay: Decay = "linear"

    @model_validator(mode="after")
    def _has_width(self) -> Self:
        if self.min == self.max:
            raise ValueError("The lowest number must be below the highest.")
        return self

    def _shoulder(self) -> Decimal:
        return _width(self.margin, self.mode, self.max - self.min)

    def credit(self, value: Decimal, expected: None) -> float:
        gap = max(self.min - value, value - self.max)
        return _shoulder_credit(gap, self._shoulder(), self.decay)

    def accepts(self, expected: None) -> str:
        ends = f"{show(self.min - self._shoulder())} and {show(self.max + self._shoulder())}"
        return f"{super().accepts(None)}; credit falls to 0 at {ends}"


class NumericThresholdGraded(_Numeric):
    kind: Literal["NumericThresholdGraded"] = "NumericThresholdGraded"
    label = "Keeps to a limit, with partial credit"

    direction: Literal["max", "min"] = Field(title="The expected number is")
    margin: Annotated[Number, SCALED] = Field(gt=0, title="Partial credit up to")
    mode: Mode = "absolute"
    decay: Decay = "linear"
    exclusive: bool = Field(False, title="The number itself fails")

    def _excess(self, value: Decimal, expected: Decimal) -> Decimal:
        return value - expected if self.direction == "max" else expected - value

    def passes(self, value: Decimal, expected: Decimal) -> bool:
        return _at_least(Decimal(0), self._excess(value, expected), self.exclusive)

    def credit(self, value: Decimal, expected: Decimal) -> float:
        shoulder = _width(self.margin, self.mode, expected)
        return _shoulder_credit(self._excess(value, expected), shoulder, self.decay)

    def accepts(self, expected: Decimal) -> str:
        side, sign = (_below, 1) if self.direction == "max" else (_above, -1)
        end = expected + sign * _width(self.margin, self.mode, expected)
        return f"a number {side(expected, self.exclusive)}; credit falls to 0 at {show(end)}"
