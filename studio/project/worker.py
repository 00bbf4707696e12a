"""One worker process: Celery's threads for the drains, and a sweeper beside them."""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from itertools import count

from celery import signals
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error, connection

from studio.actions import errands, uploads
from studio.project import health
from studio.project.celery import app, prepare_broker, prune_broker
from verification.engine import tasks

SWEEPS_BETWEEN_PRUNES = 300
SWEEPS_BETWEEN_REPORTS = 4

logger = logging.getLogger(__name__)


def work(until_input_ends: bool = False) -> None:
    signal.signal(signal.SIGTERM, _exit_during_startup)  # until Celery takes it over
    signals.worker_ready.connect(_repeat_lost_signal)
    prepare_broker()
    logging.captureWarnings(True)
    logging.getLogger("celery").setLevel(logging.ERROR)  # It warns of each ring that expires.
    signals.worker_shutting_down.connect(lambda **_: tasks.stopping.set(), weak=False)
    # With a receiver here, Celery leaves the logging settings alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    sweeper = threading.Thread(target=_keep_sweeping, name="sweeper", daemon=True)
    sweeper.start()
    if until_input_ends:
        threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    options = f"--pool threads --concurrency {tasks.MOST_RUNS}"
    options += " --without-mingle --without-gossip --without-heartbeat"
    try:
        app.worker_main(["--quiet", "worker", *options.split()])
    finally:
        tasks.stopping.set()
        sweeper.join(tasks.SWEEP_SECONDS)  # It tells the health check that this worker has gone.


def _exit_during_startup(*_: object) -> None:
    tasks.stopping.set()
    sys.exit()


def _repeat_lost_signal(**_: object) -> None:
    """Python ignores the SystemExit of a signal that arrives during a `__del__` method."""
    if tasks.stopping.is_set():
        signal.raise_signal(signal.SIGTERM)


def _keep_sweeping() -> None:
    for sweeps in count(1):
        try:
            tasks.sweep()
            if sweeps % SWEEPS_BETWEEN_REPORTS == 1:
                health.report_for_work()
            errands.sweep()
            if sweeps % SWEEPS_BETWEEN_PRUNES == 0:
                prune_broker()
                SessionStore.clear_expired()
                uploads.forget_abandoned()
        except Exception as error:  # Whatever is down may come back, and then runs must go on.
            logger.warning("The sweeper failed: %s", error)
            connection.close()
        if tasks.stopping.wait(tasks.SWEEP_SECONDS):
            with suppress(Error):
                health.leave_work()
            return


def _stop_at_end_of_input() -> None:
    """The pipe closes however the server ends, so that it never leaves a worker behind."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
