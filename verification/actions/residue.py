"""Erases the copies of purged text that are outside the purged rows."""

import re
from pathlib import Path
from time import monotonic

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection

from studio.errors import InputError
from studio.forms import pins
from studio.models import Benchmark, Errand
from verification.engine import leases, tasks
from verification.models import Lease

CHECKPOINT_TIMEOUT_SECONDS = 600
# Rewriting a larger file could block a run for longer than its lease lasts.
QUICK_REWRITE_BYTES = 200 * 2**20


def delete_errands(benchmark: Benchmark) -> None:
    """Delete the job rows of `benchmark`, whose titles and messages hold file names and tags."""
    errands = Errand.objects.filter(workspace=benchmark.workspace_id)
    errands.filter(benchmark=benchmark).delete()
    # A copy's job belongs to the original, which may be in another workspace.
    Errand.objects.filter(next_url__startswith=benchmark.get_absolute_url()).delete()
    # An import into a new benchmark has no benchmark, and names none if it failed.
    ended = errands.filter(
        benchmark=None, status__in=[Errand.Status.FINISHED, Errand.Status.FAILED]
    )
    remaining_urls = {other.get_absolute_url() for other in benchmark.workspace.benchmarks.all()}
    remaining_urls.add(benchmark.workspace.get_absolute_url())  # Of other purges.
    ended.exclude(next_url__in=remaining_urls).delete()


def erase_copies() -> list[str]:
    """Erase what sessions and SQLite's files hold of deleted rows. Return notes for the user."""
    _clear_sessions()
    if connection.vendor != "sqlite":
        return []
    database = Path(connection.settings_dict["NAME"])
    pattern = re.compile(rf"{re.escape(database.name)}\.before-upgrade-\d+")
    copies = sorted(path for path in database.parent.iterdir() if pattern.match(path.name))
    for copy in copies:
        copy.unlink(missing_ok=True)
    _rewrite_database(database)
    _truncate_write_ahead_log()
    return [f"{copy.name} held a copy, and is deleted too." for copy in copies]


def _clear_sessions() -> None:
    """A session holds a response's text from "Fix on the bench" until the editor opens."""
    for session in Session.objects.iterator():
        if pins.RESPONSE in (data := session.get_decoded()):
            del data[pins.RESPONSE]
            unchanged = Session.objects.filter(pk=session.pk, session_data=session.session_data)
            unchanged.update(session_data=SessionStore().encode(data))


def _rewrite_database(database: Path) -> None:
    """`secure_delete` misses the fragments that rows left when they moved between pages."""
    if database.stat().st_size > QUICK_REWRITE_BYTES:
        while Lease.objects.exclude(id__in=leases.lapsed()).exists():
            _wait_before_retry()
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
    except OperationalError as error:
        raise InputError(
            f"The rows are deleted, but fragments may remain in {database.name}, which could not "
            f"be rewritten: {error}. The next purge tries again."
        ) from None


def _wait_before_retry() -> None:
    if tasks.stopping.wait(0.5):
        raise SystemExit  # Leaves the job unfinished, so that the next worker repeats it.


def _truncate_write_ahead_log() -> None:
    """The log has earlier versions of pages, and cannot be truncated while a reader uses them."""
    deadline = monotonic() + CHECKPOINT_TIMEOUT_SECONDS
    with connection.cursor() as cursor:
        # A waiting checkpoint blocks every writer, so each attempt is short.
        [(busy_timeout,)] = cursor.execute("PRAGMA busy_timeout").fetchall()
        cursor.execute("PRAGMA busy_timeout = 200")
        try:
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if monotonic() > deadline:
                    raise InputError(
                        "The rows are deleted, but another process is reading the database, so "
                        "its write-ahead log still has them. Restart the site to erase the log."
                    )
                _wait_before_retry()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {busy_timeout:d}")
