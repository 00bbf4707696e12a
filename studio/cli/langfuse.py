from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC
from typing import Any

import click

from studio.cli import common
from studio.cli.common import in_workspace, print_json, say
lazy from studio.cli.benchmarks import print_imported
lazy from studio.errors import InputError
lazy from studio.formats.rows import TableOptions
lazy from studio.models import Workspace
lazy from studio.text import counted
lazy from verification.actions.control import find_run
lazy from verification.langfuse.fetching import Wanted, fetch_benchmark
lazy from verification.langfuse.project import Project
lazy from verification.langfuse.sending import Sent, log_run
lazy from verification.models import Run

option = click.option("--langfuse", "to_langfuse", is_flag=True, help="Then log it to Langfuse.")


@click.group("langfuse")
def group() -> None:
    """Log runs to Langfuse, and fetch what was logged there. Both use LANGFUSE_* settings."""


@group.command()
@click.argument("run")
@in_workspace
def log(workspace: Workspace, as_json: bool, run: str) -> None:
    """Log a run as traces and scores. Doing it again sends only the traces that are missing."""

    sent = _log(found := find_run(workspace, run), Project())
    if as_json:
        print_json({"run": str(found.id)} | asdict(sent))


def _log(run: Run, project: Project) -> Sent:
    with common.progress("Logging") as show:
        sent = log_run(run, project, show)
    said = f"Logged {counted(sent.traces, 'new trace')} and {counted(sent.scores, 'score')}"
    say(f"{said} to {project.address}.", to_errors=True)
    return sent


def afterwards(asked: bool) -> Callable[[Run], None]:
    """Checks the settings now. What it gives logs a run that has ended, and never fails it."""

    project = Project() if asked else None

    def try_to_log(run: Run) -> None:
        if project:
            try:
                _log(run, project)
            except (InputError, KeyboardInterrupt) as error:
                again = f"studio langfuse log {run.id} --workspace {run.benchmark.workspace.slug}"
                common.warn([f"{str(error) or 'Interrupted.'}\nTo log the rest: {again}"])

    return try_to_log


@group.command()
@click.option("--session", metavar="ID", help="Only this session. A logged run's is its id.")
@click.option("--trace-name", metavar="NAME", help="Only traces of this name.")
@click.option("--observation", metavar="NAME", help="These, in place of each trace's root.")
@click.option("--since", type=click.DateTime(), metavar="DATE", help="From then on, in UTC.")
@click.option("--until", type=click.DateTime(), metavar="DATE", help="Before then.")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Stop after so many.")
@click.option("--question", "question_path", default="", metavar="PATH", help="In the input.")
@click.option("--response", "response_path", default="", metavar="PATH", help="In the output.")
@click.option(
    "--reference", "reference_key", default="reference", metavar="KEY", help="In metadata."
)
@click.option("--check", metavar="KIND", help="As for `studio import`.")
@click.option("--read-pattern", metavar="RE", help="As for `studio import`.")
@click.option("--name", default="From Langfuse", help="The benchmark's name.")
@in_workspace
def fetch(
    workspace: Workspace,
    as_json: bool,
    name: str,
    check: str | None,
    read_pattern: str | None,
    **wanted: Any,
) -> None:
    """Make a benchmark of logged questions, with the logged answers as recorded responses."""

    wanted |= {end: wanted[end].replace(tzinfo=UTC) for end in ("since", "until") if wanted[end]}
    options = TableOptions(check=check, read_pattern=read_pattern)
    imported = fetch_benchmark(workspace, Project(), Wanted(**wanted), name, options)
    common.warn(imported.warnings)
    print_imported(imported, as_json)
