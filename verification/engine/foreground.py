"""Runs a drain in the caller's own process, as the command line does."""

import time
from uuid import UUID

from studio.errors import InputError
from studio.heartbeat import BEAT_SECONDS
from verification.engine import leases
from verification.engine.drain import Hooks, drain
from verification.models import Run, RunStatus

# A live drain renews several times in this long.
SILENCE_SECONDS = 4 * BEAT_SECONDS


class RunPurgedError(InputError):
    """The run, or its benchmark, was purged while this process was draining it."""


def run_to_the_end(run_id: UUID, hooks: Hooks) -> None:
    """Return when the run is no longer active or this process's. Raise if it was purged."""
    mine = Run.objects.filter(id=run_id, in_foreground=True)
    _outwait_crashed_drains(run_id, hooks)
    while not hooks.stop.is_set():
        drain(run_id, hooks, in_foreground=True)
        if not ((run := mine.first()) and run.is_active):
            break
        # Another drain holds the rest.
        hooks.stop.wait(BEAT_SECONDS)
        leases.release(leases.lapsed().filter(run=run_id))
    else:
        leases.pause(run_id, "Interrupted.")
    if not Run.objects.filter(id=run_id).exclude(status=RunStatus.HIDDEN).exists():
        raise RunPurgedError(f"The run {run_id} was purged while it was running.")


def _outwait_crashed_drains(run_id: UUID, hooks: Hooks) -> None:
    """Straight after a crash its lease still looks live. Only a live one gets renewed."""
    started = time.monotonic()
    while not hooks.stop.is_set():
        leases.release(leases.lapsed(SILENCE_SECONDS).filter(run=run_id))
        if not leases.lapsed(time.monotonic() - started).filter(run=run_id).exists():
            return
        hooks.stop.wait(0.1)
