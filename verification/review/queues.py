"""Starts queues, and says how far they are and who they wait for."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, F, FloatField, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Cast, Greatest
from django.utils import timezone

from studio import access, bulk
from studio.errors import InputError
from studio.models import Role, User, Workspace
from studio.text import counted
from verification.actions.control import current_runs
from verification.actions.launch import record_run
from verification.models import Pairing, ReviewQueue, Run, Turn
from verification.reports.standings import standings_of
from verification.review import seats, triage
from verification.review.frames import marks
from verification.review.verdicts import in_batches

# Makes one number of a queue's id and a trial's.
_RESPONSE_KEY = F("queue") * 2**40 + F("trial")
MOST_DRAWN = 2000
# After this, a response that someone opened and left goes to whoever asks next.
HOLD = timedelta(minutes=15)


def start_queue(
    run: Run,
    kind: str,
    size: int,
    by: User | None,
    twice: float = 0.0,
    answering_id: int | None = None,
) -> ReviewQueue:
    """Adds `size` responses to the run's queue of this kind. The share `twice` go to two people."""
    if kind not in ReviewQueue.Kind.values or not 1 <= size <= MOST_DRAWN or not 0 <= twice <= 1:
        raise InputError(
            f"A queue is an audit or a triage. It takes 1 to {MOST_DRAWN:,} responses at a time, "
            "of which 0 to 100% go to two people."
        )
    standings = standings_of(run)
    pairings = [s.pairing for s in standings if answering_id in (None, s.pairing.answering_id)]
    queue = ReviewQueue(run=run, kind=kind, created_by=by)
    if queue.is_audit:
        if run.is_active:
            raise InputError("An audit samples the whole run. Wait for it to end, or pause it.")
        queue.frame = {mark: pk for pk, mark in marks(run, standings).items()}
    queued = set(Turn.objects.filter(queue=_like(queue)).values_list("trial", flat=True))
    if queue.is_audit:
        chosen = [(trial, "") for trial in _sample(pairings, size, queued)]
        lack = "There is no scored response left to draw."
    else:
        for batch in in_batches(run):
            queued.update(trial for trial, people in batch.items() if people.current)
        chosen = triage.most_suspicious(run, pairings, size, queued)
        lack = "No response that is still unreviewed looks suspicious. An audit checks the rest."
    if not chosen:
        raise InputError(lack)
    return _add(queue, chosen, twice, by)


def _like(queue: ReviewQueue) -> ReviewQueue | None:
    """A run that has gained results since its audit needs another."""
    others = queue.run.queues.filter(kind=queue.kind)
    return next((other for other in others if other.frame == queue.frame), None)


def _sample(pairings: list[Pairing], size: int, but: set[int]) -> list[int]:
    """Evenly from each model, in an order that says nothing of which is which."""
    samples = []
    for model in {pairing.answering_id for pairing in pairings}:
        scored = triage.scored_results(p for p in pairings if p.answering_id == model)
        trials = sorted(set(scored.values_list("trial", flat=True)) - but)
        samples.append(random.sample(trials, min(size, len(trials))))
    rounds = ([trial for trial in one_each if trial] for one_each in zip_longest(*samples))
    return [trial for trials in rounds for trial in random.sample(trials, len(trials))][:size]


@transaction.atomic
def _add(
    queue: ReviewQueue, chosen: list[tuple[int, str]], twice: float, by: User | None
) -> ReviewQueue:
    Run.objects.select_for_update().get(id=queue.run_id)  # Two people may start one together.
    seats.lock_queues(queue.run.benchmark.workspace_id)
    queue = _like(queue) or queue
    queue.closed = False
    queue.save()
    first = (queue.turns.aggregate(last=Max("position"))["last"] or 0) + 1
    rows = []
    for n, (trial, signals) in enumerate(chosen):
        # Spread evenly, so that the share holds for a queue that is left half done.
        is_shared = int((n + 1) * twice + 1e-9) > int(n * twice + 1e-9)
        rows += [(trial, seat, first + n, signals) for seat in range(1, 2 + is_shared)]
    columns = "trial_id seat position signals"
    bulk.insert(Turn, columns, rows, "DO NOTHING", queue_id=queue.pk, done=False, reached=False)
    seats.sync_trials(queue.run, [trial for trial, _ in chosen])
    record_run(queue.run, f"Drew {counted(len(chosen), 'response')} for {queue.kind} from", by)
    return queue


def set_closed(queue: ReviewQueue, closed: bool) -> None:
    """A closed queue waits for nobody. What was answered still counts."""
    ReviewQueue.objects.filter(id=queue.pk).update(closed=closed)


def open_turns(person: User, queues: Iterable[ReviewQueue]) -> QuerySet[Turn]:
    """Those that the person could take, skipped ones included. Nobody is their own second."""
    reviewed = Turn.reviewed_by.through.objects.filter(user=person, turn=OuterRef("pk"))
    curated = _where(person, Role.CURATOR)
    # So that a team of two is not left with a dispute that nobody may settle.
    may_settle = Q(seat=Turn.Seat.ADJUDICATOR, queue__run__benchmark__workspace__in=curated)
    turns = Turn.objects.filter(queue__in=queues).alias(is_party=Exists(reviewed))
    return turns.filter(Q(is_party=False) | may_settle, done=False, queue__closed=False)


def select_available_turns(person: User, queues: Iterable[ReviewQueue]) -> QuerySet[Turn]:
    """Return the open turns that `person` has not skipped and that nobody else holds."""
    is_free = Q(holder=None) | Q(holder=person) | Q(held_at__lt=timezone.now() - HOLD)
    # One list for all turns. PostgreSQL takes a new queue for empty, and would search for each.
    skipped = Turn.objects.filter(queue__in=queues, skipped_by=person).values_list(_RESPONSE_KEY)
    turns = open_turns(person, queues).filter(is_free).alias(response_key=_RESPONSE_KEY)
    return turns.exclude(response_key__in=skipped)


def _where(person: User, least: Role) -> list[UUID]:
    return [workspace for workspace, role in person.roles.items() if role >= least]


@dataclass
class Waiting:
    queue: ReviewQueue
    responses: int


def waiting_for(
    person: User, workspace: Workspace | None = None, run: Run | None = None
) -> list[Waiting]:
    """The queues that have responses for this person, newest first."""
    theirs = access.benchmarks(person, workspace).filter(
        workspace__in=_where(person, Role.REVIEWER)
    )
    runs = [run] if run else current_runs().filter(benchmark__archived=False)
    queues = ReviewQueue.objects.filter(run__in=runs, run__benchmark__in=theirs, closed=False)
    turns = select_available_turns(person, queues)
    counts = dict(turns.values_list("queue").annotate(Count("trial", distinct=True)))
    found = ReviewQueue.objects.filter(id__in=counts).select_related("run__benchmark")
    return [Waiting(queue, counts[queue.pk]) for queue in found.order_by("-id")]


def with_progress(queues: QuerySet[ReviewQueue]) -> QuerySet[ReviewQueue]:
    disputed = Q(turns__seat=Turn.Seat.ADJUDICATOR, turns__done=False)
    return queues.annotate(
        size=Count("turns", filter=Q(turns__seat=Turn.Seat.FIRST)),
        total=Count("turns"),
        done=Count("turns", filter=Q(turns__done=True)),
        disputes=Count("turns", filter=disputed),
        share_done=Cast("done", FloatField()) / Greatest("total", 1),
    )
