from typing import Any

from django.http import HttpRequest, HttpResponse

from studio.forms.base import id_in
from studio.views.pages import page
from verification.models import Run


def run_page(request: HttpRequest, template: str, run: Run, **context: Any) -> HttpResponse:
    """For templates that extend runs/base.html."""
    return page(request, template, run.benchmark, run=run, **context)


def number(request: HttpRequest, name: str) -> int | None:
    return id_in(request.GET, name)
