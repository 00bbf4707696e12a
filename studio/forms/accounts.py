from typing import Any

from allauth.account import forms as allauth
from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db import transaction

from studio.actions.tokens import revoke_all_tokens, tokens_of
from studio.forms.base import Form
from studio.text import counted

PASSWORD_HELP = "At least 8 characters."


class NameForm(Form):
    name = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "name"}))


class SignUpForm(NameForm):
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=PASSWORD_HELP,
    )


class FirstAccountForm(SignUpForm):
    email = forms.EmailField(max_length=254, help_text="For signing in.")


class _Plain(Form):
    """One of allauth's forms, in the words and the look of ours."""

    LABELS = {
        "oldpassword": "Current password",
        "password1": "New password",
        "password2": "New password again",
    }

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, field in self.fields.items():
            field.label = self.LABELS.get(name, field.label)
            field.help_text = PASSWORD_HELP if name == "password1" else ""
            field.widget.attrs.pop("placeholder", None)
        next(iter(self.fields.values())).widget.attrs["autofocus"] = True


class SignInForm(_Plain, allauth.LoginForm):
    pass


class ChangePasswordForm(_Plain, allauth.ChangePasswordForm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if token_count := tokens_of(self.user).count():
            label = f"Also revoke my {counted(token_count, 'API token')}"
            self.fields["revoke_tokens"] = forms.BooleanField(
                required=False, initial=True, label=label
            )

    @transaction.atomic
    def save(self) -> None:
        super().save()
        if self.cleaned_data.get("revoke_tokens"):
            revoke_all_tokens(self.user)


class ForgottenPasswordForm(_Plain, allauth.ResetPasswordForm):
    pass


class NewPasswordForm(_Plain, allauth.ResetPasswordKeyForm):
    @transaction.atomic
    def save(self) -> None:
        super().save()
        revoke_all_tokens(self.user)
