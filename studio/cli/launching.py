"""Turns the flags of `studio verify` into a launch."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from studio.actions.benchmarks import find_benchmark, recorded_models
from studio.actions.releases import find_release
from studio.cli.common import warn
from studio.cli.file_runs import benchmark_in, read_examples
from studio.errors import InputError, reported
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Workspace
from studio.text import quoted, storable
from verification.actions import presets
from verification.actions.configs import choice_of, launch_of
from verification.actions.control import find_run, resume_run
from verification.actions.forecast import list_launch_warnings
from verification.actions.launch import Launch, ModelChoice
from verification.actions.selection import Selection
from verification.configs.models import ModelConfig, overridden
from verification.configs.presets import VerificationConfig
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Run
from verification.providers.prices import read_price

Flags = dict[str, Any]

# Every preset that Karenina saves has this, whether or not anyone chose it.
KARENINAS_WORKERS = 2
# Flags that decide what a preset's other settings mean, each with its key there.
_IN_PRESETS = {name: name for name in ("evaluation_mode", "deep_judgment_rubric_mode")}
_IN_PRESETS |= {n: f"{n}_enabled" for n in ("abstention", "sufficiency", "embedding_check")}
_WITH_RESUME = {
    "resume",
    "target",
    "async_workers",
    "no_async",
    "max_cost",
    "timeout",
    "background",
}


def is_file(target: str | Path) -> bool:
    return os.path.isfile(target)  # Unlike pathlib, this takes a name too long to be a path.


def resume(workspace: Workspace, flags: Flags) -> Run:
    given = [name for name, value in flags.items() if value or type(value) is float]
    if fixed := [name for name in given if name not in _WITH_RESUME]:
        flag = "--" + fixed[0].replace("_", "-")
        raise click.UsageError(
            f"A resumed run keeps its settings, so {flag} needs --reuse instead."
        )
    run = find_run(workspace, flags["resume"])
    # A cap stays until it is raised. A time limit was for that sitting.
    run.max_cost = run.max_cost if flags["max_cost"] is None else flags["max_cost"]
    run.concurrency = _concurrency(flags) or run.concurrency
    run.time_limit = flags["timeout"]
    resume_run(run, in_foreground=not flags["background"])
    return run


def launch_from(workspace: Workspace, flags: Flags) -> Launch:
    earlier = find_run(workspace, flags["reuse"]) if flags["reuse"] else None
    config = _config(workspace, flags)
    # Before the import, so that a missing key leaves no benchmark behind.
    for model in [*config.parsing_models, *filter(None, [config.embedding_model])]:
        choice_of(workspace, model)
    benchmark = (
        _benchmark(workspace, flags) if flags["target"] or not earlier else earlier.benchmark
    )
    launch, notes = launch_of(_with_recorded(config, benchmark, flags, not earlier), benchmark)
    if launch.concurrency == KARENINAS_WORKERS and not flags["async_workers"]:
        notes.append(
            "async_max_workers allows only 2 calls at a time. Without it, concurrency adapts."
        )
    warn(notes)
    if earlier:
        launch = _reusing(earlier, launch, flags)
    if flags["release"] is not None:
        launch.release = find_release(benchmark, flags["release"])
    _set_prices(launch, flags["price"])
    launch.settings = _answer_settings(launch.settings, flags)
    launch.judging = _judge_settings(launch.judging, flags)
    if flags["system_prompt"] is not None:
        launch.drop_own_system_prompts()
    launch.selection = _selection(flags)
    launch.replicates = flags["replicate_count"] or launch.replicates
    launch.name = storable(flags["run_name"] or "")[:200]
    launch.concurrency = _concurrency(flags) or launch.concurrency
    launch.max_cost = launch.max_cost if flags["max_cost"] is None else flags["max_cost"]
    launch.time_limit = flags["timeout"] or launch.time_limit
    warn(list_launch_warnings(launch))
    return launch


def _selection(flags: Flags) -> Selection:
    for name in ("question_ids", "questions", "tag"):
        # A script's empty variable must not pay for every question.
        if flags[name] is not None and not flags[name].replace(",", "").strip():
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} is empty. Leave it out to take every question.")
    return Selection(
        keys=tuple(filter(None, map(str.strip, (flags["question_ids"] or "").split(",")))),
        positions=flags["questions"] or "",
        tag=flags["tag"] or "",
        drafts=flags["include_drafts"],
    )


def _benchmark(workspace: Workspace, flags: Flags) -> Benchmark:
    options = TableOptions(
        **{f.name: flags[f.name] for f in fields(TableOptions) if f.name in flags}
    )
    if not is_file(flags["target"]):
        benchmark = find_benchmark(workspace, flags["target"])
        if options != TableOptions():
            raise click.UsageError("The flags that read a table need a file, not a benchmark.")
        return benchmark
    return benchmark_in(workspace, Path(flags["target"]), options)


def _concurrency(flags: Flags) -> int | None:
    return 1 if flags["no_async"] else flags["async_workers"]


def _config(workspace: Workspace, flags: Flags) -> VerificationConfig:
    """The preset, if there is one, with the models that the flags name."""
    config = VerificationConfig()
    changes = {key: flags[flag] for flag, key in _IN_PRESETS.items() if flags[flag] is not None}
    if flags["preset"] is not None:
        config = presets.config_named(workspace, str(flags["preset"]), **changes)
    if flags["manual_traces"] and len(flags["answering_model"]) > 1:
        raise click.UsageError("Manual traces stand in for one answering model, not several.")
    with reported():
        if name := flags["embedding_model"]:
            model = ModelConfig(model_name=name, connection=flags["embedding_connection"])
            config = config.changed(embedding_model=model)
        return config.changed(
            answering_models=_models(config.answering_models, flags, "answering"),
            parsing_models=_models(config.parsing_models, flags, "parsing"),
        )


def _models(given: list[ModelConfig], flags: Flags, role: str) -> list[ModelConfig]:
    names, answers = flags[f"{role}_model"], role == "answering"
    if not all(name.strip() for name in names):
        raise InputError(f"--{role}-model needs a model's name.")
    return overridden(
        given,
        names,
        id=flags[f"{role}_id"],
        model_provider=flags[f"{role}_provider"],
        connection=flags[f"{role}_connection"],
        interface=flags["interface"] if answers or flags["interface"] != "manual" else None,
        manual_traces=flags["manual_traces"] if answers else None,
        **_settings(flags, role),
    )


def _settings(flags: Flags, role: str) -> dict[str, Any]:
    own = [(name, flags.get(f"{role}_{name}")) for name in ModelSettings.model_fields]
    return {k: v for k, v in [("temperature", flags["temperature"]), *own] if v is not None}


def _with_recorded(
    config: VerificationConfig, benchmark: Benchmark, flags: Flags, needs_one: bool
) -> VerificationConfig:
    """Recorded responses answer where they are named, or were just read, or nothing else does."""
    recorded, models = recorded_models(benchmark), config.answering_models
    if not models and needs_one and not recorded:
        raise InputError("Name a model with --answering-model, or recorded ones with --responses.")
    told_where = any(
        flags[n] for n in ("answering_provider", "answering_connection", "manual_traces")
    )
    named = set() if told_where else set(flags["answering_model"]) & set(recorded)
    everything = (flags["responses"] and models) or (not models and needs_one)
    chosen = [name for name in recorded if everything or name in named]
    others = [
        model
        for model in models
        if model.model_name not in named
        and not (
            model.interface == "manual" and not model.manual_traces and model.model_name in chosen
        )
    ]
    manual = [ModelConfig(model_name=name, interface="manual") for name in chosen]
    return config.changed(answering_models=[*manual, *others])


def _reusing(earlier: Run, given: Launch, flags: Flags) -> Launch:
    """Its models where none are given, and its settings unless there is a preset."""
    like = Launch.like(earlier, given.benchmark)
    return replace(
        given if flags["preset"] else like,
        answering=given.answering
        or [_with_settings(c, flags, "answering") for c in like.answering],
        judges=given.judges or [_with_settings(c, flags, "parsing") for c in like.judges],
        embedding=given.embedding or like.embedding,
        concurrency=given.concurrency,
        reuses=earlier,
    )


def _with_settings(choice: ModelChoice, flags: Flags, role: str) -> ModelChoice:
    settings = ModelSettings(**choice.settings.stored() | _settings(flags, role))
    return replace(choice, settings=settings) if choice.connection else choice


def _set_prices(launch: Launch, texts: tuple[str, ...]) -> None:
    for text in texts:
        if not (price := read_price(text)):
            raise click.UsageError(f"--price takes MODEL=IN,OUT, not {quoted(text)}.")
        launch.set_price(*price)


def _answer_settings(inherited: AnswerSettings, flags: Flags) -> AnswerSettings:
    given = {
        "system_prompt": flags["system_prompt"],
        "own_examples": flags["few_shot"] or None,
        "examples": flags["examples"] and read_examples(flags["examples"], flags["ignore"]),
        "confidence": flags["confidence"],
    }
    changes = {name: value for name, value in given.items() if value is not None}
    return AnswerSettings.model_validate(dict(inherited) | changes)


def _judge_settings(inherited: JudgeSettings, flags: Flags) -> JudgeSettings:
    given = (
        dict.fromkeys(JudgeSettings.model_fields)
        | flags
        | {"mode": flags["evaluation_mode"], "trait_names": flags["trait"] or None}
    )
    changes = {n: given[n] for n in JudgeSettings.model_fields if given[n] is not None}
    return inherited.model_copy(update=changes)
