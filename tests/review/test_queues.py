from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connections
from django.utils import timezone

from studio.actions.members import set_audience
from studio.errors import InputError
from studio.models import Role
from tests.builders import launch, member, start, sums, verify
from tests.provider import add, judgement, read_final_answer
from tests.review.scenes import recorded_run, trial, work
from verification.actions.launch import ModelChoice, create_run
from verification.models import Review, Turn
from verification.reports.trust import Trust
from verification.review import queues, recording, turns
from verification.review.queues import set_closed, start_queue, waiting_for
from verification.review.triage import is_near


def together(function, arguments):
    barrier = Barrier(len(arguments))

    def call(argument):
        barrier.wait()
        try:
            return function(argument)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


def waiting(person, workspace):
    return [each.responses for each in waiting_for(person, workspace)]


def test_reviewers_who_work_at_once_never_collide(workspace):
    run = recorded_run(workspace, 24)
    people = [member(workspace, Role.REVIEWER, f"r{n}") for n in range(4)]
    queue = start_queue(run, "audit", 24, None, twice=0.25)
    taken = together(lambda person: work(queue, person), people)
    assert sorted(t.pk for own in taken for t in own) == sorted(t.pk for t in Turn.objects.all())
    assert all(len({turn.trial_id for turn in own}) == len(own) for own in taken)
    per_response = Counter(Review.objects.values_list("response", flat=True))
    assert Counter(per_response.values()) == {1: 18, 2: 6}


def test_requests_sent_twice_at_once_make_one_queue_and_one_review(workspace, bo, monkeypatch):
    run, drawn, save = recorded_run(workspace, 3), Barrier(2), queues._add
    # Both draw before either saves. One that came later would rightly find nothing left.
    monkeypatch.setattr(queues, "_add", lambda *chosen: (drawn.wait(60), save(*chosen))[1])
    first, second = together(lambda _: start_queue(run, "audit", 3, bo), [1, 2])
    assert (first, Turn.objects.count()) == (second, 3)
    turn = turns.next_turn(first, bo)
    together(lambda _: recording.answer(Turn.objects.get(id=turn.pk), bo, True), [1, 2])
    assert Review.objects.count() == 1


def test_a_hold_lasts_until_it_lapses_and_a_late_answer_is_kept(workspace, bo, cy):
    queue = start_queue(recorded_run(workspace, 1), "audit", 1, bo)
    held = turns.next_turn(queue, bo)
    assert (turns.next_turn(queue, bo), turns.next_turn(queue, cy)) == (held, None)
    Turn.objects.update(held_at=timezone.now() - queues.HOLD)
    assert work(queue, cy) == [held]
    recording.answer(held, bo, True)
    assert recording.reviews_of(held.trial).voices == [True, True]


def test_nobody_fills_both_seats_and_a_disagreement_goes_to_a_third(workspace, owner, bo, cy):
    run = recorded_run(workspace, 1)
    queue = start_queue(run, "audit", 1, bo, twice=1)
    [first] = work(queue, bo)
    recording.answer(queue.turns.get(seat=2), bo, True)
    assert (waiting(bo, workspace), waiting(cy, workspace)) == ([], [1])
    [second] = work(queue, cy, says=lambda turn: False)
    assert [waiting(person, workspace) for person in (bo, cy, owner)] == [[], [], [1]]

    recording.undo(second, cy)
    assert not queue.turns.filter(seat=3, done=False).exists()
    recording.answer(second, cy, False)
    [third] = work(queue, owner, says=lambda turn: False)
    assert (third.is_adjudication, recording.reviews_of(first.trial).verdict) == (True, False)
    assert (Trust(run).between_people.only_first, waiting(owner, workspace)) == (1, [])


def test_a_curator_settles_their_own_dispute_last(workspace, owner, bo):
    queue = start_queue(recorded_run(workspace, 2), "audit", 2, bo, twice=1)
    work(queue, bo, says=lambda turn: False)
    assert [turn.seat for turn in work(queue, owner)] == [2, 2, 3, 3]


