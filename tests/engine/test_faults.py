"""A fault is never a score."""

import pytest

from tests.builders import (
    connect,
    field,
    one_question,
    outcomes,
    results,
    resume,
    sums,
    table,
    verify,
)
from tests.provider import KEY, Fails, Says, add, judgement, read_final_answer
from verification.actions.launch import ModelChoice
from verification.exports.allowlist import Level
from verification.exports.files import export
from verification.judging.requests import ModelSettings
from verification.models import FieldTally, Judgement, Response
from verification.providers import client
from verification.reports.standings import standings_of


def test_a_right_answer_passes_and_a_wrong_one_fails(workspace, provider, either_connection):
    provider.answer = lambda asked: "Final answer: 7." if "1 + 1" in asked.text else add(asked)
    run = verify(sums(workspace, 2), either_connection)
    assert (run.status, outcomes(run)) == ("finished", [("passed", ""), ("failed", "")])
    assert {asked.headers["authorization"] for asked in provider.requests} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    "reply",
    [
        "Seems fine to me",
        "",
        "{}",
        '{"answer": 1}',
        '{"answer": {"quote": "x", "value": NaN}}',
        judgement(answer=("", [1])),
    ],
)
def test_c1_an_unreadable_judge_reply_is_unscored_and_kept(workspace, provider, connection, reply):
    provider.judge = reply
    run = verify(sums(workspace), connection)
    assert (run.status, outcomes(run)) == ("incomplete", [("unscored", "invalid_judge_reply")])
    assert (len(provider.answers), len(provider.judgements)) == (1, 4)
    assert Response.objects.get().text == "Final answer: 1."
    assert Judgement.objects.get().detail in provider.judgements[-1].text
    assert (Judgement.objects.get().text, Judgement.objects.get().input_tokens) == (reply, 400)


@pytest.mark.parametrize("text", ['{"answer":{"quote":"Final', judgement(answer=("1", 1)), None])
def test_c2_a_cut_off_judge_reply_is_not_repaired(workspace, provider, either_connection, text):
    provider.judge = Says(text, "cut_off")
    assert outcomes(verify(sums(workspace), either_connection)) == [
        ("unscored", "truncated_judge_reply")
    ]


@pytest.mark.parametrize("who", ["answer", "judge"])
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Fails(200, {"choices": None, "error": {"code": 429, "message": "busy"}}), "busy"),
        (Fails(200, "<html>Sign in</html>"), "not JSON"),
        (Fails(200, {"choices": []}), "HTTP 200"),
        (Fails(500, {"error": {"message": "oops"}}), "oops"),
        (Fails(None), "connection failed"),
    ],
)
def test_c3_a_provider_error_is_retried_then_unscored_and_the_run_goes_on(
    workspace, provider, connection, who, fault, said
):
    sound = getattr(provider, who)
    setattr(provider, who, lambda asked: fault if "0 + 1" in asked.text else sound(asked))
    first, second = results(verify(sums(workspace, 2), connection))
    assert (first.outcome, first.reason, second.outcome) == ("unscored", "provider_error", "passed")
    assert said in first.detail
    assert sum("0 + 1" in asked.text for asked in provider.requests) == (
        6 if who == "answer" else 7
    )


def test_passing_faults_change_no_verdict(workspace, provider, either_connection):
    faults = iter([Fails(500), Fails(None), Fails(529), Fails(408)])
    garbled = iter(['{"answer": {"qu', "Hm."])
    provider.answer = lambda asked: next(faults, None) or add(asked)
    provider.judge = lambda asked: next(garbled, None) or read_final_answer(asked)
    assert outcomes(verify(sums(workspace, 3), either_connection)) == [("passed", "")] * 3


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Says(""), "empty_response"),
        (Says(" \n"), "empty_response"),
        (Says(None, "cut_off"), "empty_response"),
        (Says(None, "blocked"), "content_blocked"),
        (Fails(400, {"error": {"code": "content_filter", "message": "No."}}), "content_blocked"),
        (Fails(400, {"error": {"message": "The prompt is too long."}}), "request_refused"),
    ],
)
def test_no_answer_is_never_judged(workspace, provider, either_connection, reply, reason):
    provider.answer = reply
    assert outcomes(verify(sums(workspace), either_connection)) == [("unscored", reason)]
    assert len(provider.requests) == 1


def test_a_refusal_in_words_fails(workspace, provider, connection):
    provider.answer = "I cannot help with that."
    assert outcomes(verify(sums(workspace), connection)) == [("failed", "no_answer")]


def test_a_response_cut_off_with_text_is_judged_and_flagged(workspace, provider, either_connection):
    provider.answer = Says("Final answer: 1. And furth", "cut_off")
    [result] = results(verify(sums(workspace), either_connection))
    assert (result.outcome, result.flag_labels) == ("passed", ["Response cut off"])


