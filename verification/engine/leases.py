"""Which drain works on which trials, and when a run is over."""

from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from studio.heartbeat import LAPSE_SECONDS
from verification.engine import sharing
from verification.engine.loading import TrialRow
from verification.judging.marks import UNRATED
from verification.judging.reasons import FAULTS
from verification.models import ACTIVE, Lease, MarkTally, Result, Run, RunStatus, Trial


class LeaseLostError(Exception):
    """The lease lapsed, and its trials may be in other hands."""


def unleased(run_id: UUID) -> QuerySet[Trial]:
    return Trial.objects.filter(run_id=run_id, open=True, lease=None)


def faulty_results(run_id: UUID) -> QuerySet[Result]:
    return Result.objects.filter(pairing__run=run_id, outcome="unscored", reason__in=FAULTS)


def trait_faults(run_id: UUID) -> int:
    unrated = MarkTally.objects.filter(pairing__run=run_id, measure=UNRATED, label__in=FAULTS)
    return sum(unrated.values_list("results", flat=True))


@transaction.atomic
def acquire(run_id: UUID, in_foreground: bool) -> Lease | None:
    runs = Run.objects.filter(id=run_id, status__in=ACTIVE, in_foreground=in_foreground)
    # A key lock would block other drains' inserts, which refer to the run.
    if not (run := runs.select_for_update(no_key=connection.vendor == "postgresql").first()):
        return None
    # A cap on money or on calls in flight is kept exactly by having one drain keep it.
    if (run.max_cost is not None or run.concurrency) and Lease.objects.filter(run=run).exists():
        return None
    runs.update(status=RunStatus.RUNNING)
    return Lease.objects.create(run=run)


def renew(lease: Lease) -> bool:
    """Whether it is still held. In a transaction, it then cannot lapse until the commit."""
    return bool(Lease.objects.filter(id=lease.pk).update(renewed_at=timezone.now()))


def take(lease: Lease, count: int) -> list[TrialRow]:
    free = unleased(lease.run_id).select_for_update(skip_locked=True).order_by("id")
    rows = list(map(TrialRow._make, free.values_list(*TrialRow._fields)[:count]))
    if rows:
        Trial.objects.filter(id__in=[row.id for row in rows]).update(lease=lease.pk)
    return rows


def release(leases: QuerySet[Lease]) -> None:
    for lease_id, run_id in leases.values_list("id", "run"):
        with transaction.atomic():
            # Filtered again, in case it was renewed in the meantime.
            if leases.filter(id=lease_id).delete()[0]:
                Trial.objects.filter(run_id=run_id, open=True, lease=lease_id).update(lease=None)
                sharing.leave(lease_id)


def lapsed(seconds: float = LAPSE_SECONDS) -> QuerySet[Lease]:
    return Lease.objects.filter(renewed_at__lt=timezone.now() - timedelta(seconds=seconds))


def pause(run_id: UUID, reason: str) -> None:
    active = Run.objects.filter(id=run_id, status__in=ACTIVE)
    active.update(status=RunStatus.PAUSED, reason=reason, ended_at=timezone.now())


@transaction.atomic
def conclude(run_id: UUID) -> None:
    """Ends the run if no trial is open."""
    runs = Run.objects.filter(id=run_id, status__in=[*ACTIVE, RunStatus.PAUSED])
    # Locked first, so that a retry cannot reopen trials between the look and the update.
    if (
        runs.select_for_update().first()
        and not Trial.objects.filter(run=run_id, open=True).exists()
    ):
        has_faults = faulty_results(run_id).exists() or trait_faults(run_id)
        status = RunStatus.INCOMPLETE if has_faults else RunStatus.FINISHED
        runs.update(status=status, reason="", ended_at=timezone.now())
