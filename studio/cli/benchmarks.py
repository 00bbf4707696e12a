import itertools
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from studio.cli import common
from studio.cli.common import in_workspace, print_json, say
lazy from studio.actions import checkpoints, exports
lazy from studio.actions.benchmarks import find_benchmark, progress_of
lazy from studio.actions.checkpoint_exports import EXTENSION, export_checkpoint
lazy from studio.actions.merging import compare_file, merge
lazy from studio.actions.tables import Imported
lazy from studio.actions.uploads import forget_abandoned
lazy from studio.cli.prompts import print_prompt_report
lazy from studio.cli.releases import edition
lazy from studio.formats.karenina.document import Notes
lazy from studio.formats.rows import TableOptions
lazy from studio.models import Benchmark, Workspace
lazy from studio.models.releases import benchmark_of, questions_of
lazy from studio.text import counted
lazy from verification.actions.control import visible_runs


@click.command("list")
@in_workspace
def list_(workspace: Workspace, as_json: bool) -> None:
    """List benchmarks and their runs."""

    benchmarks = list(workspace.benchmarks.order_by("-created_at"))
    progress, runs = progress_of(benchmarks), defaultdict(list)
    for run in visible_runs().filter(benchmark__workspace=workspace).order_by("-number"):
        runs[run.benchmark_id].append(run)
    if as_json:
        entries = [
            {
                "id": str(b.id),
                "name": b.name,
                "questions": progress[b.id].total,
                "runs": [str(r.id) for r in runs[b.id]],
            }
            for b in benchmarks
        ]
        print_json({"benchmarks": entries})
        return
    if not benchmarks:
        say("There are no benchmarks yet. `studio import FILE` makes one.")
    for benchmark in benchmarks:
        counts = progress[benchmark.id]
        say(f"{benchmark.id}  {benchmark.name}  ({counts.ready:,} of {counts.total:,} ready)")
        for run in runs[benchmark.id]:
            created = f"{run.created_at:%Y-%m-%d %H:%M} UTC"
            say(f"  {run.id}  {run.title}, {created}, {run.effective_status}")


@click.command("import")
@click.argument("file", type=Path)
@common.table_options
@click.option("--name", default="", help="The benchmark's name. Default: the file's.")
@click.option(
    "--into", metavar="BENCHMARK", help="Add to this one, and change what has the same id."
)
@click.option(
    "--dry-run", is_flag=True, help="With --into, say what would change and save nothing."
)
@in_workspace
def import_(
    workspace: Workspace,
    as_json: bool,
    file: Path,
    name: str,
    into: str | None,
    dry_run: bool,
    **table: Any,
) -> None:
    """Make a benchmark from a CSV, TSV, XLSX, JSON, JSONL or Parquet file, or a checkpoint.

    A column (COL) is a name, a number from 1, or a dotted path into JSON.
    """

    if (dry_run and into is None) or (name and into is not None):
        raise click.UsageError("--dry-run goes with --into, and --name does not.")
    if into is not None:
        _merge(find_benchmark(workspace, into), file, TableOptions(**table), dry_run, as_json)
        return
    print_imported(import_file(workspace, file, TableOptions(**table), name), as_json)


def print_imported(imported: Imported, as_json: bool) -> None:
    benchmark_id = str(imported.benchmark.id)
    print_prompt_report(imported.report)
    if as_json:
        print_json(
            {
                "benchmark": benchmark_id,
                "questions": imported.questions,
                "warnings": imported.warnings,
                **asdict(imported.report),
            }
        )
    else:
        say(f"Imported {counted(imported.questions, 'question')} as benchmark {benchmark_id}.")


def _merge(
    benchmark: Benchmark, file: Path, options: TableOptions, dry_run: bool, as_json: bool
) -> None:
    act = compare_file if dry_run else merge
    with common.open_input(file) as stream, common.progress("Comparing") as show:
        changes = act(benchmark, stream, file.name, options, on_progress=show)
    common.warn(changes.warnings)
    print_prompt_report(changes.report)
    if as_json:
        count = changes.added + changes.changed + changes.unchanged
        facts = changes.model_dump(include={"added", "changed", "unchanged", "warnings"})
        facts |= asdict(changes.report)
        print_json({"benchmark": str(benchmark.id), "questions": count, "dry_run": dry_run} | facts)
        return
    for shown in changes.first_added * dry_run:
        say(f"+ {shown.key}  {' '.join(shown.text.split())[:80]}")
    for shown in changes.first_changed * dry_run:
        for what, old, new in shown.differences:
            say(f"~ {shown.key}  {what}: “{old}” → “{new}”")
    say(changes.sentence("would be " * dry_run))


def import_file(
    workspace: Workspace, file: Path, options: TableOptions, name: str = "", publish: bool = True
) -> Imported:
    forget_abandoned()
    with common.open_input(file) as stream, common.progress("Importing") as show:
        on_publish = (lambda: None) if publish else None
        imported = checkpoints.import_file(
            workspace, stream, file.name, options, name, None, show, on_publish
        )
    common.warn(imported.warnings)
    return imported


@click.command()
@click.argument("benchmark")
@click.option("--release", metavar="NAME", help="Write this release of it.")
@common.output_option(required=True, help="A .csv, .xlsx or .jsonl file, or a .jsonld checkpoint.")
@in_workspace
def export(
    workspace: Workspace, as_json: bool, benchmark: str, release: str | None, output: Path
) -> None:
    """Write a benchmark's questions to a file. BENCHMARK is an id or a name."""

    common.check_output(output, extensions=[*exports.MEDIA_TYPES, EXTENSION])
    found = edition(workspace, benchmark, release)
    extension, notes = output.suffix.lower()[1:], Notes()
    count, steps = questions_of(found).count(), itertools.count(1)
    with common.progress("Exporting") as show:
        if extension == EXTENSION:
            chunks = export_checkpoint(found, notes)  # One for each question, and two more.
            common.write_output(output, chunks, on_chunk=lambda: show(next(steps), count + 2))
        else:
            chunks = exports.export(found, extension, lambda: show(next(steps) // 2, count))
            common.write_output(output, chunks)
    warnings = notes.sentences()
    common.warn(warnings)
    if as_json:
        facts = {"questions": count, "output": str(output), "warnings": warnings}
        print_json({"benchmark": str(benchmark_of(found).id)} | facts)
    else:
        say(f"Wrote {counted(count, 'question')} to {output}.")
