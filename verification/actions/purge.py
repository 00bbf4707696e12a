"""Deletes for good: the one exception to "the past does not change". Each step can be repeated."""

from datetime import timedelta
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from studio.actions import activity, errands
from studio.errors import InputError
from studio.models import Benchmark, Errand, Event, Question, ReleasedQuestion, Template, User
from studio.text import quoted
from verification.actions import residue
from verification.engine import leases
from verification.models import (
    ACTIVE,
    FieldTally,
    Group,
    Judgement,
    Lease,
    MarkTally,
    Preamble,
    Response,
    Result,
    Review,
    Run,
    RunModel,
    RunStatus,
    Trace,
    TraceFile,
    Trial,
)
from verification.models.costs import compute_cost_bounds
from verification.review.transfer import transfer_audits, transfer_threads

BATCH_ROWS = 2000
# A run that is still hidden after this time was left by a launch that crashed.
LAUNCH_TIMEOUT = timedelta(minutes=10)


@transaction.atomic
def purge_benchmark(benchmark: Benchmark, by: User | None) -> Errand:
    """It is gone from every page at once, and a worker then deletes it."""
    Benchmark.objects.filter(id=benchmark.id).update(importing=True)
    _require_no_dependents(Run.objects.filter(benchmark=benchmark))
    _hide(Run.objects.filter(benchmark=benchmark))
    workspace, spent = benchmark.workspace, _spent(run__benchmark=benchmark)
    said = f"Purged the benchmark {benchmark.id}. Cost of its runs: {spent}."
    activity.record(workspace, activity.Kind.SETTINGS, said, by, for_owners=True)
    return errands.submit(
        delete_benchmark,
        "Purging",
        workspace,
        by,
        workspace.get_absolute_url(),
        benchmark_id=str(benchmark.id),
    )


@transaction.atomic
def purge_run(run: Run, by: User | None) -> Errand:
    """The audits and comments that other runs rely on move to those runs."""
    runs = Run.objects.filter(id=run.id)
    _require_no_dependents(runs)
    transfer_audits(run)
    transfer_threads(run)
    _hide(runs)
    run.benchmark.purged_runs.create(number=run.number, created_at=run.created_at)
    Event.objects.filter(benchmark=run.benchmark, run_id=run.id).delete()
    said = f"Purged run {run.number}. Its cost: {_spent(run=run)}."
    activity.record(run.benchmark, activity.Kind.RUNS, said, by)
    back = reverse("runs", args=[run.benchmark_id])
    return errands.submit(delete_run, "Purging", run.benchmark, by, back, run_id=str(run.id))


def delete_benchmark(errand: Errand, benchmark_id: str) -> str:
    for benchmark in Benchmark.with_hidden.filter(id=benchmark_id):
        _delete_runs(Run.objects.filter(benchmark=benchmark))
        residue.delete_errands(benchmark)
        _delete(ReleasedQuestion.objects.filter(release__benchmark=benchmark))
        _delete(Event.objects.filter(benchmark=benchmark))
        _delete(Question.objects.filter(benchmark=benchmark))
        _delete(Template.objects.filter(benchmark=benchmark))
        benchmark.delete()
    sentence = "The benchmark is purged, with its questions, history and runs."
    return " ".join([sentence, *residue.erase_copies()])


def delete_run(errand: Errand, run_id: str) -> str:
    _delete_runs(Run.objects.filter(id=run_id))
    sentence = "The run is purged. Responses that other runs reuse stay with those."
    return " ".join([sentence, *residue.erase_copies()])


def _spent(**which: object) -> str:
    return str(compute_cost_bounds(list(RunModel.objects.filter(**which))))


def _require_no_dependents(runs: QuerySet[Run]) -> None:
    """Refuse while another run may still load calls that purging `runs` would delete."""
    # A launch that reuses one of them takes the same lock.
    run_ids = list(runs.select_for_update().order_by("id").values_list("id", flat=True))
    is_launching = Q(status=RunStatus.HIDDEN, created_at__gt=timezone.now() - LAUNCH_TIMEOUT)
    live_leases = Lease.objects.exclude(id__in=leases.lapsed())
    unfinished = Run.objects.filter(
        Q(status__in=[*ACTIVE, RunStatus.PAUSED])
        | is_launching
        | Q(id__in=live_leases.values("run")),
        reuses__isnull=False,
    )
    # A run also takes the judgements that any other run made of the responses that it reuses.
    judged_responses = Judgement.objects.filter(
        Q(model__run__in=run_ids) | Q(model__run=None),
        response__in=Trial.objects.filter(run__in=run_ids).values("response"),
    ).values("response")
    for run in unfinished.exclude(id__in=run_ids).select_related("benchmark"):
        reusable = Trial.objects.filter(run=run.reuses_id, response__in=judged_responses)
        if run.reuses_id in run_ids or reusable.exists():
            raise InputError(
                f"Nothing is purged: {quoted(run.title)} of {quoted(run.benchmark.name)} reuses "
                "these calls and has not ended. Let it finish, or cancel it, and try again."
            )


def _hide(runs: QuerySet[Run]) -> None:
    runs.update(status=RunStatus.HIDDEN, reuses=None)
    leases.release(Lease.objects.filter(run__in=runs))  # A drain without its lease writes nothing.


def _delete_runs(runs: QuerySet[Run]) -> None:
    for run in runs:
        _delete(Result.objects.filter(pairing__run=run))
        _delete(FieldTally.objects.filter(pairing__run=run))
        _delete(MarkTally.objects.filter(pairing__run=run))
        _delete(Trial.objects.filter(run=run))
        _delete(Group.objects.filter(run=run))
        files = list(run.run_models.exclude(traces=None).values_list("traces", flat=True))
        run.delete()
        in_use = RunModel.objects.filter(traces=OuterRef("pk"), run__isnull=False)
        unused = TraceFile.objects.filter(~Exists(in_use), id__in=files)
        unused.update(digest="")  # So that no launch takes one that is half deleted.
        _delete(Trace.objects.filter(file__in=unused))
        _delete(unused)
    _delete_unused_calls()


def _delete_unused_calls() -> None:
    """Those of purged runs, unless a run that remains has reused them."""
    responses = Response.objects.filter(model__run=None)
    judgements = Judgement.objects.filter(model__run=None)
    reused = Trial.objects.filter(response__in=responses).values_list("response", flat=True)
    _delete(responses, but=set(reused))
    # A recorded response outlives its runs, and keeps its reviews.
    answered = Exists(Response.objects.filter(id=OuterRef("response")))
    _delete(Review.objects.filter(~answered, recorded_model=""))
    resting = Result.objects.filter(trial__response__in=judgements.values("response"))
    _delete(
        judgements,
        but={
            id_ for ids in resting.values_list("judgement_ids", flat=True).iterator() for id_ in ids
        },
    )
    has_calls = [
        Exists(calls.objects.filter(model=OuterRef("pk"))) for calls in (Response, Judgement)
    ]
    _delete(RunModel.objects.filter(~has_calls[0], ~has_calls[1], run=None))
    has_callers = [
        Exists(calls.objects.filter(model=OuterRef("model"), preamble_digest=OuterRef("digest")))
        for calls in (Response, Judgement)
    ]
    _delete(Preamble.objects.filter(~has_callers[0], ~has_callers[1], model__run=None))


def _delete(rows: QuerySet[Any], but: set[int] | None = None) -> None:
    ids = sorted(set(rows.values_list("pk", flat=True)) - (but or set()))
    for batch in batched(ids, BATCH_ROWS):
        rows.model._base_manager.filter(pk__in=batch).delete()
