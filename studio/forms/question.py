"""The question itself: its text, its reference, and what goes with them."""

import re
from collections.abc import Callable
from typing import Any

from django import forms

from studio.forms.base import Form, Text, items_in, lines
from studio.scoring.question import QuestionContent

MAX_CHARACTERS = 1_000_000
MAX_OPTIONS = 26

_BETWEEN_PASSAGES = re.compile(r"^-{3,}[ \t]*$", re.MULTILINE)


def _at(separator: re.Pattern[str]) -> Callable[[str], list[str]]:
    return lambda text: list(filter(None, map(str.strip, separator.split(text))))


# For each part that is a list: what joins its items in an input, and what takes them apart.
_LISTS: dict[str, tuple[str, Callable[[str], list[str]]]] = {
    "alternatives": ("\n", lines),
    "options": ("\n", lines),
    "passages": ("\n---\n", _at(_BETWEEN_PASSAGES)),
    "tags": (", ", _at(re.compile(","))),
}


def values_of(content: QuestionContent) -> dict[str, str]:
    joined = {name: joint.join(getattr(content, name)) for name, (joint, _) in _LISTS.items()}
    return {"text": content.text, "reference": content.reference} | joined


class QuestionForm(Form):
    text = Text(
        rows=4,
        required=True,
        max_length=MAX_CHARACTERS,
        label="Question",
        placeholder="What the model is asked",
    )
    reference = Text(
        max_length=MAX_CHARACTERS,
        label="Reference answer",
        help_text="A judge sees it only through a field that compares with it.",
    )
    tags = forms.CharField(required=False, max_length=10_000, help_text="Separated by commas.")
    alternatives = Text(label="Other right answers", help_text="One per line.")
    options = Text(
        rows=3, help_text="For multiple choice, one per line. They are lettered A, B, C…"
    )
    passages = Text(
        rows=3,
        max_length=MAX_CHARACTERS,
        label="Source passages",
        help_text="Shown to the model. Put --- on a line between two.",
    )

    def clean_options(self) -> str:
        if len(lines(self.cleaned_data["options"])) > MAX_OPTIONS:
            raise forms.ValidationError(f"A question can have at most {MAX_OPTIONS} options.")
        return str(self.cleaned_data["options"])

    def changes(self, before: QuestionContent | None) -> dict[str, Any]:
        """Only the parts that were edited: an input cannot carry every stored text unchanged."""
        shown = values_of(before) if before else {}
        edited = {
            name: text
            for name, text in self.cleaned_data.items()
            if name not in shown or text != self.fields[name].to_python(shown[name])
        }
        for name in edited.keys() & _LISTS.keys():
            items = items_in(edited[name], _LISTS[name][1], getattr(before, name, ()))
            edited[name] = tuple(dict.fromkeys(items) if name == "tags" else items)
        return edited
