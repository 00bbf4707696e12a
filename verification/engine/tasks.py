"""Celery is only the doorbell. The database says what there is to do."""

import logging
import threading
from uuid import UUID

from celery import shared_task
from django.db import connections

from verification.engine import leases
from verification.engine.drain import Hooks, StorageError, drain
from verification.models import ACTIVE, Lease, Run

SWEEP_SECONDS = 1.0
# Each takes a thread, and spends most of its time waiting.
MOST_RUNS = 64
# A ring that nobody answers in this long is dropped, since a sweeper finds the run anyway.
RING_SECONDS = 60

stopping = threading.Event()
# Drains in one process share one core, so a second one on the same run would gain nothing.
_draining: dict[UUID, object] = {}

logger = logging.getLogger(__name__)


def ring(run_id: UUID) -> None:
    try:
        drain_run.apply_async([str(run_id)], expires=RING_SECONDS, retry=False)
    except Exception as error:  # The run is stored, and a sweeper will find it.
        logger.warning("The broker could not be reached: %s", type(error).__name__)


@shared_task(name="drain_run")  # type: ignore[untyped-decorator]
def drain_run(run: str) -> None:
    run_id, token = UUID(run), object()
    if stopping.is_set() or _draining.setdefault(run_id, token) is not token:
        return

    def make_way() -> None:
        if _draining.get(run_id) is token:
            del _draining[run_id]

    try:
        drain(run_id, Hooks(stopping, on_halt=make_way))
    except StorageError as error:
        logger.error("Run %s stopped. %s", run_id, error)
    finally:
        make_way()
        connections.close_all()


def sweep() -> None:
    """Frees what crashed drains held, and joins runs that this worker could help with."""
    leases.release(leases.lapsed())
    for run_id in Run.objects.filter(status__in=ACTIVE, in_foreground=False).values_list(
        "id", flat=True
    ):
        if run_id in _draining or len(_draining) >= MOST_RUNS:
            continue
        if leases.unleased(run_id).exists() or not Lease.objects.filter(run=run_id).exists():
            # Not by a ring, which the worker that is already on the run might answer each time.
            threading.Thread(target=drain_run, args=[str(run_id)], name="drain").start()
