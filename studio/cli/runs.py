import math
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from studio.cli import common, karenina, langfuse
from studio.cli.common import Command, in_workspace
lazy from studio.actions.accounts import find_workspace
lazy from studio.cli import data_sets, file_runs, launching, pipeline, reporting, running
lazy from studio.models import Workspace
lazy from verification.actions.control import cancel_run, find_run, pause_run
lazy from verification.configs.pipeline import read_pipeline
lazy from verification.exports.files import EXTENSIONS
lazy from verification.models import Run


class _Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail("It must be a number.", param, ctx)


_POSITIVE = _Finite(0, min_open=True)
_EFFORTS = click.Choice(["none", "minimal", "low", "medium", "high", "xhigh", "max"])


def _role_options(role: str, who: str) -> Command:
    return common.options(
        click.option(f"--{role}-model", metavar="NAME", multiple=True, help=f"{who} Repeatable."),
        click.option(f"--{role}-provider", metavar="NAME", help="Such as openai or anthropic."),
        click.option(f"--{role}-id", metavar="ID", help="Tells it from others of its name."),
        click.option(
            f"--{role}-connection", metavar="NAME", help="A connection saved in the browser."
        ),
        click.option(f"--{role}-temperature", type=_Finite(0, 2), metavar="T"),
        click.option(f"--{role}-max-tokens", type=click.IntRange(1, 10**7), metavar="N"),
        click.option(f"--{role}-effort", type=_EFFORTS, metavar="LEVEL", help="Reasoning effort."),
    )


def _switch(name: str, help: str) -> Command:
    """Unset unless it is given, so that a reused run's setting holds."""
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


_judging_options = common.options(
    click.option(
        "--evaluation-mode",
        type=click.Choice(["template_only", "template_and_rubric", "rubric_only"]),
        help="Default: the fields, and any traits.",
    ),
    click.option(
        "--trait", metavar="NAME", multiple=True, help="Rate only this trait. Repeatable."
    ),
    _switch("call-per-trait", "One judge call for each trait, not one for all."),
    _switch("abstention", "Count abstentions apart from wrong answers."),
    _switch("sufficiency", "Fail a response that says too little to read."),
    click.option(
        "--require-quotes/--no-require-quotes",
        "--deep-judgment/--no-deep-judgment",
        default=None,
        help="Fail a pass that rests on a quote which is not there.",
    ),
    _switch("majority", "Add the judges' majority verdict."),
)
_output_options = common.options(
    common.output_option(help="Results as .jsonl, .json, .csv or .xlsx, or a .html report."),
    click.option(
        "--report-level",
        type=click.Choice(["totals", "questions", "answers"]),
        default="answers",
        help="What a .html report holds. Default: answers.",
    ),
    click.option(
        "--min-pass-rate", type=_Finite(0, 1), metavar="R", help="Exit with 4 below this."
    ),
)


@click.command()
@click.argument("target", metavar="[BENCHMARK|FILE]", required=False)
@_role_options("answering", "A model that answers.")
@_role_options("parsing", "A judge.")
@click.option("--temperature", type=_Finite(0, 2), metavar="T", help="For all models.")
@karenina.options
@click.option("--embedding-model", metavar="NAME", help="For fields that compare meaning.")
@click.option("--embedding-connection", metavar="NAME")
@click.option("--system-prompt", metavar="TEXT", help="For the answering models.")
@click.option("--few-shot", is_flag=True, help="Show each question's own examples first.")
@click.option(
    "--examples", type=Path, metavar="FILE", help="A table of examples for every question."
)
@click.option(
    "--replicate-count", type=click.IntRange(1), metavar="N", help="Ask each question N times."
)
@_switch("confidence", "Ask for an explanation, an answer and a confidence.")
@_judging_options
@click.option("--questions", metavar="0,2,5-7", help="Positions among the ready questions.")
@click.option("--question-ids", metavar="ID,ID")
@click.option("--tag", help="Only questions with this tag.")
@click.option("--release", metavar="NAME", help="Run this release of the benchmark.")
@click.option("--include-drafts", is_flag=True)
@click.option("--run-name", "--run-label", metavar="TEXT")
@click.option("--reuse", metavar="RUN", help="Repeat only the calls that changed since that run.")
@click.option("--resume", metavar="RUN|FILE.state", help="Finish that run, and retry its faults.")
@click.option("--background", is_flag=True, help="Queue it for the workers, and do not wait.")
@click.option("--dry-run", is_flag=True, help="Say what the run would take, and stop.")
@click.option(
    "--async-workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Calls in flight. Default: adapts.",
)
@click.option("--max-cost", type=_Finite(0), metavar="USD")
@click.option("--price", multiple=True, metavar="MODEL=IN,OUT", help="Dollars per million tokens.")
@click.option("--timeout", type=_POSITIVE, metavar="SECONDS")
@langfuse.option
@common.table_options
@_output_options
@in_workspace
def verify(
    workspace: Workspace,
    as_json: bool,
    output: Path | None,
    report_level: str,
    min_pass_rate: float | None,
    progressive_save: bool,
    to_langfuse: bool,
    **flags: Any,
) -> None:
    """Run a benchmark. A FILE is imported first.

    Exit status: 0 finished, 1 bad input, 2 bad usage, 3 incomplete, 4 below --min-pass-rate,
    130 interrupted.
    """

    target = flags["target"]
    if (state := flags["resume"] or "").endswith(karenina.STATE):
        slug, flags["resume"] = karenina.read_state(Path(state))
        workspace, named = find_workspace(slug), Path(state.removesuffix(karenina.STATE))
        if not (output or flags["background"]) and named.suffix.lower()[1:] in EXTENSIONS:
            output = named
    common.check_output(output, extensions=EXTENSIONS)
    for source in filter(
        None, [target, flags["preset"], flags["manual_traces"], flags["examples"]]
    ):
        common.check_output(output, Path(source) if launching.is_file(source) else None, None)
    if flags["background"] and (output or min_pass_rate is not None):
        raise click.UsageError(
            "With --background, give --output and --min-pass-rate to `studio report`."
        )
    if flags["background"] and to_langfuse:
        raise click.UsageError("With --background, use `studio langfuse log` once it has ended.")
    log = langfuse.afterwards(to_langfuse)
    if flags["resume"]:
        run = launching.resume(workspace, flags)
    elif not target and not flags["reuse"]:
        raise click.UsageError("Give a benchmark, a file, or --resume RUN.")
    else:
        launch = launching.launch_from(workspace, flags)
        if target and launching.is_file(target):
            file_runs.print_first_prompt(launch)
        if flags["dry_run"]:
            return reporting.print_forecast(launch, as_json)
        run = file_runs.start_run(launch, in_foreground=not flags["background"])
    if flags["background"]:  # Each worker's sweeper finds it.
        return reporting.print_queued(run, as_json)
    if progressive_save and output:
        karenina.write_state(output, run)
    return _finish(run, log, as_json, output, min_pass_rate, report_level)


