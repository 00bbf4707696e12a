"""Reads a template from the Python source of VerifiedFields, without running any of it."""

import ast
from dataclasses import dataclass
from typing import Any

from studio.errors import InputError, reported
from studio.formats.karenina.literals import Call, Literals, assignments, name_of, shown
from studio.formats.karenina.primitives import read_check, read_rule
from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.checks.trace import Trace
from studio.scoring.question import QuestionContent
from studio.scoring.rules import Rule
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected, ValueType, as_stored, read_boolean, read_text
from studio.text import quoted

ARGUMENTS = ("description", "ground_truth", "verify_with", "weight", "extraction_hint")
HAND_WRITTEN = ("verify", "verify_granular", "ground_truth", "model_post_init")
_TYPES: dict[str, ValueType] = {"bool": "boolean", "str": "text", "int": "integer"}
_TYPES |= {"float": "number", "list": "list", "set": "list", "tuple": "list"}
_NUMBERS = ("integer", "number")


@dataclass
class ParsedTemplate:
    template: TemplateContent
    # By field id. A check whose settings say it all has none.
    expected: dict[str, Expected]
    warnings: list[str]


def read_class(body: list[ast.stmt], literals: Literals) -> ParsedTemplate:
    methods = [node.name for node in body if isinstance(node, ast.FunctionDef)]
    warnings = [f"The method {quoted(name)} is never run." for name in methods]
    fields, expected = [], {}
    for name, statement in annotated(body).items():
        call = statement.value
        if not isinstance(call, ast.Call) or name_of(call.func) != "VerifiedField":
            warnings.append(f"{name}: This is not a VerifiedField, so it was left out.")
            continue
        notes: list[str] = []
        with reported(name):
            field, truth = _field(name, statement.annotation, call, literals, notes)
            if field.check.expects != "none":
                expected[name] = _expected(truth, field.check)
        fields.append(field)
        warnings += [f"{name}: {note}" for note in notes]
    if not fields:
        raise InputError("The template has no VerifiedField.")
    with reported():
        strategy = _strategy(body, literals)
        rule = None if strategy is None else read_rule(strategy)
    return assembled(fields, rule, expected, warnings)


def assembled(
    fields: list[VerifiedField],
    rule: Rule | None,
    expected: dict[str, Expected],
    warnings: list[str],
) -> ParsedTemplate:
    with reported():
        template = TemplateContent(fields=tuple(fields), rule=rule)
    if problems := template.problems(QuestionContent(text="?", expected=expected)):
        raise InputError(*problems)
    if not any(field.weight for field in fields):
        warnings.append("Every weight is 0, so every score will be 0.")
    return ParsedTemplate(template, expected, warnings)


def class_body(module: ast.Module) -> list[ast.stmt]:
    """The statements of the one template class, after those that it inherits."""
    bodies: dict[str, list[ast.stmt]] = {"BaseAnswer": []}
    inherited = {"BaseAnswer"}
    for node in module.body:
        if isinstance(node, ast.ClassDef):
            parents = [name for name in map(name_of, reversed(node.bases)) if name in bodies]
            if parents:
                statements = [statement for name in parents for statement in bodies[name]]
                bodies[node.name] = list(dict.fromkeys(statements + node.body))
                inherited.update(parents)
    leaves = bodies.keys() - inherited
    if len(leaves) != 1:
        raise InputError(f"A template defines one subclass of BaseAnswer, not {len(leaves)}.")
    return bodies[leaves.pop()]


def annotated(body: list[ast.stmt]) -> dict[str, ast.AnnAssign]:
    for name, value in assignments([node for node in body if isinstance(node, ast.Assign)]).items():
        if isinstance(value, ast.Call) and name_of(value.func) == "VerifiedField":
            raise InputError(f"{name}: The field needs a type, as in “{name}: str = …”.")
    return {name_of(node.target): node for node in body if isinstance(node, ast.AnnAssign)}


def _strategy(body: list[ast.stmt], literals: Literals) -> object:
    for node in reversed(body):
        if isinstance(node, ast.ClassDef) and node.name == "VerificationStrategy":
            strategy = assignments(node.body).get("verify_strategy")
            return strategy and literals.read(strategy)
    return None


def _field(
    name: str, annotation: ast.expr, call: ast.Call, literals: Literals, warnings: list[str]
) -> tuple[VerifiedField, object]:
    # Other keywords are pydantic's. They change no verdict, and need not be plain values.
    nodes = dict(zip(ARGUMENTS, call.args, strict=False))
    nodes |= {str(k.arg): k.value for k in call.keywords if k.arg in ARGUMENTS}
    for keyword in call.keywords:
        if keyword.arg not in (*ARGUMENTS, "default", "default_factory"):
            warnings.append(f"The argument {quoted(keyword.arg or '**')} has no effect.")
    if missing := [argument for argument in ARGUMENTS[:3] if argument not in nodes]:
        raise InputError(f"VerifiedField needs {quoted(missing[0])}.")
    given = {argument: literals.read(node) for argument, node in nodes.items()}
    if isinstance(given["ground_truth"], Call):
        given |= _default_case(given["ground_truth"])
        warnings.append("The expected value is conditional, and its default is used.")
    check = read_check(given["verify_with"], warnings)
    value_type, choices = type_of(annotation, literals)
    if isinstance(check, Trace) or (value_type == "text" and check.types == ("date",)):
        value_type, choices = check.types[0], []
    parts = {
        "id": name,
        "name": name,
        "type": value_type,
        "reader": "response" if isinstance(check, Trace) else "extract",
        "description": given["description"],
        "hint": given.get("extraction_hint") or "",
        "choices": choices,
        "check": check,
        "weight": given.get("weight", 1.0),
    }
    return VerifiedField.model_validate(parts), given["ground_truth"]


def _default_case(truth: Call) -> dict[str, Any]:
    match truth:
        case Call("ConditionalGroundTruth", _, {"default": Call("GroundTruthCase", [], case)}):
            check = {"verify_with": case["verify_with"]} if case.get("verify_with") else {}
            return {"ground_truth": case.get("value"), **check}
    raise InputError("A ground truth is a plain value, or a ConditionalGroundTruth with a default.")


def _expected(truth: object, check: Check) -> Expected:
    if check.types == ("boolean",):
        try:
            return read_boolean(truth)
        except UnreadableError:
            return bool(truth)
    return "" if truth is None else as_stored(truth)


def type_of(node: ast.expr, literals: Literals, depth: int = 0) -> tuple[ValueType, list[str]]:
    """A field's type and its choices."""
    name, parts = name_of(node), []
    if isinstance(node, ast.Subscript):
        name = name_of(node.value)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        name, parts = "Union", [node.left, node.right]
    elif name in literals.constants:
        name, parts = "Union", [literals.constants[name]]
    if name == "Literal":
        values = [literals.read(part) for part in parts]
        return "choice", [read_text(value) for value in values if value is not None]
    parts = parts[:1] if name == "Annotated" else parts
    literals.spend(1, depth)
    inner = [type_of(p, literals, depth + 1) for p in parts if not isinstance(p, ast.Constant)]
    are_numbers = bool(inner) and all(value_type in _NUMBERS for value_type, _ in inner)
    if name in ("Union", "Optional", "Annotated") and (len(inner) == 1 or are_numbers):
        return inner[0] if len(inner) == 1 else ("number", [])
    if not (value_type := _TYPES.get(name.lower())):
        raise InputError(f"The type {shown(node)} is not supported.")
    return "number_list" if value_type == "list" and are_numbers else value_type, []
