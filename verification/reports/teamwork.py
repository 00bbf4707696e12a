"""What waits for a person, and who has spent what."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum

from studio import access
from studio.actions.approvals import approvable_by, select_awaiting_joint_approval
from studio.models import Benchmark, Question, Role, Status, User, Workspace
from verification.actions.comments import notices
from verification.models import BenchCall, RunModel, RunStatus
from verification.review.queues import waiting_for

NOTICES_SHOWN = 10


def waits_for(person: User, workspace: Workspace) -> dict[str, Any]:
    """Empty if nothing does."""
    current = access.benchmarks(person, workspace).filter(archived=False)
    live = Question.objects.filter(benchmark__in=current, deleted_at=None)
    may_review = access.may(person, workspace, Role.REVIEWER)
    in_review = live.filter(benchmark=OuterRef("pk"), status=Status.IN_REVIEW)
    reviewable = current.filter(Exists(in_review)).order_by("name") if may_review else []
    approvals, joint_approvals = [], []
    for benchmark in reviewable:
        questions = benchmark.live_questions().order_by()
        if count := questions.filter(approvable_by(person)).count():
            approvals.append((benchmark, count))
        if count == questions.filter(status=Status.IN_REVIEW).count():
            continue  # None needs a joint approval, which spares a second scan.
        if count := select_awaiting_joint_approval(questions, benchmark, person.pk).count():
            joint_approvals.append((benchmark, count))
    related = "comment__created_by", "comment__thread__question", "comment__thread__pairing"
    waiting = {
        "assigned": _by_benchmark(live.filter(assignee=person)),
        "approvals": approvals,
        "joint_approvals": joint_approvals,
        "notices": list(notices(person, workspace).select_related(*related)[:NOTICES_SHOWN]),
        "queues": waiting_for(person, workspace),
    }
    return {kind: found for kind, found in waiting.items() if found}


def _by_benchmark(questions: QuerySet[Question]) -> list[tuple[Benchmark, int]]:
    counts = dict(questions.values_list("benchmark").annotate(Count("id")))
    return [(b, counts[b.id]) for b in Benchmark.objects.filter(id__in=counts).order_by("name")]


@dataclass
class Spend:
    calls: int = 0
    cost: float = 0.0
    # Above 0 if calls had no price or no token counts, and so are not in the cost.
    unpriced: int = 0

    def add(self, calls: int, cost: float | None, unpriced: int) -> None:
        self.calls += calls
        self.cost += cost or 0
        self.unpriced += unpriced


def _usage(models: QuerySet[RunModel], by: str) -> Any:
    has_unreported_cost = Q(unreserved_calls__gt=0) | Q(reserved_cost__gt=1e-8)
    unpriced = Sum("unpriced_calls") + Count("id", filter=has_unreported_cost)
    return models.values_list(by).annotate(Sum("calls"), Sum("cost"), unpriced=unpriced).order_by()


def spend_by_run(run_ids: Iterable[UUID]) -> dict[UUID, Spend]:
    rows = _usage(RunModel.objects.filter(run__in=list(run_ids)), "run")
    return {run: Spend(*figures) for run, *figures in rows}


def spend_by_person(benchmarks: QuerySet[Benchmark]) -> list[tuple[User | None, Spend]]:
    """On the runs that each started, and on the test bench. None is the command line."""
    models = RunModel.objects.filter(run__benchmark__in=benchmarks)
    tried = BenchCall.objects.filter(benchmark__in=benchmarks, run=None).values_list("created_by")
    unpriced = Count("id", filter=Q(cost=None, fault=""))
    spent: defaultdict[int | None, Spend] = defaultdict(Spend)
    for person, *figures in (
        *_usage(models.exclude(run__status=RunStatus.HIDDEN), "run__created_by"),
        *tried.annotate(calls=Count("id"), paid=Sum("cost"), unpriced=unpriced),
    ):
        spent[person].add(*figures)
    people: dict[Any, User] = User.objects.in_bulk(list(filter(None, spent)))
    rows = [(people.get(id_), spend) for id_, spend in spent.items() if spend.calls]
    return sorted(rows, key=lambda row: (-row[1].cost, -row[1].calls))
