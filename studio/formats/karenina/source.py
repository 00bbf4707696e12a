"""Writes a template as Python source for Karenina. Users' text is only ever a literal."""

import keyword
import re
import unicodedata
import warnings
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ValidationError

from studio.formats.karenina.trace_header import adapt_check
from studio.scoring.base import UnreadableError
from studio.scoring.checks import CHECKS, judged, lists, text, trace
from studio.scoring.checks.base import Check
from studio.scoring.normalizers import Normalizer, SynonymMap, cased_plainly, normalize
from studio.scoring.numbers import write_number
from studio.scoring.question import QuestionContent
from studio.scoring.rules import Rule
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected, read_value
from studio.text import listed

Warn = Callable[[str], None]

_ANNOTATIONS = {"boolean": "bool", "number": "float", "integer": "int"}
_ANNOTATIONS |= {"list": "list[str]", "number_list": "list[float]"}
_RULES = {"all": "AllOf", "any": "AnyOf", "at_least": "AtLeastN"}
_STEPS = ("lowercase", "strip", "remove_punctuation", "collapse_whitespace")
_OUR_SETTINGS = ("kind", "ignore_case", "ignore_spaces")
# A field's name would hide any of these from the rest of its class.
_TAKEN = {"correct", "id", "regex", "ground_truth", "self", "Config", "VerificationStrategy"}
_TAKEN |= {"Literal", "VerifiedField", "SynonymMap", "FieldCheck", *_RULES.values(), *CHECKS}
_TAKEN |= {"bool", "str", "int", "float", "list", *dir(BaseModel)}
_PLACEHOLDER = (
    'class Answer(BaseAnswer):\n    """Answer template for: ',
    '..."""\n\n    response: str = Field(description="The answer response")\n\n'
    "    def verify(self) -> bool:\n"
    "        # Default template: returns False to indicate custom verification needed\n"
    "        return False\n",
)


def placeholder(question: str) -> str:
    """What Karenina holds for a question with no template."""
    start = question[:50]
    if re.search(r'"""|[\\\r]', start):
        start = start.replace("\\", "\\\\").replace('"', '\\"').replace("\r", "\\r")
    return start.join(_PLACEHOLDER)


def is_placeholder(source: str) -> bool:
    source = source.replace("\r\n", "\n").strip()
    start, end = _PLACEHOLDER[0], _PLACEHOLDER[1].rstrip()
    is_short = len(source) <= len(start) + len(end) + 100
    return not source or (is_short and source.startswith(start) and source.endswith(end))


def write_template_source(
    template: TemplateContent, question: QuestionContent, warn: Warn = lambda note: None
) -> str:
    """What Karenina lacks is written as its nearest equivalent, and `warn` is told."""
    names = _names(template)
    used, lines = {"BaseAnswer", "VerifiedField"}, []
    for field in template.fields:
        try:
            own = field.overridden(question.overrides.get(field.id))
        except ValidationError:
            own = field
        if names[field.id] != field.name:
            warn("A field's name cannot be used in Python, so Karenina sees another.")
        lines += _field(names[field.id], own, question, used, warn)
    if template.rule:
        rule = _rule(template.rule, names, used)
        lines += ["", "    class VerificationStrategy:", f"        verify_strategy = {rule}"]
    primitives = used & {*CHECKS, "SynonymMap"}
    head = ["from typing import Literal", ""] if "Literal" in used else []
    for module, imported in (("entities", used - primitives), ("primitives", primitives)):
        head += [
            f"from karenina.schemas.{module} import {', '.join(sorted(imported - {'Literal'}))}"
        ]
    return "\n".join([*head, "", "", "class Answer(BaseAnswer):", *lines, ""])


def _names(template: TemplateContent) -> dict[str, str]:
    def is_usable(name: str) -> bool:
        is_reserved = name in _TAKEN or keyword.iskeyword(name)
        is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        return is_plain and not is_reserved and not name.startswith(("_", "model_", "verify"))

    names = {field.id: field.name for field in template.fields if is_usable(field.name)}
    for field in template.fields:
        name = "field_" + re.sub(r"[^A-Za-z0-9_]", "", field.name)[:50]
        while field.id not in names and name in names.values():
            name += "_"
        names.setdefault(field.id, name)
    return names


def _field(
    name: str, field: VerifiedField, question: QuestionContent, used: set[str], warn: Warn
) -> list[str]:
    choices = field.choices_for(question)
    truth = _truth(field, question.expected.get(field.id), choices)
    check, truth = _nearest(field, truth, warn)
    check = adapt_check(check, warn)
    annotation = "bool" if isinstance(check, text.YesOrNo) and truth is True else ""
    if choices:
        used.add("Literal")
        annotation = f"Literal[{', '.join(map(repr, choices))}]"
    arguments = {
        "description": repr(_description(field, question, warn)),
        "ground_truth": _literal(truth, used),
        "verify_with": _call(check, used, warn),
        "weight": "" if field.weight == 1 else repr(field.weight),
        "extraction_hint": field.hint and repr(field.hint),
        # Karenina has no judge fill such a field, and refuses it without a default.
        "default": "False" if field.reader == "response" else "",
    }
    return [
        f"    {name}: {annotation or _ANNOTATIONS.get(field.type, 'str')} = VerifiedField(",
        *(f"        {argument}={value}," for argument, value in arguments.items() if value),
        "    )",
    ]


