"""Reference judging, confidence, claims, guards and panels, through whole runs."""

import json

import pytest

from tests.builders import (
    change,
    field,
    one_question,
    outcomes,
    results,
    resume,
    start,
    sums,
    table,
    verify,
)
from tests.provider import Says, grade, judgement, read_final_answer
from verification.actions.forecast import forecast
from verification.actions.launch import Launch, ModelChoice
from verification.judging.answering import AnswerSettings
from verification.judging.settings import JudgeSettings
from verification.reports.standings import standings_of
from verification.reports.summary import summary
from verification.review.queues import start_queue

AGREES = field("agrees", "boolean", "AgreesWithReference", reader="reference")


def totals(run):
    return summary(run, standings_of(run))


def test_answers_in_words_are_compared_by_a_judge(workspace, provider, either_connection):
    benchmark = table(workspace, "id,question,answer\nq0,Capital?,Oslo\nq1,Port?,Bergen\n")
    provider.answer = "It is Oslo."
    provider.judge = lambda asked: grade("<reference>\nOslo" in asked.text, "Oslo")
    run = verify(benchmark, either_connection)
    assert outcomes(run) == [("passed", ""), ("failed", "")]
    assert results(run)[1].fields[0]["note"] == "I compared them."
    change(benchmark, "q1", alternatives=("Oslo",))
    assert outcomes(start(Launch.like(run, benchmark))) == [("passed", "")] * 2
    assert len(provider.requests) == 5


def test_the_reference_reaches_only_its_own_call(workspace, provider, connection):
    benchmark = one_question(workspace, [field(), AGREES], {"answer": "2"}, reference="a pair")
    provider.judge = lambda a: grade(True) if "<reference>" in a.text else read_final_answer(a)
    assert outcomes(verify(benchmark, connection)) == [("passed", "")]
    assert [b"a pair" in asked.raw for asked in provider.requests] == [False, False, True]


def test_c20_calibration_counts_a_missing_confidence_and_fills_in_none(
    workspace, provider, either_connection
):
    stated = [85, "85%", 0.85, "0.85", None]

    def answer(asked):
        n = int(asked.text.split()[2])
        assert list(asked.schema["properties"]) == ["explanation", "answer", "confidence"]
        return json.dumps({"explanation": "Final answer: 1.", "answer": 1, "confidence": stated[n]})

    provider.answer = answer
    run = verify(sums(workspace, 5), either_connection, settings=AnswerSettings(confidence=True))
    found = totals(run)["models"][0]["calibration"]
    due = {"ece": 0.6, "rms": 0.6, "brier": 0.5475, "auroc": 0.5, "n": 4, "missing": 1, "bins": 10}
    assert found == pytest.approx(due)
    assert {asked.response for asked in provider.judgements} == {"Final answer: 1.\n\nAnswer: 1"}


def test_sources_go_to_the_model_and_claims_are_counted(workspace, provider, connection):
    text = "question,facts\nWhat is a token?,A token is a text unit.\nAnd a byte?,Eight bits.\n"
    benchmark = table(workspace, text, check="faithful", source="facts")
    said = "A token is a text unit and costs two cents."
    provider.answer = lambda asked: said if "text unit." in asked.text else "I don't know."
    entries = [
        {"claim": claim, "passage": "A token is a text unit", "verdict": "supported"}
        for claim in said.split(" and ")
    ]
    provider.judge = lambda asked: json.dumps({"claims": entries * (asked.response == said)})
    run = verify(benchmark, connection)
    assert (run.status, outcomes(run)) == ("finished", [("failed", ""), ("unscored", "no_claims")])
    assert totals(run)["models"][0]["claims"] == {
        "supported": 1,
        "unsupported": 1,
        "uncheckable": 0,
    }
    assert len(provider.judgements) == 2


def guarded(abstains=False, sufficient=True):
    flags = {"explanation": "So.", "abstention_detected": abstains, "sufficient": sufficient}
    return lambda asked: json.dumps(json.loads(read_final_answer(asked)) | flags)


@pytest.mark.parametrize(
    ("judge", "due", "score"),
    [
        (guarded(), ("passed", ""), 1),
        (guarded(abstains=True, sufficient=False), ("failed", "abstained"), 0),
        (guarded(sufficient=False), ("failed", "insufficient"), 0),
        (guarded(abstains=None), ("unscored", "invalid_judge_reply"), None),
    ],
)
def test_guards_ride_on_the_blind_extraction_call(
    workspace, provider, connection, judge, due, score
):
    benchmark = one_question(workspace, [field()], {"answer": "2"}, reference="a pair")
    provider.judge, judging = judge, JudgeSettings(abstention=True, sufficiency=True)
    run = verify(benchmark, connection, judging=judging)
    assert (outcomes(run), results(run)[0].score) == ([due], score)
    assert len(results(run)[0].judgement_ids) == 1
    assert not any(b"a pair" in asked.raw for asked in provider.requests)


