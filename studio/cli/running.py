"""Drains a run in this process, with a progress bar, until it ends or Ctrl-C is pressed."""

import signal
import sys
from contextlib import redirect_stdout

from studio.cli import common
from studio.cli.common import say
from verification.engine.drain import Hooks, StorageError
from verification.engine.foreground import RunPurgedError, run_to_the_end
from verification.models import Run, Trial


def run_here(run: Run, as_json: bool) -> bool:
    """Whether it was interrupted."""
    hooks, hint = Hooks(), resume_hint(run)  # Now, as the database may be gone when it is needed.
    total, left = (
        Trial.objects.filter(run=run).count(),
        Trial.objects.filter(run=run, open=True).count(),
    )

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A second one does not wait.
        hooks.stop.set()

    def advance(finished: int) -> None:
        nonlocal left
        left -= finished
        show(total - left, total)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    hooks.on_progress = advance
    hooks.on_outage = lambda message: say(message, to_errors=True)
    say(f"Run {run.id}", to_errors=True)
    try:
        with common.progress("Running") as show, redirect_stdout(sys.stderr):  # Functions print.
            run_to_the_end(run.id, hooks)
    except KeyboardInterrupt:
        run_to_the_end(run.id, hooks)  # With the stop flag set, this only marks it as paused.
    except RunPurgedError as error:
        say(str(error), to_errors=True)
        if as_json:
            common.print_json({"run": str(run.id), "status": "purged", "reason": str(error)})
        sys.exit(common.INCOMPLETE)
    except StorageError as error:
        say(f"{error} What was stored is safe.\n{hint}", to_errors=True)
        if as_json:
            common.print_json({"run": str(run.id), "status": "paused", "reason": str(error)})
        sys.exit(common.INCOMPLETE)
    run.refresh_from_db()
    return hooks.stop.is_set()


def resume_hint(run: Run) -> str:
    workspace = run.benchmark.workspace
    where = "" if workspace.slug == "default" else f" --workspace {workspace.slug}"
    if any(model.is_function for model in run.run_models.all()):
        return f"To finish it: studio run-benchmark --config FILE --resume {run.id}{where}"
    return f"To finish it: studio verify --resume {run.id}{where}"