def _truth(field: VerifiedField, expected: Expected | None, choices: dict[str, str]) -> Any:
    def typed(raw: object) -> Any:
        value = read_value(raw, field.type, choices, field.decimal_comma)
        if field.type == "number_list" and isinstance(value, list):
            return [float(item) for item in value]
        # Karenina compares a float as text with its ".0".
        return float(value) if isinstance(value, Decimal) and as_float else value

    as_float = field.type == "number" and field.check.types[0] in ("text", "choice")
    if expected is None or field.check.expects == "none":
        return None
    try:
        if field.check.expects == "several":
            return [
                typed(item) for item in (expected if isinstance(expected, list) else [expected])
            ]
        return typed(expected)
    except UnreadableError:  # A draft.
        return None


def _nearest(field: VerifiedField, truth: Any, warn: Warn) -> tuple[Check, Any]:
    match check := field.check:
        case judged.Judged():
            return text.BooleanMatch(), True
        case text.OneOf():
            steps = _steps(check.normalize, warn)
            accepted = [normalize(_as_text(answer), steps) for answer in truth or ()]
            others = dict.fromkeys(accepted[1:], accepted[0]) if accepted else {}
            steps += [SynonymMap(mapping=others)] if others else []
            return text.ExactMatch(normalize=tuple(steps)), truth[0] if truth else None
        case trace.TraceFinds():
            warn("Karenina only looks for the phrases that a pattern must find.")
            each = "".join(f"(?=.*{re.escape(phrase)})" for phrase in check.substrings)
            return trace.TraceRegex.model_construct(pattern=rf"(?s)\A{each}"), truth
        case text.SemanticMatch():
            warn("Karenina fails every answer that is checked by “Means the same”.")
        case lists.SetContainment() if check.ignore_case or check.ignore_spaces:
            warn("Karenina compares a list's items exactly, case and spaces included.")
    return check, truth


def _as_text(value: object) -> str:
    return write_number(value) if isinstance(value, Decimal) else str(value)


def _description(field: VerifiedField, question: QuestionContent, warn: Warn) -> str:
    if field.reader == "reference":
        warn("Karenina compares with the reference through a yes/no field, not with your prompt.")
        answers = listed((f"“{answer}”" for answer in question.accepted_answers()), "or")
        return f"True if the response gives this answer, in any wording: {answers}"
    if field.reader == "claims":
        warn("Karenina asks once whether the sources support a response, not claim by claim.")
        return "True if the sources in the question support every claim in the response."
    if field.reader == "pattern":
        warn("Karenina has a judge read the values that a pattern reads here.")
        return f"{field.description} The last match of this pattern: {field.pattern}".strip()
    return field.description if field.description.strip() else field.check.label


def _call(check: Check, used: set[str], warn: Warn) -> str:
    used.add(check.kind)
    settings: dict[str, Any] = {}
    for name, value in check:
        # Karenina's default modes are not ours.
        is_default = name != "mode" and value == type(check).model_fields[name].default
        if name not in _OUR_SETTINGS and not is_default:
            settings[name] = _steps(value, warn) if name == "normalize" else value
    if "pattern" in settings and not _is_standard(settings["pattern"]):
        warn("A pattern uses syntax that Python's re lacks, so Karenina fails its field.")
    return f"{check.kind}({', '.join(f'{n}={_literal(v, used)}' for n, v in settings.items())})"


@lru_cache(maxsize=256)
def _is_standard(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(re.compile(pattern))
    except re.error, RecursionError, OverflowError, ValueError:
        return False


def _steps(steps: tuple[Normalizer, ...], warn: Warn) -> list[Normalizer]:
    theirs = cased_plainly(steps)
    theirs = [step for step in theirs if step in _STEPS or isinstance(step, SynonymMap)]
    if len(theirs) < len(steps):
        warn("Karenina cannot ignore accents or articles, or replace text, so it is stricter.")
    return theirs


def _literal(value: object, used: set[str]) -> str:
    if isinstance(value, SynonymMap):
        used.add("SynonymMap")
        return f"SynonymMap(mapping={value.mapping!r})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(item, used) for item in value)}]"
    if isinstance(value, float | Decimal):
        written = repr(value) if isinstance(value, float) else write_number(value)
        # Python has no literal for these, and Karenina takes a number as text.
        return repr(written) if abs(float(written)) == float("inf") else written
    return repr(value)


def _rule(rule: Rule | str, names: dict[str, str], used: set[str]) -> str:
    used.add("FieldCheck" if isinstance(rule, str) else _RULES[rule.mode])
    if isinstance(rule, str):
        return f"FieldCheck(field={names[rule]!r})"
    needed = f"n={rule.n}, " if rule.mode == "at_least" else ""
    conditions = ", ".join(_rule(member, names, used) for member in rule.members)
    return f"{_RULES[rule.mode]}({needed}conditions=[{conditions}])"
