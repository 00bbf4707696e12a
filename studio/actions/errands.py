"""Hands long work to a worker. As with runs, the database is the queue and Celery the doorbell."""

import logging
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.db import connections
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from studio.actions import activity
from studio.errors import InputError
from studio.heartbeat import LAPSE_SECONDS, beating
from studio.models import Benchmark, Errand, User, Workspace

MAX_ATTEMPTS = 3

logger = logging.getLogger(__name__)


def submit(
    function: Callable[..., str],
    title: str,
    place: Benchmark | Workspace,
    by: User | None,
    next_url: str,
    **arguments: Any,
) -> Errand:
    """A worker calls `function(errand, **arguments)`, and again from the start after a crash.

    It gives a sentence for the person or raises InputError, and may change `errand.next_url`.
    """
    return Errand.objects.create(
        workspace=place.workspace if isinstance(place, Benchmark) else place,
        benchmark=place if isinstance(place, Benchmark) else None,
        title=title,
        function=f"{function.__module__}.{function.__qualname__}",
        arguments=arguments,
        next_url=next_url,
        created_by=by,
    )


def _unattended() -> QuerySet[Errand]:
    lapsed = timezone.now() - timedelta(seconds=LAPSE_SECONDS)
    return Errand.objects.filter(
        Q(status=Errand.Status.QUEUED) | Q(status=Errand.Status.RUNNING, renewed_at__lt=lapsed)
    )


def sweep() -> None:
    for errand_id in _unattended().values_list("id", flat=True):
        run_errand.apply_async([str(errand_id)], expires=LAPSE_SECONDS)


@shared_task(name="run_errand")  # type: ignore[untyped-decorator]
def run_errand(errand_id: str) -> None:
    try:
        work_on(errand_id)
    finally:
        connections.close_all()


def work_on(errand_id: object) -> None:
    claim = {
        "status": Errand.Status.RUNNING,
        "renewed_at": timezone.now(),
        "attempts": F("attempts") + 1,
    }
    if not _unattended().filter(id=str(errand_id)).update(**claim):
        return
    row = Errand.objects.filter(id=str(errand_id))
    errand, status = row.get(), Errand.Status.FAILED
    try:
        if errand.attempts > MAX_ATTEMPTS:
            raise InputError("The worker stopped each time that it tried this.")
        with (
            beating(lambda: row.update(renewed_at=timezone.now())),
            activity.acting(lambda: errand.created_by),
        ):
            message = import_string(errand.function)(errand, **errand.arguments)
        status = Errand.Status.FINISHED
    except InputError as error:
        message = str(error)
    except Exception:
        logger.exception("Errand %s met an internal error.", errand_id)
        message = "Internal error. The worker's log has more."
    # The arguments may hold users' text, which must not outlive a purge.
    row.update(status=status, message=message, next_url=errand.next_url, arguments={})
