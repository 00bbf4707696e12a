"""promptfoo's test tables: assertions in `__expected` columns, and `__metadata:` columns."""

import math
import re
from collections import Counter
from decimal import Decimal
from functools import lru_cache
from typing import Any

import regex
from pydantic import ValidationError

from studio.formats.limits import MAX_CELL_CHARACTERS, RowError
from studio.formats.records import Record
from studio.formats.rows import NamedTemplate
from studio.scoring.rules import Rule
from studio.scoring.template import MAX_FIELDS, TemplateContent, VerifiedField
from studio.scoring.values import Expected
from studio.text import quoted

ASSERTION = re.compile(r"__expected\d*")
METADATA = "__metadata:"

_WITH_VALUE = (
    "similar(?::(?:cosine|dot|euclidean)(?=[(:]))?|"
    "equals|i?contains(?:-[a-z]+)?|regex|starts-with|fn|eval|javascript|python"
    "|ruby|file|grade|llm-rubric|g-eval|factuality|model-graded-[a-z]+|answer-relevance|webhook"
    "|context-[a-z]+|classifier|moderation|levenshtein|rouge-n|bleu|gleu|meteor|latency|cost"
    "|perplexity(?:-score)?|is-[a-z-]+|select-best|finish-reason|word-count|guardrails|pi"
)
_TYPED = re.compile(rf"(not-)?({_WITH_VALUE})(?:\(([\d.]+)\))?(?::(.*))?", re.DOTALL)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_RESERVED_ROLES = {"__prefix": "prefix", "__suffix": "suffix", "__threshold": "threshold"}
_RESERVED_ROLES |= {"__provideroutput": "response:providerOutput"}
_SETTING = re.compile(r"__config:(__expected\d*):threshold")
_PHRASE = re.compile(r'\s*+(?:"((?:[^"\\]|\\.|"")*+)"\s*+(?=,|\Z)|((?:\\,|[^,])*+))', re.DOTALL)


def get_reserved_role(column: str) -> str | None:
    name = column.lower()
    return "assertion_settings" if _SETTING.fullmatch(name) else _RESERVED_ROLES.get(name)


def parse_threshold(cell: str) -> Decimal | None:
    if not (text := cell.strip().replace(",", ".")):
        return None
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or Decimal(text) > 1:
        raise RowError(f"The threshold {quoted(cell)} is not a number from 0 to 1.")
    return Decimal(text)


def apply_setting(assertion: str, column: str, setting_column: str, value: str) -> str:
    """Apply the `__config:` cell `value` to `assertion`, if `setting_column` targets `column`."""
    setting = _SETTING.fullmatch(setting_column.lower())
    negated, kind, _, text = parsed(assertion)
    if not setting or setting[1] not in ("__expected", column.lower()) or kind != "similar":
        return assertion
    threshold = parse_threshold(value)
    return assertion if threshold is None else f"{'not-' * negated}{kind}({threshold}):{text}"


def with_variables(assertion: str, record: Record) -> str:
    uses = Counter(_VARIABLE.findall(assertion))
    if sum(len(str(record.get(name, ""))) * n for name, n in uses.items()) > MAX_CELL_CHARACTERS:
        raise RowError("With its variables filled in, an assertion holds more than 1 MB.")
    return _VARIABLE.sub(lambda found: str(record.get(found[1], found[0])), assertion.strip())


def parsed(assertion: str) -> tuple[bool, str, str | None, str]:
    """Whether it is negated, its type, its threshold and its value."""
    if not (typed := _TYPED.fullmatch(assertion)):
        return False, "equals", None, assertion
    return bool(typed[1]), typed[2], typed[3], (typed[4] or "").strip()


@lru_cache(maxsize=1024)
def equivalent(assertion: str) -> tuple[VerifiedField, Expected] | None:
    """A field that passes just when the assertion does, and its expected value."""
    negated, kind, threshold, value = parsed(assertion)
    name = ("not_" * negated + kind).replace("-", "_")
    field: dict[str, Any] = {"id": name, "name": name, "type": "boolean", "reader": "response"}
    expected: Expected = not negated
    if not value or "{{" in value or value.startswith("file://"):
        return None
    if kind == "contains":
        field["check"] = {"kind": "TraceContains", "substring": value}
    elif kind == "similar" and not negated:
        field |= {"type": "text", "reader": "pattern", "pattern": r"(?s)\A.+"}
        field["check"], expected = {"kind": "SemanticMatch", "threshold": threshold or 0.8}, value
    elif pattern := _pattern(kind, value):
        field["check"] = {"kind": "TraceRegex", "pattern": pattern}
    else:
        return None
    try:
        return VerifiedField.model_validate(field), expected
    except ValidationError:
        return None


def _pattern(kind: str, value: str) -> str | None:
    literal = regex.escape(value, literal_spaces=True)
    phrases = [regex.escape(phrase, literal_spaces=True) for phrase in _split_phrases(value)]
    pattern = {
        "regex": value,
        "equals": rf"\A\s*{literal}\s*\Z",
        "starts-with": rf"\A{literal}",
        "contains": literal,
        "contains-any": "|".join(phrases),
        "contains-all": r"\A" * bool(phrases) + "".join(rf"(?=[\s\S]*{p})" for p in phrases),
    }.get(kind.replace("icontains", "contains"))
    return f"(?i){pattern}" if pattern and kind.startswith("icontains") else pattern


@lru_cache(maxsize=1024)
def template_of(
    assertions: tuple[str, ...], threshold: Decimal | None = None
) -> tuple[NamedTemplate | None, dict[str, Expected]]:
    """`threshold` is the share of the assertions that must pass. By default, all must."""
    fields: list[VerifiedField] = []
    expected = {}
    for field, value in filter(None, map(equivalent, assertions)):
        name = f"{field.name}_{len(fields) + 1}" if field.name in expected else field.name
        fields.append(field.model_copy(update={"id": name, "name": name}))
        expected[name] = value
    if len(fields) > MAX_FIELDS:
        raise RowError(f"There are more than {MAX_FIELDS} assertions.")
    if not fields:
        return None, expected
    required = len(fields) if threshold is None else math.ceil(threshold * len(fields))
    rule = Rule(mode="at_least", n=required, members=tuple(expected))
    content = TemplateContent(fields=tuple(fields), rule=rule if required < len(fields) else None)
    return NamedTemplate(content, ""), expected


def _split_phrases(value: str) -> list[str]:
    """Split at commas. A phrase in double quotes keeps its commas and loses its quotes."""
    phrases = (
        re.sub(r'\\(["\\])|"(")', r"\1\2", inner) or bare.replace("\\,", ",").strip()
        for inner, bare in _PHRASE.findall(value)
    )
    return list(filter(None, phrases))


def split(cell: str) -> list[str]:
    items = (item.replace("\\,", ",").strip() for item in re.split(r"(?<!\\),", cell))
    return list(filter(None, items))


def with_plain_names(metadata: Record) -> Record:
    plain = {}
    for column, cell in metadata.items():
        name = column[len(METADATA) :].removesuffix("[]")
        if not column.lower().startswith(METADATA) or name in metadata or name in plain:
            plain[column] = cell
        else:
            plain[name] = split(cell) if column.endswith("[]") and isinstance(cell, str) else cell
    return plain
