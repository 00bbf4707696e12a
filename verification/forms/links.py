from typing import Any

from django import forms

from studio.forms.base import Form
from studio.models import Benchmark, Release
from verification.actions.control import visible_runs
from verification.actions.links import MOST_DAYS, USUAL_DAYS
from verification.models import Run, ShareLink


class LinkForm(Form):
    level = forms.ChoiceField(choices=ShareLink.Level.choices, label="It shows")
    days = forms.IntegerField(
        min_value=1, max_value=MOST_DAYS, initial=USUAL_DAYS, label="Days until it expires"
    )
    label = forms.CharField(max_length=200, required=False, label="Who it is for")

    def __init__(self, data: Any, benchmark: Benchmark, chosen: str) -> None:
        super().__init__(data, initial={"subject": chosen})
        runs = visible_runs().filter(benchmark=benchmark).order_by("-number")
        releases = benchmark.releases.order_by("-created_at")
        self.subjects: dict[str, Release | Run] = {str(run.id): run for run in runs}
        self.subjects |= {str(release.id): release for release in releases}
        choices = [
            ("A run's report", [(str(run.id), run.title) for run in runs]),
            ("A release", [(str(r.id), f"Release {r.name}") for r in releases]),
        ]
        self.fields["subject"] = forms.ChoiceField(choices=choices, label="What to share")

    def clean_subject(self) -> Release | Run:
        return self.subjects[self.cleaned_data["subject"]]
