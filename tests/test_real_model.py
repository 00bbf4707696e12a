"""Opt in by naming a server that speaks both APIs, as llama.cpp does. See docs/development.md."""

import os

import pytest

from studio.actions.benchmarks import create_benchmark
from studio.actions.questions import Edit, add_question
from studio.models import RecordedResponse
from studio.scoring.question import QuestionContent
from tests.builders import results, verify
from tests.five_questions import five_questions
from verification.actions.launch import ModelChoice
from verification.judging.requests import ModelSettings
from verification.models import Connection, Judgement

SERVER = os.environ.get("REAL_MODEL_URL")
pytestmark = pytest.mark.skipif(not SERVER, reason="needs REAL_MODEL_URL")

# Written for this test, one for each question.
RIGHT = [
    "The gene that is mutated most often in human cancers is TP53.",
    "Worldwide, the most common blood type is O+.",
    "Normal body temperature is close to 37.2 °C.",
    "Fleming discovered it in September 1928.",
    "They deliver mRNA to cells, which then make the spike protein. "
    "The immune system responds with antibodies.",
]
WRONG = [
    "The gene that is mutated most often in human cancers is BRCA1.",
    "Worldwide, the most common blood type is AB-.",
    "Normal body temperature is close to 39 °C.",
    "Pasteur discovered it in 1885.",
    "They deliver a weakened virus to cells, which then make insulin.",
]


@pytest.fixture(params=["openai", "anthropic"])
def model(request, workspace):
    url = f"{SERVER}/v1" if request.param == "openai" else SERVER
    connection = Connection.objects.create(
        workspace=workspace,
        name="Real",
        preset=f"{request.param}_compatible",
        base_url=url,
        allows_private=True,
    )
    return ModelChoice(
        os.environ.get("REAL_MODEL", "model"),
        connection,
        ModelSettings(temperature=0, max_tokens=200),
    )


@pytest.fixture
def benchmark(workspace):
    benchmark = create_benchmark(workspace, "Five questions")
    for (text, reference, parsed), right, wrong in zip(five_questions(), RIGHT, WRONG, strict=True):
        content = QuestionContent(text=text, reference=reference, expected=parsed.expected)
        question = add_question(benchmark, Edit(content, parsed.template), None)
        for name, response in (("right", right), ("wrong", wrong)):
            RecordedResponse.objects.create(
                benchmark=benchmark, question=question, model=name, text=response
            )
    return benchmark


def shown(run):
    found = results(run)
    for result in found:
        replies = Judgement.objects.filter(id__in=result.judgement_ids).values_list(
            "attempts", "text"
        )
        print(
            result.outcome, result.reason, result.flags, repr(result.trial.response.text), *replies
        )
    return [result.outcome for result in found]


def test_it_answers_and_judges_with_nothing_unscored(benchmark, model):
    assert "unscored" not in shown(verify(benchmark, None, answering=[model], judges=[model]))


def test_as_a_judge_it_tells_right_from_wrong(benchmark, model):
    run = verify(
        benchmark, None, answering=[ModelChoice("right"), ModelChoice("wrong")], judges=[model]
    )
    outcomes = shown(run)
    if outcomes == ["passed", "passed", *["passed", "failed"] * 4]:
        pytest.xfail("A small model says true to a yes/no fact that the response contradicts.")
    assert outcomes == ["passed", "failed"] * 5
