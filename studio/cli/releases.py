from typing import Any

import click

from studio.cli import common
from studio.cli.common import in_workspace, print_json, say
lazy from studio.actions.accounts import find_workspace
lazy from studio.actions.benchmarks import find_benchmark
lazy from studio.actions.copying import copy_benchmark
lazy from studio.actions.releases import Comparison, create_release, facts_of, find_release
lazy from studio.actions.restoring import restore_release
lazy from studio.forms.conflicts import rubric_differences
lazy from studio.forms.releases import described
lazy from studio.models import Release, Workspace
lazy from studio.models.releases import Edition, rubric_in
lazy from studio.text import quoted


def edition(workspace: Workspace, benchmark: str, name: str | None) -> Edition:
    found = find_benchmark(workspace, benchmark)
    return found if name is None else find_release(found, name)


def _show(found: Release) -> str:
    counts = f"{found.ready:,} of {found.questions:,} ready"
    return f"{found.digest}  {found.name}  ({counts}, {found.created_at:%Y-%m-%d %H:%M} UTC)"


@click.group()
def release() -> None:
    """Freeze a benchmark, and compare or restore its releases."""


@release.command()
@click.argument("benchmark")
@click.argument("name")
@click.option("--notes", default="", metavar="TEXT")
@in_workspace
def create(workspace: Workspace, as_json: bool, benchmark: str, name: str, notes: str) -> None:
    """Freeze the benchmark as it is now."""

    made = create_release(find_benchmark(workspace, benchmark), name, notes)
    print_json(facts_of(made)) if as_json else say(_show(made))


@release.command("list")
@click.argument("benchmark")
@in_workspace
def list_(workspace: Workspace, as_json: bool, benchmark: str) -> None:
    """List a benchmark's releases, newest first."""

    found = find_benchmark(workspace, benchmark).releases.order_by("-created_at")
    if as_json:
        print_json({"releases": list(map(facts_of, found))})
    else:
        say("\n".join(map(_show, found)) or "There is none yet. `studio release create` makes one.")


@release.command()
@click.argument("benchmark")
@click.argument("first", metavar="RELEASE")
@click.argument("second", metavar="[RELEASE]", required=False)
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="100 to a page.")
@in_workspace
def diff(
    workspace: Workspace, as_json: bool, benchmark: str, first: str, second: str | None, page: int
) -> None:
    """Show what changed from one release to another, or to now."""

    sides = [edition(workspace, benchmark, name) for name in (first, second)]
    comparison, rubric = Comparison(*sides), rubric_differences(*map(rubric_in, sides))
    shown = list(described(comparison.changes[100 * (page - 1) : 100 * page]))
    has_more = len(comparison.changes) > 100 * page
    if as_json:
        rest: dict[str, Any] = {"rubric": rubric, "changes": shown, "more": has_more}
        print_json(comparison.counts | rest)
        return
    for part, old, new in rubric:
        say(f"~ {part}: {quoted(old)} → {quoted(new)}")
    for change in shown:
        if sign := {"added": "+", "removed": "-"}.get(change["change"]):
            say(f"{sign} {change['id']}  {' '.join(change['question'].split())[:80]}")
        for part, old, new in change["differences"]:
            say(f"~ {change['id']}  {part}: {quoted(old, 200)} → {quoted(new, 200)}")
    say(comparison.sentence() + f" --page {page + 1} shows more." * has_more)


@release.command()
@click.argument("benchmark")
@click.argument("name", metavar="RELEASE")
@in_workspace
def restore(workspace: Workspace, as_json: bool, benchmark: str, name: str) -> None:
    """Take the benchmark back to a release. What it holds now is kept as another."""

    found = find_release(find_benchmark(workspace, benchmark), name)
    with common.progress("Restoring") as show:
        said = restore_release(found, None, show)
    print_json(facts_of(found) | {"message": said}) if as_json else say(said)


@click.command()
@click.argument("benchmark")
@click.option("--to", metavar="SLUG", help="The workspace that gets it. Default: its own.")
@click.option("--release", "released", metavar="NAME", help="Copy this release of it.")
@click.option("--name", default="", help="Default: the original's.")
@in_workspace
def copy(
    workspace: Workspace,
    as_json: bool,
    benchmark: str,
    to: str | None,
    released: str | None,
    name: str,
) -> None:
    """Copy a benchmark's questions, templates and rubric to a new benchmark."""

    source, target = edition(workspace, benchmark, released), to and find_workspace(to)
    with common.progress("Copying") as show:
        made = copy_benchmark(source, target or workspace, name, None, show)
    if as_json:
        print_json({"benchmark": str(made.id), "hash": made.origin_digest})
    else:
        say(f"Copied it as benchmark {made.id}.")
