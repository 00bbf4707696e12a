"""What Anthropic's API refuses: wide schemas, requests for reasoning, and a temperature."""

import json

import pytest
from django.urls import reverse

from studio.actions.questions import Edit, add_question
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from tests.builders import connect, field, launch, one_question, outcomes, results, sums, verify
from tests.provider import Fails, read_final_answer
from verification.actions.launch import ModelChoice
from verification.forms.launch import data_of
from verification.judging import guards
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Judgement


@pytest.fixture
def anthropic_connection(workspace, provider):
    return connect(workspace, provider, "anthropic")


def create_wide_benchmark(workspace, field_count):
    """Return a benchmark with a question of `field_count` fields, then one of a single field."""
    names = [f"value_{index}" for index in range(field_count)]
    benchmark = one_question(workspace, list(map(field, names)), dict.fromkeys(names, "2"))
    content = QuestionContent(text="What is 2 + 2?", expected={"answer": "4"})
    template = TemplateContent.model_validate({"fields": [field()]})
    add_question(benchmark, Edit(content, template), None, "q1")
    return benchmark


@pytest.mark.parametrize("field_count", [17, 40])
def test_wide_schema_is_sent_within_the_limits(
    workspace, provider, anthropic_connection, field_count
):
    def omit_last_value(request):
        reply = json.loads(read_final_answer(request))
        if len(reply) > 1:
            reply[f"value_{field_count - 1}"] = {"quote": ""}
        return json.dumps(reply)

    provider.judge = omit_last_value
    run = verify(create_wide_benchmark(workspace, field_count), anthropic_connection, concurrency=1)
    wide, narrow = results(run)
    assert [entry["passed"] for entry in wide.fields] == [True] * (field_count - 1) + [False]
    assert (narrow.outcome, len(provider.judgements)) == ("passed", 2)
    assert [json.dumps(request.schema).count("anyOf") for request in provider.judgements] == [16, 1]
    stored_schema = Judgement.objects.order_by("id").first().preamble().schema
    assert json.dumps(stored_schema).count("anyOf") == field_count


def test_refused_schema_does_not_drop_other_schemas(workspace, provider, either_connection):
    entries = {f"value_{index}": {"quote": "2", "value": 2} for index in range(3)}

    def refuse_wide_schema(request):
        if "value_0" not in request.text:
            return read_final_answer(request)
        return Fails(400, "Schema is too complex.") if request.schema else json.dumps(entries)

    provider.judge = refuse_wide_schema
    benchmark = create_wide_benchmark(workspace, 3)
    run = verify(benchmark, either_connection, concurrency=1, replicates=2)
    assert outcomes(run) == [("passed", "")] * 4
    assert [bool(request.schema) for request in provider.judgements] == [
        True,
        False,
        False,
        True,
        True,
    ]


def test_no_prompt_asks_for_reasoning(workspace, provider, anthropic_connection):
    options = {
        "settings": AnswerSettings(confidence=True),
        "judging": JudgeSettings(abstention=True),
    }
    verify(sums(workspace), anthropic_connection, **options)
    assert provider.judgements
    assert not any(b"reasoning" in request.raw for request in provider.requests)


@pytest.mark.parametrize("key", ["explanation", "reasoning"])
def test_guard_reply_is_read_in_the_current_and_the_released_form(key):
    reply = {key: "It declines.", "abstention_detected": True}
    assert guards.read(reply, (guards.ABSTENTION,), []) == ("abstained", "It declines.")


def test_refusal_shows_its_category(workspace, provider, anthropic_connection):
    details = {"type": "refusal", "category": "reasoning_extraction", "explanation": None}
    provider.answer = Fails(200, {"content": [], "stop_reason": "refusal", "stop_details": details})
    [result] = results(verify(sums(workspace), anthropic_connection))
    assert (result.reason, "reasoning_extraction" in result.detail) == ("content_blocked", True)


def test_launch_form_warns_about_a_temperature(workspace, either_connection, client, owner):
    benchmark = sums(workspace)
    model = ModelChoice("answerer", either_connection, ModelSettings(temperature=0))
    data = data_of(launch(benchmark, either_connection, answering=[model]))
    page = client.post(reverse("forecast", args=[benchmark.id]), dict(data.lists()))
    assert "Calls to models" in page.text
    assert ("rejects a temperature" in page.text) == (either_connection.service.api == "anthropic")


def test_command_warns_about_a_temperature_before_any_call(commands, provider):
    commands.write("t.csv", "question,answer\nWhat is 1 + 1?,2\n")
    options = ["--answering-model", "claude-haiku-5-5", "--temperature", 0, "--dry-run"]
    errors = commands.run("verify", "t.csv", "--read-pattern", "(.+)", *options).err()
    assert ("rejects a temperature" in errors, provider.requests) == (True, [])
