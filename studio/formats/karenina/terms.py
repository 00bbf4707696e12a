"""Values that depend on what the judge reads, and what comparing one with a constant demands."""

import operator
from dataclasses import dataclass
from decimal import Decimal
from math import ceil, floor
from typing import Any

from studio.formats.karenina.conditions import Condition, Demand, at_least, every, negation
from studio.scoring.checks import lists, numeric, text
from studio.scoring.normalizers import Normalizer, normalize

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
# Not one of those that Python's strip removes.
_INK = r"[^\s\x1c-\x1f]"


class UnknownError(Exception):
    """No check is certain to say the same. Whoever catches it knows the line."""


class Bag(tuple[Any, ...]):
    """A set of constants, in the order in which they were written."""

    __slots__ = ()


@dataclass(frozen=True)
class Term:
    field: str


class Flag(Term):
    pass


class Number(Term):
    pass


@dataclass(frozen=True)
class Text(Term):
    steps: tuple[Normalizer, ...] = ()
    # It stands for each item of a list in turn.
    is_item: bool = False


@dataclass(frozen=True)
class Items(Term):
    holds: type
    steps: tuple[Normalizer, ...] = ()
    is_set: bool = False


@dataclass(frozen=True)
class Gap(Term):
    """The field less `centre`, over `scale`."""

    centre: Decimal
    is_absolute: bool = False
    scale: Decimal | None = None


@dataclass(frozen=True)
class Length(Term):
    steps: tuple[Normalizer, ...]


@dataclass(frozen=True)
class Words(Term):
    steps: tuple[Normalizer, ...]


@dataclass(frozen=True)
class Count:
    """How many of these hold."""

    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class Common:
    """The constants that are among a list's items."""

    count: Count


def is_constant(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, str | Decimal) for item in value)
    return value is None or isinstance(value, str | bool | Decimal)


def truth(value: object) -> Condition:
    match value:
        case Flag(field):
            return Demand(field, text.BooleanMatch(), True)
        case Text(field, steps, False):
            return compare(Length(field, steps), ">", Decimal(0))
        case Common(count) | (Count() as count):
            return at_least(1, count.conditions)
    if isinstance(value, Condition):
        return value
    if is_constant(value):
        return bool(value)
    raise UnknownError


def compare(left: Any, sign: str, right: Any) -> Condition:
    if is_constant(left) and is_constant(right):
        if isinstance(left, Bag) or isinstance(right, Bag):
            raise UnknownError
        return bool(left == right if sign == "==" else ORDERS[sign](left, right))
    if is_constant(left):
        left, sign, right = right, _MIRRORED[sign], left
    match left, sign, right:
        case Flag(field), "==", bool():
            return Demand(field, text.BooleanMatch(), right)
        case Text(field, steps, False), "==", str(due):
            return Demand(field, text.ExactMatch(normalize=steps), _fixed(due, steps))
        case Number(field), "==", Decimal():
            return Demand(field, numeric.NumericExact(), right)
        case Number(field), _, Decimal():
            bound = numeric.NumericMinimum if ">" in sign else numeric.NumericMaximum
            return Demand(field, bound(exclusive="=" not in sign), right)
        case Gap(is_absolute=True) as gap, "<" | "<=" | ">" | ">=", Decimal() as most:
            return _near(gap, sign, most)
        case Length(field, steps), ">" | ">=" | "<" | "<=" | "==", Decimal() as n:
            return _long(field, steps, sign, n)
        case Count(conditions), _, Decimal() as n:
            reaches, passes = (at_least(k, conditions) for k in (ceil(n), floor(n) + 1))
            exactly = every([reaches, negation(passes)])
            ways = {">=": reaches, ">": passes, "<": negation(reaches), "<=": negation(passes)}
            return ways.get(sign, exactly)
        case Items(is_set=False) as items, "==", list(due):
            check = lists.OrderedMatch(normalize=items.steps)
            return Demand(items.field, check, _items(items, due))
        case Items(is_set=True) as items, "==" | ">=" | "<=", Bag() as due:
            return _set(items, {"==": "exact", ">=": "superset", "<=": "subset"}[sign], due)
    raise UnknownError


def contains(whole: object, part: object) -> Condition:
    match whole, part:
        case Text(field, steps, False), str(phrase):
            return Demand(
                field, text.ContainsAny(substrings=(_fixed(phrase, steps),), normalize=steps)
            )
        case Items() as items, str() | Decimal():
            return _set(items, "superset", [part])
        case (list() | tuple() | dict()) as members, _:
            return at_least(1, [compare(part, "==", member) for member in members])
        case str(longer), str(phrase):
            return phrase in longer
    raise UnknownError


def _fixed(constant: str, steps: tuple[Normalizer, ...]) -> str:
    """Checks put both sides through the steps, and the method puts only one."""
    if normalize(constant, steps) != normalize(constant, ()):
        raise UnknownError
    return constant


def _items(items: Items, due: Any) -> list[Any]:
    if not due or not all(isinstance(item, items.holds) for item in due):
        raise UnknownError
    return [_fixed(item, items.steps) if isinstance(item, str) else item for item in due]


def _set(items: Items, mode: str, due: Any) -> Demand:
    if any(step not in ("lowercase", "strip") for step in items.steps):
        raise UnknownError
    ignored = {"ignore_case": "lowercase" in items.steps, "ignore_spaces": "strip" in items.steps}
    check = lists.SetContainment.model_validate({"mode": mode} | ignored)
    return Demand(items.field, check, _items(items, due))


def _near(gap: Gap, sign: str, most: Decimal) -> Condition:
    if ">" in sign:
        return negation(_near(gap, "<" if "=" in sign else "<=", most))
    width = most * (gap.scale or 1)
    if sign == "<":
        if width and gap.centre + width == gap.centre:  # Too narrow for a range to hold.
            raise UnknownError
        ends = ("<", gap.centre + width), (">", gap.centre - width)
        return every([compare(Number(gap.field), *end) for end in ends])
    is_relative = gap.scale == abs(gap.centre)
    check = numeric.NumericTolerance(
        tolerance=most if is_relative else width, mode="relative" if is_relative else "absolute"
    )
    return Demand(gap.field, check, gap.centre)


def _long(field: str, steps: tuple[Normalizer, ...], sign: str, n: Decimal) -> Condition:
    """Only a least length: a judge reports an empty text as no value, which fails."""
    if sign == "==" and n:
        raise UnknownError
    if ">" not in sign:
        return negation(_long(field, steps, ">=" if sign == "<" else ">", n))
    least = ceil(n) if "=" in sign else floor(n) + 1
    if least < 1 or steps not in ((), ("strip",)):
        raise UnknownError
    stripped = _INK if least == 1 else f"{_INK}.{{{least - 2},}}{_INK}"
    pattern = stripped if steps else rf"\A.{{{least}}}"
    return Demand(field, text.RegexMatch(pattern=pattern, flags=("DOTALL",)))
