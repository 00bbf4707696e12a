"""What a hand-written method demands of its fields, brought to one check for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from studio.errors import InputError
from studio.scoring.checks import lists, numeric, text
from studio.scoring.checks.base import Check
from studio.text import quoted


@dataclass(frozen=True)
class Demand:
    """With no check, it is that the field is not None."""

    field: str
    check: Check | None = None
    expected: Any = None
    negated: bool = False


@dataclass(frozen=True)
class AtLeast:
    n: int
    members: tuple[Demand | AtLeast, ...]

    @property
    def is_all(self) -> bool:
        return self.n == len(self.members)


Condition = bool | Demand | AtLeast

_NOT_EMPTY = text.RegexMatch(pattern=r"\A.{1}", flags=("DOTALL",))


def at_least(n: int, conditions: Iterable[Condition]) -> Condition:
    given = list(conditions)
    n -= sum(condition is True for condition in given)
    members = [condition for condition in given if not isinstance(condition, bool)]
    if not 0 < n <= len(members):
        return n <= 0
    if len(members) == 1:
        return members[0]
    if 1 < n < len(members):
        return AtLeast(n, tuple(members))
    flat: list[Demand | AtLeast] = []
    for member in members:
        if isinstance(member, AtLeast) and (member.is_all if n > 1 else member.n == 1):
            flat += member.members
        else:
            flat.append(member)
    return AtLeast(len(flat) if n > 1 else 1, tuple(flat))


def every(conditions: Sequence[Condition]) -> Condition:
    return at_least(len(conditions), conditions)


def negation(condition: Condition) -> Condition:
    if isinstance(condition, AtLeast):
        return at_least(len(condition.members) - condition.n + 1, map(negation, condition.members))
    if isinstance(condition, Demand):
        return replace(condition, negated=not condition.negated)
    return not condition


def demands_in(condition: object) -> Iterator[Demand]:
    if isinstance(condition, Demand):
        yield condition
    for member in condition.members if isinstance(condition, AtLeast) else ():
        yield from demands_in(member)


def holds_without(field: str, condition: Condition) -> bool:
    """Whether it can hold when that field is None."""
    if isinstance(condition, AtLeast):
        return sum(holds_without(field, member) for member in condition.members) >= condition.n
    return condition if isinstance(condition, bool) else condition.field != field


def simplified(condition: Condition, optional: set[str]) -> Condition:
    """With no negation, and the demands on one field joined wherever a check can say the same."""
    if isinstance(condition, bool):
        return condition
    if isinstance(condition, Demand):
        return _affirmed(condition, optional) if condition.negated else condition
    whole = at_least(condition.n, [simplified(member, optional) for member in condition.members])
    if not isinstance(whole, AtLeast):
        return whole
    if 1 < whole.n < len(whole.members):
        return _joined(whole.members, whole.n) or whole
    # A check fails on None anyway.
    checks = [m for m in whole.members if isinstance(m, AtLeast) or m.check]
    by_field: dict[object, list[Demand | AtLeast]] = {}
    for place, member in enumerate(whole.members):
        if isinstance(member, AtLeast):
            by_field[place] = [member]
        elif member.check or not whole.is_all or holds_without(member.field, every(checks)):
            by_field.setdefault(member.field, []).append(member)
    members: list[Demand | AtLeast] = []
    for group in by_field.values():
        if whole.is_all:  # Any other check on the field fails an empty text already.
            group = [m for m in group if getattr(m, "check", None) != _NOT_EMPTY] or group[:1]
        joined = len(group) > 1 and _joined(group, len(group) if whole.is_all else 1)
        members += [joined] if joined else group
    return at_least(len(members) if whole.is_all else 1, members)


def _affirmed(demand: Demand, optional: set[str]) -> Demand:
    match check := demand.check:
        case text.BooleanMatch() if demand.field not in optional:
            return Demand(demand.field, check, not demand.expected)
        case numeric.NumericMinimum() | numeric.NumericMaximum():
            is_floor = isinstance(check, numeric.NumericMinimum)
            other = numeric.NumericMaximum if is_floor else numeric.NumericMinimum
            return Demand(demand.field, other(exclusive=not check.exclusive), demand.expected)
    raise InputError(f"It passes when {quoted(demand.field)} is not something, and no check does.")


def _joined(group: Sequence[Demand | AtLeast], n: int) -> Demand | None:
    """One demand that holds when at least `n` of these do."""
    demands = [member for member in group if isinstance(member, Demand)]
    if len(demands) < len(group) or len({demand.field for demand in demands}) > 1:
        return None
    name, checks = demands[0].field, [demand.check for demand in demands]
    values, is_all = [demand.expected for demand in demands], n == len(group)
    bounds = {type(demand.check): demand for demand in demands}
    low, high = bounds.get(numeric.NumericMinimum), bounds.get(numeric.NumericMaximum)
    if low and high and n == len(group) == 2:
        span = {"min": low.expected, "exclusive_min": dict(low.check or {})["exclusive"]}
        span |= {"max": high.expected, "exclusive_max": dict(high.check or {})["exclusive"]}
        return Demand(name, numeric.NumericRange.model_validate(span))
    first = checks[0]
    if isinstance(first, text.ContainsAny) and (is_all or n == 1):
        alike = [c for c in checks if isinstance(c, text.ContainsAny) and not c.substrings[1:]]
        if len(alike) == len(checks) and all(c.normalize == first.normalize for c in alike):
            kind = text.ContainsAll if is_all else text.ContainsAny
            phrases = tuple(check.substrings[0] for check in alike)
            return Demand(name, kind(substrings=phrases, normalize=first.normalize))
    if any(check != first for check in checks):
        return None
    if n == 1 and isinstance(first, text.ExactMatch | numeric.NumericExact):
        return Demand(name, text.OneOf(normalize=getattr(first, "normalize", ())), values)
    if isinstance(first, lists.SetContainment) and first.mode == "superset":
        items = [item for value in values for item in value]
        if is_all:
            return Demand(name, first, items)
        if all(len(value) == 1 for value in values) and len(set(items)) == len(items):
            return Demand(
                name, first.model_copy(update={"mode": "overlap", "min_overlap": n}), items
            )
    return None
