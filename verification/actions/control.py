"""Pausing, resuming and cancelling. Each only changes the database, which drains watch."""

from itertools import batched
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from studio.errors import InputError
from studio.models import Workspace
from studio.text import quoted
from verification.actions.launch import record_run
from verification.actions.launch_checks import require_prices
from verification.engine import leases
from verification.judging.reasons import FAULTS
from verification.models import ACTIVE, Result, Run, RunStatus, Trial
lazy from verification.providers import functions


def visible_runs() -> QuerySet[Run]:
    return Run.objects.exclude(status=RunStatus.HIDDEN)


def current_runs() -> QuerySet[Run]:
    return visible_runs().filter(archived=False)


def set_archived(run: Run, archived: bool) -> None:
    Run.objects.filter(id=run.id).update(archived=archived)
    record_run(run, "Archived" if archived else "Brought back")


def find_run(workspace: Workspace, run_id: str) -> Run:
    try:
        return visible_runs().get(id=UUID(run_id), benchmark__workspace=workspace)
    except ValueError, Run.DoesNotExist:
        raise InputError(f"There is no run {quoted(run_id)}. `studio list` shows them.") from None


def pause_run(run: Run) -> None:
    leases.pause(run.id, "")
    if run.is_active:
        record_run(run, "Paused")


def cancel_run(run: Run) -> None:
    unfinished = Run.objects.filter(id=run.id, status__in=[*ACTIVE, RunStatus.PAUSED])
    if unfinished.update(status=RunStatus.CANCELLED, reason="", ended_at=timezone.now()):
        record_run(run, "Cancelled")


def require_offered_connections(run: Run) -> None:
    """A command may use the environment's keys. Members may once the operator grants them."""
    if run.status == RunStatus.CANCELLED:
        return  # `resume_run` refuses it, and names that cause.
    if withheld := run.run_models.filter(connection__offered=False, is_replay=False).first():
        raise InputError(
            f"The connection of {quoted(withheld.label)} is not open to this workspace. "
            "See the Models page."
        )


def resume_run(run: Run, in_foreground: bool = False) -> None:
    """Queues what is left, and what faults left unscored, under the limits that `run` now has."""
    runs = visible_runs().filter(id=run.id).exclude(status=RunStatus.CANCELLED)
    _require_resumable(runs, run)
    if run.max_cost is not None:
        require_prices(list(run.run_models.all()))
    faulty = list(leases.faulty_results(run.id).values_list("id", flat=True))
    retried = len(faulty)
    if leases.trait_faults(run.id):
        rated = Result.objects.filter(pairing__run=run, flags__contains=" trait_fault ")
        faulty += rated.exclude(reason__in=FAULTS).values_list("id", flat=True)
    for result_ids in batched(sorted(faulty), 5000):
        with transaction.atomic():
            _require_resumable(runs.select_for_update(), run)  # Locked against a conclusion.
            found = Result.objects.filter(id__in=result_ids)
            waiting = found.filter(Q(reason__in=FAULTS) | Q(flags__contains=" trait_fault "))
            reopened = Trial.objects.filter(id__in=waiting.values("trial"), open=False)
            reopened.update(open=True, lease=None)
            # If this process ends here, the run must not look complete.
            runs.filter(status=RunStatus.INCOMPLETE).update(status=RunStatus.PAUSED)
    if Trial.objects.filter(run=run, open=True).exists():
        runs.update(
            status=RunStatus.QUEUED,
            reason="",
            in_foreground=in_foreground,
            started_at=timezone.now(),
            results_at_start=Result.objects.filter(pairing__run=run).count() - retried,
            ended_at=None,
            max_cost=run.max_cost,
            time_limit=run.time_limit,
            concurrency=run.concurrency,
        )
        _require_resumable(runs, run)
        _update_function_hashes(run)
        record_run(run, "Resumed")
    else:
        leases.conclude(run.id)
    run.refresh_from_db()


def _update_function_hashes(run: Run) -> None:
    """A function may have been edited since the run stopped. Its new calls get new keys."""
    for model in run.run_models.exclude(connection=None).select_related("connection"):
        if model.is_function and (source_hash := functions.get_source_hash(model.name)):
            run.run_models.filter(id=model.pk).update(function_hash=source_hash)


def _require_resumable(resumable: QuerySet[Run], run: Run) -> None:
    if not resumable.first():
        raise InputError(
            f"{quoted(run.title)} was cancelled, and cannot be resumed. Update it, or start a "
            "run that reuses it: its stored calls are not paid for again."
        )
