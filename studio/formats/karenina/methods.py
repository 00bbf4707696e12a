"""Follows a hand-written method through its syntax tree, with terms in place of values."""

import ast
from dataclasses import replace
from decimal import Decimal
from itertools import chain, pairwise
from typing import Any

from studio.errors import InputError
from studio.formats.karenina import conditions, operations, terms
from studio.formats.karenina.conditions import Condition, Demand, at_least, every, negation
from studio.formats.karenina.literals import Literals, shown
from studio.formats.karenina.terms import Flag, Items, Term, Text, UnknownError, compare, truth

Names = dict[str, Any]
# A statement, or a loop's variable with its next value.
Step = ast.stmt | tuple[str, Any]

_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "=="}
# What reading one node counts for against the limit on a template's size.
_COST = 20


class Methods:
    def __init__(
        self, methods: dict[str, ast.FunctionDef], literals: Literals, attributes: Names
    ) -> None:
        self._methods, self._literals, self.attributes = methods, literals, attributes
        self._fields = {name for name, value in attributes.items() if isinstance(value, Term)}
        self._depth = self._branches = 0
        self.optional: set[str] = set()
        # The fields on which None would raise.
        self.touched: set[str] = set()

    def call(self, name: str, arguments: list[Any]) -> Any:
        given = self._methods[name].args
        names = [argument.arg for argument in given.args]
        if names[:1] != ["self"] or len(names) != len(arguments) + 1 or given.kwonlyargs:
            raise InputError(f"The method “{name}” takes other arguments than it is given.")
        return self._run(
            list(self._methods[name].body), dict(zip(names[1:], arguments, strict=True))
        )

    def _run(self, steps: list[Step], names: Names) -> Any:
        while steps:
            self._literals.spend(_COST + len(steps), self._depth)
            step, *steps = steps
            match step:
                case (str(name), value):
                    names[name] = value
                case ast.Return(value):
                    return value and self._value(value, names)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    names[name] = value and self._value(value, names)
                case ast.Assign([ast.Attribute(ast.Name("self"), name)], value) if (
                    name not in self._fields and not (self._branches or self._depth)
                ):
                    self.attributes[name] = self._value(value, names)
                case ast.If(
                    test, [ast.AugAssign(ast.Name(name), ast.Add(), ast.Constant(1))], []
                ) if names.get(name) == 0 or isinstance(names.get(name), terms.Count):
                    before = names[name].conditions if names[name] else ()
                    names[name] = terms.Count((*before, self.condition(test, names)))
                case ast.If(test, body, otherwise):
                    holds = self.condition(test, names)
                    if not isinstance(holds, bool):
                        return self._either(holds, [*body, *steps], [*otherwise, *steps], names)
                    steps = [*(body if holds else otherwise), *steps]
                case ast.For(ast.Name(name), source, body, []):
                    if not isinstance(values := self._value(source, names), list | tuple | dict):
                        raise _unknown(source)
                    self._literals.spend(len(values) * len(body), self._depth)
                    rounds: list[list[Step]] = [[(name, value), *body] for value in values]
                    steps = list(chain(*rounds, steps))
                case ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Expr(
                    ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "model_post_init"))
                ):
                    pass
                case ast.stmt():
                    raise _unknown(step)
        return None

    def _either(self, holds: Condition, then: list[Step], other: list[Step], names: Names) -> Any:
        self._branches += 1
        results = [self._run(steps, dict(names)) for steps in (then, other)]
        self._branches -= 1
        return operations.choice(holds, *results)

    def condition(self, node: ast.expr, names: Names) -> Condition:
        try:
            return truth(self._value(node, names))
        except UnknownError:
            raise _unknown(node) from None

    def _value(self, node: ast.expr, names: Names) -> Any:
        self._depth += 1
        try:
            value = self._evaluate(node, names)
            size = len(value) if isinstance(value, str | list | tuple) else 0
            size += sum(1 for _ in conditions.demands_in(value)) + len(getattr(value, "steps", ()))
            self._literals.spend(_COST + size, self._depth)
            return value
        except UnknownError, ArithmeticError, LookupError, TypeError, ValueError:
            raise _unknown(node) from None
        finally:
            self._depth -= 1

    def _evaluate(self, node: ast.expr, names: Names) -> Any:
        def value(inner: ast.expr) -> Any:
            return self._value(inner, names)

        def touched(inner: ast.expr) -> Any:
            return self._touch(value(inner))

        match node:
            case ast.Constant():
                return operations.exact(self._literals.read(node))
            case ast.Name(name) if name in names:
                return names[name]
            case ast.Name(name):
                return self._value(self._literals.constants[name], {})
            case ast.Attribute(ast.Name("self"), name):
                return self.attributes[name]
            case ast.List(items):
                return list(map(value, items))
            case ast.Tuple(items):
                return tuple(map(value, items))
            case ast.Set(items):
                return operations.bag(list(map(value, items)))
            case ast.Dict(keys, values) if all(keys):
                written = operations.plain([value(key) for key in keys if key])
                return dict(zip(written, map(value, values), strict=True))
            case ast.Subscript(whole, key):
                return operations.item_of(value(whole), value(key))
            case ast.UnaryOp(ast.Not(), inner):
                return negation(truth(value(inner)))
            case ast.UnaryOp(ast.USub(), inner):
                return Decimal(0) - value(inner)
            case ast.BoolOp(ast.Or(), [inner, ast.Constant("")]) if isinstance(
                text := value(inner), Text
            ):
                return text  # No check passes an empty text, just as none passes None.
            case ast.BoolOp(joint, parts):
                needed = len(parts) if isinstance(joint, ast.And) else 1
                return self._joined(needed, list(map(value, parts)))
            case ast.IfExp(test, then, other):
                return operations.choice(self.condition(test, names), value(then), value(other))
            case ast.Compare(first, signs, others):
                pairs = zip(pairwise(map(value, [first, *others])), signs, strict=True)
                return every([self._compared(left, sign, right) for (left, right), sign in pairs])
            case ast.BinOp(left, sign, right):
                return operations.calculated(touched(left), sign, touched(right))
            case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]):
                return self._each(item, loop, names)
            case ast.SetComp(item, [loop]):
                return operations.bag(self._each(item, loop, names))
            case ast.Call(ast.Attribute(ast.Name("self"), name), given, []):
                return self.call(name, list(map(value, given)))
            case ast.Call(ast.Attribute(owner, name), given, []):
                return operations.method(touched(owner), name, list(map(touched, given)))
            case ast.Call(ast.Name("bool"), [given], []):
                return truth(value(given))
            case ast.Call(ast.Name(name), [given], []) if (
                name not in names | self._literals.constants
            ):
                return operations.function(name, touched(given))
        raise UnknownError

    def _joined(self, needed: int, values: list[Any]) -> Condition:
        condition = at_least(needed, map(truth, values))
        # In Python, `"a" or "b"` is a text, which could go on to be compared.
        if isinstance(condition, bool) and not all(isinstance(v, Condition | Flag) for v in values):
            raise UnknownError
        return condition

    def _touch(self, value: Any) -> Any:
        if isinstance(value, Term):
            self.touched.add(value.field)
        return value

    def _compared(self, left: Any, sign: ast.cmpop, right: Any) -> Condition:
        match sign:
            case ast.In() | ast.NotIn():
                holds = terms.contains(self._touch(right), left)
            case ast.Is() | ast.IsNot() if right is None and isinstance(left, Term):
                holds = negation(Demand(left.field) if left.field in self.optional else True)
            case ast.Is() | ast.IsNot() if isinstance(right, bool) and isinstance(
                left, Flag | bool
            ):
                holds = compare(left, "==", right)
            case ast.Eq() | ast.NotEq():
                holds = compare(left, "==", right)
            case _:
                holds = compare(self._touch(left), _SIGNS[type(sign)], self._touch(right))
        return negation(holds) if isinstance(sign, ast.NotIn | ast.IsNot | ast.NotEq) else holds

    def _each(self, item: ast.expr, loop: ast.comprehension, names: Names) -> Any:
        source = self._touch(self._value(loop.iter, names))
        if not isinstance(loop.target, ast.Name):
            raise UnknownError
        name = loop.target.id
        if isinstance(source, Items) and source.holds is str and not (source.is_set or loop.ifs):
            each = self._value(item, names | {name: Text(source.field, source.steps, True)})
            if isinstance(each, Text) and each.is_item and each.field == source.field:
                return replace(source, steps=each.steps)
        if not isinstance(source, list | tuple | dict):
            raise UnknownError
        scopes = [names | {name: value} for value in source]
        values = [self._value(item, scope) for scope in scopes]
        if not loop.ifs:
            return values
        kept = [every([self.condition(test, scope) for test in loop.ifs]) for scope in scopes]
        return operations.Filtered(kept, values)


def _unknown(node: ast.stmt | ast.expr) -> InputError:
    return InputError(f"Line {node.lineno}: No check is certain to do the same as {shown(node)}.")
