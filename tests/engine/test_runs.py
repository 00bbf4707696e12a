"""What a run asks, whom it asks, and what it keeps."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from studio.actions.questions import delete_question
from studio.errors import InputError
from studio.scoring.question import Example
from tests.builders import (
    change,
    field,
    finish,
    launch,
    one_question,
    outcomes,
    results,
    resume,
    start,
    sums,
    table,
    verify,
    wait_until,
)
from tests.provider import Says, judgement, read_final_answer
from verification.actions.control import cancel_run, pause_run
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.actions.selection import Selection
from verification.engine import drain, leases
from verification.exports.files import export
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.models import Lease, Response, Result
from verification.reports.dashboard import Dashboard
from verification.reports.standings import standings_of


def test_changing_an_expected_value_changes_no_byte_of_the_judges_request(
    workspace, provider, either_connection
):
    fields = [field(), field("city", "text", {"kind": "ContainsAny", "substrings": ["Oslo"]})]
    benchmark = one_question(
        workspace, fields, {"answer": "31337"}, reference="It is 31337.", alternatives=("leet",)
    )
    verify(benchmark, either_connection)
    loose = {"check": {"kind": "NumericTolerance", "tolerance": 3}, "weight": 7}
    change(benchmark, field=loose, expected={"answer": "2"}, reference="Two.", alternatives=())
    verify(benchmark, either_connection)
    first, second = provider.judgements
    assert first.raw == second.raw
    assert not any(
        secret in asked.raw
        for secret in (b"31337", b"Oslo", b"leet")
        for asked in provider.requests
    )
    assert list(first.schema["properties"]) == ["answer", "city"]
    assert list(first.schema["properties"]["city"]["properties"]) == ["quote", "value"]


def test_pattern_and_response_fields_call_no_judge(workspace, provider, connection):
    fields = [
        field(reader="pattern", pattern=r"answer: (\d+)"),
        field(
            "polite", "boolean", {"kind": "TraceContains", "substring": "please"}, reader="response"
        ),
    ]
    [result] = results(
        verify(one_question(workspace, fields, {"answer": "2", "polite": True}), connection)
    )
    assert (result.outcome, result.score, provider.judgements) == ("failed", 0.5, [])


def test_c19_weights_give_the_same_score_overall_and_in_the_breakdown(
    workspace, provider, connection
):
    fields = [field("big", weight=4), field("small", weight=1)]
    run = verify(one_question(workspace, fields, {"big": "2", "small": "3"}), connection)
    board = Dashboard(run)
    assert board.standings[0].mean_score == 0.8
    assert [(name, round(cell.lost, 9)) for name, [cell] in board.fields] == [
        ("small", 0.2),
        ("big", 0),
    ]


def test_meaning_is_compared_by_an_embedding_model_or_not_at_all(workspace, provider, connection):
    fields = [field(type="text", check={"kind": "SemanticMatch", "threshold": 0.9})]
    benchmark, embedder = (
        one_question(workspace, fields, {"answer": "listen"}),
        ModelChoice("embed", connection),
    )
    provider.judge = judgement(answer=("Final", "silent"))
    without = verify(benchmark, connection)
    assert (outcomes(without), results(without)[0].score) == ([("unscored", "no_embeddings")], None)
    assert outcomes(verify(benchmark, connection, embedding=embedder)) == [("passed", "")]
    provider.judge = judgement(answer=("Final", "murky"))
    assert outcomes(verify(benchmark, connection, embedding=embedder)) == [("failed", "")]


def test_judges_share_each_response(workspace, provider, connection):
    answering, judges = (
        [ModelChoice(name, connection) for name in names] for names in ("ab", "jk")
    )
    run = verify(sums(workspace, 3), connection, answering=answering, judges=judges, replicates=2)
    assert (len(provider.answers), len(provider.judgements)) == (12, 24)
    assert [(s.pairing.label, s.passed) for s in standings_of(run)] == [
        (n, 6) for n in ("a / j", "a / k", "b / j", "b / k")
    ]


def test_one_model_with_two_settings_gets_two_names(workspace, connection):
    answering = [ModelChoice("a", connection, ModelSettings(temperature=t)) for t in (0, 1)]
    run = create_run(launch(sums(workspace), connection, answering=answering))
    assert [p.label for p in run.pairings.all()] == ["a (temperature 0.0)", "a (temperature 1.0)"]


def test_c16_replicates_are_separate_calls_and_cached_tokens_count_once(
    workspace, provider, either_connection
):
    letters = iter("ABC")
    provider.answer = lambda asked: Says(next(letters), tokens=(100, 10, 80))
    run = verify(sums(workspace), either_connection, replicates=3)
    model = run.run_models.first()
    assert sorted(Response.objects.values_list("text", flat=True)) == ["A", "B", "C"]
    assert (model.calls, model.input_tokens, model.cached_tokens, model.output_tokens) == (
        3,
        300,
        240,
        30,
    )


def test_the_answering_model_gets_the_system_prompt_examples_passages_and_options(
    workspace, provider, connection
):
    content = {
        "options": ("one", "two"),
        "passages": ("A passage.",),
        "examples": (Example(question="Own?", answer="o"),),
    }
    benchmark = one_question(
        workspace, [field()], {"answer": "2"}, metadata={"citation": "private"}, **content
    )
    settings = AnswerSettings(
        system_prompt="Be brief.",
        own_examples=True,
        examples=(Example(question="All?", answer="a"),),
    )
    verify(benchmark, connection, settings=settings)
    assert [(m["role"], m["content"]) for m in provider.answers[0].body["messages"]] == [
        *[
            ("system", "Be brief."),
            ("user", "Own?"),
            ("assistant", "o"),
            ("user", "All?"),
            ("assistant", "a"),
        ],
        ("user", "<source>\nA passage.\n</source>\n\nWhat is 1 + 1?\n\nA. one\nB. two"),
    ]


def test_a_response_is_stored_before_it_is_judged(workspace, provider, connection):
    def stored(text):
        try:
            return Response.objects.filter(text=text).exists()
        finally:
            connections.close_all()

    seen = []
    with ThreadPoolExecutor(1) as outside_the_loop:
        provider.judge = lambda a: (
            seen.append(outside_the_loop.submit(stored, a.response).result())
            or read_final_answer(a)
        )
        verify(sums(workspace, 20), connection)
    assert seen == [True] * 20


@pytest.mark.parametrize(
    ("selection", "keys"),
    [
        (Selection(), ["a", "b", "d", "e"]),
        (Selection(positions="0,2-3"), ["a", "d", "e"]),
        (Selection(keys=("e", "b")), ["b", "e"]),
        (Selection(tag="x"), ["a", "e"]),
        (Selection(drafts=True, positions="2"), ["c"]),
    ],
)
def test_a_run_takes_the_chosen_questions(workspace, connection, selection, keys):
    benchmark = table(
        workspace, "id,question,answer,tags\na,A?,1,x\nb,B?,1,xx\nc,C?,,y\nd,D?,1,\ne,E?,1,y;x\n"
    )
    run = create_run(launch(benchmark, connection, selection=selection))
    assert list(run.trials.order_by("id").values_list("question__key", flat=True)) == keys
    assert run.left_out == (
        {} if selection.drafts or selection.keys or selection.tag else {"not_ready": 1}
    )


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"selection": Selection(positions="5")}, "no question 5"),
        ({"selection": Selection(positions="1-0")}, "not a position"),
        ({"selection": Selection(keys=("nope",))}, "“nope”"),
        ({"selection": Selection(tag="none")}, "no question to run"),
        ({"judges": []}, "A judge must read"),
        ({"answering": [ModelChoice("unheard")]}, "no responses recorded"),
        ({"max_cost": 1}, "needs a price for “answerer”"),
    ],
)
def test_a_launch_that_cannot_work_says_why(workspace, connection, more, said):
    with pytest.raises(InputError, match=said):
        create_run(launch(sums(workspace, 2), connection, **more))


def test_a_question_with_no_template_is_unscored_but_no_fault(workspace, connection):
    run = verify(one_question(workspace, [], {}), connection, selection=Selection(drafts=True))
    assert (run.status, outcomes(run)) == ("finished", [("unscored", "no_template")])


def test_c23_edits_do_not_reach_a_run_that_has_started(workspace, connection):
    benchmark = sums(workspace, 2)
    run = create_run(launch(benchmark, connection), in_foreground=True)
    change(benchmark, "q0", expected={"answer": "8"}, reference="8", text="Changed?")
    delete_question(benchmark.questions.get(key="q1"))
    rows = list(map(json.loads, export(finish(run), "jsonl")))
    assert [(r["question"], r["reference"], r["outcome"]) for r in rows] == [
        ("What is 0 + 1?", "1", "passed"),
        ("What is 1 + 1?", "2", "passed"),
    ]


@pytest.mark.parametrize(("stop", "status"), [(cancel_run, "cancelled"), (pause_run, "paused")])
def test_c14_after_a_stop_no_call_starts_and_none_is_wasted(
    workspace, provider, connection, in_background, stop, status
):
    provider.latency = lambda asked: 0.01 if len(provider.requests) < 60 else 1.5
    run = create_run(launch(sums(workspace, 100), connection, concurrency=2), in_foreground=True)
    running = in_background(run)
    wait_until(lambda: len(provider.requests) == 61)
    stop(run)
    assert running.result().status == status
    assert (len(provider.requests), provider.peak) == (61, 2)
    assert {outcome for outcome, _ in outcomes(run)} == {"passed"}
    provider.latency = 0
    continued = resume(run) if status == "paused" else start(Launch.like(run, run.benchmark))
    assert outcomes(continued) == [("passed", "")] * 100
    assert len(provider.requests) == 200


def test_a_time_limit_pauses_the_run_even_with_a_call_hanging(
    workspace, provider, connection, monkeypatch
):
    monkeypatch.setattr(drain, "GRACE_SECONDS", 0.1)
    provider.latency = lambda asked: 600 if "0 + 1" in asked.text else 0
    run = verify(sums(workspace, 3), connection, time_limit=8)
    assert (run.status, run.reason) == ("paused", "The time limit of 8 s is reached.")
    assert outcomes(run) == [("passed", "")] * 2


def test_c13_two_drains_on_one_run_give_one_result_each(
    workspace, provider, connection, in_background
):
    provider.latency = 0.02
    run = create_run(launch(sums(workspace, 300), connection), in_foreground=True)
    assert [f.result().status for f in [in_background(run), in_background(run)]] == ["finished"] * 2
    assert (Result.objects.count(), len(provider.requests)) == (300, 600)


def test_a_drain_that_lost_its_lease_writes_nothing(workspace, provider, connection, in_background):
    provider.latency = lambda asked: 1 if len(provider.requests) == 1 else 0
    provider.answer = lambda asked: f"Final answer: {5 if asked is provider.requests[0] else 1}."
    run = create_run(launch(sums(workspace), connection), in_foreground=True)
    running = in_background(run)
    wait_until(lambda: provider.requests)
    leases.release(Lease.objects.all())
    assert outcomes(running.result()) == [("passed", "")]
    assert list(Response.objects.values_list("text", flat=True)) == ["Final answer: 1."]


def test_numbers_leave_as_numbers_with_every_digit(workspace, provider, connection):
    provider.answer = "Final answer: 12345678901234567891."
    run = verify(
        one_question(workspace, [field()], {"answer": "12,345,678,901,234,567,891"}), connection
    )
    [row] = map(json.loads, export(run, "jsonl"))
    assert (
        row["fields"]["answer"]["value"]
        == row["fields"]["answer"]["expected"]
        == 12345678901234567891
    )
