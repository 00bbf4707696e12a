"""Templates and their fields. A template holds no expected value: questions do."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from studio.scoring import rules
from studio.scoring.base import Spec, UnreadableError, require_distinct
from studio.scoring.checks import AnyCheck
from studio.scoring.checks.judged import Judged
from studio.scoring.checks.lists import SetContainment
from studio.scoring.checks.text import SemanticMatch
from studio.scoring.checks.trace import Trace
from studio.scoring.patterns import Pattern
from studio.scoring.question import FieldOverride, QuestionContent
from studio.scoring.rules import Rule
from studio.scoring.selections import parse_selected_choices
from studio.scoring.values import TYPE_LABELS, Expected, Value, ValueType, read_list, read_value
from studio.text import quoted

MAX_FIELDS = 200

Reader = Literal["extract", "pattern", "response", "reference", "claims"]
_LISTS = ("list", "number_list")


class VerifiedField(Spec):
    id: str = Field(pattern=r"^[\w-]{1,64}$")
    name: str = Field(pattern=r"^\w{1,64}$")
    type: ValueType
    reader: Reader = "extract"
    description: str = ""
    hint: str = ""
    pattern: Pattern | None = None
    # When a choice field lists none, its choices are the letters of the question's options.
    choices: tuple[str, ...] = ()
    check: AnyCheck
    weight: float = Field(1.0, ge=0, le=10**6, allow_inf_nan=False)
    # Reads 2,375 as a decimal and 4.500 as thousands. Stored only if set, which keeps old hashes.
    decimal_comma: bool = Field(False, exclude_if=lambda is_set: not is_set)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if isinstance(self.check, Trace) != (self.reader == "response"):
            raise ValueError("Checks on the whole response, and only they, read the response.")
        if self.reader == "response" and self.type != "boolean":
            raise ValueError("A check on the whole response gives a yes or a no.")
        if isinstance(self.check, Judged):
            if (self.reader, self.type) != (self.check.reader, self.check.types[0]):
                due = f"the reader {self.check.reader} and the type {self.check.types[0]}"
                raise ValueError(f"{self.check.kind} goes with {due}.")
        elif self.reader in ("reference", "claims"):
            raise ValueError(f"{self.check.kind} cannot check what the {self.reader} reader finds.")
        if (self.reader == "pattern") != (self.pattern is not None):
            raise ValueError("A field has a pattern if, and only if, it is read by pattern.")
        if self.reader == "extract" and not self.description.strip():
            raise ValueError("A field that a judge reads needs a description.")
        if (self.type in _LISTS) != (self.check.types[0] in _LISTS):
            kind = TYPE_LABELS[self.type].lower()
            raise ValueError(f"{self.check.kind} cannot check a field of the type “{kind}”.")
        return self

    def overridden(self, override: FieldOverride | None) -> VerifiedField:
        """Raises ValidationError."""
        if override is None:
            return self
        field = self.model_dump()
        # Another kind of check has no use for this one's settings.
        same_kind = override.settings.get("kind", self.check.kind) == self.check.kind
        field["check"] = (field["check"] if same_kind else {}) | override.settings
        field["description"] = override.description or self.description
        return VerifiedField.model_validate(field)

    def override_for(self, own: VerifiedField) -> FieldOverride | None:
        """What gives this field the description and check of `own`."""
        shared, settings = (f.check.model_dump(mode="json") for f in (self, own))
        if own.check.kind == self.check.kind:
            settings = {name: value for name, value in settings.items() if value != shared[name]}
        description = None if own.description == self.description else own.description
        if not description and not settings:
            return None
        return FieldOverride(description=description, settings=settings)

    def choices_for(self, question: QuestionContent) -> dict[str, str]:
        if self.type != "choice":
            return {}
        return dict.fromkeys(self.choices, "") or question.lettered_options()

    def _expects_option_letters(self, question: QuestionContent) -> bool:
        is_exact_set = isinstance(self.check, SetContainment) and self.check.mode == "exact"
        expected = question.expected.get(self.id) if is_exact_set and self.type == "list" else None
        return isinstance(expected, list) and question.lettered_options().keys() >= set(
            expected or [""]
        )

    def parse_value(self, raw: object, question: QuestionContent) -> Value:
        """Return `raw` as a value of the field's type. Raise UnreadableError if it is none."""
        if question.options and self._expects_option_letters(question):
            return parse_selected_choices(read_list(raw), question.lettered_options())
        return read_value(raw, self.type, self.choices_for(question), self.decimal_comma)

    def read_expected(self, expected: Expected | None, question: QuestionContent) -> Any:
        """The expected value as the check compares it. Raises UnreadableError."""
        if isinstance(self.check, Judged):
            self.check.require(question)
        if self.check.expects == "none":
            return None
        several = self.check.expects == "several"
        if expected is None or expected == "" or (several and expected == []):
            raise UnreadableError("The expected value is missing.")
        if self.type == "choice" and not self.choices_for(question):
            raise UnreadableError("Neither the field nor the question lists any choices.")
        raw = read_list(expected) if several and isinstance(expected, list) else [expected]
        operands = [self.check.operand(self.parse_value(item, question)) for item in raw]
        result = operands if several else operands[0]
        self.check.check_expected(result)
        return result

    def sentence(self, expected: Expected | None, question: QuestionContent) -> str:
        return f"Passes with {self.check.accepts(self.read_expected(expected, question))}."


