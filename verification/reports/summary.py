"""A run's totals, as `--json` prints them."""

from collections.abc import Sequence
from typing import Any

from verification.models import Run, RunModel
from verification.models.costs import compute_cost_bounds
from verification.providers.adaptations import ADAPTATIONS
from verification.reports.measures import Measures
from verification.reports.standings import Standing
from verification.reports.trust import Trust


def total_cost(models: Sequence[RunModel]) -> float | None:
    """Unknown if any part of it is."""
    unknown = any(model.unpriced_calls for model in models)
    return None if unknown else round(sum(model.cost for model in models), 10)


def notes(models: Sequence[RunModel]) -> list[str]:
    return [f"{m.label}: {ADAPTATIONS[name]}" for m in models for name in m.adaptations]


def summary(run: Run, standings: Sequence[Standing]) -> dict[str, Any]:
    models = list(run.run_models.all())
    measures = Measures(run, standings)
    measured = measures.by_pairing()
    return {
        "run": str(run.id),
        "benchmark": str(run.benchmark_id),
        "release": run.release
        and {"id": str(run.release.id), "name": run.release.name, "hash": run.release.digest},
        "status": run.effective_status,
        "reason": run.reason or None,
        "calls": sum(model.calls for model in models),
        "cost": total_cost(models),
        "cost_bounds": compute_cost_bounds(models).as_json(),
        "left_out": run.left_out,
        "unapproved_questions": run.unapproved_questions,
        "notes": notes(models),
        "models": [
            _standing(model.standing) | measured[model.standing.pairing.pk] | model.figures()
            for model in Trust(run, standings).models
        ],
        "judge_agreement": measures.judge_agreement(),
        "usage": [_usage(model) for model in models if model.connection_id],
    }


def _standing(standing: Standing) -> dict[str, Any]:
    replicates = (
        {}
        if standing.run.replicates == 1
        else {
            "pass_at": {str(k): rate for k, rate in standing.pass_at.items()},
            "fully_scored_questions": standing.whole_questions,
            "pass_every": standing.pass_every,
            "consistency": standing.consistency,
        }
    )
    return {
        "answering": standing.pairing.answering.label,
        "judge": standing.judge_label,
        "passed": standing.passed,
        "failed": standing.failed,
        "unscored": standing.unscored,
        "pending": standing.pending,
        "pass_rate": standing.pass_rate,
        "coverage": standing.coverage,
        "truncated": standing.truncated,
        "interval": standing.interval,
        "mean_score": standing.mean_score,
        "unscored_reasons": dict(standing.reasons),
        "incomplete": standing.is_incomplete,
        "pass_rate_bounds": standing.bounds,
        "failed_reasons": dict(standing.guarded),
        "rank": standing.rank,
        "response_seconds": standing.mean_seconds,
        "response_cost": standing.mean_cost,
        **replicates,
    }


def _usage(model: RunModel) -> dict[str, Any]:
    return {
        "model": model.label,
        "role": model.role,
        "calls": model.calls,
        "input_tokens": model.input_tokens,
        "cached_tokens": model.cached_tokens,
        "output_tokens": model.output_tokens,
        "cost": total_cost([model]),
        "cost_bounds": model.cost_bounds.as_json(),
    }
