"""Getting in, and one's own account. Signing in and passwords are allauth's."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from allauth.account import views as allauth
from allauth.account.adapter import get_adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from studio import access
from studio.actions import accounts, members
from studio.errors import InputError
from studio.forms import accounts as forms
from studio.models import Invitation, User


def _form_page(view: Any, form: type, page: str, **more: Any) -> Callable[..., HttpResponse]:
    return view.as_view(form_class=form, template_name=f"accounts/{page}.html", **more)  # type: ignore[no-any-return]


sign_in = _form_page(
    allauth.LoginView,
    forms.SignInForm,
    "sign_in",
    extra_context={"no_account_yet": lambda: accounts.setup_token() is not None},
)
_change_password = _form_page(
    allauth.PasswordChangeView,
    forms.ChangePasswordForm,
    "change_password",
    success_url=reverse_lazy("account"),
)
forgotten_password = _form_page(
    allauth.PasswordResetView, forms.ForgottenPasswordForm, "forgotten_password"
)
new_password = _form_page(
    allauth.PasswordResetFromKeyView,
    forms.NewPasswordForm,
    "new_password",
    success_url=reverse_lazy("account_login"),
)


def change_password(request: HttpRequest) -> HttpResponse:
    if not access.member(request.user).has_usable_password():
        return redirect("account")
    return _change_password(request)


@login_not_required
def reset_requested(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/forgotten_password.html", {"sent": True})


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if (due := accounts.setup_token()) is None:
        return redirect("home")
    if not constant_time_compare(token, due):
        raise Http404
    form = forms.FirstAccountForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, accounts.create_first_account(**form.cleaned_data))
            return redirect("home")
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "accounts/setup.html", {"form": form})


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the link up, since mail scanners and chat previews open links too."""
    if not (invitation := members.find_invitation(token)):
        return render(request, "accounts/join.html", status=404)
    form = forms.SignUpForm(request.POST or None)
    try:
        if request.method == "POST" and isinstance(request.user, User):
            members.accept(invitation, request.user)
            return redirect(invitation.workspace)
        if form.is_valid():
            login(request, _account_for(request, invitation, **form.cleaned_data))
            return redirect(invitation.workspace)
    except InputError as error:
        messages.error(request, str(error))
    if settings.STUDIO_SSO_NAME:
        request.session["invitation"] = invitation.digest
    has_account = User.objects.filter(email=invitation.email).exists()
    context = {"invitation": invitation, "form": form, "has_account": has_account}
    return render(request, "accounts/join.html", context)


def _account_for(request: HttpRequest, invitation: Invitation, name: str, password: str) -> User:
    """Someone who gives the password that they have already means the account that they have."""
    with suppress(ValidationError):  # Too many attempts, which must not keep a newcomer out.
        if User.objects.filter(email=invitation.email).exists() and (
            user := get_adapter().authenticate(request, email=invitation.email, password=password)
        ):
            members.accept(invitation, user)
            return access.member(user)
    return members.sign_up(invitation, name, password)


def account(request: HttpRequest) -> HttpResponse:
    user = access.member(request.user)
    form = forms.NameForm(request.POST or None, initial={"name": user.name})
    if form.is_valid():
        accounts.rename_account(user, form.cleaned_data["name"])
        messages.success(request, "Saved.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})
