"""A question's text, reference, tags and expected values, edited in its row of the grid."""

from django import forms
from django.http import QueryDict

from studio.actions.concurrent_edits import load_base_version
from studio.actions.questions import Edit
from studio.formats.expectations import following_the_answer
from studio.forms import question
from studio.forms.base import Text, as_typed, items_in, lines
from studio.models import Question
from studio.scoring.base import UnreadableError

# Past this, the editor is the better place.
FIELDS_SHOWN = 6


class RowForm(question.QuestionForm):
    based_on = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, row: Question) -> None:
        prefix = f"row{row.pk}"
        base = load_base_version(row, data.get(f"{prefix}-based_on", "") if data else row.state)
        self.content = content = base.content
        self.template = base.template
        fields = self.template.for_question(content).fields if self.template else ()
        self.checked = {
            f"expected-{f.id}": f for f in fields[:FIELDS_SHOWN] if f.check.expects != "none"
        }
        initial = {name: as_typed(content.expected.get(f.id)) for name, f in self.checked.items()}
        initial |= question.values_of(content) | {"based_on": row.state}
        super().__init__(data, initial=initial, prefix=prefix)
        self.fields = {
            name: self.fields[name] for name in ("text", "reference", "tags", "based_on")
        }
        self.fields |= {
            name: Text(rows=1, label=f"Expected {f.name}") for name, f in self.checked.items()
        }
        self.expected = dict(content.expected)

    def expected_inputs(self) -> list[forms.BoundField]:
        return [self[name] for name in self.checked]

    def clean(self) -> None:
        for name, field in self.checked.items():
            if (text := self.cleaned_data.pop(name, "")) == self.fields[name].to_python(
                self.initial[name]
            ):
                continue
            stored = self.expected.pop(field.id, None)
            if text:
                is_list = field.check.expects == "several" or field.type in ("list", "number_list")
                items = items_in(text, lines, stored if isinstance(stored, list) else ())
                self.expected[field.id] = items if is_list else text
                try:
                    field.read_expected(self.expected[field.id], self.content)
                except UnreadableError as error:
                    self.add_error(name, str(error))

    def edit(self) -> Edit:
        changes = self.changes(self.content) | {"expected": self.expected}
        based_on = str(changes.pop("based_on"))
        content = self.content.model_copy(update=changes)
        return Edit(
            following_the_answer(self.content, content, self.template), self.template, based_on
        )