def test_a_quote_that_is_not_in_the_response_is_flagged(workspace, provider, connection):
    provider.judge = judgement(answer=("It is surely one", 1))
    [result] = results(verify(sums(workspace), connection))
    assert (result.outcome, result.flag_labels) == ("passed", ["Quote not found"])


def test_c6_braces_reach_model_and_judge_unchanged(workspace, provider, either_connection):
    text = r"{{x}} {% if {# {answer} \frac{1}{2} %s $x"
    benchmark = one_question(workspace, [field(description=text)], {"answer": "2"}, text=text)
    provider.answer = text
    verify(benchmark, either_connection)
    [asked], [judged] = provider.answers, provider.judgements
    assert asked.text == judged.response == text
    assert f"<question>\n{text}\n</question>" in judged.text
    assert text in judged.body.get("system", judged.body["messages"][0]["content"])


@pytest.mark.parametrize("character", ["\x00", "\ud83d"])
def test_c10_an_unstorable_character_is_replaced_and_scored(
    workspace, provider, connection, character
):
    provider.answer = f"a{character}b Final answer: 1."
    provider.judge = judgement(answer=(f"a{character}b", 1))
    assert outcomes(verify(sums(workspace), connection)) == [("passed", "")]
    assert Response.objects.get().text == "a\ufffdb Final answer: 1."


def test_a_call_that_never_ends_times_out(workspace, provider, connection, monkeypatch):
    monkeypatch.setattr(client, "CALL_SECONDS", 0.2)
    provider.latency = 30
    assert outcomes(verify(sums(workspace), connection)) == [("unscored", "timeout")]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Fails(429, {"error": {"code": "insufficient_quota"}}), "quota"),
        (Fails(400, {"error": {"message": "Your credit balance is too low"}}), "quota"),
        (Fails(401, {"error": {"message": "Who?"}}), "key was refused"),
        (Fails(404, {"error": {"code": "model_not_found"}}), "model or address is unknown"),
        (Fails(307, headers={"location": "/elsewhere"}), "redirects"),
        (Fails(429, {"error": {"message": "Tomorrow."}}, {"retry-after": "80000"}), "Tomorrow"),
    ],
)
def test_c15_a_fault_that_needs_a_person_pauses_the_run_at_once(
    workspace, provider, either_connection, fault, said
):
    provider.answer = fault
    run = verify(sums(workspace, 40), either_connection)
    assert (run.status, outcomes(run)) == ("paused", [])
    assert said in run.reason
    assert len({asked.text for asked in provider.requests}) == len(provider.requests) <= 8
    provider.answer = add
    assert outcomes(resume(run)) == [("passed", "")] * 40


@pytest.mark.parametrize("status", [403, 404])
def test_one_question_that_is_denied_does_not_hold_up_the_run(
    workspace, provider, connection, status
):
    denied = Fails(status, {"error": {"message": "Not this one."}})
    provider.answer = lambda asked: denied if "2 + 1" in asked.text else add(asked)
    run = verify(sums(workspace, 4), connection, concurrency=1)
    for _ in range(2):
        assert (run.status, standings_of(run)[0].passed) == ("incomplete", 3)
        [detail] = [result.detail for result in results(run) if result.reason]
        assert detail == f"HTTP {status}: Not this one."
        run = resume(run)
    provider.answer = denied
    assert verify(run.benchmark, connection).status == "paused"


@pytest.mark.parametrize("who", ["answer", "judge"])
def test_many_questions_failing_in_a_row_pause_the_run(workspace, provider, connection, who):
    setattr(provider, who, Fails(500, {"error": {"message": "Down."}}))
    run = verify(sums(workspace, 1000), connection)
    assert run.status == "paused"
    assert "in a row" in run.reason
    assert "Down." in run.reason
    assert len({asked.text for asked in provider.answers}) < 250


def test_resuming_gets_past_a_block_of_bad_questions(workspace, provider, connection):
    provider.answer = lambda asked: (
        Says(None, "blocked") if int(asked.text.split()[2]) < 30 else add(asked)
    )
    run = verify(sums(workspace, 60), connection, concurrency=1)
    assert run.status == "paused"
    assert (resume(run).status, standings_of(run)[0].passed) == ("incomplete", 30)


def test_scattered_bad_questions_never_pause_a_run(workspace, provider, connection):
    provider.answer = lambda asked: Fails(500) if "0 + 1" in asked.text else add(asked)
    run = verify(sums(workspace, 400), connection)
    [standing] = standings_of(run)
    assert (run.status, standing.passed, standing.unscored) == ("incomplete", 360, 40)


