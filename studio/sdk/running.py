"""Runs for `Benchmark`. This is imported only once the database is ready."""

from collections.abc import Sequence
from threading import Event

import orjson

from studio.errors import InputError, reported
from studio.models import Benchmark
from studio.sdk.calling import note
from studio.sdk.errors import StudioError, VerificationBatchError
from studio.sdk.results import Json, VerificationResult, VerificationResultSet
from studio.text import counted, quoted, storable
from verification.actions import presets
from verification.actions.configs import choice_of, launch_of
from verification.actions.control import find_run, resume_run
from verification.actions.forecast import list_launch_warnings
from verification.actions.launch import create_run
from verification.actions.selection import Selection, describe_left_out
from verification.configs.presets import VerificationConfig
from verification.engine.drain import Hooks, StorageError
from verification.engine.foreground import run_to_the_end
from verification.exports.flat import flat_row
from verification.exports.karenina import Export
from verification.exports.records import Record, records
from verification.models import Run, RunStatus
from verification.reports.results import Filters
from verification.reports.standings import standings_of
from verification.reports.summary import summary


def start(
    benchmark: Benchmark,
    config: VerificationConfig | str,
    question_ids: Sequence[str] | None,
    name: str,
    reuse: str | None,
) -> Run:
    if isinstance(config, str):
        config = presets.config_named(benchmark.workspace, config)
    keys = [question_ids] if isinstance(question_ids, str) else question_ids
    if keys is not None and len(keys) == 0:
        raise InputError("question_ids is empty. None takes every question.")
    with reported():
        launch, notes = launch_of(config.changed(), benchmark)  # Checks what was assigned since.
        launch.selection = Selection(keys=() if keys is None else tuple(keys))
    notes += list_launch_warnings(launch)
    launch.name = storable(name)[:200]
    launch.reuses = find_run(benchmark.workspace, reuse) if reuse else None
    run = create_run(launch, in_foreground=True)
    note([*notes, f"Left out: {describe_left_out(run.left_out)}."] if run.left_out else notes)
    return run


def resume(benchmark: Benchmark, run_id: str, config: VerificationConfig | None) -> Run:
    run = find_run(benchmark.workspace, run_id)
    run.time_limit = config.time_limit if config else None
    if config and config.max_cost is not None:
        run.max_cost = config.max_cost
    functions = [model for model in (config.answering_models if config else ()) if model.function]
    given = {choice_of(benchmark.workspace, model).name for model in functions}
    for model in run.run_models.all():
        if model.is_function and model.name not in given:
            raise InputError(f"That run calls {quoted(model.name)}. Give the config that has it.")
    resume_run(run, in_foreground=True)
    return run


def finish(run: Run, stop: Event) -> VerificationResultSet | None:
    """None if it was stopped."""
    try:
        run_to_the_end(run.id, Hooks(stop))
    except StorageError as error:
        raise StudioError(f"{error} What was stored is safe. {resume_hint(run)}") from None
    if stop.is_set():
        return None
    run.refresh_from_db()
    results = results_of(run)
    if run.status == RunStatus.FINISHED:
        return results
    errors = [(r.metadata.question_id, r.fault) for r in results if r.fault]
    waiting = run.trials.filter(open=True).order_by("id").values_list("question__key", flat=True)
    why = run.reason or f"The run is {run.status}."
    errors += [(key, why) for key in dict.fromkeys(waiting)]
    count = counted(len(dict(errors)), "question")
    message = (
        f"{count} could not be finished. {errors[-1][1] if errors else why} {resume_hint(run)}"
    )
    raise VerificationBatchError(message, results, [(key, StudioError(e)) for key, e in errors])


def resume_hint(run: Run) -> str:
    return f"To finish the run: benchmark.resume_verification({str(run.id)!r}, config)"


def results_of(run: Run) -> VerificationResultSet:
    export, results = Export(run, Filters()), []
    for record in records(run, Filters(), with_calls=True):
        result = export.result(record)
        if record.template is None:
            result["template"] = None
        more = {"response": record.response, "fault": record.fault, "row": _row(record)}
        # Through JSON, which is how the export holds numbers.
        results.append(VerificationResult.model_validate_json(orjson.dumps(result | more)))
    return VerificationResultSet(results, str(run.id), summary(run, standings_of(run)))


def _row(record: Record) -> Json:
    row = flat_row(record)
    flat = {name: value for name, value in row.items() if not isinstance(value, dict | list)}
    flat |= {"passed": None if record.outcome == "unscored" else record.outcome == "passed"}
    flat |= {
        "confidence": record.confidence,
        "tags": row.get("tags", []),
        "seconds": record.seconds,
    }
    for name, field in record.fields.items():
        flat |= {f"field.{name}.{part}": field[part] for part in ("value", "expected", "passed")}
    for name, trait in record.traits.items():
        if isinstance(value := trait["value"], dict):
            flat |= {f"trait.{name}.{part}": found for part, found in value.items()}
        else:
            flat[f"trait.{name}"] = value
    return flat | {f"metadata.{name}": value for name, value in row.get("metadata", {}).items()}