def test_an_abstention_is_not_compared_with_the_reference(workspace, provider, connection):
    benchmark = one_question(workspace, [AGREES], {}, reference="Two")
    provider.judge = guarded(abstains=True)
    run = verify(benchmark, connection, judging=JudgeSettings(abstention=True))
    assert (outcomes(run), len(provider.judgements)) == ([("failed", "abstained")], 1)


def test_a_field_may_have_the_name_of_a_guard(workspace, provider, connection):
    benchmark = one_question(workspace, [field("sufficient")], {"sufficient": "2"})
    entry = {"sufficient": {"quote": "2", "value": 2}, "response-sufficient": True}
    provider.judge = json.dumps(entry)
    run = verify(benchmark, connection, judging=JudgeSettings(sufficiency=True))
    assert outcomes(run) == [("passed", "")]


def test_requiring_quotes_fails_an_invented_one_with_no_new_call(workspace, provider, connection):
    provider.judge = judgement(answer=("the total is one", 1))
    again = Launch.like(run := verify(sums(workspace), connection), run.benchmark)
    again.judging = JudgeSettings(require_quotes=True)
    [strict] = results(start(again))
    assert outcomes(run) == [("passed", "")]
    assert (strict.outcome, strict.reason, strict.score) == ("failed", "no_quote", 1)
    assert len(provider.requests) == 2


def panel(workspace, provider, connection, *names):
    """A judge is named for what it does."""
    replies = {
        "y": judgement(answer=("1", 1)),
        "n": judgement(answer=("1", 9)),
        "x": Says("{", "cut_off"),
    }
    provider.judge = lambda asked: replies[asked.model[0]]
    judges = [ModelChoice(f"{name}{n}", connection) for n, name in enumerate(names)]
    return verify(sums(workspace), connection, judges=judges, judging=JudgeSettings(majority=True))


@pytest.mark.parametrize(
    ("judges", "due"),
    [
        ("nyy", ("passed", "")),
        ("ynn", ("failed", "")),
        ("yn", ("unscored", "tie")),
        ("yxy", ("passed", "")),
        ("yx", ("unscored", "truncated_judge_reply")),
        ("ynx", ("unscored", "truncated_judge_reply")),
    ],
)
def test_a_majority_needs_more_than_faults_could_undo(workspace, provider, connection, judges, due):
    run = panel(workspace, provider, connection, *judges)
    assert (outcomes(run)[-1], len(provider.judgements)) == (due, len(judges))
    assert run.status == ("incomplete" if "x" in judges else "finished")


def test_a_forecast_counts_no_majority_that_waits_for_a_call(workspace, provider, connection):
    run = panel(workspace, provider, connection, *"yx")
    found = forecast(Launch.like(run, run.benchmark))
    assert (found.calls, found.to_pass, found.to_fail) == (1, 0, 0)


def test_a_claim_that_the_judge_leaves_out_is_flagged_and_triaged(workspace, provider, connection):
    text = "question,facts\nWhat does it cost?,It costs 12 dollars.\n"
    claim = {"claim": "It costs dollars.", "passage": "It costs", "verdict": "supported"}
    provider.answer, provider.judge = "It costs 20 dollars.", json.dumps({"claims": [claim]})
    run = verify(table(workspace, text, check="faithful", source="facts"), connection)
    assert results(run)[0].flags.split() == ["claims_left_out"]
    assert start_queue(run, "triage", 5, None).turns.get().signals == "claims_left_out"


def test_a_retry_completes_the_majority_and_counts_each_pair_of_judges_once(
    workspace, provider, connection
):
    run = panel(workspace, provider, connection, *"xyn")
    provider.judge = judgement(answer=("1", 1))
    assert outcomes(resume(run))[-1] == ("passed", "")
    assert len(provider.judgements) == 4
    pairs = [(p["judges"], p["n"], p["agreement"]) for p in totals(run)["judge_agreement"]]
    assert pairs == [(["x0", "y1"], 1, 1), (["x0", "n2"], 1, 0), (["y1", "n2"], 1, 0)]
