from collections.abc import Iterator, Sequence
from typing import Any

from django import forms

from studio.actions import releases
from studio.actions.releases import Change, Entry
from studio.errors import InputError
from studio.forms.base import Form, Text
from studio.forms.conflicts import Version, differences
from studio.models import Benchmark, QuestionRevision, Role, Status, TemplateRevision, User


class ReleaseForm(Form):
    name = forms.CharField(max_length=releases.MAX_NAME)
    notes = Text(rows=3, max_length=releases.MAX_NOTES)

    def __init__(self, data: Any, benchmark: Benchmark) -> None:
        super().__init__(data, initial={"name": f"v{benchmark.releases.count() + 1}"})
        self.benchmark = benchmark

    def clean_name(self) -> str:
        try:
            return releases.check_name(self.benchmark, self.cleaned_data["name"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def release_choice(benchmark: Benchmark, label: str) -> forms.Field:
    choice: Any = forms.ModelChoiceField(
        benchmark.releases.order_by("-created_at"),
        required=False,
        empty_label="The benchmark as it is now",
        label=label,
    )
    choice.label_from_instance = lambda release: f"Release {release.name}"
    field: forms.Field = choice
    return field


class CopyForm(Form):
    name = forms.CharField(max_length=200, label="Name of the copy")

    def __init__(self, data: Any, benchmark: Benchmark, user: User) -> None:
        super().__init__(data, initial={"name": benchmark.name})
        places = (place.workspace for place in user.places if place.role >= Role.CURATOR)
        self.workspaces = {w.slug: w for w in sorted(places, key=benchmark.workspace.__eq__)}
        choices = [(slug, workspace.name) for slug, workspace in self.workspaces.items()]
        self.fields["workspace"] = forms.ChoiceField(choices=choices, label="To the workspace")
        self.fields["release"] = release_choice(benchmark, "What to copy")


def described(changes: Sequence[Change]) -> Iterator[dict[str, Any]]:
    """Each change with its question's text, and its parts that differ."""
    sides = [entry for change in changes for entry in change[1:] if isinstance(entry, Entry)]
    questions = QuestionRevision.objects.in_bulk([entry.revision for entry in sides])
    templates: dict[Any, TemplateRevision] = TemplateRevision.objects.in_bulk(
        {entry.template_revision for entry in sides} - {None}
    )

    def version(entry: Entry) -> Version:
        template = templates.get(entry.template_revision)
        return questions[entry.revision].content, template.content if template else None

    for change in changes:
        before, after, parts = change.before, change.after, []
        if before and after:
            parts = differences(version(before), version(after))
            if not parts and version(before) != version(after):
                parts.append(("Other details", "As they were", "Changed"))
            if before.status != after.status:
                parts.append(("Status", Status(before.status).label, Status(after.status).label))
        if entry := after or before:
            facts = {"id": change.key, "change": change.kind, "question": version(entry)[0].text}
            yield facts | {"differences": parts}
