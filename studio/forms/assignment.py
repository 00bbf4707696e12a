"""Choosing a template for a selection, and where its expected values come from."""

from typing import Any

from django import forms
from django.http import QueryDict

from studio.actions.benchmarks import shared_templates
from studio.forms.base import Form, Text
from studio.models import Benchmark, Template
from studio.models.benchmarks import QuestionSet
from studio.scoring import assignment
from studio.scoring.assignment import COLUMN, FIXED, KEEP, REFERENCE, Source
from studio.scoring.base import UnreadableError
from studio.scoring.question import QuestionContent
from studio.scoring.starters import KEY_POINTS, starters
from studio.scoring.template import TemplateContent

SAMPLED, PREVIEWED = 200, 8


class AssignmentForm(Form):
    def __init__(self, data: QueryDict, benchmark: Benchmark, questions: QuestionSet) -> None:
        super().__init__(data, prefix="to")
        self.sample: list[QuestionContent] = [c for _, c in questions[:SAMPLED].contents("id")]
        offered, own = (
            starters(),
            {str(id_): label for id_, label in shared_templates(benchmark)},
        )
        fresh = [
            *((key, name) for key, (name, _) in offered.items()),
            (KEY_POINTS, "Key points with weights"),
        ]
        groups = [
            ("Start from", fresh),
            *([("Shared in this benchmark", list(own.items()))] if own else []),
        ]
        self.fields["choice"] = forms.ChoiceField(choices=groups, label="Template")
        if (chosen := self.value_of("choice")) not in {*offered, *own, KEY_POINTS}:
            chosen = data[self.add_prefix("choice")] = "short_answer"
        self.existing = Template.objects.get(id=int(chosen)) if chosen in own else None
        self.name, starter = offered.get(chosen, ("", None))
        self.template: TemplateContent | None = (
            self.existing.revision.content if self.existing else starter
        )
        if self.template:
            self.labels = {
                f.id: f"Expected {f.name}"
                for f in self.template.fields
                if f.check.expects != "none"
            }
        else:
            self.labels = {KEY_POINTS: "Key points"}
        self._add_sources(data)

    def _add_sources(self, data: QueryDict) -> None:
        columns = list(dict.fromkeys(name for content in self.sample for name in content.metadata))
        places = {
            REFERENCE: "The reference answer",
            **{COLUMN + c: f"The column “{c}”" for c in columns},
        }
        places |= {FIXED: "The same for all"} | ({KEEP: "What it has now"} if self.template else {})
        for field, label in self.labels.items():
            name = f"place-{field}"
            if self.value_of(name) not in places:
                namesake = next(
                    (c for c in columns if f"expected {c}".casefold() == label.casefold()), None
                )
                data[self.add_prefix(name)] = COLUMN + namesake if namesake else REFERENCE
            self.fields[name] = forms.ChoiceField(choices=list(places.items()), label=label)
            if self.value_of(name) == FIXED:
                self.fields[f"fixed-{field}"] = Text(label=f"{label}, for all")

    def source_inputs(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name != "choice"]

    def sources(self) -> dict[str, Source]:
        cleaned = self.cleaned_data
        return {
            f: Source(place=cleaned[f"place-{f}"], fixed=cleaned.get(f"fixed-{f}", ""))
            for f in self.labels
        }

    def preview(self) -> list[dict[str, Any]]:
        return [
            {"text": content.text, **self._outcome(content)} for content in self.sample[:PREVIEWED]
        ]

    def _outcome(self, content: QuestionContent) -> dict[str, list[str]]:
        try:
            if not self.template:
                _, points = assignment.assign_key_points(content, self.sources()[KEY_POINTS])
                return {
                    "rules": [
                        f"{f.description.partition(': ')[2]} (weight {f.weight:g})"
                        for f in points.fields
                    ]
                }
        except UnreadableError as error:
            return {"problems": [f"Left as it is. {error}"]}
        content = assignment.assign(content, self.template, self.sources())
        if problems := self.template.problems(content):
            return {"problems": problems}
        return {
            "rules": [f.sentence(content.expected.get(f.id), content) for f in self.template.fields]
        }
