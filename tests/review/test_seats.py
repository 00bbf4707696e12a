"""A queue follows its responses' reviews, and a repeated or stale verdict changes nothing."""

from collections import Counter

import pytest
from django.urls import reverse
from django.utils import timezone

from studio.errors import InputError
from studio.models import Role, User
from tests.builders import change, member, results, sums, verify
from tests.review.scenes import recorded_run, run_again, trial, trust_in, work
from tests.review.test_queues import together, waiting
from verification.models import Review, ReviewQueue, Turn
from verification.reports.trust import Trust
from verification.review import queues, recording, turns
from verification.review.queues import start_queue
from verification.review.verdicts import reviews_of

HTMX = {"HTTP_HX_REQUEST": "true"}


def list_open_seats(queue):
    return list(queue.turns.filter(done=False).order_by("seat").values_list("seat", flat=True))


def create_dispute(run, first, second):
    queue = start_queue(run, "audit", 1, first, twice=1)
    work(queue, first, 1, lambda turn: True)
    work(queue, second, 1, lambda turn: False)
    assert list_open_seats(queue) == [3]
    return queue


def post_card(client, result, **data):
    return client.post(reverse("reviews", args=[result.trial.run_id, result.pk]), data, **HTMX)


@pytest.mark.parametrize("is_recorded", [False, True])
def test_adjudication_in_a_later_run_closes_the_dispute(
    workspace, owner, bo, cy, connection, is_recorded
):
    first = recorded_run(workspace, 1) if is_recorded else verify(sums(workspace), connection)
    queue, benchmark = create_dispute(first, bo, cy), first.benchmark
    later = run_again(benchmark) if is_recorded else verify(benchmark, connection, reuses=first)
    recording.review(trial(later), owner, True, adjudicate=True)
    assert (list_open_seats(queue), waiting(owner, workspace)) == ([], [])
    recording.withdraw(trial(later), owner)
    assert list_open_seats(queue) == [3]


def test_review_on_the_result_page_fills_one_seat(workspace, bo, cy):
    run = recorded_run(workspace, 1, unread=[0])
    queue = start_queue(run, "triage", 1, bo, twice=1)
    recording.review(trial(run), bo, True)
    assert (list_open_seats(queue), waiting(bo, workspace), work(queue, bo)) == ([2], [], [])
    recording.withdraw(trial(run), bo)
    assert (list_open_seats(queue), waiting(bo, workspace)) == ([1, 2], [1])
    for user in (bo, cy):
        recording.review(trial(run), user, True)
    assert list_open_seats(queue) == []


def test_outdated_review_fills_no_seat(workspace, bo):
    first = recorded_run(workspace, 1)
    recording.review(trial(first), bo, True)
    change(first.benchmark, reference="One hundred")
    assert len(work(start_queue(run_again(first.benchmark), "audit", 1, bo), bo)) == 1


def test_review_from_elsewhere_does_not_extend_an_audit_sample(workspace, bo):
    run = recorded_run(workspace, 20)
    queue = start_queue(run, "audit", 15, bo)
    work(queue, bo, 10)
    recording.review(queue.turns.get(position=15).trial, bo, True)
    assert (trust_in(run).audit.answered, trust_in(run).audit.skipped) == (10, 0)
    assert len(work(queue, bo)) == 4
    assert (trust_in(run).audit.answered, Trust(run).counts["unblinded"]) == (15, 1)


def test_answer_after_an_expired_hold_fills_the_second_seat(workspace, owner, bo, cy):
    queue = start_queue(recorded_run(workspace, 1), "audit", 1, bo, twice=1)
    expired = turns.next_turn(queue, bo)
    Turn.objects.update(held_at=timezone.now() - queues.HOLD)
    assert work(queue, cy, says=lambda turn: True) == [expired]
    recording.answer(expired, bo, False)
    assert list_open_seats(queue) == [3]
    assert turns.next_turn(queue, owner).is_adjudication


def test_home_page_omits_held_and_skipped_responses(workspace, bo, cy):
    run = recorded_run(workspace, 1)
    queue = start_queue(run, "audit", 1, bo)
    turns.next_turn(queue, bo)
    assert (waiting(bo, workspace), waiting(cy, workspace)) == ([1], [])
    Turn.objects.update(held_at=timezone.now() - queues.HOLD)
    assert waiting(cy, workspace) == [1]
    queues.set_closed(queue, True)
    twice = start_queue(recorded_run(workspace, 2), "audit", 2, bo, twice=1)
    work(twice, bo, says=lambda turn: None)
    assert (waiting(bo, workspace), turns.count_skipped(twice, bo)) == ([], 2)


