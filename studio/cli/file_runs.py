"""Runs on a file. Its benchmark stays hidden until the run starts, so a refusal leaves nothing."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from django.db import DatabaseError

from studio.actions import tables
from studio.cli.benchmarks import import_file
from studio.cli.common import open_input, warn
from studio.cli.prompts import print_prompt_report
from studio.errors import InputError
from studio.formats.files import TableFile
from studio.formats.guessing import assign_roles, locate_column
from studio.formats.karenina.document import is_checkpoint
from studio.formats.prompt_report import report_columns
from studio.formats.questions import Table
from studio.formats.rows import PromptReport, TableOptions
from studio.models import Benchmark, Workspace
from studio.scoring.question import Example
from studio.text import counted, quoted
from verification.actions.launch import Launch, create_run
from verification.actions.launch_checks import check_launch
from verification.actions.launch_preview import build_first_prompt
from verification.judging.examples import create_example
from verification.models import Run

MAX_EXAMPLES = 1000
_ROWS_READ_FOR_COLUMNS = 2000


def benchmark_in(
    workspace: Workspace, path: Path, options: TableOptions, name: str = ""
) -> Benchmark:
    """Return the benchmark that `path` made before, or a hidden one for `start_run` to publish."""
    with open_input(path) as stream:
        existing = tables.imported_before(workspace, stream, options)
        if existing and not is_checkpoint(stream, path.name):
            records = TableFile(stream, path.name).records(options, _ROWS_READ_FOR_COLUMNS)
            with suppress(InputError):  # A named key may first appear below the rows that are read.
                print_prompt_report(report_columns(records, assign_roles(records, options)))
    if existing:
        return existing
    imported = import_file(workspace, path, options, name, publish=False)
    click.get_current_context().call_on_close(partial(_delete_if_hidden, imported.benchmark))
    print_prompt_report(replace(imported.report, sample_prompt=[]))
    return imported.benchmark


def _delete_if_hidden(benchmark: Benchmark) -> None:
    if benchmark.importing:
        with suppress(DatabaseError):  # `forget_abandoned` deletes it later.
            tables.delete_unpublished(benchmark)


def print_first_prompt(launch: Launch) -> None:
    print_prompt_report(PromptReport(sample_prompt=build_first_prompt(launch)))


def start_run(launch: Launch, in_foreground: bool) -> Run:
    if launch.benchmark.importing:
        check_launch(launch)
        name = launch.benchmark.name
        launch.benchmark = tables.publish_or_reuse(launch.benchmark)
        if launch.benchmark.name != name:
            warn([f"{quoted(name)} exists, so this benchmark is {quoted(launch.benchmark.name)}."])
    return create_run(launch, in_foreground=in_foreground)


def read_examples(path: Path, ignore: tuple[str, ...]) -> tuple[Example, ...]:
    """Read the table at `path`. `ignore` applies to those of its columns that it has."""
    with open_input(path) as stream:
        records, present = TableFile(stream, path.name).records(TableOptions()), []
        for name in (name for name in ignore if not name.isdecimal()):
            with suppress(InputError):
                present.append(".".join(locate_column(name, records)))
        table = Table(records, TableOptions(ignore=tuple(present))).questions()
        rows = table.rows if table.count <= MAX_EXAMPLES else ()
        examples = tuple(filter(None, (create_example(row.content) for row in rows)))
    if not examples:
        raise InputError(f"{path} must hold up to {MAX_EXAMPLES:,} questions with their answers.")
    if skipped_count := table.count - len(examples):
        skipped = counted(skipped_count, "example")
        warn([f"{path}: {skipped} with no answer, or with an attachment, will not be shown."])
    return examples
