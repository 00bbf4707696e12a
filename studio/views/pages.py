"""What every page needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from studio import access
from studio.errors import InputError
from studio.forms.base import typed
from studio.models import Benchmark, Role, Workspace

PAGE_SIZE = 50
_ABLE = {"may_review": Role.REVIEWER, "may_edit": Role.CURATOR, "may_manage": Role.OWNER}


def page(
    request: HttpRequest, template: str, place: Workspace | Benchmark, **context: Any
) -> HttpResponse:
    workspace = place.workspace if isinstance(place, Benchmark) else place
    known: dict[str, Any] = {"workspace": workspace}
    if isinstance(place, Benchmark):
        known["benchmark"] = place
    known |= {name: access.may(request.user, workspace, role) for name, role in _ABLE.items()}
    return render(request, template, known | context)


def to_change(request: HttpRequest, role: Role = Role.CURATOR) -> Role:
    """For a page that any member can read, and that takes `role` to post to."""
    return role if request.method == "POST" else Role.VIEWER


def full_url(request: HttpRequest, path: str) -> str:
    """For a link that is sent to someone: the operator's address, over one that a visitor gave."""
    return (
        f"{settings.STUDIO_URL}{path}" if settings.STUDIO_URL else request.build_absolute_uri(path)
    )


def is_partial(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def whole_or(request: HttpRequest, template: str, part: str) -> str:
    return f"{template}#{part}" if is_partial(request) else template


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if is_partial(request) else redirect(url)


@contextmanager
def saying(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Tells the person, on the next page, how the action inside went."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, success)


def query(request: HttpRequest, name: str) -> str:
    return typed(request.GET, name)


def paginate(
    request: HttpRequest,
    rows: QuerySet[Any],
    detailed: QuerySet[Any] | None = None,
    slow: bool = False,
) -> Page:
    """Skips through ids alone, which an index holds, and then loads only the page's rows.

    A `slow` filter, such as a search, is run once for both the count and the page.
    """
    every_id = rows.values_list("pk", flat=True)
    current = Paginator(list(every_id) if slow else every_id, PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    ids = list(current.object_list)
    found = (rows.model._base_manager.all() if detailed is None else detailed).in_bulk(ids)
    current.object_list = [found[pk] for pk in ids if pk in found]
    return current
