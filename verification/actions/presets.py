"""Presets and models that a workspace keeps by name."""

import os
from typing import Any

from studio.errors import InputError, reported
from studio.models import Workspace
from studio.text import listed, quoted, storable
from verification.actions.configs import choice_of, model_config_of
from verification.configs.models import Config, ModelConfig
from verification.configs.presets import VerificationConfig
from verification.models import RunPreset, SavedModel

MAX_NAME = 100


def save_preset(workspace: Workspace, name: str, config: VerificationConfig) -> RunPreset:
    """In place of any of that name."""
    config = config.changed(
        answering_models=[_placed(workspace, model) for model in config.answering_models],
        parsing_models=[_placed(workspace, model) for model in config.parsing_models],
        embedding_model=config.embedding_model and _placed(workspace, config.embedding_model),
    )
    return _save(RunPreset, workspace, name, config)


def save_model(workspace: Workspace, name: str, model: ModelConfig) -> SavedModel:
    return _save(SavedModel, workspace, name, _placed(workspace, model))


def find[Kept: (RunPreset, SavedModel)](kind: type[Kept], workspace: Workspace, name: str) -> Kept:
    own = kind.objects.filter(workspace=workspace)
    if found := own.filter(name=storable(name)).first():
        return found
    known = list(map(quoted, own.values_list("name", flat=True)[:20]))
    others = f" There is {listed(known)}." if known else ""
    what = "preset file or saved preset" if kind is RunPreset else "saved model"
    raise InputError(f"There is no {what} called {quoted(name, 200)}.{others}")


def config_named(workspace: Workspace, name: str, **changes: Any) -> VerificationConfig:
    """For the operator alone, since the name may be that of a file."""
    if os.path.isfile(name):
        return VerificationConfig.from_preset(name, **changes)
    return config_in(find(RunPreset, workspace, name)).changed(**changes)


def config_in(preset: RunPreset) -> VerificationConfig:
    with reported(preset.name):
        return VerificationConfig.model_validate(preset.config)


def _placed(workspace: Workspace, model: ModelConfig) -> ModelConfig:
    """An address and its key become a connection, which keeps the key encrypted."""
    if model.function or model.manual_traces:
        raise InputError("A function model, or manual traces, cannot be saved.")
    places = (model.endpoint_base_url, model.endpoint_api_key, model.connection)
    if model.is_manual or not any([*places, model.anthropic_base_url, model.anthropic_api_key]):
        return model
    return model_config_of(choice_of(workspace, model))


def _save[Kept: (RunPreset, SavedModel)](
    kind: type[Kept], workspace: Workspace, name: str, config: Config
) -> Kept:
    if not 0 < len(name := " ".join(storable(name).split())) <= MAX_NAME:
        raise InputError(f"Give it a name of up to {MAX_NAME} characters.")
    stored = {"config": config.model_dump(mode="json", exclude_defaults=True)}
    return kind.objects.update_or_create(stored, workspace=workspace, name=name)[0]
