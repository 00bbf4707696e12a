"""The REST API's own URLs. They are apart from the site's, so that it need not wait for ninja."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import Resolver404, path, resolve, reverse
from django.views.decorators.http import require_safe

from studio.api import benchmarks, questions, templates
from studio.api.base import reply
from studio.api.root import Api, refuse
from verification.api import results, runs

api = Api()
for _module in (benchmarks, questions, templates, runs, results):
    api.add_router("", _module.router)

_document = cache(api.document)


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return reply(_document(reverse("api", args=[""])))


# Without ninja's last, a root that only raises an error.
urlpatterns = [path("openapi.json", openapi), *api.urls[0][:-1]]


def answer(request: HttpRequest, operation: str) -> HttpResponseBase:
    try:
        view, _, arguments = resolve(f"/{operation}", __name__)
    except Resolver404:
        return refuse(404, f"There is no such address. See {reverse('api-reference')}.")
    response: HttpResponseBase = view(request, **arguments)
    if response.status_code == 405:
        allowed = response["Allow"]
        response = refuse(405, f"This address takes {allowed}.")
        response["Allow"] = allowed
    return response