def test_repeated_or_stale_post_never_changes_a_blind_answer(workspace, owner, client):
    queue = start_queue(recorded_run(workspace, 3), "audit", 3, owner)
    page = client.get(queue.get_absolute_url())
    shown_turn = page.context["turn"]
    assert "no-store" in page["Cache-Control"]
    for action in ("pass", "pass", "fail"):
        page = client.post(shown_turn.get_absolute_url(), {"action": action}, **HTMX)
    assert ("answered this already" in page.text, page.context["turn"]) == (True, shown_turn)
    stored = Review.objects.values_list("response", "passed", "blind")
    assert list(stored) == [(shown_turn.trial.response_id, True, True)]


def test_card_saves_details_after_the_verdict_and_drops_the_old_cause(workspace, owner, client):
    [result] = results(recorded_run(workspace, 1, unread=[0]))
    assert "Say whether it passes" in post_card(client, result, action="save", note="Early").text
    assert 'value="save"' in post_card(client, result, action="pass").text
    details = {"cause": "misread", "note": "It says 100."}
    own_review = post_card(client, result, action="save", **details).context["own"]
    assert (own_review.passed, own_review.cause, own_review.note) == (
        True,
        "misread",
        "It says 100.",
    )
    for _ in range(2):
        own_review = post_card(
            client, result, action="fail", last_seen_id=own_review.pk, **details
        ).context["own"]
        details["cause"] = ""
    assert (own_review.passed, own_review.cause, own_review.note, Review.objects.count()) == (
        False,
        "",
        "It says 100.",
        3,
    )


def test_stale_card_does_not_replace_a_later_review(workspace, owner, client):
    [result] = results(recorded_run(workspace, 1))
    for _ in range(2):
        page = post_card(client, result, action="pass", note="First tab", last_seen_id=0)
        assert "Not saved" not in page.text
    page = post_card(client, result, action="fail", note="Second tab", last_seen_id=0)
    assert ("Not saved" in page.text, "Second tab" in page.text) == (True, True)
    assert "Not saved" in post_card(client, result, action="withdraw", last_seen_id=0).text
    assert list(Review.objects.values_list("note", flat=True)) == ["First tab"]


@pytest.mark.parametrize("route", ["queue", "card"])
def test_simultaneous_adjudications_settle_a_dispute_once(workspace, owner, route):
    curators = [owner, member(workspace, Role.CURATOR, "dee")]
    run = recorded_run(workspace, 1)
    turn_id = create_dispute(run, *curators).turns.get(seat=3).pk
    last_seen_id = reviews_of(trial(run)).last_review_id

    def post_adjudication(user):
        turn, passed = Turn.objects.get(id=turn_id), user == owner
        try:
            if route == "queue":
                return recording.answer(turn, user, passed)
            return recording.review(
                turn.trial, user, passed, adjudicate=True, last_seen_id=last_seen_id
            )
        except InputError:
            return None

    [adjudication] = filter(None, together(post_adjudication, curators))
    assert (adjudication.kind, Review.objects.count()) == ("adjudication", 3)
    assert reviews_of(trial(run)).verdict == adjudication.passed


def test_simultaneous_reviewers_in_two_runs_lose_no_answer(workspace, connection):
    first = verify(sums(workspace, 12), connection)
    second = verify(first.benchmark, connection, reuses=first)
    audit_ids = [start_queue(run, "audit", 12, None, twice=1).pk for run in (first, second)]
    users = [member(workspace, Role.REVIEWER, f"r{index}") for index in range(4)]

    def review_all(index):
        queue = ReviewQueue.objects.get(id=audit_ids[index % 2])
        return work(queue, User.objects.get(id=users[index].pk), says=lambda turn: index < 2)

    taken = together(review_all, range(4))
    turn_counts = Counter(turn.pk for user_turns in taken for turn in user_turns)
    assert set(turn_counts.values()) == {1}
    stored = Review.objects.values_list("turn", "created_by")
    assert sorted(stored) == sorted(
        (turn.pk, user.pk)
        for user, user_turns in zip(users, taken, strict=True)
        for turn in user_turns
    )
    adjudicated = Review.objects.filter(kind="adjudication").values_list("response", flat=True)
    assert len(adjudicated) == len(set(adjudicated))
    for each in first.trials.all():
        people = reviews_of(each)
        assert len(people.reviewer_ids) >= 2
        is_open = Turn.objects.filter(trial__response=each.response_id, done=False).exists()
        assert is_open == people.is_disputed
