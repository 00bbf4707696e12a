"""Karenina's primitives and strategies, as checks and pass rules."""

from typing import Any

from studio.errors import InputError
from studio.formats.karenina.literals import Call
from studio.scoring.checks import CHECKS
from studio.scoring.checks.base import Check
from studio.scoring.numbers import read_number
from studio.scoring.rules import Rule
from studio.text import quoted

_RELATIVE_BY_DEFAULT = ("NumericTolerance", "NumericGraded", "NumericThresholdGraded")
_FLAGS = {"I": "IGNORECASE", "M": "MULTILINE", "S": "DOTALL", "X": "VERBOSE", "A": "ASCII"}
_RULE_MODES = {"AllOf": "all", "AnyOf": "any", "AtLeastN": "at_least"}


def read_check(call: object, warnings: list[str]) -> Check:
    """Raises InputError, or a ValueError (pydantic's among them) for a bad setting."""
    if not isinstance(call, Call) or call.name not in CHECKS:
        raise InputError(f"{quoted(call)} is not a known check.")
    if call.positional:
        raise InputError(f"{call.name} takes its settings by name.")
    check = CHECKS[call.name]
    settings = {"mode": "relative"} if call.name in _RELATIVE_BY_DEFAULT else {}
    for name, value in call.keywords.items():
        if name == "kind" or name not in check.model_fields:
            warnings.append(f"{call.name} has no setting {quoted(name)}, so it was left out.")
        elif value is not None:
            settings[name] = value
    return check.model_validate(_translated(call.name, settings, warnings))


def _translated(kind: str, settings: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
    if kind == "NumericTolerance" and settings["mode"] == "percentage" and "tolerance" in settings:
        settings |= {"mode": "relative", "tolerance": read_number(settings["tolerance"]) / 100}
    if kind == "TraceLength" and settings.get("unit", "chars") not in ("chars", "words"):
        warnings.append(f"The unit {quoted(settings.pop('unit'))} is unknown: characters count.")
    if isinstance(settings.get("normalize"), list):
        settings["normalize"] = [
            step.keywords if isinstance(step, Call) and step.name == "SynonymMap" else step
            for step in settings["normalize"]
        ]
    if isinstance(settings.get("flags"), list):
        settings["flags"] = _flags(settings["flags"], warnings)
    return settings


def _flags(given: list[object], warnings: list[str]) -> list[str]:
    flags = []
    for name in (str(flag).upper() for flag in given):
        if (flag := _FLAGS.get(name, name)) in _FLAGS.values():
            flags.append(flag)
        elif name not in ("U", "UNICODE"):  # Patterns are Unicode anyway.
            warnings.append(f"The pattern flag {quoted(name)} is unknown, so it was left out.")
    return flags


def read_rule(call: object) -> Rule:
    member = _member(call)
    return member if isinstance(member, Rule) else Rule(members=(member,))


def _member(call: object) -> str | Rule:
    match call:
        case Call("FieldCheck", [], {"field": str(name)}):
            return name
        case Call(kind, [], {"conditions": list(conditions)} as given) if kind in _RULE_MODES:
            needed = {"n": given.get("n")} if kind == "AtLeastN" else {}
            members = [_member(condition) for condition in conditions]
            return Rule.model_validate({"mode": _RULE_MODES[kind], "members": members, **needed})
    raise InputError(
        f"{quoted(call)} is neither FieldCheck(field=…) nor AllOf, AnyOf or AtLeastN with "
        "conditions=[…]."
    )
