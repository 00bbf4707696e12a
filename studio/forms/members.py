from typing import Any

from django import forms

from studio.forms.base import Form
from studio.forms.settings import SettingsForm
from studio.models import Benchmark, Membership, Role


class WorkspaceForm(SettingsForm):
    name = forms.CharField(max_length=100)
    restricts_new_benchmarks = forms.BooleanField(
        required=False,
        label="New benchmarks start open to named members only",
        help_text="At first, only the maker and the owners can see one.",
    )


class RoleForm(Form):
    role = forms.TypedChoiceField(
        choices=Role.choices, coerce=lambda value: Role(int(value)), initial=Role.CURATOR
    )


class InvitationForm(RoleForm):
    email = forms.EmailField(max_length=254)


class AudienceForm(SettingsForm):
    open_to = forms.ChoiceField(choices=[("workspace", ""), ("named", "")])
    named = forms.ModelMultipleChoiceField(Membership.objects.none(), required=False)

    def __init__(self, data: Any, benchmark: Benchmark) -> None:
        named_ids = list(benchmark.named_members.values_list("membership", flat=True))
        open_to = "named" if benchmark.restricted else "workspace"
        super().__init__(data, initial={"open_to": open_to, "named": named_ids})
        self.fields["named"].queryset = benchmark.workspace.memberships.all()  # type: ignore[attr-defined]

    def chosen(self) -> list[Membership] | None:
        return list(self.cleaned_data["named"]) if self.cleaned_data["open_to"] == "named" else None
