from typing import Any

from django import forms

from studio.forms.base import Form
from studio.models import User


class TokenForm(Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “Nightly CI”.")
    days = forms.TypedChoiceField(
        choices=[(30, "30 days"), (90, "90 days"), (365, "A year"), (0, "Until it is revoked")],
        coerce=int,
        initial=90,
        label="Works for",
    )
    read_only = forms.BooleanField(required=False, label="Read only")

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        places = {place.workspace.slug: place for place in user.places}
        self.fields["membership"] = forms.TypedChoiceField(
            choices=[(slug, place.workspace.name) for slug, place in places.items()],
            coerce=places.get,
            label="Workspace",
        )
