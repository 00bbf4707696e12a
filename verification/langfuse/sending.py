"""A run as traces and scores. Langfuse cannot change a span, so only what is final is sent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched
from typing import Any

from django.core.cache import cache

from studio import bulk
from studio.actions.tables import OnProgress
from studio.scoring.prompt import with_options
from studio.text import digest
from verification.judging.reasons import FAULTS
from verification.judging.requests import Json
from verification.langfuse.project import Project
from verification.models import Judgement, Response, Result, Run, Trial

BATCH_TRIALS, BATCH_SCORES, BATCH_CHARACTERS = 200, 100, 1_000_000
# Langfuse takes a while to list what it has accepted. For so long, we remember it too.
REMEMBERED_SECONDS = 3600
# The keys, in a fetched question's metadata, of the trace that a model's response came from.
ORIGIN, PROJECT = "langfuse trace of {}", "langfuse project"
# The key, in an observation's metadata, that marks it as ours.
OURS = "studio_run"


@dataclass
class Sent:
    traces: int = 0
    # Those that Langfuse had already.
    known: int = 0
    scores: int = 0


def log_run(run: Run, project: Project, on_progress: OnProgress = lambda done, total: None) -> Sent:
    """Sends what Langfuse lacks. Raises InputError, after which it can be repeated."""
    key = f"langfuse:{project.identity}:{run.id}"
    recent: set[str] = cache.get(key, set())
    listed = project.observations(session_id=str(run.id), fields="core")
    there, sent, done = recent | {observation.id for observation in listed}, Sent(), 0
    ids = list(run.trials.filter(response__fault="").order_by("id").values_list("id", flat=True))
    writer = _Writer(run, project)
    try:
        for batch in batched(ids, BATCH_TRIALS):
            spans, scores = writer.of(batch)
            new = [span for span in spans if span["spanId"] not in there]
            for part in _by_size(new):
                project.add_spans(part)
                recent.update(span["spanId"] for span in part)
            for score_batch in batched(scores, BATCH_SCORES):
                project.add_scores(list(score_batch))
            roots = [span["spanId"] in there for span in spans if "parentSpanId" not in span]
            sent.traces += roots.count(False)
            sent.known += roots.count(True)
            sent.scores += len(scores)
            on_progress(done := done + len(batch), len(ids))
    finally:
        cache.set(key, recent, REMEMBERED_SECONDS)
    return sent


def _by_size(spans: list[Json]) -> Iterator[list[Json]]:
    part, size = [], 0
    for span in spans:
        part.append(span)
        size += sum(len(attribute["value"]["stringValue"]) for attribute in span["attributes"])
        if size > BATCH_CHARACTERS:
            yield part
            part, size = [], 0
    if part:
        yield part


class _Writer:
    def __init__(self, run: Run, project: Project) -> None:
        self.run, self.project, self.models = run, project, run.run_models.in_bulk()
        self.pairings = run.pairings.select_related("judge").in_bulk()
        self.has_panel = len({pairing.judge_id for pairing in self.pairings.values()}) > 1
        self.shared = {
            "session.id": str(run.id),
            "langfuse.trace.name": run.benchmark.name,
            "langfuse.environment": project.environment,
        }

    def of(self, trial_ids: Sequence[int]) -> tuple[list[Json], list[Json]]:
        results = defaultdict(list)
        for result in Result.objects.filter(trial__in=trial_ids):
            results[result.trial_id].append(result)
        used = {id_ for own in results.values() for r in own for id_ in r.judgement_ids}
        judgements = Judgement.objects.filter(fault="").select_related("model").in_bulk(used)
        trials = Trial.objects.filter(id__in=trial_ids).order_by("id")
        spans, scores = list[Json](), list[Json]()
        for trial in trials.select_related("question", "question_revision", "response"):
            model, own = self.models[trial.answering_id], results[trial.pk]
            metadata = trial.question_revision.stored.get("metadata", {})
            is_theirs = not model.connection_id and metadata.get(PROJECT) == self.project.identity
            if not (trace := is_theirs and metadata.get(ORIGIN.format(model.name))):
                trace = digest([str(self.run.id), trial.pk])
                ids = sorted({id_ for r in own for id_ in r.judgement_ids} & judgements.keys())
                spans += self._spans(trace, trial, [judgements[id_] for id_ in ids])
            scores += [score for result in own for score in self._scores(str(trace), result)]
        return spans, scores

    def _spans(self, trace: str, trial: Trial, judgements: list[Judgement]) -> Iterator[Json]:
        question, model = trial.question_revision.content, self.models[trial.answering_id]
        about = {
            f"metadata.{OURS}": self.run.title,
            "metadata.answering": model.label,
            "metadata.question_id": trial.question.key,
            "metadata.reference": question.reference,
            "metadata.replicate": str(trial.replicate),
        }
        asked = {"model.name": model.name, "input": with_options(question)}
        yield (root := self._span(trace, "answer", trial.response, asked | about))
        for judgement in judgements:
            asked = {"model.name": judgement.model.name, "input": judgement.messages}
            yield self._span(trace, "judge", judgement, asked) | {"parentSpanId": root["spanId"]}

    def _span(self, trace: str, name: str, call: Response | Judgement, parts: Json) -> Json:
        # A reused call cost this run nothing. Without a usage, Langfuse would estimate one.
        paid = call.model_id in self.models
        tokens = {"input": call.input_tokens * paid, "output": call.output_tokens * paid}
        parts |= {"type": "generation", "output": call.text, "usage_details": tokens}
        if paid and call.cost is not None:
            parts["cost_details"] = {"total": call.cost}
        named = self.shared | {f"langfuse.observation.{k}": v for k, v in parts.items()}
        texts = {k: v if isinstance(v, str) else bulk.as_json(v) for k, v in named.items() if v}
        start = max(
            call.created_at - timedelta(milliseconds=call.milliseconds), self.run.created_at
        )
        return {
            "traceId": trace,
            "spanId": digest([trace, name, call.pk])[:16],
            "name": name,
            "startTimeUnixNano": _nanoseconds(start),
            "endTimeUnixNano": _nanoseconds(start + timedelta(milliseconds=call.milliseconds)),
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in texts.items()],
        }

    def _scores(self, trace: str, result: Result) -> Iterator[Json]:
        judge = self.pairings[result.pairing_id].judge_label
        for name, value, comment in _measures(result):
            kind = {bool: "BOOLEAN", str: "CATEGORICAL"}.get(type(value), "NUMERIC")
            yield {
                "id": digest([str(self.run.id), result.trial_id, result.pairing_id, name]),
                "timestamp": self.run.created_at,
                "trace_id": trace,
                "name": f"{name} ({judge})" if self.has_panel else name,
                "value": value[:200] if isinstance(value, str) else float(value),
                "data_type": kind,
                "comment": comment[:2000] or None,
                "metadata": {OURS: str(self.run.id), "judge": judge},
            }


def _measures(result: Result) -> Iterator[tuple[str, Any, str]]:
    """A fault is never a score, and a retry may yet replace it."""
    if result.reason in FAULTS:
        return
    if result.score is None:
        yield "unscored", result.reason, result.detail
    else:
        yield "passed", result.outcome == Result.Outcome.PASSED, result.detail
        yield "score", result.score, ""
        for field in (field for field in result.fields if field["passed"] is not None):
            said = {part: field[part] for part in ("value", "expected", "quote", "note")}
            yield f"field: {field['name']}", field["passed"], bulk.as_json(said)
    if result.confidence is not None:
        yield "confidence", result.confidence, ""
    for trait in (trait for trait in result.traits if not trait["reason"]):
        parts = trait["value"] if isinstance(trait["value"], dict) else {"": trait["value"]}
        for part, value in parts.items():
            if isinstance(value, str | int | float) and value != "":
                yield f"trait: {trait['name']} {part}".strip(), value, trait["why"]


def _nanoseconds(moment: datetime) -> str:
    return f"{round(moment.timestamp() * 1000)}000000"
