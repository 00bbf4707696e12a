"""From what was read in a response to its outcome and weighted score."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import fsum
from typing import Any

from studio.scoring import patterns
from studio.scoring.base import UncheckableError, UnreadableError
from studio.scoring.checks.judged import Claim
from studio.scoring.checks.lists import SetContainment
from studio.scoring.checks.text import SemanticMatch
from studio.scoring.checks.trace import Trace
from studio.scoring.choices import list_equal_choices
from studio.scoring.numbers import Quantity, parse_quantity
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.typography import list_unwrapped_forms
from studio.scoring.values import Expected, Value, as_stored, parse_quantities
from studio.text import listed, quoted

NO_ANSWER = "no_answer"


@dataclass(slots=True)
class Reading:
    """What a reader found for one field. A value of None means that the response states none."""

    value: object
    quote: str = ""
    quote_found: bool = True
    similarity: float | None = None
    # The judge's own, where it gives a verdict rather than a value.
    reason: str = ""
    claims: list[Claim] | None = None
    # The response's answer in the judge's words, where `value` is only a verdict on it.
    stated_answer: str = ""


@dataclass(slots=True)
class FieldOutcome:
    name: str
    weight: float
    expected: Expected | None
    value: Expected | None = None
    quote: str = ""
    quote_found: bool = True
    # None when the check could not run.
    passed: bool | None = None
    credit: float = 0.0
    note: str = ""
    # Shares of a full score. Over a result's fields they add up to its score, and to the rest.
    earned: float = 0.0
    lost: float = 0.0
    claims: list[Claim] | None = None
    # The field failed because no value of its type was found, and not because one was wrong.
    no_answer: bool = False
    stated_answer: str = ""

    @classmethod
    def of(cls, stored: dict[str, Any]) -> FieldOutcome:
        outcome = cls(**stored)
        outcome.claims = stored["claims"] and [Claim(**claim) for claim in stored["claims"]]
        return outcome


@dataclass(slots=True)
class Verdict:
    outcome: str
    score: float | None
    fields: list[FieldOutcome]
    reason: str = ""
    detail: str = ""


def unscored(reason: str, detail: str = "", fields: list[FieldOutcome] | None = None) -> Verdict:
    return Verdict("unscored", None, fields or [], reason, detail)


def score(
    template: TemplateContent,
    question: QuestionContent,
    response: str,
    readings: Mapping[str, Reading],
) -> Verdict:
    """`readings` holds, by field id, what a judge read. The other fields are read here."""
    outcomes, fault = [], None
    for field in template.fields:
        outcome = FieldOutcome(field.name, field.weight, question.expected.get(field.id))
        outcomes.append(outcome)
        try:
            expected = _expected(field, question)
            reading = readings.get(field.id) or read_without_judge(field, response)
            _check(field, question, reading, expected, outcome)
        except UncheckableError as error:
            outcome.note = str(error)
            fault = fault or (error.reason, f"{field.name}: {error}")
    if fault:
        return unscored(*fault, outcomes)
    passed = {f.id: bool(o.passed) for f, o in zip(template.fields, outcomes, strict=True)}
    # With no claims a response is neither faithful nor unfaithful, but other fields may decide.
    claimless = {field_id: True for field_id, reading in readings.items() if reading.claims == []}
    if template.holds(passed) != template.holds(passed | claimless):
        for outcome in outcomes:
            outcome.passed = None if outcome.claims == [] else outcome.passed
        return unscored("no_claims", "The judge found no claim in the response.", outcomes)
    weighted_score = _weigh(template, outcomes)
    if template.holds(passed):
        return Verdict("passed", weighted_score, outcomes)
    failures = [outcome for outcome in outcomes if not outcome.passed]
    if failures and all(outcome.no_answer for outcome in failures):
        detail = f"{failures[0].name}: {failures[0].note}"
        return Verdict("failed", weighted_score, outcomes, NO_ANSWER, detail)
    return Verdict("failed", weighted_score, outcomes)


def forfeited(
    template: TemplateContent, question: QuestionContent, reason: str, detail: str
) -> Verdict:
    """Fails every field unread."""
    outcomes = [
        FieldOutcome(field.name, field.weight, question.expected.get(field.id), passed=False)
        for field in template.fields
    ]
    for outcome in outcomes:
        outcome.no_answer = reason == NO_ANSWER
    return Verdict("failed", _weigh(template, outcomes), outcomes, reason, detail)


def read_without_judge(field: VerifiedField, response: str) -> Reading:
    if isinstance(field.check, Trace):
        return Reading(*field.check.holds(response))
    if field.pattern is None:
        raise UncheckableError("no_judge", "No judge read this field.")
    found = patterns.last_match(field.pattern, response, whole_words=field.type == "choice")
    return Reading(*found) if found else Reading(None)


def _expected(field: VerifiedField, question: QuestionContent) -> Any:
    try:
        return field.read_expected(question.expected.get(field.id), question)
    except UnreadableError as error:
        raise UncheckableError("invalid_expected_value", str(error)) from None


def _check(
    field: VerifiedField,
    question: QuestionContent,
    reading: Reading,
    expected: Any,
    outcome: FieldOutcome,
) -> None:
    outcome.quote, outcome.quote_found = reading.quote, reading.quote_found
    outcome.note, outcome.claims = reading.reason, reading.claims
    outcome.stated_answer = reading.stated_answer
    try:
        if reading.value is None or (reading.value == "" and field.reader == "pattern"):
            raise UnreadableError("The response does not state this.")
        if reading.claims == []:
            raise UnreadableError("The response makes no claim.")
        if isinstance(reading.value, str):
            outcome.value = reading.value  # Shown as read even if it is not of the field's type.
        typed = field.parse_value(reading.value, question)
        outcome.value = as_stored(typed)
        operands = [reading.claims or field.check.operand(typed)]
    except UnreadableError as error:
        outcome.passed, outcome.no_answer, outcome.note = False, True, str(error)
        return
    if isinstance(field.check, SemanticMatch):
        if reading.similarity is None:
            raise UncheckableError("no_embeddings", "This check needs an embedding model.")
        operands, outcome.note = (
            [reading.similarity],
            f"The similarity is {reading.similarity:.3f}.",
        )
    elif conflict := _describe_unit_conflict(field, reading.value, outcome.expected):
        outcome.passed, outcome.note = False, conflict
        return
    else:
        operands += map(field.check.operand, _list_equal_values(field, question, reading, typed))
    outcome.passed = any(field.check.passes(operand, expected) for operand in operands)
    credit = field.check.credit(operands[0], expected)
    outcome.credit = float(outcome.passed) if credit is None else credit


def _list_equal_values(
    field: VerifiedField, question: QuestionContent, reading: Reading, value: Value
) -> list[Value]:
    """Return the other values that say the same as `value`."""
    if field.type == "choice":
        return [*list_equal_choices(str(value), field.choices_for(question))[1:]]
    # A pattern takes the sentence's punctuation and emphasis along, which a judge leaves out.
    is_lenient = getattr(field.check, "normalize", ()) or isinstance(field.check, SetContainment)
    if field.reader == "pattern" and field.type in ("text", "list") and is_lenient:
        forms = list_unwrapped_forms(str(reading.value))[1:]
        return [field.parse_value(form, question) for form in forms]
    return []


def _describe_unit_conflict(field: VerifiedField, raw: object, expected: Expected | None) -> str:
    """Return why a unit in the value `raw` is not the expected one, or "" if none differs."""
    if field.type not in ("number", "integer", "number_list") or field.check.expects == "none":
        return ""

    def parse(value: object) -> list[Quantity]:
        if field.type == "number_list" or isinstance(value, list):
            return parse_quantities(value, field.decimal_comma)
        return [parse_quantity(value, field.decimal_comma)]

    for number, unit in (quantity for quantity in parse(raw) if quantity.unit):
        candidates = parse(expected)
        expected_units = [c.unit for c in candidates if len(candidates) == 1 or c.number == number]
        if unit and expected_units and all(u and u.conflicts_with(unit) for u in expected_units):
            names = listed(dict.fromkeys(quoted(u.text) for u in expected_units if u), "or")
            return f"The unit is {quoted(unit.text)}, and the expected unit is {names}."
    return ""


def _weigh(template: TemplateContent, outcomes: list[FieldOutcome]) -> float:
    best_first = sorted(outcomes, key=lambda o: o.weight * o.credit, reverse=True)
    counted = best_first[: template.counted_fields]
    for outcome in counted:
        outcome.earned = template.share(outcome.weight * outcome.credit)
    # fsum is exact, so the order of fields cannot move a score, or lift it past 1.
    total = template.share(fsum(outcome.weight * outcome.credit for outcome in counted))
    if shortfall := fsum(outcome.weight * (1 - outcome.credit) for outcome in outcomes):
        for outcome in outcomes:
            outcome.lost = (1 - total) * outcome.weight * (1 - outcome.credit) / shortfall
    return total
