"""Turns the YAML of `studio run-benchmark` into a launch."""

import importlib
import random
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from studio.cli.common import warn
from studio.cli.data_sets import benchmark_of, located
from studio.errors import InputError, reported
from studio.models import Workspace
from studio.text import quoted
from verification.actions.configs import choice_of, launch_of
from verification.actions.control import find_run, resume_run
from verification.actions.forecast import list_launch_warnings
from verification.actions.launch import Launch
from verification.actions.selection import Selection, select
from verification.configs import files
from verification.configs.models import ModelConfig
from verification.configs.pipeline import Answering, Judge, Pipeline
from verification.configs.presets import PromptConfig, VerificationConfig
from verification.models import Run


def launch_from(workspace: Workspace, pipeline: Pipeline, folder: Path) -> Launch:
    judge, evaluation = pipeline.judge, pipeline.evaluation
    prompt_path = judge.user_prompt_path if judge else None
    told = PromptConfig(reference=_prompt(prompt_path, folder))
    models = [_model(model, folder) for model in (pipeline.model, judge) if model]
    with reported(prompt_path or ""):
        config = VerificationConfig(
            answering_models=models[:1],
            parsing_models=models[1:],
            prompt_config=told,
            confidence=evaluation.confidence or bool(pipeline.model.import_path),
            replicate_count=evaluation.replicates,
            async_max_workers=evaluation.max_concurrency,
            max_cost=evaluation.max_cost,
            time_limit=evaluation.timeout,
        )
    for model in models:  # Before the import, so that a missing key leaves no benchmark behind.
        choice_of(workspace, model)
    benchmark, tag = benchmark_of(workspace, pipeline.dataset, folder)
    launch, notes = launch_of(config, benchmark)
    launch.name, launch.selection = pipeline.run_name[:200], Selection(tag=tag)
    questions = select(benchmark, launch.selection, has_judge=True)[0]
    if not judge and questions.needing_a_judge(True).exists():
        raise InputError("These questions need a judge. Name one as judge.checkpoint.")
    if told.reference and not benchmark.templates.filter(
        revisions__stored__icontains="AgreesWithReference"
    ):
        notes.append("user_prompt_path has no effect, since no field compares with the reference.")
    if (size := evaluation.samples) and size < (count := questions.count()):
        drawn = random.Random(evaluation.seed).sample(range(count), size)
        positions = f"0-{size - 1}" if evaluation.seed is None else ",".join(map(str, drawn))
        launch.selection = Selection(tag=tag, positions=positions)
    elif evaluation.seed is not None and not size:
        notes.append("evaluation.seed has no effect without evaluation.samples.")
    warn(notes + list_launch_warnings(launch))
    return launch


def resume(workspace: Workspace, pipeline: Pipeline, folder: Path, run_id: str) -> Run:
    """The run keeps its questions and prompts. The file supplies its function, and its limits."""
    run, evaluation = find_run(workspace, run_id), pipeline.evaluation
    for model in run.run_models.all():
        if model.is_function:
            if model.name != pipeline.model.import_path:
                raise InputError(
                    f"That run calls {quoted(model.name)}, which this file does not name."
                )
            choice_of(workspace, _model(pipeline.model, folder))
    run.max_cost = run.max_cost if evaluation.max_cost is None else evaluation.max_cost
    run.concurrency, run.time_limit = evaluation.max_concurrency, evaluation.timeout
    resume_run(run, in_foreground=True)
    return run


def _model(model: Answering | Judge, folder: Path) -> ModelConfig:
    if isinstance(model, Answering) and (path := model.import_path):
        with reported(path):
            return ModelConfig(model_name=path, function=_imported(path, folder))
    with reported(model.checkpoint):
        return ModelConfig(
            model_name=model.checkpoint,
            model_provider=model.provider,
            system_prompt=_prompt(model.system_prompt_path, folder) or None,
            **model.model_dump(include={"connection", "temperature", "max_tokens", "effort"}),
        )


def _prompt(name: str | None, folder: Path) -> str:
    if not name:
        return ""
    if not (text := files.read_text(path := located(name, folder)).strip()):
        raise InputError(f"The prompt {path} is empty.")
    return text


def _imported(path: str, folder: Path) -> Any:
    """The one place where a name becomes code: the operator gave this file to the command."""
    module, _, name = path.partition(":")
    sys.path[:0] = [str(folder.absolute()), str(Path.cwd())]
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except (Exception, SystemExit) as error:
        said = f"{type(error).__name__}: {error}"
        raise InputError(f"The import_path {quoted(path)} cannot be loaded. {said}") from None
