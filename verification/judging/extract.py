"""The `extract` reader: one call in which a judge reports what a response says.

The request is built from descriptions, types and choices. Checks, weights, expected values and
the reference never reach it.
"""

from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from studio.scoring.base import UnreadableError
from studio.scoring.checks.dates import DateMatch
from studio.scoring.numbers import Quantity, find_stated_quantities
from studio.scoring.prompt import with_options
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import ValueType
from studio.text import listed, storable
from verification.judging import guards, quotes
from verification.judging.guards import Guards
from verification.judging.prompts import (
    TAGS_HOLD_DATA,
    TEXT,
    Prompt,
    as_json,
    delimited,
    or_null,
    strict_object,
)
from verification.judging.replies import own_object
from verification.judging.requests import InvalidReplyError, Json, Request

INSTRUCTIONS = f"""\
You read a response to a question and report what the response says, as JSON. You do not answer \
the question, and you do not judge or correct the response: if it is wrong, report it as it \
stands. {TAGS_HOLD_DATA}"""
_PER_FIELD = """\
For each field, "quote" is the few words of the response that the value comes from, copied \
exactly ("" if none), and "value" is the value alone, written as the field asks (null if the \
response gives none).

Fields:
"""
_FORMS: dict[ValueType, str] = {
    "boolean": "true or false",
    "text": "short text",
    "number": "a number",
    "integer": "a number",
    "date": "a date as YYYY-MM-DD, with only the parts and time that the response gives",
    "list": "a list of short texts",
    "number_list": "a list of numbers",
}
# Whole numbers are asked for as numbers too: a schema must not force 22.5 to become 23.
_SCHEMAS: dict[ValueType, Json] = {
    "boolean": {"type": "boolean"},
    "number": {"type": "number"},
    "integer": {"type": "number"},
    "list": {"type": "array", "items": {"type": "string"}},
    "number_list": {"type": "array", "items": {"type": "number"}},
}
_CURRENCY_BEFORE = regex.compile(r"\p{Sc} ?[*_]{0,2}\Z")
_UNIT_AFTER = regex.compile(r"[^\d\n.,;:]{0,30}(?![\p{L}\d])")
_MAX_QUOTE_CHARACTERS = 2000


class _Asked(NamedTuple):
    """All that a judge may know of a field."""

    name: str
    type: ValueType
    description: str
    choices: tuple[str, ...]
    date_format: str | None


class Extraction(NamedTuple):
    # By field id.
    readings: dict[str, Reading]
    tripped: guards.Tripped | None


def request(
    template: TemplateContent, question: QuestionContent, response: str, guarded: Guards = ()
) -> Request:
    asked = tuple(_asked(f, question) for f in template.fields if f.reader == "extract")
    return _prompt(asked, guarded).about(
        delimited("question", with_options(question)), delimited("response", response)
    )


def read(
    reply: str,
    template: TemplateContent,
    question: QuestionContent,
    response: str,
    guarded: Guards = (),
) -> Extraction:
    """Raises InvalidReplyError."""
    fields = [field for field in template.fields if field.reader == "extract"]
    names = [field.name for field in fields]
    judgement = own_object(reply, [*names, *guards.properties(guarded, names)], response)
    if tripped := guards.read(judgement, guarded, names):
        return Extraction({}, tripped)
    return Extraction(
        {f.id: _reading(judgement.get(f.name), f, question, response) for f in fields}, None
    )


def _asked(field: VerifiedField, question: QuestionContent) -> _Asked:
    date_format = field.check.format if type(field.check) is DateMatch else None
    description = f"{field.description} {field.hint}".strip()
    return _Asked(
        field.name, field.type, description, tuple(field.choices_for(question)), date_format
    )


@lru_cache(maxsize=512)
def _prompt(fields: tuple[_Asked, ...], guarded: Guards) -> Prompt:
    lines = "\n".join(f"- {f.name} ({_form(f)}): {f.description}" for f in fields)
    schemas = {field.name: _field_schema(field) for field in fields}
    paragraphs = [INSTRUCTIONS, guards.instructions(guarded, schemas), lines and _PER_FIELD + lines]
    return Prompt(
        "\n\n".join(filter(None, paragraphs)), guards.properties(guarded, schemas) | schemas
    )


def _form(field: _Asked) -> str:
    if field.type == "choice":
        return "one of " + listed((as_json(c) for c in field.choices), "or")
    return f"a date in the format {field.date_format}" if field.date_format else _FORMS[field.type]


def _field_schema(field: _Asked) -> Json:
    value = _SCHEMAS.get(field.type, {"type": "string"})
    if field.choices:
        value = value | {"enum": list(field.choices)}
    return strict_object({"quote": TEXT, "value": or_null(value)})


def _reading(
    entry: object, field: VerifiedField, question: QuestionContent, response: str
) -> Reading:
    if not isinstance(entry, dict) or "value" not in entry:
        raise InvalidReplyError(f"The reply gives no value for {field.name}.")
    value, quote = _storable(entry["value"]), _storable(entry.get("quote") or "")
    if not isinstance(quote, str):
        raise InvalidReplyError(f"The quote for {field.name} is not text.")
    if value is not None:
        _require_type(value, field, question, response)
    # A "no" is often a matter of absence, which nothing can be quoted for.
    needs_quote = bool(quote) or not (value is None or value is False or value in ("", []))
    spans = quotes.locate(quote, response) if needs_quote else []
    if spans and field.type in ("number", "integer") and isinstance(value, int | Decimal):
        value = _restore_quantity(Decimal(value), response, spans[0][0], spans[-1][1])
    return Reading(value, quote, not needs_quote or bool(spans))


def _restore_quantity(number: Decimal, response: str, start: int, end: int) -> Quantity:
    """Return `number` as the response states it in the quote from `start` to `end`.

    The reply schema allows only a JSON number, which drops a unit and rounds a fraction.
    """
    # The judge may have quoted the digits alone.
    before = _CURRENCY_BEFORE.search(response[max(start - 8, 0) : start])
    after = _UNIT_AFTER.match(response, end)
    text = f"{before[0] if before else ''}{response[start:end]}{after[0] if after else ''}"
    # The last one, as in "2/3 = 0.67" and "8 apples cost $8", is the conclusion.
    stated = find_stated_quantities(text[-_MAX_QUOTE_CHARACTERS:], number)
    return [Quantity(number), *stated][-1]


def _require_type(
    value: object, field: VerifiedField, question: QuestionContent, response: str
) -> None:
    try:
        if isinstance(value, bool) and field.type not in ("boolean", "choice"):
            raise UnreadableError
        field.parse_value(value, question)
    except UnreadableError:
        # The response's own words where a number is due are its failure, not the judge's.
        own_words = isinstance(value, str) and field.type != "boolean"
        if not (own_words and quotes.locate(str(value), response)):
            due = _form(_asked(field, question))
            raise InvalidReplyError(f"The value for {field.name} must be {due}, or null.") from None


def _storable(value: object) -> object:
    if isinstance(value, list):
        return [storable(item) if isinstance(item, str) else item for item in value]
    return storable(value) if isinstance(value, str) else value
