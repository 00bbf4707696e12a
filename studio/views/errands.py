from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from studio import access
from studio.models import Errand, Role
from studio.views.pages import go_to, page, whole_or


def wait(request: HttpRequest, errand_id: UUID) -> HttpResponse:
    errand = access.load(
        request.user, Errand.objects.all(), "workspace", Role.CURATOR, id=errand_id
    )
    if errand.status == Errand.Status.FINISHED:
        messages.success(request, errand.message)
        return go_to(request, errand.next_url)
    return page(
        request, whole_or(request, "errand.html", "errand"), errand.workspace, errand=errand
    )
