"""Python's operators, methods and functions, on constants and on terms."""

import ast
import operator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from studio.errors import InputError
from studio.formats.karenina import terms
from studio.formats.karenina.conditions import AtLeast, Condition, Demand, at_least, every, negation
from studio.formats.karenina.terms import Bag, Count, Flag, Items, Number, Text, UnknownError, truth
from studio.scoring.normalizers import Normalizer, Replacement

_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub}
_ARITHMETIC |= {ast.Mult: operator.mul, ast.Div: operator.truediv}
_STEPS: dict[str, Normalizer] = {"lower": "lowercase", "upper": "uppercase"}
_STEPS |= {"casefold": "casefold", "strip": "strip"}


class Filtered:
    """Of a comprehension with a condition, we can only tell how many values it keeps."""

    def __init__(self, kept: list[Condition], values: list[Any]) -> None:
        self.count, self.are_ones = Count(tuple(kept)), all(value == 1 for value in values)


def exact(value: Any) -> Any:
    """With numbers as decimals, which is how checks compare them."""
    if isinstance(value, list):
        return [exact(item) for item in value]
    return Decimal(str(value)) if type(value) in (int, float) else value


def choice(holds: Condition, then: Any, other: Any) -> Condition:
    if not all(r is None or isinstance(r, Condition | Flag) for r in (then, other)):
        raise InputError("It chooses between values that are not true or false.")
    then, other = truth(then), truth(other)
    if then is True or other is True:
        return at_least(1, [holds, other] if then is True else [negation(holds), then])
    return at_least(1, [every([holds, then]), every([negation(holds), other])])


def plain(values: Any) -> Any:
    if not isinstance(values, list | tuple) or not terms.is_constant(values):
        raise UnknownError
    return values


def bag(values: Any) -> Items | Bag:
    if isinstance(values, Items):
        return replace(values, is_set=True)
    return Bag(dict.fromkeys(plain(values)))


def item_of(whole: Any, key: Any) -> Any:
    if isinstance(whole, dict):
        return whole[key]
    if type(whole) not in (list, tuple):
        raise UnknownError
    return whole[int(key)]


def calculated(left: Any, sign: ast.operator, right: Any) -> Any:
    match left, sign, right:
        case Decimal(), _, Decimal():
            return _ARITHMETIC[type(sign)](left, right)
        case Number(field), ast.Sub(), Decimal():
            return terms.Gap(field, right)
        case terms.Gap(scale=None), ast.Div(), Decimal() if right > 0:
            return replace(left, scale=right)
        case Items(is_set=True), ast.BitAnd(), Bag():
            return terms.Common(Count(tuple(terms.contains(left, item) for item in right)))
        # Only a gap's size is ever compared, so its order does not matter.
        case (Decimal(), ast.Sub(), Number()) | (Bag(), ast.BitAnd(), Items()):
            return calculated(right, sign, left)
    raise UnknownError


def method(owner: Any, name: str, given: list[Any]) -> Any:
    match owner, name, given:
        case Text(), _, [] if name in _STEPS:
            return replace(owner, steps=(*owner.steps, _STEPS[name]))
        case Text(), "replace", [str(old), str(new)]:
            return replace(owner, steps=(*owner.steps, Replacement(old=old, new=new)))
        case Text(field, steps, False), "split", []:
            return terms.Words(field, steps)
        case " ", "join", [terms.Words(field, steps)]:
            return Text(field, (*steps, "collapse_whitespace"))
        case str(), _, [] if name in _STEPS:
            return getattr(str, name)(owner)
        case str(), "replace", [str(old), str(new)] if len(new) <= len(old):
            return owner.replace(old, new)
        case dict(), "get", [str(key)]:
            return owner.get(key)
        case Items(is_set=True) | Bag(), "issubset" | "issuperset", [other]:
            return terms.compare(owner, "<=" if name == "issubset" else ">=", bag(other))
        case Items(is_set=True) | Bag(), "intersection", [other]:
            return calculated(owner, ast.BitAnd(), bag(other))
    raise UnknownError


def function(name: str, given: Any) -> Any:
    match name, given:
        case "abs", terms.Gap():
            return replace(given, is_absolute=True)
        case "abs", Decimal():
            return abs(given)
        case "float", Number() | Decimal():
            return given
        case "len", Text(field, steps, False):
            return terms.Length(field, steps)
        case "len", str() | list() | tuple():
            return Decimal(len(given))
        case ("len", terms.Common() | Filtered()) | ("sum", Filtered(are_ones=True)):
            return given.count
        case "set", _:
            return bag(given)
        case "all" | "any", list() | tuple():
            return at_least(len(given) if name == "all" else 1, map(truth, given))
        case "sum", list() | tuple() if all(
            isinstance(g, bool | Demand | AtLeast | Flag) for g in given
        ):
            return Count(tuple(map(truth, given)))
    raise UnknownError