class TemplateContent(Spec):
    fields: tuple[VerifiedField, ...] = Field(min_length=1, max_length=MAX_FIELDS)
    # With no rule, every field must pass.
    rule: Rule | None = None

    @model_validator(mode="after")
    def _fields_are_distinct_and_known(self) -> Self:
        for labels in ([f.name for f in self.fields], [f.id for f in self.fields]):
            require_distinct(labels, "fields")
        named = set(self.rule.field_ids()) if self.rule else set()
        if unknown := named - {field.id for field in self.fields}:
            raise ValueError(f"The pass rule names {quoted(min(unknown))}, which is not a field.")
        return self

    def has_reader(self, reader: Reader) -> bool:
        return any(field.reader == reader for field in self.fields)

    @cached_property
    def needs_judge(self) -> bool:
        return any(field.reader not in ("pattern", "response") for field in self.fields)

    @cached_property
    def needs_embeddings(self) -> bool:
        return any(isinstance(field.check, SemanticMatch) for field in self.fields)

    @cached_property
    def counted_fields(self) -> int:
        return rules.counted_fields(len(self.fields), self.rule)

    @cached_property
    def attainable(self) -> float:
        return rules.attainable([field.weight for field in self.fields], self.rule)

    def share(self, weight: float) -> float:
        """What a weight is worth, as a share of a full score."""
        return weight / self.attainable if self.attainable else 0.0

    def holds(self, passed: dict[str, bool]) -> bool:
        """Whether the pass rule does, given each field's outcome by its id."""
        return self.rule.holds(passed) if self.rule else all(passed.values())

    def rule_sentence(self) -> str:
        return rules.rule_sentence(self.rule, {field.id: field.name for field in self.fields})

    def for_question(self, question: QuestionContent) -> TemplateContent:
        """This template with the question's overrides. Raises ValidationError."""
        if not question.overrides:
            return self
        fields = tuple(f.overridden(question.overrides.get(f.id)) for f in self.fields)
        return TemplateContent(fields=fields, rule=self.rule)

    def problems(self, question: QuestionContent) -> list[str]:
        """Why the question cannot be scored by this template. Empty when it can."""
        problems = [
            f"It needs the attachment in {quoted(name)}, and models are sent text only."
            for name in question.unsent_attachments[:1]
        ]
        for field in self.fields:
            try:
                field.read_expected(question.expected.get(field.id), question)
            except UnreadableError as error:
                problems.append(f"{field.name}: {error}")
        return problems

    def stored(self) -> dict[str, Any]:
        # With defaults, so that changing one in a later release changes no stored template.
        return self.model_dump(mode="json")
