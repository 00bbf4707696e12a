import csv
import io

import pytest

from tests.builders import change, resume, sums, verify
from tests.outside import shared
from tests.provider import add, judgement, read_final_answer
from tests.review.scenes import import_into, recorded_run, run_again, trial, trust_in, truth, work
from verification.actions.launch import ModelChoice
from verification.judging.settings import JudgeSettings
from verification.models import Review
from verification.reports.memory import MEMORY
from verification.reports.trust import Trust
from verification.review import recording
from verification.review.queues import start_queue
from verification.review.recording import review, withdraw
from verification.review.verdicts import Reviewed
from verification.stats.agreement import Confusion
from verification.stats.intervals import wilson


def is_overtaken(run):
    return Trust(run).is_overtaken()


def test_nq301_gives_gpt_4s_kappa_against_people(commands, provider):
    """The judge replays GPT-4's published verdicts, of which two are missing."""
    people, gpt_4 = (
        list(csv.DictReader(io.StringIO(text), delimiter="\t"))
        for name in ("human", "gpt-4")
        for text in [shared(f"data/answers/NQ301_{name}.tsv").read_text(encoding="utf-8")]
    )
    with open(commands.folder / "nq.csv", "w", encoding="utf-8", newline="") as file:
        rows = [
            (n, row["Question"], "Yes", f"{n}: {row['Model answer']}", row["Acceptable?"])
            for n, row in enumerate(people)
        ]
        csv.writer(file).writerows([("id", "question", "answer", "said", "human"), *rows])

    def replay(asked):
        verdict = gpt_4[int(asked.response.partition(":")[0])]["Acceptable?"]
        return judgement(answer=(asked.response, verdict)) if verdict in ("Yes", "No") else "Hm."

    provider.judge = replay
    flags = ("--responses", "said", "--labels", "human", "--check", "text")
    summary = commands.json("verify", "nq.csv", *flags, "--parsing-model", "gpt-4", status=3)
    [model] = summary["models"]
    assert (model["agreement"]["n"], round(model["agreement"]["kappa"], 4)) == (1488, 0.6953)
    assert list(model["agreement"]["confusion"].values()) == [679, 137, 89, 583]
    assert model["pass_rate"] == 768 / 1488
    assert model["corrected"]["pass_rate"] == pytest.approx(816 / 1488)
    said = commands.run("report", summary["run"]).out()
    assert "Agreement with people: 84.8% of 1,488, kappa 0.6953." in said


def test_the_three_rates_differ_and_only_an_audit_corrects(workspace, bo):
    run = recorded_run(workspace, 60, wrong=range(10), unread=range(10, 40))
    triaged = work(start_queue(run, "triage", 12, bo), bo)
    model = trust_in(run)
    assert (model.standing.pass_rate, model.reviewed_rate) == (20 / 60, 32 / 60)
    assert (model.confusion, model.corrected) == (Confusion(only_first=12), None)

    for turn in triaged:  # Or the audit would take these reviews as answers.
        recording.undo(turn, bo)
    audit = start_queue(run, "audit", 50, bo)
    answered = work(audit, bo, 9)
    assert (trust_in(run).corrected, trust_in(run).lacking) == (None, 1)
    answered += work(audit, bo, 11)
    missed = sum("It is" in turn.trial.response.text for turn in answered)
    model = trust_in(run)
    assert (model.audit.answered, model.audit.skipped, model.sources) == (20, 0, ["audit"])
    most = 1 - sum(not truth(turn) for turn in answered) / 60
    assert model.corrected.rate == pytest.approx(min(20 / 60 + missed / 20, most))
    assert Trust(run).judges[0].sampled.n == 20


def test_skipping_the_hard_ones_cannot_hide_the_judges_errors(workspace, bo, cy):
    run = recorded_run(workspace, 40, unread=range(20))
    queue = start_queue(run, "audit", 40, bo)
    work(queue, bo, says=lambda turn: None if "It is" in turn.trial.response.text else truth(turn))
    model = trust_in(run)
    assert (model.confusion.agreement, model.audit.skipped, model.corrected.high) == (1, 20, 1)
    work(queue, cy)
    model = trust_in(run)
    assert (model.corrected.rate, model.corrected.low) == (1, pytest.approx(wilson(40, 40)[0]))


@pytest.mark.parametrize(
    ("labelled", "random", "sources"),
    [
        (range(12), False, None),
        (range(12), True, ["random_labels"]),
        (range(20), False, ["complete"]),
    ],
)
def test_labels_correct_a_rate_only_if_complete_or_declared_random(
    workspace, labelled, random, sources
):
    run = recorded_run(workspace, 20, range(5), range(5, 8), labelled, random_labels=random)
    figures = trust_in(run).figures()
    assert figures["agreement"]["n"] == len(labelled)
    assert figures.get("corrected", {}).get("sources") == sources


def test_labels_can_be_declared_random_later_and_an_edit_then_spends_them(workspace):
    run = recorded_run(workspace, 20, labelled=range(10))
    same = "id,label:kestrel\n" + "".join(f"q{n},yes\n" for n in range(10))
    import_into(run.benchmark, same, random_labels=True)
    assert trust_in(run_again(run.benchmark)).corrected
    change(run.benchmark, field={"pattern": r"(\d+)"})
    later = trust_in(run_again(run.benchmark))
    assert (later.corrected, later.labels_spent, later.confusion.n) == (None, True, 10)
    assert trust_in(run).corrected


