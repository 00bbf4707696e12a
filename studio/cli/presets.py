"""Presets and models, saved by name."""

import json
from pathlib import Path
from typing import Any

import click

from studio.cli import common
from studio.cli.common import in_workspace, print_json, say
lazy from studio.errors import reported
lazy from studio.models import Workspace
lazy from verification.actions import presets
lazy from verification.actions.presets import find
lazy from verification.configs.models import ModelConfig
lazy from verification.configs.presets import VerificationConfig
lazy from verification.models import RunPreset, SavedModel


@click.group()
def preset() -> None:
    """Settings for a run, for `verify --preset NAME` and the launch page."""


@click.group()
def model() -> None:
    """A model with its settings, under a name that commands, presets and YAML can use."""


@preset.command("save")
@click.argument("name")
@click.argument("file", type=Path)
@in_workspace
def save_preset(workspace: Workspace, as_json: bool, name: str, file: Path) -> None:
    """Keep a preset file under NAME, in place of any preset of that name."""

    config = VerificationConfig.from_preset(file)
    saved = presets.save_preset(workspace, name, config)
    common.warn(config.all_notes())
    print_json(_facts(saved)) if as_json else say(f"Saved the preset {saved.name}.")


@model.command("save")
@click.argument("name")
@click.option("--model", "model_name", required=True, help="Its name at the provider.")
@click.option("--provider", "model_provider", metavar="NAME")
@click.option("--connection", metavar="NAME", help="A connection saved in the browser.")
@click.option("--temperature", type=float, metavar="T")
@click.option("--max-tokens", type=int, metavar="N")
@click.option("--effort", metavar="LEVEL", help="Reasoning effort.")
@click.option("--system-prompt", metavar="TEXT")
@in_workspace
def save_model(workspace: Workspace, as_json: bool, name: str, **settings: Any) -> None:
    """Keep a model's settings under NAME, in place of any of that name."""

    with reported():
        saved = presets.save_model(workspace, name, ModelConfig(**settings))
    print_json(_facts(saved)) if as_json else say(f"Saved the model {saved.name}.")


def _facts(saved: Any) -> dict[str, Any]:
    return {"name": saved.name, "config": saved.config}


def _add_list_and_delete(group: click.Group) -> None:
    def kind() -> Any:
        return RunPreset if group is preset else SavedModel

    @group.command("list", help=f"List the saved {group.name}s.")
    @in_workspace
    def list_(workspace: Workspace, as_json: bool) -> None:
        found = list(kind().objects.filter(workspace=workspace))
        if as_json:
            return print_json({f"{group.name}s": list(map(_facts, found))})
        lines = [f"{saved.name}  {json.dumps(saved.config, ensure_ascii=False)}" for saved in found]
        return say("\n".join(lines) or f"There is none. `studio {group.name} save` keeps one.")

    @group.command(help=f"Delete a saved {group.name}. Runs that used it stay as they are.")
    @click.argument("name")
    @in_workspace
    def delete(workspace: Workspace, as_json: bool, name: str) -> None:
        find(kind(), workspace, name).delete()
        print_json({"deleted": name}) if as_json else say(f"Deleted the {group.name} {name}.")


_add_list_and_delete(preset)
_add_list_and_delete(model)
