"""Gives a question a template, with expected values taken from its own columns."""

import re
from contextlib import suppress

from studio.scoring.base import Spec, UnreadableError
from studio.scoring.question import QuestionContent
from studio.scoring.starters import key_points
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected, as_stored, read_list

KEEP, REFERENCE, FIXED, COLUMN = "keep", "reference", "fixed", "column:"


class Source(Spec):
    """Where a field's expected value comes from. A column is a key of the question's metadata."""

    place: str
    fixed: str = ""

    def of(self, question: QuestionContent) -> Expected | None:
        if self.place == REFERENCE:
            return question.reference.strip() or None
        if self.place == FIXED:
            return self.fixed or None
        with suppress(UnreadableError):  # Such as an empty cell, or an object.
            value = as_stored(question.metadata.get(self.place.removeprefix(COLUMN)))
            return (value.strip() or None) if isinstance(value, str) else value
        return None


def assign(
    question: QuestionContent, template: TemplateContent, sources: dict[str, Source]
) -> QuestionContent:
    expected = {}
    for field in template.fields:
        source = sources.get(field.id, Source(place=KEEP))
        value = question.expected.get(field.id) if source.place == KEEP else source.of(question)
        if value is not None and field.check.expects != "none":
            expected[field.id] = _shaped(value, field, source, question)
    return question.model_copy(update={"expected": expected, "overrides": {}})


def assign_key_points(
    question: QuestionContent, source: Source
) -> tuple[QuestionContent, TemplateContent]:
    """Raises UnreadableError if there are none."""
    template = key_points(_items(source.of(question) or []))
    expected = {field.id: True for field in template.fields}
    return question.model_copy(update={"expected": expected, "overrides": {}}), template


def _shaped(
    value: Expected, field: VerifiedField, source: Source, question: QuestionContent
) -> Expected:
    if field.check.expects == "several":
        if source.place == REFERENCE:
            return list(dict.fromkeys([str(value), *question.alternatives]))
        return _items(value)
    if field.type in ("list", "number_list"):
        return read_list(value)
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _items(value: Expected) -> list[str]:
    """Apart by lines or semicolons. A comma is part of an answer or a point."""
    parts = (
        value
        if isinstance(value, list)
        else re.split("\n" if "\n" in str(value) else ";", str(value))
    )
    return [part.strip() for part in parts if part.strip()]
