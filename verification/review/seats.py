"""Keeps each queue's seats in step with its responses' reviews, wherever those were given."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import groupby
from uuid import UUID

from django.db.models import Q, QuerySet

from verification.models import Review, ReviewQueue, Run, Trial, Turn
from verification.review.verdicts import Reviewed, reviewed


def standing_reviews() -> QuerySet[Review]:
    return Review.objects.filter(replacement=None, passed__isnull=False)


def lock_queues(workspace_id: UUID) -> None:
    """Lock all of a workspace's queues until commit, since a review can change any of them."""
    queues = ReviewQueue.objects.filter(run__benchmark__workspace=workspace_id)
    list(queues.select_for_update(of=["self"]).order_by("id").values_list("id", "kind"))


def find_trials_with_same_response(trial: Trial, runs: Iterable[Run]) -> list[Trial]:
    """Return the trials of `runs` that reuse the response, or have the same recorded response."""
    if trial.response_id is None:
        return []
    trials = Trial.objects.filter(run__in=runs).select_related("run__benchmark")
    matches = set(trials.filter(key=trial.key, response=trial.response_id))
    if trial.answering.connection_id is None:
        same_recording = Q(
            question=trial.question_id,
            answering__connection=None,
            answering__name=trial.answering.name,
            response__text=trial.response.text,
        )
        matches.update(trials.filter(same_recording))
    return sorted(matches, key=lambda match: match.pk)


def sync_response(trial: Trial) -> None:
    """Update every queue that holds the response of `trial`. The caller holds `lock_queues`."""
    queues = ReviewQueue.objects.filter(run__benchmark__workspace=trial.run.benchmark.workspace_id)
    runs = Run.objects.filter(id__in=queues.values("run"))
    for match in find_trials_with_same_response(trial, runs):
        sync_trials(match.run, [match.pk])


def sync_trials(run: Run, trial_ids: Collection[int]) -> None:
    """Derive the state of these trials' turns from reviews. The caller holds `lock_queues`."""
    turns = Turn.objects.filter(trial__in=trial_ids)
    if not (ordered := list(turns.order_by("queue", "trial", "seat"))):
        return
    reviews_by_trial = reviewed(run, trial_ids)
    answered_ids = set(standing_reviews().filter(turn__in=turns).values_list("turn", flat=True))
    stored_reviewers = defaultdict(set)
    links = Turn.reviewed_by.through.objects.filter(turn__in=turns)
    for turn_id, user_id in links.values_list("turn", "user"):
        stored_reviewers[turn_id].add(user_id)
    for (_, trial_id), group in groupby(ordered, lambda turn: (turn.queue_id, turn.trial_id)):
        people = reviews_by_trial.get(trial_id) or Reviewed(0, 0, 0)
        for turn in _sync_seats(list(group), people, answered_ids):
            if stored_reviewers[turn.pk] != people.reviewer_ids:
                turn.reviewed_by.set(people.reviewer_ids)
    for queue_id in {turn.queue_id for turn in ordered}:
        _complete_sample(queue_id)


def _sync_seats(turns: list[Turn], people: Reviewed, answered_ids: set[int]) -> list[Turn]:
    """Fill one seat per reviewer, and open the third while they disagree. Return all seats."""
    reviewer_ids = people.reviewer_ids

    def get_fill_order(turn: Turn) -> tuple[bool, ...]:
        is_own = turn.pk in answered_ids or turn.holder_id in reviewer_ids
        return not is_own, turn.holder_id is not None

    seats = sorted((turn for turn in turns if not turn.is_adjudication), key=get_fill_order)
    for index, seat in enumerate(seats):
        _set_done(seat, index < len(reviewer_ids) or people.adjudication is not None)
    needs_adjudication = people.is_disputed and all(seat.done for seat in seats)
    first, last = turns[0], turns[-1]
    if last.is_adjudication:
        _set_done(last, not needs_adjudication)
    elif needs_adjudication:
        copied = {n: getattr(first, n) for n in ("queue_id", "trial_id", "position", "signals")}
        return [*turns, Turn.objects.create(seat=Turn.Seat.ADJUDICATOR, **copied)]
    return turns


def _set_done(turn: Turn, done: bool) -> None:
    if turn.done != done:
        turn.done, turn.holder = done, None
        turn.save(update_fields=["done", "holder"])


def _complete_sample(queue_id: int) -> None:
    """Mark all turns as reached once every response has a review.

    Until then, a review from elsewhere does not extend an audit's sample: it is not random.
    """
    first_seats = Turn.objects.filter(queue=queue_id, seat=Turn.Seat.FIRST)
    if not first_seats.filter(done=False).exists():
        first_seats.filter(reached=False).update(reached=True)
