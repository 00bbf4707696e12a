from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from studio import access
from studio.actions.exports import MEDIA_TYPES
from studio.models import Release, Role
from studio.scoring.question import QuestionContent
from studio.views import exports
from studio.views.benchmarks import benchmark_page
from studio.views.pages import full_url, paginate, query, saying
from studio.views.releases import listing
from verification.actions import links
from verification.exports.allowlist import Level
from verification.exports.report import LEVELS, Report
from verification.exports.restriction import Restricted
from verification.forms.links import LinkForm
from verification.views.results import report_page


@never_cache
def overview(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    form, address = LinkForm(request.POST or None, benchmark, query(request, "to")), ""
    if form.is_valid():
        with saying(request):
            _, token = links.create_link(**form.cleaned_data, by=access.member(request.user))
            address = full_url(request, reverse("shared", args=[token]))
    own = links.links().filter(benchmark=benchmark).order_by("-id")
    return benchmark_page(
        request,
        "releases/links.html",
        benchmark,
        form=form,
        address=address,
        listed=paginate(request, own, links.links()),
        sharers=set(links.sharers(benchmark)),
    )


@require_POST
def revoke(request: HttpRequest, benchmark_id: UUID, link_id: int) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    links.revoke_link(get_object_or_404(benchmark.links, id=link_id), access.member(request.user))
    messages.success(request, "The link no longer works.")
    return redirect("links", benchmark.id)


@login_not_required
@require_safe
@never_cache
def shared(request: HttpRequest, token: str) -> HttpResponseBase:
    link = links.find_link(token)
    response: HttpResponseBase
    if link and link.run:
        response = report_page(Report(link.run, LEVELS[link.level]))
    elif link and link.release:
        response = _release(request, link.release, LEVELS[link.level])
    else:
        response = render(request, "releases/shared.html", status=404)
    response["Referrer-Policy"], response["X-Robots-Tag"] = "no-referrer", "noindex, nofollow"
    return response


@dataclass
class SharedQuestion:
    status: str
    content: QuestionContent


def _release(request: HttpRequest, release: Release, level: Level) -> HttpResponseBase:
    has_answers = level >= Level.ANSWERS
    # No checkpoint, which names its creator and keeps whatever its first file held.
    if has_answers and (extension := query(request, "download")) in MEDIA_TYPES:
        return exports.file_of(release, extension)
    context: dict[str, Any] = {"release": Restricted(release, level), "has_answers": has_answers}
    if level >= Level.QUESTIONS:
        page: dict[str, Any] = listing(request, release)
        questions = (SharedQuestion(status, content) for *_, status, content in page["rows"])
        context["questions"] = [Restricted(question, level) for question in questions]
        context |= {"listed": page["listed"], "extensions": MEDIA_TYPES}
    return render(request, "releases/shared.html", context)
