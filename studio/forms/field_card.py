"""One field of a template, with this question's expected value for it."""

import re
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import TypeAdapter, ValidationError

from studio.errors import problems_by_name
from studio.forms import check_settings
from studio.forms.base import Form, Text, fill, items_in, lines, unless_untouched
from studio.scoring.base import UnreadableError
from studio.scoring.checks import CHECKS
from studio.scoring.checks.base import Check
from studio.scoring.checks.judged import Judged
from studio.scoring.checks.trace import Trace
from studio.scoring.lint import Problem, lint_field
from studio.scoring.numbers import read_number
from studio.scoring.question import FieldOverride, QuestionContent
from studio.scoring.template import VerifiedField
from studio.scoring.values import TYPE_LABELS, Expected, read_boolean

# A kind is a value type, or one of the readers that take the response as a whole.
RESPONSE = "response"
_WHOLE = {
    RESPONSE: "Pattern in the text",
    "reference": "Agrees with the reference",
    "claims": "Faithful to the sources",
}
KINDS = {str(kind): label for kind, label in TYPE_LABELS.items()} | _WHOLE
STARTING_KINDS = ["boolean", "text", "number", "date", "list", "choice", *_WHOLE]

_BOOLEAN_KINDS = ("boolean", RESPONSE)
# The values of inputs that a change of kind or check has removed, for when they return.
_STASH = TypeAdapter(dict[str, dict[str, list[str]]], config={"defer_build": True})

_PROMPTS = {
    "boolean": "True if the response says that…",
    "choice": "Which option the response chooses",
    "date": "The date that the response gives for…",
    "list": "The items that the response lists as…",
}


def checks_for(kind: str) -> list[str]:
    def fits(check: type[Check]) -> bool:
        if issubclass(check, Judged):
            return kind == check.reader
        return kind == RESPONSE if issubclass(check, Trace) else kind in check.types

    return [name for name, check in CHECKS.items() if fits(check)]


def new_values(kind: str, name: str) -> dict[str, Any]:
    return {"name": name, "kind": kind, "reader": "extract", "weight": 1}


def with_override(field: VerifiedField, override: FieldOverride | None) -> VerifiedField:
    """Without its settings if the shared check has changed so that they no longer fit."""
    try:
        return field.overridden(override)
    except ValidationError:
        return field.overridden(override and FieldOverride(description=override.description))


def values_of(field: VerifiedField, expected: Expected | None) -> dict[str, Any]:
    kind = field.reader if field.reader in _WHOLE else field.type
    if field.type == "boolean" and expected not in (None, ""):
        expected = "yes" if read_boolean(expected) else "no"
    settings = check_settings.values_of(field.check)
    return {
        **{
            name: getattr(field, name)
            for name in ("name", "reader", "description", "hint", "pattern", "decimal_comma")
        },
        **{f"set_{name}": value for name, value in settings.items()},
        "kind": kind,
        "check": field.check.kind,
        "shown": f"{kind}:{field.check.kind}",
        "weight": f"{field.weight:.15g}",
        "choices": "\n".join(field.choices),
        "expected": "\n".join(expected) if isinstance(expected, list) else expected,
    }