def _finish(run: Run, log: Callable[[Run], None], as_json: bool, *reported: Any) -> None:
    interrupted = running.run_here(run, as_json)
    status = reporting.report(run, as_json, *reported)
    if not interrupted:
        log(run)
    sys.exit(common.INTERRUPTED if interrupted else status)


@click.command("run-benchmark")
@click.option("--config", type=Path, metavar="FILE", required=True, help="The run, in YAML.")
@click.option("--reuse", metavar="RUN", help="Repeat only the calls that changed since that run.")
@click.option("--resume", metavar="RUN", help="Finish that run, and retry its faults.")
@click.option("--dry-run", is_flag=True, help="Say what the run would take, and stop.")
@langfuse.option
@_output_options
@in_workspace
def run_benchmark(
    workspace: Workspace,
    as_json: bool,
    config: Path,
    reuse: str | None,
    resume: str | None,
    dry_run: bool,
    to_langfuse: bool,
    output: Path | None,
    report_level: str,
    min_pass_rate: float | None,
) -> None:
    """Run a QA data set, and report accuracy and calibration. It exits as `verify` does."""

    if resume and (reuse or dry_run):
        raise click.UsageError("--resume goes with neither --reuse nor --dry-run.")
    given, folder = read_pipeline(config), config.parent
    if not output and given.output.results_file:
        output = folder / os.path.expanduser(given.output.results_file)
        output.parent.mkdir(parents=True, exist_ok=True)
    common.check_output(output, config, EXTENSIONS)
    for source in data_sets.files_of(given.dataset, folder):
        common.check_output(output, source, None)
    log = langfuse.afterwards(to_langfuse or given.output.langfuse)
    with redirect_stdout(sys.stderr):  # A function model may print.
        if resume:
            run = pipeline.resume(workspace, given, folder, resume)
        else:
            earlier = find_run(workspace, reuse) if reuse else None
            (launch := pipeline.launch_from(workspace, given, folder)).reuses = earlier
            file_runs.print_first_prompt(launch)
    if dry_run:
        return reporting.print_forecast(launch, as_json)
    run = run if resume else file_runs.start_run(launch, in_foreground=True)
    return _finish(run, log, as_json, output, min_pass_rate, report_level)


@click.command()
@click.argument("run")
@_output_options
@in_workspace
def report(
    workspace: Workspace,
    as_json: bool,
    run: str,
    output: Path | None,
    report_level: str,
    min_pass_rate: float | None,
) -> None:
    """Show a run's summary again, and write its results."""

    common.check_output(output, extensions=EXTENSIONS)
    status = reporting.report(
        find_run(workspace, run), as_json, output, min_pass_rate, report_level
    )
    # Showing an unfinished run is no failure, unless this is a gate.
    sys.exit(0 if min_pass_rate is None else status)


@click.command()
@click.argument("run")
@click.argument("other", metavar="[RUN]", required=False)
@click.option("--judge", default="", metavar="NAME", help="Of several. Default: their majority.")
@in_workspace
def compare(workspace: Workspace, as_json: bool, run: str, other: str | None, judge: str) -> None:
    """Compare every pair of a run's answering models, or each with each of a second run's."""

    second = find_run(workspace, other) if other else None
    reporting.print_comparison(find_run(workspace, run), second, judge, as_json)


@click.command()
@click.argument("run")
@in_workspace
def pause(workspace: Workspace, as_json: bool, run: str) -> None:
    """Pause a run, wherever it is running. `verify --resume` takes it up again."""

    pause_run(find_run(workspace, run))
    reporting.report(find_run(workspace, run), as_json)


@click.command()
@click.argument("run")
@in_workspace
def cancel(workspace: Workspace, as_json: bool, run: str) -> None:
    """Cancel a run. Its finished results stay."""

    cancel_run(find_run(workspace, run))
    reporting.report(find_run(workspace, run), as_json)