def test_skipped_and_closed_work_waits_for_the_right_people(workspace, bo, cy):
    queue = start_queue(recorded_run(workspace, 3), "audit", 3, bo)
    work(queue, bo, says=lambda turn: None)
    viewer = member(workspace, Role.VIEWER, "vi")
    assert [waiting(person, workspace) for person in (bo, cy, viewer)] == [[], [3], []]
    turns.return_to_skipped(queue, bo)
    assert waiting(bo, workspace) == [3]
    set_audience(queue.run.benchmark, bo.places, None)
    assert (waiting(bo, workspace), waiting(cy, workspace)) == ([3], [])
    set_closed(queue, True)
    assert (waiting(bo, workspace), turns.next_turn(queue, bo)) == ([], None)


def test_an_audit_draws_scored_responses_evenly_at_random_and_each_once(
    workspace, provider, connection
):
    provider.answer = lambda asked: "" if "is 0 +" in asked.text else add(asked)
    models = [ModelChoice(name, connection) for name in "ab"]
    run = verify(sums(workspace, 21), connection, answering=models)
    queue = start_queue(run, "audit", 20, None)
    assert Counter(turn.trial.answering.name for turn in queue.turns.all()) == {"a": 10, "b": 10}
    assert start_queue(run, "audit", 50, None) == queue
    drawn = [turn.trial for turn in queue.turns.order_by("position")]
    assert sorted(t.pk for t in drawn) == [t.pk for t in run.trials.order_by("id")[2:]]
    assert [t.question_id for t in drawn[:20]] != sorted(t.question_id for t in drawn[:20])
    with pytest.raises(InputError, match="no scored response left"):
        start_queue(run, "audit", 1, None)
    with pytest.raises(InputError, match="Wait for it to end"):
        start_queue(create_run(launch(run.benchmark, connection)), "audit", 1, None)


def test_triage_puts_the_most_suspicious_first_and_leaves_out_the_rest(
    workspace, provider, connection, bo
):
    def answer(asked):
        wrong = {("a", 1): 500, ("b", 1): 600, ("a", 5): 900, ("a", 40): 42, ("a", 41): 43}
        n = int(asked.text.split()[2])
        return f"Final answer: {wrong.get((asked.model, n), n + 1)}."

    def judge(asked):
        if asked.model == "y" and asked.response == "Final answer: 4.":
            return judgement(answer=("Final answer: 4.", 400))
        if asked.response == "Final answer: 3.":
            return judgement(answer=("It comes to 3 in all", 3))
        return read_final_answer(asked)

    provider.answer, provider.judge = answer, judge
    answering, judges = ([ModelChoice(n, connection) for n in names] for names in ("ab", "xy"))
    run = start(launch(sums(workspace, 42), connection, answering=answering, judges=judges))
    recording.review(run.trials.get(question__key="q41", answering__name="a"), bo, False)
    queue = start_queue(run, "triage", 50, bo)
    assert [(t.trial.question.key, t.signals) for t in queue.turns.order_by("position")] == [
        *[("q3", "judges_disagree")] * 2,
        *[("q2", "quote_not_found")] * 2,
        ("q40", "near_miss"),
        *[("q1", "all_fail")] * 2,
    ]
    with pytest.raises(InputError, match="looks suspicious"):
        start_queue(run, "triage", 50, bo)


@pytest.mark.parametrize(
    ("value", "expected", "response", "near"),
    [
        ("101", "100", "", True),
        ("10", "100", "", False),
        ("Oslo, Norway", "oslo", "", True),
        ("haemoglobin", "hemoglobin", "", True),
        ("Bergen", "Oslo", "", False),
        ("A", "B", "", False),
        (None, "42", "It is 42.", True),
        (None, "42", "It is 420.", False),
    ],
)
def test_near_misses(value, expected, response, near):
    assert is_near(value, expected, response) is near


def test_an_answer_changed_after_the_reveal_is_no_longer_blind(workspace, bo):
    run = recorded_run(workspace, 2)
    first, second = work(start_queue(run, "audit", 2, bo), bo)
    assert recording.explain(first, bo, "", "Fine.", {}).blind
    recording.undo(second, bo)
    assert not recording.answer(second, bo, False).blind
    assert recording.reviews_of(trial(run, second.trial.question.key)).voices == [False]
    assert Trust(run).counts["unblinded"] == 1