class FieldCard(Form):
    name = forms.CharField(max_length=64, label="Name")
    kind = forms.ChoiceField(choices=list(KINDS.items()), label="Kind")
    weight = forms.FloatField(min_value=0, max_value=10**6, label="Weight")
    own = forms.BooleanField(required=False, label="Description and check for this question only")
    reader = forms.ChoiceField(
        choices=[("extract", "A judge"), ("pattern", "A pattern")], label="Read by"
    )

    def __init__(
        self,
        data: QueryDict,
        prefix: str,
        field_id: str,
        question: QuestionContent,
        before: VerifiedField | None,
    ) -> None:
        super().__init__(data, prefix=prefix)
        self.field_id, self.question, self.before = field_id, question, before
        self.opened = before and with_override(before, question.overrides.get(field_id))
        # As this question has it, which is the template's `shared` field with the `override`.
        self.field: VerifiedField | None = None
        self.shared: VerifiedField | None = None
        self.override: FieldOverride | None = None
        self.expected: Expected | None = None
        self.sentence = self.problem = ""
        self.share: float | None = None
        self.kind_name, self.check_class = self._settle_choices(data)
        self.check_name = self.check_class.__name__
        self._add_inputs()
        if self.kind_name in ("number", "integer", "number_list") and (
            "pattern" in self.fields or self.value_of("decimal_comma")
        ):
            self.fields["decimal_comma"] = forms.BooleanField(
                required=False, label="Decimal comma: 4.500 is 4500, and 4,500 is 4.5"
            )

    def _settle_choices(self, data: QueryDict) -> tuple[str, type[Check]]:
        """After a change of kind or check, starts the inputs that have just appeared."""
        kind = self.value_of("kind") if self.value_of("kind") in KINDS else "text"
        name, (shown_kind, _, shown) = self.value_of("check"), self.value_of("shown").partition(":")
        if name not in checks_for(kind) and not (
            name in CHECKS and (kind, name) == (shown_kind, shown)
        ):
            earlier_checks = self._read_stash().get("checks", {}).get(kind, [])
            name = next((n for n in earlier_checks if n in checks_for(kind)), checks_for(kind)[0])
        changes: dict[str, Any] = {"kind": kind, "check": name, "shown": f"{kind}:{name}"}
        if (kind, name) != (shown_kind, shown):
            changes |= self._switch_inputs(data, (shown_kind, shown), (kind, name))
        if self.value_of("reader") != "pattern":
            changes["reader"] = "extract"
        fill(data, {self.add_prefix(n): value for n, value in changes.items()})
        return kind, CHECKS[name]

    def _read_stash(self) -> dict[str, dict[str, list[str]]]:
        try:
            return _STASH.validate_json(self.value_of("stash"))
        except ValidationError:
            return {}

    def _switch_inputs(
        self, data: QueryDict, before: tuple[str, str], after: tuple[str, str]
    ) -> dict[str, Any]:
        """Return the inputs' values for the (kind, check) `after`, and stash those of `before`."""
        (old_kind, old_check), (kind, check) = before, after
        stash = self._read_stash()
        stash.setdefault("checks", {})[old_kind] = [old_check]
        changes: dict[str, Any] = {}
        if check != old_check:
            old_names = check_settings.inputs(CHECKS[old_check]) if old_check in CHECKS else {}
            stash[old_check] = {n: data.getlist(self.add_prefix(f"set_{n}")) for n in old_names}
            values = check_settings.starting_values(CHECKS[check]) | stash.get(check, {})
            kept_names = old_names if kind == old_kind else {}
            changes |= {f"set_{n}": value for n, value in values.items() if n not in kept_names}
        # A yes or a no is no value of any other kind, and the reverse.
        if kind != old_kind and {kind, old_kind} & set(_BOOLEAN_KINDS):
            old_slot, slot = (k if k in _BOOLEAN_KINDS else "value" for k in (old_kind, kind))
            stash[old_slot] = {"expected": [self.value_of("expected")]}
            changes |= stash.get(slot, {"expected": "yes" if kind in _BOOLEAN_KINDS else ""})
        return changes | {"stash": _STASH.dump_json(stash).decode()}

    def _add_inputs(self) -> None:
        kind, fields = self.kind_name, self.fields
        offered = dict.fromkeys([*checks_for(kind), self.check_name])
        fields["check"] = forms.ChoiceField(
            choices=[(n, CHECKS[n].label) for n in offered], label="Check"
        )
        if kind in _WHOLE:
            del fields["reader"]
        elif self.value_of("reader") == "pattern":
            fields["pattern"] = forms.CharField(
                label="Pattern that takes the value",
                strip=False,
                widget=forms.TextInput({"class": "code", "placeholder": "^Answer: (.+)$"}),
                help_text="The last match counts, and its first group if it has one.",
            )
        else:
            fields["description"] = Text(
                required=True,
                label="What the judge should read",
                placeholder=_PROMPTS.get(kind, "What the response gives as…"),
                help_text="The judge sees this, and never the expected value.",
            )
        if kind == "choice":
            fields["choices"] = Text(
                label="Choices",
                help_text="One per line. Leave empty to use the question's options.",
            )
        if self.check_class.expects != "none":
            fields["expected"] = self._expected_input()
        for name, setting in check_settings.inputs(self.check_class).items():
            # Only translated templates have replacements.
            if name != "replacements" or self.value_of("set_replacements"):
                fields[f"set_{name}"] = setting

    def _expected_input(self) -> forms.Field:
        if self.kind_name in _BOOLEAN_KINDS:
            labels = (
                ("Must be so", "Must not be so") if self.kind_name == RESPONSE else ("Yes", "No")
            )
            choices = [*zip(("yes", "no"), labels, strict=True), ("", "Not decided yet")]
            return forms.ChoiceField(choices=choices, required=False, label="Expected")
        if self._takes_lines():
            label = (
                "Accepted answers" if self.check_class.expects == "several" else "Expected items"
            )
            return Text(rows=3, label=label, help_text="One per line.")
        if len(lines(self.value_of("expected"))) > 1:  # A one-line input would join the lines.
            return Text(rows=3, label="Expected")
        return forms.CharField(required=False, label="Expected")

    def _takes_lines(self) -> bool:
        return self.check_class.expects == "several" or self.kind_name in ("list", "number_list")

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith("set_")]

    def hidden_texts(self) -> list[tuple[str, str]]:
        """What was typed in inputs that are not shown now, so that it is there when they return."""
        names = ("description", "hint", "pattern", "choices", "expected", "shown", "stash")
        return [(self.add_prefix(n), self.value_of(n)) for n in names if n not in self.fields]

    def clean_name(self) -> str:
        name = re.sub(r"[\s-]+", "_", self.cleaned_data["name"])
        if not re.fullmatch(r"\w+", name):
            raise forms.ValidationError("Use only letters, digits and spaces.")
        return name

    def clean(self) -> None:
        if check := self._build_check():
            self._build_field(check)
        else:
            self._check_expected_type()
        if self.errors:
            name, messages = next(iter(self.errors.items()))
            self.problem = (
                f"{self[name].label}: {messages[0]}" if name in self.fields else str(messages[0])
            )

    def _build_check(self) -> Check | None:
        if any(name.startswith("set_") or name == "check" for name in self.errors):
            return None
        cleaned = {
            name.removeprefix("set_"): v
            for name, v in self.cleaned_data.items()
            if name.startswith("set_")
        }
        try:
            return check_settings.build(
                self.check_class, cleaned, self.opened.check if self.opened else None
            )
        except check_settings.SettingError as error:
            self.add_error(f"set_{error.name}", str(error))
        except ValidationError as error:
            self._refuse(error, "set_", otherwise="check")
        return None

    def _build_field(self, check: Check) -> None:
        """Even with other inputs wrong, so that each of them is refused at the same time."""
        cleaned, on_response = self.cleaned_data, self.kind_name in _WHOLE
        by_pattern = "pattern" in self.fields
        description, opened = Text().to_python(self.value_of("description")), self.opened
        pattern = unless_untouched(cleaned.get("pattern", "x"), opened and opened.pattern)
        choices = items_in(cleaned.get("choices", ""), lines, opened.choices if opened else ())
        try:
            field = VerifiedField.model_validate(
                {
                    "id": self.field_id,
                    "name": cleaned.get("name", "unnamed"),
                    "type": check.types[0] if on_response else self.kind_name,
                    "reader": self.kind_name
                    if on_response
                    else "pattern"
                    if by_pattern
                    else "extract",
                    "description": description or ("?" if "description" in self.errors else ""),
                    "hint": self.value_of("hint"),
                    "pattern": pattern if by_pattern else None,
                    "choices": list(dict.fromkeys(choices)),
                    "check": check,
                    "decimal_comma": cleaned.get("decimal_comma", False),
                    "weight": cleaned.get("weight", 1),
                }
            )
        except ValidationError as error:
            self._refuse(error, "", otherwise="check")
            return
        self._read_expected(field)
        self.shared = field
        if cleaned.get("own") and self.before:
            self._keep_own(field, self.before)
        self.field = None if self.errors else field

    def _check_expected_type(self) -> None:
        """With the check's settings wrong, this much can still be said in the same go."""
        typed = self.cleaned_data.get("expected")
        if typed and self.kind_name in ("number", "integer") and not self._takes_lines():
            try:
                read_number(typed)
            except UnreadableError as error:
                self.add_error("expected", str(error))

    def _keep_own(self, field: VerifiedField, before: VerifiedField) -> None:
        if (field.type, field.reader) != (before.type, before.reader):
            self.add_error("own", "A field's kind and reader cannot differ between questions.")
            return
        self.shared = field.model_copy(
            update={"description": before.description, "check": before.check}
        )
        self.override = before.override_for(field)

    def lint(self) -> list[Problem]:
        """The card's sentence already says when the expected value is missing."""
        found = lint_field(self.field, self.expected, self.question) if self.field else ()
        return [problem for problem in found if problem.kind != "missing"]

    def _read_expected(self, field: VerifiedField) -> None:
        typed = self.cleaned_data.get("expected", "")
        stored = self.question.expected.get(self.field_id)
        if typed and field.type == "boolean":
            self.expected = typed == "yes"
        elif typed and self._takes_lines():
            self.expected = items_in(typed, lines, stored if isinstance(stored, list) else [])
        elif isinstance(stored, str) and typed and typed == Text().to_python(stored):
            self.expected = stored
        elif "\n" in typed and not (isinstance(stored, str) and "\n" in stored):
            advice = "Keep one line, or choose a kind or check that takes several."
            self.add_error("expected", f"This check takes one value. {advice}")
            return
        elif typed:
            self.expected = unless_untouched(typed, stored)
        try:
            self.sentence = field.sentence(self.expected, self.question)
        except UnreadableError as error:
            if typed:
                self.add_error("expected", str(error))
            else:  # Saved as a draft.
                self.problem = str(error)

    def _refuse(self, error: ValidationError, prefix: str, otherwise: str) -> None:
        for name, message in problems_by_name(error):
            self.add_error(prefix + name if prefix + name in self.fields else otherwise, message)