@pytest.mark.parametrize("fix", [{"field": {"pattern": r"(\d+)"}}, {"expected": {"answer": "7"}}])
def test_an_audit_certifies_an_unchanged_rerun_and_not_a_fixed_one(workspace, bo, fix):
    first = recorded_run(workspace, 30, unread=range(10))
    audit = start_queue(first, "audit", 15, bo)
    work(audit, bo)
    change(first.benchmark, tags=("harmless",))
    assert not is_overtaken(first)
    same = run_again(first.benchmark, first)
    assert trust_in(same).corrected == trust_in(first).corrected is not None
    assert Trust(same).spent_audit() is None

    change(first.benchmark, **fix)
    assert is_overtaken(first)
    fixed = run_again(first.benchmark, first)
    assert (trust_in(fixed).corrected, trust_in(fixed).confusion.n) == (None, 15)
    assert Trust(fixed).spent_audit() == audit
    work(start_queue(fixed, "audit", 10, bo), bo)
    assert (trust_in(fixed).audit.answered, Trust(fixed).spent_audit()) == (10, None)
    assert trust_in(first).audit.answered == 15


def test_an_audit_does_not_cover_results_that_came_after_it(workspace, provider, connection, bo):
    provider.judge = lambda asked: "Hm." if " 1." in asked.response else read_final_answer(asked)
    run = verify(sums(workspace, 14), connection)
    work(audit := start_queue(run, "audit", 10, bo), bo)
    assert trust_in(run).corrected
    provider.judge = read_final_answer
    resume(run)
    assert (trust_in(run).corrected, Trust(run).spent_audit()) == (None, audit)
    assert start_queue(run, "audit", 10, bo) != audit


def test_one_review_measures_every_judge_and_replicates_count_as_one_question(
    workspace, provider, connection, bo
):
    def judge(asked):
        careless = asked.model == "careless" and asked.response == "Final answer: 1."
        return judgement(answer=(asked.response, 9)) if careless else read_final_answer(asked)

    provider.answer, provider.judge = add, judge
    judges = [ModelChoice(name, connection) for name in ("careful", "careless", "third")]
    run = verify(
        sums(workspace, 4),
        connection,
        judges=judges,
        replicates=3,
        judging=JudgeSettings(majority=True),
    )
    work(start_queue(run, "audit", 50, bo), bo)
    for n, misread in enumerate(run.trials.filter(question__key="q0")):
        review(misread, bo, True, "misread", corrections={"answer": "1"} if n else None)
    careful, careless, _, most = Trust(run).judges
    assert (most.name, most.confusion) == ("Majority of the judges", Confusion(12))
    assert (careful.confusion, careless.confusion) == (Confusion(12), Confusion(9, 3))
    assert (careful.misread, careless.misread) == ([], [("answer", 3)])
    for model in Trust(run).models:
        assert model.corrected.low == pytest.approx(wilson(4, 4)[0])


def test_a_dispute_counts_half_in_the_corrected_rate_and_not_in_agreement(workspace, bo):
    run = recorded_run(workspace, 10, labelled=range(10))
    review(trial(run), bo, False)
    model = trust_in(run)
    assert (model.corrected.rate, model.reviewed_rate, model.confusion.n) == (0.95, 1, 9)


def all_of(trust):
    figures = [(model.figures(), model.sampled, model.misread) for model in trust.models]
    return figures, trust.counts, trust.differences, trust.between_people


def test_a_new_review_moves_the_figures_without_reading_the_other_responses(
    workspace, bo, cy, monkeypatch
):
    run = recorded_run(workspace, 30, range(4), range(4, 8), range(20), random_labels=True)
    weighed, weigh = [], Reviewed.weigh
    monkeypatch.setattr(Reviewed, "weigh", lambda *given: weighed.append(weigh(*given)))
    Trust(run)
    for change_one in (
        lambda: review(trial(run, "q5"), bo, False),
        lambda: review(trial(run, "q5"), cy, True, "misread", adjudicate=True),
        lambda: review(trial(run, "q25"), bo, False, corrections={"answer": "3"}),
        lambda: review(trial(run, "q25"), cy, True),
        lambda: withdraw(trial(run, "q25"), bo),
        lambda: withdraw(trial(run, "q5"), cy),
    ):
        before = all_of(Trust(run))
        change_one()
        weighed.clear()
        kept = all_of(Trust(run))
        assert len(weighed) <= 2
        MEMORY.clear()
        assert before != kept == all_of(Trust(run))


def test_a_review_that_is_slow_to_commit_still_counts(workspace, bo):
    run = recorded_run(workspace, 3)
    late = review(trial(run, "q0"), bo, False)
    review(trial(run, "q1"), bo, True)
    Review.objects.filter(id=late.id).delete()
    assert trust_in(run).confusion == Confusion(both=1)
    late.save(force_insert=True)
    assert trust_in(run).confusion == Confusion(both=1, only_second=1)


def test_an_audited_response_with_a_random_label_is_sampled_once(workspace, bo):
    run = recorded_run(workspace, 30, labelled=range(15), random_labels=True)
    audited = {turn.trial.question.key for turn in work(start_queue(run, "audit", 20, bo), bo)}
    assert trust_in(run).audit.answered == len(audited | {f"q{n}" for n in range(15)})
