"""Whether the installation can do its work, for a monitor to ask."""

from datetime import timedelta
from uuid import uuid4

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from studio.heartbeat import LAPSE_SECONDS
from studio.models import Worker
from studio.project.celery import broker_answers

_THIS_WORKER = uuid4()


def report_for_work() -> None:
    now = timezone.now()
    if not Worker.objects.filter(id=_THIS_WORKER).update(seen_at=now):
        Worker.objects.filter(seen_at__lt=now - timedelta(hours=1)).delete()
        Worker.objects.create(id=_THIS_WORKER, seen_at=now)


def leave_work() -> None:
    Worker.objects.filter(id=_THIS_WORKER).delete()


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    lately = timezone.now() - timedelta(seconds=LAPSE_SECONDS)
    try:
        workers = Worker.objects.filter(seen_at__gt=lately).count()
    except Error:
        workers = None
    parts = {"database": workers is not None, "broker": broker_answers(), "workers": workers or 0}
    ok = all(parts.values())
    return JsonResponse({"ok": ok} | parts, status=200 if ok else 503)
