import pytest

from studio.actions import errands
from studio.errors import InputError
from studio.models import Label, Question
from tests.builders import change, outcomes, sums, verify
from tests.review.scenes import import_into, recorded_run, run_again, trial, trust_in
from verification.actions.purge import purge_benchmark, purge_run
from verification.models import Review, ReviewQueue, Turn
from verification.reports.reviews import exported_reviews, is_superseded
from verification.review import recording
from verification.review.queues import start_queue
from verification.review.recording import review, reviews_of
from verification.review.verdicts import reviewed


def verdicts(run):
    return [
        people.verdict
        for _, people in sorted(reviewed(run, run.trials.values_list("id", flat=True)).items())
    ]


def test_changes_and_withdrawals_are_new_rows_and_the_result_stays(workspace, bo):
    run = recorded_run(workspace, 1, unread=[0])
    review(trial(run), bo, False)
    first = Review.objects.values().get()
    review(trial(run), bo, True, "too_strict", "It says so.", {"answer": "1e2"})
    review(trial(run), bo, True, "too_strict", "It says so.", {"answer": "100"})
    assert (verdicts(run), outcomes(run)) == ([True], [("failed", "no_answer")])
    [exported] = exported_reviews(run, [trial(run).pk]).values()
    assert exported["review"] == "passed"
    assert [(r["reviewer"], r["cause"], r["corrections"]) for r in exported["reviews"]] == [
        ("Bo", "too_strict", {"answer": "100"})
    ]
    recording.withdraw(trial(run), bo)
    assert verdicts(run) == [None]
    assert [row.passed for row in Review.objects.order_by("id")] == [False, True, None]
    assert Review.objects.values().get(id=first["id"]) == first


@pytest.mark.parametrize(
    ("details", "complaint"),
    [
        ({"cause": "bored"}, "not one of the causes"),
        ({"corrections": {"other": "1"}}, "no field called"),
        ({"corrections": {"answer": "many"}}, "answer: .*many"),
        ({"note": "a" * 5001}, "at most 5,000"),
        ({"adjudicate": True}, "Only a disagreement"),
    ],
)
def test_bad_details_are_named_and_nothing_is_stored(workspace, bo, details, complaint):
    with pytest.raises(InputError, match=complaint):
        review(trial(recorded_run(workspace, 1)), bo, True, **details)
    assert not Review.objects.exists()


def test_a_review_follows_its_response_and_no_other(workspace, connection, bo):
    first = verify(benchmark := sums(workspace), connection)
    review(trial(first), bo, False)
    change(benchmark, field={"weight": 2}, tags=("new",))
    assert verdicts(verify(benchmark, connection, reuses=first)) == [False]
    assert verdicts(verify(sums(workspace), connection, reuses=first)) == [False]
    assert verdicts(verify(benchmark, connection)) == []


def test_a_review_of_a_recorded_response_holds_in_fresh_runs_until_its_text_changes(workspace, bo):
    first = recorded_run(workspace, 2, labelled=[1])
    review(trial(first), bo, False)
    assert verdicts(run_again(first.benchmark)) == [False, True]
    import_into(first.benchmark, "id,response:kestrel\nq0,Answer: 5\nq1,Answer: 5\n")
    assert (verdicts(run_again(first.benchmark)), verdicts(first)) == ([], [False, True])


@pytest.mark.parametrize(
    "edit", [{"text": "What is 99 + 1?"}, {"reference": "7"}, {"passages": ("A source.",)}]
)
def test_reviews_and_labels_are_out_of_date_once_the_question_or_reference_changes(
    workspace, bo, edit
):
    first = recorded_run(workspace, 1, labelled=[0])
    review(trial(first), bo, True)
    change(first.benchmark, **edit)
    second = run_again(first.benchmark, first)
    people = reviews_of(trial(second))
    assert (len(people.outdated), people.verdict, trust_in(second).figures()) == (2, None, {})
    assert (verdicts(first), is_superseded(trial(first))) == ([True], True)
    review(trial(second), bo, False)
    assert (verdicts(first), verdicts(second)) == ([True], [False])


def test_labels_imported_later_reach_past_runs_and_keep_their_history(workspace):
    run = recorded_run(workspace, 1)
    for cell, verdict in (("yes", True), ("no", False), ("", None)):
        import_into(run.benchmark, f"id,label:kestrel\nq0,{cell}\n")
        assert verdicts(run) == [verdict]
    assert [label.passed for label in Label.objects.order_by("id")] == [True, False, None]


def test_a_dispute_has_no_verdict_until_an_outsider_or_a_curator_adjudicates(
    workspace, owner, bo, cy
):
    run = recorded_run(workspace, 1, labelled=[0])
    review(trial(run), bo, False)
    assert (verdicts(run), reviews_of(trial(run)).share) == ([None], 0.5)
    with pytest.raises(InputError):
        review(trial(run), bo, False, adjudicate=True)
    review(trial(run), cy, False, adjudicate=True)
    assert verdicts(run) == [False]
    review(trial(run), owner, True, adjudicate=True)
    assert (verdicts(run), reviews_of(trial(run)).voices) == ([True], [True, False])


def test_a_pin_takes_the_reviewers_verdict_and_leaves_a_draft_a_draft(workspace, owner):
    run = recorded_run(workspace, 1)
    with pytest.raises(InputError, match="Review the response first"):
        recording.pin(trial(run), owner)
    Question.objects.update(status="draft")
    review(trial(run), owner, False)
    recording.pin(trial(run), owner)
    question = Question.objects.get()
    assert [(p.text, p.must_pass) for p in question.revision.content.pins] == [
        ("Answer: 100", False)
    ]
    assert (question.status, is_superseded(trial(run))) == ("draft", False)


def test_a_purge_takes_the_reviews_of_what_it_deletes(workspace, connection, bo):
    live, recorded = verify(sums(workspace), connection), recorded_run(workspace, 1, labelled=[0])
    for run in (live, recorded):
        recording.answer(start_queue(run, "audit", 1, bo).turns.get(), bo, True)
        review(trial(run), bo, True, note="Private.")
        errands.work_on(purge_run(run, None).id)
    assert [row.recorded_model for row in Review.objects.all()] == ["kestrel"] * 2
    assert len(reviews_of(trial(run_again(recorded.benchmark))).current) == 2
    errands.work_on(purge_benchmark(recorded.benchmark, None).id)
    assert not any(model.objects.exists() for model in (Review, Label, ReviewQueue, Turn))
