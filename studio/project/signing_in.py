"""How allauth is to behave here."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import ratelimit
from django.http import HttpRequest

from studio import mail
from studio.actions.accounts import reset_path
from studio.models import User
from studio.views.pages import full_url


class Adapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "That email and password do not match an account.",
        "too_many_login_attempts": "Too many attempts have failed. Try again in five minutes.",
        "enter_current_password": "That is not your current password.",
    }

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        super().pre_authenticate(request, **credentials)
        # A password that opens one of an address's accounts has been tried on the others too.
        email = credentials["email"].lower()
        shared = User.objects.filter(email=email).count() > 1
        if shared and not ratelimit.consume(request, action="shared_address", key=email):
            raise self.validation_error("too_many_login_attempts")

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        link = full_url(self.request, reset_path(user))
        mail.send("password_reset", user.email, {"user": user, "link": link})

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *more: Any, **options: Any
    ) -> None:
        if not template.endswith("logged_in.txt"):  # The page itself shows that.
            super().add_message(request, level, template, *more, **options)
