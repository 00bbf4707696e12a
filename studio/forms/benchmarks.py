from typing import Any

from django import forms

from studio.forms.base import Text
from studio.forms.settings import SettingsForm
from studio.models import Benchmark


class BenchmarkForm(SettingsForm):
    name = forms.CharField(max_length=200)
    description = Text(rows=3, max_length=10_000, help_text="What it measures, and for whom.")


class ApprovalForm(SettingsForm):
    required = forms.BooleanField(required=False)

    def __init__(self, data: Any, benchmark: Benchmark) -> None:
        super().__init__(data, initial={"required": benchmark.requires_approval})
