"""Karenina's flags for `verify`: each works here, or is refused by name."""

import json
from pathlib import Path
from typing import Any

import click

from studio.cli import common
lazy from studio.errors import InputError
lazy from verification.configs.files import read_object

STATE = ".state"

_NO_FOLDERS = "Runs are kept in the database, and have no folders. Use --output."
_QUOTED_TRAITS = "Every rating comes with a quote and a reason."
_SEMANTIC = "Give the field the SemanticMatch check, and name an --embedding-model."
_RUBRIC = "deep-judgment-rubric-"
# Why not, and the value that asks for nothing. Where that is False, the flag takes no value.
_REFUSED: dict[str, tuple[str, object]] = {
    "interactive": ("The launch page in the browser does that.", False),
    "mode": ("It goes with --interactive.", None),
    "replay": ("Use --reuse RUN.", None),
    "embedding-check": (_SEMANTIC, False),
    "embedding-threshold": (_SEMANTIC, None),
    "run-root": (_NO_FOLDERS, None),
    "workspace-output-mode": (_NO_FOLDERS, "none"),
    "workspace-output-dir": (_NO_FOLDERS, None),
    "workspace-output-exclude": (_NO_FOLDERS, None),
    f"{_RUBRIC}mode": (_QUOTED_TRAITS, "disabled"),
    **{_RUBRIC + name: (_QUOTED_TRAITS, False) for name in ("excerpts", "search")},
    **{
        _RUBRIC + name: (_QUOTED_TRAITS, None)
        for name in ("max-excerpts", "fuzzy-threshold", "retry-attempts", "search-tool", "config")
    },
}
# These can turn off what a preset turns on.
_UNDOING = ("embedding-check", f"{_RUBRIC}mode")
# These ask for what happens anyway. Without tools, a trace is its final message.
_IDLE = [
    "verbose",
    *(f"use-{p}-for-{s}" for p in ("full-trace", "final-message") for s in ("template", "rubric")),
]


def _refused(name: str, why: str, off: object) -> common.Command:
    def refuse(context: click.Context, _: click.Parameter, value: object) -> object:
        if value not in (None, off):
            raise click.UsageError(f"--{name} is not supported. {why}", context)
        return value

    flag = f"--{name}/--no-{name}" if off is False else f"--{name}"
    return click.option(
        flag, hidden=True, default=None, expose_value=name in _UNDOING, callback=refuse
    )


options = common.options(
    click.option("--preset", metavar="FILE|NAME", help="Settings to start from. Flags win."),
    click.option("--manual-traces", type=Path, metavar="FILE", help="Responses, by MD5."),
    click.option("--interface", metavar="NAME", help="As in a preset, for all models."),
    click.option("--no-async", is_flag=True, help="One call at a time."),
    click.option(
        "--progressive-save", is_flag=True, help="Write OUTPUT.state, which --resume takes."
    ),
    *(click.option(f"--{name}", is_flag=True, hidden=True, expose_value=False) for name in _IDLE),
    *(_refused(name, *refusal) for name, refusal in _REFUSED.items()),
)


def write_state(output: Path, run: Any) -> None:
    """The work itself is in the database, so this never has to be written again."""
    state = {"run": str(run.id), "workspace": run.benchmark.workspace.slug}
    common.write_output(Path(f"{output}{STATE}"), [json.dumps(state).encode()])


def read_state(path: Path) -> tuple[str, str]:
    """The workspace and the run."""

    match read_object(path):
        case {"workspace": str(workspace), "run": str(run)}:
            return workspace, run
    raise InputError(
        f"{path} was not written by `studio verify --progressive-save`. A run that Karenina "
        "began cannot be finished here."
    )
