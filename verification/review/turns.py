"""Hands a queue's responses to reviewers, each to one person at a time."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from studio.models import User
from verification.models import Review, ReviewQueue, Turn
from verification.review import seats
from verification.review.queues import open_turns, select_available_turns
from verification.review.seats import standing_reviews
from verification.review.verdicts import reviews_of


@transaction.atomic
def next_turn(queue: ReviewQueue, person: User) -> Turn | None:
    """Holds it for the person. Asking again gives the same one."""
    lock(queue)
    turns = select_available_turns(person, [queue]).order_by("position", "seat")
    others = turns.filter(is_party=False)  # type: ignore[misc]
    # A dispute that one had a part in comes last, so that someone else may get to it first.
    while turn := others.filter(holder=person).first() or others.first() or turns.first():
        # An imported label or a purge changes a response's reviews without a new review.
        seats.sync_trials(queue.run, [turn.trial_id])
        if turns.filter(id=turn.pk).exists():
            _hold(turn, person)
            turn.queue = queue
            return turn
    return None


def lock(queue: ReviewQueue) -> None:
    """Until the transaction ends."""
    seats.lock_queues(queue.run.benchmark.workspace_id)


def _hold(turn: Turn, person: User) -> None:
    Turn.objects.filter(queue=turn.queue_id, done=False, holder=person).update(holder=None)
    Turn.objects.filter(id=turn.pk).update(holder=person, held_at=timezone.now())


@transaction.atomic
def take_back(turn: Turn, person: User) -> None:
    """After an undo, it is the person's again unless someone else has it by now."""
    lock(turn.queue)
    turn.skipped_by.remove(person)
    if Turn.objects.filter(Q(holder=None) | Q(holder=person), id=turn.pk, done=False).exists():
        _hold(turn, person)


@transaction.atomic
def skip(turn: Turn, person: User) -> None:
    """It stays open for the others."""
    lock(turn.queue)
    turn.skipped_by.add(person)
    Turn.objects.filter(id=turn.pk).update(reached=True)
    Turn.objects.filter(id=turn.pk, holder=person).update(holder=None)


def count_skipped(queue: ReviewQueue, person: User) -> int:
    skipped = queue.turns.filter(skipped_by=person).values("trial")
    return open_turns(person, [queue]).filter(trial__in=skipped).values("trial").distinct().count()


def return_to_skipped(queue: ReviewQueue, person: User) -> None:
    Turn.skipped_by.through.objects.filter(user=person, turn__queue=queue).delete()


def answer_to(turn: Turn, person: User) -> Review | None:
    """A person has one verdict on a response, wherever they gave it, and so fills one seat."""
    if turn.is_adjudication:
        return standing_reviews().filter(turn=turn, created_by=person).order_by("id").last()
    opinion = reviews_of(turn.trial).get_opinion(person.pk)
    return Review.objects.get(id=opinion.id) if opinion else None


def last_answer(queue: ReviewQueue, person: User) -> Review | None:
    own = standing_reviews().filter(created_by=person, turn__queue=queue)
    latest = own.order_by("-id").values("id")[:1]  # Sorting whole rows would cost far more.
    return Review.objects.select_related("turn__queue", "question").filter(id=latest).first()
