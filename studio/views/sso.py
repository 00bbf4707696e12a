import logging
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
lazy from allauth.socialaccount.providers.openid_connect import views

UNREACHABLE_MESSAGE = "The single sign-on provider cannot be reached. Try again later."

logger = logging.getLogger(__name__)


@login_not_required
@require_POST
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    response = _step("login", request, provider_id)
    if not response.url.startswith("http"):
        return response  # type: ignore[no-any-return]
    # The content security policy lets no form lead to another site, even by a redirect.
    leaving = render(request, "accounts/leaving.html", {"to": response.url})
    leaving["Refresh"] = f"0; url={response.url}"
    return leaving


@login_not_required
def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _step("callback", request, provider_id)  # type: ignore[no-any-return]


def _step(name: str, request: HttpRequest, provider_id: str) -> Any:
    if not settings.STUDIO_SSO_NAME:
        raise Http404

    try:
        return getattr(views, name)(request, provider_id)
    except (OSError, KeyError) as error:  # It is down, or its address is that of something else.
        logger.error("The single sign-on provider failed: %r", error)
        messages.error(request, UNREACHABLE_MESSAGE)
        return redirect("account_login")
