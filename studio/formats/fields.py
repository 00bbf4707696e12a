"""The template that a table's columns make, for rows that bring none of their own."""

import re
from contextlib import suppress

from pydantic import ValidationError

from studio.errors import InputError, problems_by_path
from studio.formats import cells
from studio.formats.answers import FIELD, JUDGED, AnswerColumn
from studio.formats.columns import Roles
from studio.formats.limits import Problems
from studio.formats.rows import Answer, Draft, NamedTemplate, TableOptions
from studio.scoring.base import UnreadableError
from studio.scoring.checks.numeric import NumericTolerance
from studio.scoring.checks.text import BooleanMatch
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected


def field_name(column: str) -> str:
    name = re.sub(r"^expected[\W_]+", "", column.strip().lower())
    return re.sub(r"\W+", "_", name).strip("_")[:64] or "value"


class ColumnFields:
    """Is shown every row, then settles on a template, and then gives expected values."""

    def __init__(self, roles: Roles, options: TableOptions) -> None:
        self._answers = AnswerColumn(options)
        self._columns = {name: AnswerColumn(TableOptions(), "text") for name in roles.expected}
        self._yes_or_no = set(roles.expected)
        self._tolerant = {name for name, setting in roles.settings if setting == "tolerance"}
        # Beside columns of expected values, the answer is usually prose for people to read.
        wanted = options.check or options.answer_pattern or FIELD in dict(roles.settings.keys())
        self._checks_answer = bool(wanted or not roles.expected) and FIELD not in roles.expected
        self._is_asked_for = bool(options.check and (roles.answer or roles.alternatives))
        self.needs_answers = options.check != "faithful"
        if not self.needs_answers and not roles.source:
            raise InputError(
                "Faithfulness is checked against a source. Name its column (--source)."
            )
        self.template: NamedTemplate | None = None
        self.warnings: list[str] = []

    def see(self, draft: Draft) -> None:
        if draft.answer:
            self._answers.see(draft.line, draft.answer)
        for name, answer in _answers_in(draft).items():
            self._columns[name].see(draft.line, answer)
            if answer.value.lower() not in ("yes", "no", "true", "false"):
                self._yes_or_no.discard(name)

    def settle(self, problems: Problems) -> None:
        fields: list[VerifiedField] = []
        try:
            if self._checks_answer and (
                self._answers.count or self._is_asked_for or not self.needs_answers
            ):
                fields += self._answers.settle(problems).fields
                self.warnings += self._answers.warnings
            fields += [self._field(name, problems) for name in self._columns]
            fields = [self._with_tolerance(field) for field in fields]
            self.template = NamedTemplate(TemplateContent(fields=tuple(fields))) if fields else None
        except ValidationError as error:
            why = problems_by_path(error)[0]
            raise problems.error(f"The columns make no template. {why}") from None

    def expected(self, draft: Draft) -> dict[str, Expected]:
        values = {}
        if draft.answer and self._checks_answer and self._answers.kind not in JUDGED:
            values[FIELD] = self._answers.expected(draft.answer)
        for name, answer in _answers_in(draft).items():
            is_yes = answer.value.lower() in ("yes", "true")
            values[name] = (
                is_yes if name in self._yes_or_no else self._columns[name].expected(answer)
            )
        return values

    @property
    def compares_with_reference(self) -> bool:
        return self._answers.kind == "reference"

    def reread(self, answer: Answer) -> None:
        """Gives a position as its letter, and a number as the rest of its column has it."""
        if self.template and self._checks_answer and not self._answers.is_literal:
            with suppress(UnreadableError):
                value = self._answers.expected(answer)
                answer.value = ", ".join(value) if isinstance(value, list) else str(value)

    def _field(self, name: str, problems: Problems) -> VerifiedField:
        column = self._columns[name]
        [field] = column.settle(problems).fields
        words = name.replace("_", " ")
        description = f"What the response gives for “{words}”, without any explanation."
        parts = dict(field) | {"id": name, "name": name, "description": description}
        if name in self._yes_or_no and column.count:
            description = f"Whether the response says yes to “{words}”."
            parts |= {"type": "boolean", "check": BooleanMatch(), "description": description}
        else:
            self.warnings += [f"{name}: {warning}" for warning in column.warnings]
        return VerifiedField.model_validate(parts)

    def _with_tolerance(self, field: VerifiedField) -> VerifiedField:
        if field.name not in self._tolerant:
            return field
        if field.type != "number":
            raise InputError(f"{field.name} has an allowed difference, but is not all numbers.")
        check = NumericTolerance.model_validate({"tolerance": 0})
        return field.model_copy(update={"check": check})


def _answers_in(draft: Draft) -> dict[str, Answer]:
    answers = {}
    for name, cell in draft.expected.items():
        if accepted := cells.as_texts(cells.unpacked_texts(cell) or cell, "expected value"):
            answers[name] = Answer(accepted[0].strip(), accepted[1:], [])
    return answers