def test_retrying_repeats_only_the_call_that_failed(workspace, provider, connection):
    provider.judge = lambda asked: "Hm." if asked.model == "moody" else read_final_answer(asked)
    run = verify(
        sums(workspace, 2),
        connection,
        judges=[ModelChoice(n, connection) for n in ("judge", "moody")],
    )
    provider.judge, provider.requests = read_final_answer, []
    assert (resume(run).status, outcomes(run)) == ("finished", [("passed", "")] * 4)
    assert [asked.model for asked in provider.requests] == ["moody"] * 2
    assert list(FieldTally.objects.values_list("results", flat=True)) == [2, 2]


def test_c17_settings_are_sent_only_when_set(workspace, provider, either_connection):
    settings = ModelSettings(temperature=0, max_tokens=50, effort="low")
    verify(
        sums(workspace),
        either_connection,
        answering=[ModelChoice("answerer", either_connection, settings)],
    )
    [asked], [judged] = provider.answers, provider.judgements
    assert (asked.body["temperature"], asked.body["max_tokens"]) == (0, 50)
    if asked.api == "openai":
        assert asked.body["reasoning_effort"] == "low"
        assert set(judged.body) == {"model", "messages", "response_format"}
    else:
        assert asked.body["output_config"] == {"effort": "low"}
        assert set(judged.body) == {"model", "max_tokens", "system", "messages", "output_config"}


@pytest.mark.parametrize(
    ("parameter", "adaptation"), [("temperature", "temperature"), ("max_tokens", "output_limit")]
)
def test_c17_a_refused_parameter_is_adapted_and_recorded(
    workspace, provider, connection, parameter, adaptation
):
    refusal = Fails(400, {"error": {"code": "unsupported_value", "param": parameter}})
    provider.answer = lambda asked: refusal if parameter in asked.body else add(asked)
    model = ModelChoice("answerer", connection, ModelSettings(temperature=0.5, max_tokens=50))
    run = verify(sums(workspace, 30), connection, answering=[model])
    assert outcomes(run) == [("passed", "")] * 30
    assert run.run_models.first().adaptations == [adaptation]
    assert len(provider.answers) <= 30 + 8
    assert 50 in provider.answers[-1].body.values()


def test_a_refused_schema_is_left_to_the_prompt(workspace, provider, either_connection):
    provider.judge = lambda asked: Fails(400) if asked.schema else read_final_answer(asked)
    run = verify(sums(workspace, 2), either_connection)
    assert outcomes(run) == [("passed", "")] * 2
    assert run.run_models.last().adaptations == ["schema"]


def test_one_overlong_response_does_not_drop_the_schema_for_the_rest(
    workspace, provider, connection
):
    provider.judge = lambda asked: Fails(400) if "0 + 1" in asked.text else read_final_answer(asked)
    run = verify(sums(workspace, 3), connection, concurrency=1)
    assert outcomes(run) == [("unscored", "request_refused"), ("passed", ""), ("passed", "")]
    assert run.run_models.last().adaptations == []


def test_c18_unscored_results_stay_out_of_the_rate(workspace, provider, connection):
    replies = {0: "Final answer: 9.", **dict.fromkeys(range(4, 8), "")}
    provider.answer = lambda asked: replies.get(int(asked.text.split()[2]), add(asked))
    [standing] = standings_of(verify(sums(workspace, 8), connection))
    assert (standing.pass_rate, standing.unscored, standing.is_incomplete) == (0.75, 4, True)
    assert not standing.meets(0.5)
    provider.answer = ""
    [standing] = standings_of(verify(sums(workspace, 8), connection))
    assert (standing.pass_rate, standing.interval, standing.mean_score) == (None, None, None)


def test_a_pattern_that_takes_too_long_is_unscored(workspace):
    text = f"question,answer,said\nQ?,1,{'a' * 60}!\nR?,1,1\n"
    benchmark = table(
        workspace, text, responses=("said",), read_pattern=r"^(?:(?:a|aa)+)+\1?$|(\d)"
    )
    run = verify(benchmark, None, answering=[ModelChoice("said")], judges=[])
    assert outcomes(run) == [("unscored", "pattern_timeout"), ("passed", "")]


@pytest.mark.parametrize("status", [200, 401, 500])
def test_c25_an_echoed_key_is_stored_nowhere(workspace, provider, status, caplog):
    provider.answer = Fails(status, {"error": {"message": f"{'x' * 580} bad key {KEY}"}})
    run = verify(sums(workspace), connect(workspace, provider))
    seen = (
        run.reason
        + str(list(Response.objects.values()))
        + b"".join(
            chunk
            for extension in ("jsonl", "json", "csv", "html")
            for chunk in export(run, extension, level=Level.ANSWERS)
        ).decode()
    )
    assert "xxx" in seen
    assert KEY[:6] not in seen + caplog.text
