"""OpenID Connect. Slow to import, and imported only where it is set up.

The provider's word lets someone into the account that it was linked to, or uses an invitation to
make a new one. It never opens an account merely for having the same address.
"""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect

from studio.actions import members
from studio.errors import InputError
from studio.models import User
from studio.text import digest, storable
from studio.views.sso import UNREACHABLE_MESSAGE

logger = logging.getLogger(__name__)


class Provider(OpenIDConnectProvider):
    def extract_uid(self, data: dict[str, Any]) -> str:
        # Another provider may give the same number to another person.
        return digest([self.app.settings["server_url"], super().extract_uid(data)])


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        try:
            email = _verified_address(sociallogin)
            if sociallogin.state.get("process") == "connect":
                if email != getattr(request.user, "email", None):
                    raise InputError(f"The provider knows you as {email}, not by this address.")
            elif not sociallogin.is_existing:
                _sign_up(request, sociallogin, email)
        except InputError as error:
            _refuse(request, str(error))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        **_: Any,
    ) -> None:
        if exception:
            logger.warning("Single sign-on failed: %s", exception)
        if isinstance(exception, OSError):
            _refuse(request, UNREACHABLE_MESSAGE)
        _refuse(request, "Single sign-on did not finish. Try again.")

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return redirect("account").url


def _verified_address(login: SocialLogin) -> str:
    claims = login.account.extra_data
    if len({claims[part].get("sub") for part in ("id_token", "userinfo") if part in claims}) > 1:
        raise InputError("The provider named two different people.")
    for address in login.email_addresses:
        if address.verified:
            return str(address.email).lower()
    raise InputError("The provider has not verified your email address.")


@transaction.atomic
def _sign_up(request: HttpRequest, login: SocialLogin, email: str) -> None:
    invitations = members.open_invitations().filter(email=email).order_by("id")
    opened = invitations.filter(digest=request.session.get("invitation", "")).first()
    if not opened and User.objects.filter(email=email).exists():
        raise InputError(
            "Sign in with your password, then link single sign-on on your account's page. "
            "If you are new here, open your invitation's link first."
        )
    if not (invitation := opened or invitations.first()):
        raise InputError(f"{email} has no invitation. Ask an owner of the workspace for one.")
    name = storable(str(login.account.get_provider_account().get_user_data().get("name") or email))
    login.user = login.account.user = members.sign_up(invitation, name[:150], None)
    login.account.save()
    login.state["next"] = invitation.workspace.get_absolute_url()


def _refuse(request: HttpRequest, why: str) -> NoReturn:
    messages.error(request, why)
    back = "account" if request.user.is_authenticated else "account_login"
    raise ImmediateHttpResponse(redirect(back))
