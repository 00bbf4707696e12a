"""Translates a template with hand-written methods, where fields can give the same verdicts."""

import ast
from decimal import Decimal
from functools import partial
from typing import Any

from studio.errors import InputError, reported
from studio.formats.karenina import conditions, terms, verified
from studio.formats.karenina.conditions import AtLeast, Condition, Demand
from studio.formats.karenina.literals import Literals, name_of, parse, shown
from studio.formats.karenina.methods import Methods
from studio.formats.karenina.operations import exact
from studio.formats.karenina.verified import ParsedTemplate
from studio.scoring import patterns
from studio.scoring.checks import text, trace
from studio.scoring.checks.base import Check
from studio.scoring.normalizers import normalize
from studio.scoring.rules import Rule
from studio.scoring.template import VerifiedField
from studio.scoring.values import Expected, as_stored
from studio.text import quoted

_MAX_RULE_DEPTH = 20
# These hold no value of the judge's.
_NOT_FIELDS = ("id", "correct", "regex")
# Karenina or pydantic would call a method that starts so.
_HOOKS = ("__", "model_", "verify_regex")


def translate(source: str) -> ParsedTemplate:
    """Reads VerifiedFields too. Raises InputError."""
    module = parse(source)
    literals, body = Literals(module), verified.class_body(module)
    methods = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    is_called = any(m.decorator_list or name.startswith(_HOOKS) for name, m in methods.items())
    if not is_called and methods.keys().isdisjoint(verified.HAND_WRITTEN):
        return verified.read_class(body, literals)
    _refuse_other_code(module, body)
    try:
        with reported():
            return _Classic(body, methods, literals).translated()
    except RecursionError:
        raise InputError("Its methods have too many branches.") from None


def _refuse_other_code(module: ast.Module, body: list[ast.stmt]) -> None:
    """Such as a validator, which could change a value before `verify` sees it."""
    for node in [*module.body, *body]:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.ClassDef(name, bases, [], decorator_list=[]) if (
                name != "Config" and not bases[1:]
            ):
                pass
            case ast.FunctionDef(name, decorator_list=[]) if (
                name == "model_post_init" or not name.startswith(_HOOKS)
            ):
                pass
            case ast.Assign([ast.Name()]) if node.col_offset == 0:
                pass
            case ast.AnnAssign(ast.Name(name)) if not name.startswith(("_", "model_")):
                pass
            case _:
                raise InputError(f"Line {node.lineno}: {shown(node)} is code that is never run.")


class _Classic:
    def __init__(
        self, body: list[ast.stmt], methods: dict[str, ast.FunctionDef], literals: Literals
    ) -> None:
        self._body, self._methods, self._literals = body, methods, literals
        self._declared: dict[str, dict[str, Any]] = {}
        self._truths: dict[str, Any] = {}
        self._fields: list[VerifiedField] = []
        self._expected: dict[str, Expected] = {}
        self._warnings: list[str] = []

    def translated(self) -> ParsedTemplate:
        declared = verified.annotated(self._body)
        declared = {name: node for name, node in declared.items() if name not in _NOT_FIELDS}
        known = {name: self._declare(name, node) for name, node in declared.items()}
        attributes = {name: term for name, term in known.items() if term}
        walk = Methods(self._methods, self._literals, attributes | {"correct": self._truths})
        walk.optional = {
            name for name, node in declared.items() if _may_be_none(node, self._literals)
        }
        if "model_post_init" in self._methods:
            walk.call("model_post_init", [None])
        elif "ground_truth" in self._methods:
            walk.call("ground_truth", [])
        members: list[str | Rule] = []
        if "verify" in self._methods:
            members = self._from_method(walk)
        elif self._truths:
            parsed = verified.read_class(self._body, self._literals)
            self._fields, self._expected = list(parsed.template.fields), parsed.expected
            self._warnings += [w for w in parsed.warnings if w.startswith(tuple(self._truths))]
            rule = parsed.template.rule
            members = [rule] if rule else [field.id for field in self._fields]
        elif declared:
            raise InputError("It has fields, but no “verify” method to check them.")
        members += self._from_patterns(walk.attributes.get("regex") or {})
        if not members:
            raise InputError("It passes every response.")
        unused = [name for name in declared if name not in {field.name for field in self._fields}]
        self._warnings += [f"{name}: Nothing checks it, so it was left out." for name in unused]
        if "verify_granular" in self._methods:
            self._warnings.append("The score comes from the weights, not from “verify_granular”.")
        return verified.assembled(self._fields, self._rule(members), self._expected, self._warnings)

    def _declare(self, name: str, node: ast.AnnAssign) -> terms.Term | None:
        call = node.value if isinstance(node.value, ast.Call) else None
        is_verified = call is not None and name_of(call.func) == "VerifiedField"
        nodes = {keyword.arg: keyword.value for keyword in call.keywords} if call else {}
        if call and is_verified:
            nodes |= zip(verified.ARGUMENTS, call.args, strict=False)
        given = {k: self._literals.read(v) for k, v in nodes.items() if k in verified.ARGUMENTS}
        value_type, choices = verified.type_of(node.annotation, self._literals)
        self._declared[name] = {
            "type": value_type,
            "choices": choices,
            "description": given.get("description") or f"The {name.replace('_', ' ')}.",
            "hint": given.get("extraction_hint") or "",
        } | ({"weight": given.get("weight", 1)} if is_verified else {})
        if is_verified:
            self._truths[name] = exact(given.get("ground_truth"))
        # Karenina fills a trace field itself.
        is_trace = repr(given.get("verify_with")).startswith("Trace")
        if is_trace or any(map(_is_compared_loosely, ast.walk(node.annotation))):
            return None
        if value_type in ("list", "number_list"):
            return terms.Items(name, str if value_type == "list" else Decimal)
        kinds = {"boolean": terms.Flag, "number": terms.Number, "integer": terms.Number}
        return kinds.get(value_type, terms.Text)(name)

    def _from_method(self, walk: Methods) -> list[str | Rule]:
        try:
            condition = conditions.simplified(terms.truth(walk.call("verify", [])), walk.optional)
        except terms.UnknownError:
            raise InputError("Its “verify” method gives neither true nor false.") from None
        if condition is False:
            raise InputError("It fails every response.")
        for name in sorted(walk.touched & walk.optional):
            if conditions.holds_without(name, condition):
                raise InputError(f"It may raise an error when {quoted(name)} is None.")
        demands: dict[str, Demand] = {}
        for demand in conditions.demands_in(condition):
            if demand.check is None or demands.setdefault(demand.field, demand) != demand:
                raise InputError(f"No one check covers all that it asks of {quoted(demand.field)}.")
        correct = walk.attributes["correct"]
        for name in (name for name in self._declared if name in demands):
            check, expected = demands[name].check, demands[name].expected
            written = correct.get(name) if isinstance(correct, dict) else None
            # "Lima" reads better than the "lima" that it was turned into.
            if isinstance(check, text.ExactMatch) and isinstance(written, str):
                expected = written if normalize(written, check.normalize) == expected else expected
            _require_among(self._declared[name]["choices"], demands[name])
            self._add(name, check, expected, self._declared[name])
        return [] if condition is True else [_member(condition)]

    def _from_patterns(self, given: object) -> list[str]:
        if not isinstance(given, dict):
            raise InputError("“self.regex” must be a dict.")
        names = []
        for label, settings in given.items():
            for check, expected in _pattern_checks(label, settings):
                name = "".join(c if c.isalnum() else "_" for c in str(label))[:50] or "pattern"
                while name in self._declared or name in names:
                    name += "_too_often" if not expected else "_text"
                self._add(name, check, expected, {"type": "boolean", "reader": "response"})
                names.append(name)
        return names

    def _add(self, name: str, check: Check | None, expected: Any, parts: dict[str, Any]) -> None:
        # Beside VerifiedFields, only those count in the score.
        usual = {"id": name, "name": name, "check": check, "weight": 0 if self._truths else 1}
        self._fields.append(VerifiedField.model_validate(usual | parts))
        if expected is not None:
            self._expected[name] = as_stored(expected)

    def _rule(self, members: list[str | Rule]) -> Rule | None:
        first, rest = members[0], members[1:]
        if isinstance(first, Rule) and not rest and first.mode != "all":
            return first
        if isinstance(first, Rule) and first.mode == "all":
            members = [*first.members, *rest]
        takes_all = set(members) == {field.id for field in self._fields}
        return None if takes_all else Rule(members=tuple(members))


