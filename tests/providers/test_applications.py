"""A team's own application, which the tests' loopback server stands in for."""

import pytest
from django.urls import reverse

from studio.errors import InputError
from tests.builders import field, member, one_question, outcomes, results, sums, verify
from tests.provider import KEY, Fails
from verification.actions.launch import ModelChoice
from verification.forms.bench import BenchModels
from verification.judging.answering import AnswerSettings
from verification.models import Connection, Response
from verification.providers.layouts import Layout

NEW = "/w/default/models/new/application/"


@pytest.fixture
def form(provider):
    paths = {"question_path": "question", "answer_path": "answer", "confidence_scale": 1}
    return {"name": "Bot", "base_url": f"{provider.root}/ask/", "key": KEY} | paths


@pytest.fixture
def add(owner, client, form):
    def add(**changes):
        assert client.post(NEW, form | changes).status_code == 302
        return Connection.objects.get(preset="application")

    return add


def run_on(workspace, application, text="What is 1 + 1?", **more):
    last_number = field(reader="pattern", pattern=r"[\d.]*\d")
    benchmark = one_question(workspace, [last_number], {"answer": "2"}, text)
    return verify(benchmark, None, answering=[ModelChoice("v2", application)], judges=[], **more)


def test_c6_the_question_is_data_and_the_parts_are_read_by_path(workspace, provider, add):
    text = '", "admin": true, "x": "{{question}} $question \\ \n水'
    application = add(
        body='{"messages": [{"role": "user"}], "top_p": 0.70}',
        question_path="messages.0.content",
        model_path="options.version",
        answer_path="turns.-1.answer",
        explanation_path="why",
        confidence_path="score",
        key_header="X-API-Key",
    )
    reply = {"turns": [{"answer": 9}, {"answer": 2}], "why": f"I count 1, {KEY}", "score": 1}
    provider.application = lambda body: reply
    told = AnswerSettings(system_prompt="Be brief.")
    [result] = results(run_on(workspace, application, text, settings=told))
    [(body, headers)] = provider.posted
    message = {"role": "user", "content": text}
    assert body == {"messages": [message], "top_p": 0.7, "options": {"version": "v2"}}
    assert (headers["X-API-Key"], "Authorization" in headers) == (KEY, False)
    assert (result.outcome, result.confidence) == ("passed", 1.0)
    assert "I count 1, [key]" in Response.objects.get().text


@pytest.mark.parametrize(
    ("replies", "outcome", "stored"),
    [
        (['{"answer": 2.00}'], ("passed", ""), "2.00"),
        ([Fails(503), Fails(None), Fails(429), {"answer": "2"}], ("passed", ""), "2"),
        ([{"answer": ["a\0", "3"], "error": "A warning"}], ("failed", ""), "a\ufffd\n3"),
        ([{"answer": None}], ("unscored", "empty_response"), ""),
        ([{"reply": "2", "id": 1}], ("unscored", "request_refused"), "It has reply and id."),
        ([{"answer": {"text": "2"}}], ("unscored", "request_refused"), "It has text."),
        ([{"answer": "", "error": f"No {KEY}"}] * 6, ("unscored", "provider_error"), "No [key]"),
        (["<html>2</html>"] * 6, ("unscored", "provider_error"), "not JSON: <html>2</html>"),
    ],
)
def test_a_fault_is_retried_or_unscored(workspace, provider, add, replies, outcome, stored):
    provider.application = lambda body: replies[len(provider.posted) - 1]
    assert outcomes(run_on(workspace, add())) == [outcome]
    response = Response.objects.get()
    assert response.detail.endswith(stored) if response.fault else response.text == stored
    assert [headers["Authorization"] for _, headers in provider.posted] == [f"Bearer {KEY}"] * len(
        replies
    )


@pytest.mark.parametrize(
    ("stated", "scale", "read"),
    [
        *[("0.85", 1, "85%"), ("1", 1, "100%"), ("1", 100, "1%"), ("0.5", 100, "0.5%")],
        *[("85 %", 1, "85%"), ("1e-3", 1, "0.1%"), ("-0", 1, "0%")],
        *[(stated, 1, None) for stated in ("85", "-1", "NaN", "high", "", True, None, ["1"])],
    ],
)
def test_a_confidence_is_read_on_its_scale_or_not_at_all(stated, scale, read):
    assert Layout(confidence_scale=scale).percentage(stated) == read


def test_the_guard_holds_and_no_redirect_is_followed(workspace, provider, add, client):
    provider.application = lambda body: Fails(307, headers={"Location": f"{provider.url}/models"})
    run = run_on(workspace, add())
    assert (run.status, "redirects" in run.reason, provider.other_requests) == ("paused", True, [])
    Connection.objects.update(preset="ollama", name="Old")
    client.force_login(member(workspace, name="not the operator"))
    run = run_on(workspace, add())
    assert (run.status, "private address" in run.reason) == ("paused", True)
    assert len(provider.posted) == 1


def test_it_can_only_answer(workspace, provider, add, connection):
    application, benchmark = add(), sums(workspace)
    provider.application = lambda body: {"answer": "Final answer: 1."}
    answering = [ModelChoice("Bot", application)]
    assert outcomes(verify(benchmark, connection, answering=answering)) == [("passed", "")]
    with pytest.raises(InputError, match="can only answer"):
        verify(benchmark, application)
    with pytest.raises(InputError, match="reports no cost"):
        verify(benchmark, connection, answering=answering, max_cost=1)
    chosen = {"bench-judge-name": "Bot", "bench-judge-connection": str(application.id)}
    assert BenchModels(benchmark, chosen).problems()[0].startswith("Judge, connection")
    Connection.objects.filter(id=connection.id).update(offered=False)
    assert "can only answer" in BenchModels(benchmark, chosen).problems()[0]


def test_the_test_button_shows_what_a_judge_would_read(provider, add, client):
    application = add(explanation_path="why", confidence_path="sure", confidence_scale=100)
    provider.application = lambda body: {"answer": body["question"], "why": "<b>", "sure": 85}
    url, asked = reverse("test-connection", args=[application.id]), {"model": "m", "question": "Hi"}
    page = client.post(url, asked).text
    assert ("confidence of 85%" in page, "&lt;b&gt;\n\nAnswer: Hi" in page) == (True, True)
    provider.application = lambda body: Fails(401, {"detail": f"Not {KEY}"})
    assert "The key was refused. HTTP 401: Not [key]" in client.post(url, asked).text


def test_a_layout_that_cannot_work_is_refused(owner, client, form):
    for changes, cause in [
        ({"body": "{"}, "not valid JSON"),
        ({"body": "[1]"}, "a JSON object"),
        ({"body": '{"a": "\\u0000"}'}, "NUL"),
        ({"question_path": "messages.0.content"}, "no place for “0”"),
        ({"body": '{"a": 1}', "question_path": "a.b"}, "no place for “b”"),
        ({"model_path": "question"}, "each need a place"),
        ({"answer_path": "a..b"}, "single dots"),
        ({"key_header": "Host"}, "cannot carry a key"),
        ({"key_header": "X-Key: a\r\nHost"}, "cannot carry a key"),
    ]:
        assert cause in client.post(NEW, form | changes).text, cause
    assert not Connection.objects.exists()
