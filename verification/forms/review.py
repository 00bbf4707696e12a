"""Starting a queue, and what a reviewer says beside a verdict."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from studio.forms.base import Form, Text, as_typed
from verification.models import Pairing, Review
from verification.reports.explanation import FieldRow
from verification.review.queues import MOST_DRAWN
from verification.review.recording import MAX_NOTE

USUAL_SIZE = 50
# By reader, where the value is not something that the response states.
_MEANINGS = {
    "reference": "Whether it agrees with the reference: yes or no.",
    "claims": "How many of its claims are unsupported.",
    "response": "Whether the check holds: yes or no.",
}


class QueueForm(Form):
    size = forms.IntegerField(min_value=1, max_value=MOST_DRAWN, label="Responses")
    twice = forms.IntegerField(min_value=0, max_value=100, required=False, label="% to two people")
    model = forms.TypedChoiceField(coerce=int, empty_value=None, required=False, label="From")

    def __init__(self, kind: str, pairings: Sequence[Pairing], data: QueryDict | None) -> None:
        super().__init__(data, prefix=kind, initial={"size": USUAL_SIZE, "twice": 0})
        self.kind = kind
        models = {pairing.answering_id: pairing.answering.label for pairing in pairings}
        self.fields["model"].choices = [("", "All models"), *models.items()]  # type: ignore[attr-defined]
        self.has_choice = len(models) > 1

    def options(self) -> dict[str, Any]:
        size, twice, model = (self.cleaned_data[name] for name in ("size", "twice", "model"))
        return {"kind": self.kind, "size": size, "twice": (twice or 0) / 100, "answering_id": model}


class DetailsForm(Form):
    """Each field's input starts with what was read, and changing it makes a correction."""

    cause = forms.ChoiceField(
        choices=[("", "None"), *Review.Cause.choices],
        required=False,
        label="Cause, if you differ from the judge",
    )
    note = Text(max_length=MAX_NOTE, label="Note")
    # The response's latest review when the form was rendered.
    last_seen_id = forms.IntegerField(required=False)

    def __init__(self, rows: Sequence[FieldRow], own: Review | None, data: QueryDict | None):
        super().__init__(data, initial={"cause": own.cause, "note": own.note} if own else {})
        self._read = {row.field.name: as_typed(row.outcome.value) for row in rows}
        corrected = own.corrections if own else {}
        for row in rows:
            name, meaning = row.field.name, _MEANINGS.get(row.field.reader, "")
            initial = as_typed(corrected.get(name, row.outcome.value))
            self.fields[f"value-{name}"] = Text(1, label=name, initial=initial, help_text=meaning)

    def values(self) -> list[forms.BoundField]:
        return [self[f"value-{name}"] for name in self._read]

    def corrections(self) -> dict[str, str]:
        return {
            name: typed
            for name, read in self._read.items()
            if f"value-{name}" in self.data
            and (typed := self.cleaned_data[f"value-{name}"]) != Text().clean(read)
        }
