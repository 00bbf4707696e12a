"""Runs each form submission once, however often the browser sends it."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils.crypto import salted_hmac

from studio.views.pages import go_to

TOKEN_FIELD = "submission_token"
CSRF_FIELD = "csrfmiddlewaretoken"
# A process that is killed during a submission blocks its token for this long.
PENDING_SECONDS = 600
COMPLETED_SECONDS = 24 * 3600


class IdempotencyMiddleware:
    """Answer a repeated submission with the first one's redirect, or else with status 409.

    The cache holds the redirect's URL only, because a response body may contain a secret.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if key := getattr(request, "submission_key", None):
            url = response.get("HX-Redirect") or response.get("Location", "")
            # A redirect to an identity provider works only once, and creates nothing here.
            if response.status_code >= 400 or urlsplit(url).netloc:
                cache.delete(key)
            else:
                cache.set(key, url, COMPLETED_SECONDS)
        return response

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *arguments: Any
    ) -> HttpResponse | None:
        is_form = request.method == "POST" and not getattr(view, "csrf_exempt", False)
        if not (is_form and request.user.is_authenticated and (token := _get_token(request))):
            return None
        key = _compute_key(request, token)
        # Some views store the posted values, or render them into the next form.
        data = request.POST.copy()
        data.pop(TOKEN_FIELD, None)
        request.POST = data  # type: ignore[assignment]
        if cache.add(key, "", PENDING_SECONDS):
            request.submission_key = key  # type: ignore[attr-defined]
            return None
        if url := cache.get(key):
            return go_to(request, url)
        return render(request, "409.html", status=409)


def _get_token(request: HttpRequest) -> str:
    """Return the token from static/submissions.js, or a substitute for a post without scripts.

    Django masks the CSRF token differently each time that it renders a page.
    """
    csrf_token = request.POST.get(CSRF_FIELD, "")
    is_masked = len(csrf_token) == CSRF_TOKEN_LENGTH
    return request.POST.get(TOKEN_FIELD, csrf_token if is_masked else "")


def _compute_key(request: HttpRequest, token: str) -> str:
    """Include the body, so that a form that was edited after a failure is a new submission."""
    values = [(name, items) for name, items in request.POST.lists() if name != CSRF_FIELD]
    files = [(file.name, file.size) for _, items in request.FILES.lists() for file in items]
    identity = ascii((request.user.pk, request.path, token, values, files))
    return f"submission:{salted_hmac(__name__, identity, algorithm='sha256').hexdigest()}"
