import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers

from studio.actions import activity

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger("studio.requests")


def page_headers(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        with activity.acting(lambda: request.user):
            response = get_response(request)
        is_form = "Studio-Form" in request.headers  # Posted by static/requests.js.
        # A script would follow a redirect to the sign-in page, and put that over what was typed.
        if (is_form or "HX-Request" in request.headers) and _requires_sign_in(request):
            response = HttpResponse(status=401)
        elif is_form and response.status_code == 302:
            # The browser goes there itself, or the script would use up the page's messages.
            response.status_code, response["HX-Redirect"] = 200, response["Location"]
        patch_vary_headers(response, ["HX-Request"])
        return response

    return handle


def _requires_sign_in(request: HttpRequest) -> bool:
    view = request.resolver_match and request.resolver_match.func
    return not request.user.is_authenticated and getattr(view, "login_required", True)


def log_requests(get_response: Handler) -> Handler:
    """Never the query, which may hold a search or a single sign-on code."""

    def handle(request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        response = get_response(request)
        if logger.isEnabledFor(logging.INFO) and not request.path.startswith("/static/"):
            facts = {
                "method": request.method,
                "path": request.path,
                "status": response.status_code,
                "milliseconds": round(1000 * (time.monotonic() - started)),
                # Only if the page has loaded it: the database may be what failed.
                "user": getattr(getattr(request, "_cached_user", None), "pk", None),
                "address": request.META.get("REMOTE_ADDR"),
            }
            logger.info("request", extra={"facts": facts})
        return response

    return handle