def _require_among(choices: list[str], demand: Demand) -> None:
    """We would take a near miss for the choice that it resembles, and Python would not."""
    if choices and isinstance(check := demand.check, text.ExactMatch | text.OneOf):
        due = [demand.expected] if isinstance(demand.expected, str) else demand.expected
        if not set(due) <= {normalize(choice, check.normalize) for choice in choices}:
            raise InputError(f"It compares {quoted(demand.field)} with what is not a choice.")


def _is_compared_loosely(part: ast.AST) -> bool:
    if isinstance(part, ast.Constant):
        return not isinstance(part.value, str | None)
    return isinstance(part, ast.expr) and name_of(part).lower() in ("set", "tuple", "annotated")


def _may_be_none(node: ast.AnnAssign, literals: Literals) -> bool:
    return any(
        getattr(part, "value", 0) is None or name_of(part) in ("Optional", *literals.constants)
        for part in ast.walk(node.annotation)
        if isinstance(part, ast.expr)
    )


def _member(condition: Condition, depth: int = 0) -> str | Rule:
    if depth > _MAX_RULE_DEPTH:
        raise InputError("Its conditions are nested too deeply.")
    if not isinstance(condition, AtLeast):
        return next(conditions.demands_in(condition)).field
    members = tuple(_member(member, depth + 1) for member in condition.members)
    if condition.is_all or condition.n == 1:
        return Rule(mode="all" if condition.is_all else "any", members=members)
    return Rule(mode="at_least", n=condition.n, members=members)


def _pattern_checks(label: object, settings: object) -> list[tuple[Check, bool]]:
    """Each with whether it must hold."""
    match settings:
        case {"pattern": str(pattern), "expected": due, **rest}:
            # With two groups, a match is a pair, which no text equals.
            gives_text = patterns.compile_pattern(pattern).groups < 2
            match rest.get("match_type", "exact"), due:
                case "count", Decimal() if 0 <= due < 10**6 and due == int(due):
                    counts = [(int(due), True)] * bool(due) + [(int(due) + 1, False)]
                    regex = partial(trace.TraceRegex, pattern=pattern)
                    return [(regex(count_min=n), must) for n, must in counts]
                case ("exact" | "contains") as mode, str() if gives_text:
                    only = mode == "exact"
                    return [(trace.TraceFinds(pattern=pattern, substrings=(due,), only=only), True)]
                case "all", list() if gives_text:
                    return [(trace.TraceFinds(pattern=pattern, substrings=tuple(due)), True)]
    raise InputError(f"No check is certain to do the same as the pattern {quoted(label)}.")
