import pytest

from tests.builders import field, one_question, outcomes, table, verify
from tests.provider import Says
from verification.actions.launch import ModelChoice
from verification.judging.reasoning import split_reasoning


@pytest.mark.parametrize(
    "response",
    [
        *[
            f"<{tag}>Bern?</{tag}>\nBasel"
            for tag in ("think", "Thinking", "reasoning", "seed:think")
        ],
        "Bern?</think>Basel",
        "[THINK]Bern?[/THINK]Basel",
        "◁think▷Bern?◁/think▷Basel",
        "Basel\n<think>Bern?</think>",
        "<|begin_of_thought|>Bern?<|end_of_thought|><|begin_of_solution|>Basel<|end_of_solution|>",
        "<|START_THINKING|>Bern?<|END_THINKING|><|START_RESPONSE|>Basel<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Bern?<|end|><|start|>assistant"
        "<|channel|>final<|message|>Basel<|return|>",
        "<|channel>thought\nBern?<channel|>Basel",
        "<unused94>thought\nBern?<unused95>Basel",
        '<think mode="deep">Bern?</think>Basel',
        '<details type="reasoning" done="true">Bern?</details>Basel',
        "<think>Bern?</think><|begin_of_box|>Basel<|end_of_box|>",
        "```thinking\nBern?\n```\nBasel",
        "Here is my thought process:\nBern?\nHere is my response:\nBasel",
    ],
)
def test_reasoning_is_separated_however_it_is_marked(response):
    assert split_reasoning(response) == ("Bern?", "Basel")


def test_reasoning_that_ends_in_a_quote_or_holds_a_marker_is_separated():
    assert split_reasoning('<think>Say "Bern"</think>Basel').answer == "Basel"
    assert split_reasoning('<think>Say "Bern"</think>"Basel"').answer == '"Basel"'
    assert split_reasoning("<think>a<think>b</think>Basel").answer == "Basel"
    assert split_reasoning("<think>a</think>Bern<think>no</think>Basel").answer == "Bern\nBasel"


@pytest.mark.parametrize(
    "response",
    [
        " 1 < 2, [a] \n",
        "Models write `<think>` and `</think>`.",
        "The <think> tag opens it, and the </think> tag closes it.",
        '{"answer": "It ends with </think> here"}',
        "Here is my response: Basel",
        "[Reasoning]\nBern is wrong.\n[Answer]\nBasel",
        "Here is my thought process:\n1. It is on the Rhine.\nAnswer: Basel",
        'It starts with "<think>" and ends with "</think>".',
    ],
)
def test_text_with_no_reasoning_is_unchanged(response):
    assert split_reasoning(response) == ("", response)


def test_checks_read_only_what_follows_the_reasoning(workspace):
    benchmark = table(
        workspace,
        "question,__expected,response:m\n"
        "a,contains:Bern,<think>Bern or Basel</think>Basel\n"
        "b,starts-with:Yes,<think>Is it?</think>Yes.\n"
        "c,not-contains:Bern,<think>Let me see\n",
    )
    run = verify(benchmark, None, answering=[ModelChoice("m")], judges=[])
    assert outcomes(run) == [("failed", ""), ("passed", ""), ("failed", "no_answer")]


def test_a_response_cut_off_in_its_reasoning_has_no_answer(workspace, provider, connection):
    provider.answer = Says("<think>Final answer: 2.\nno, wait", "cut_off")
    run = verify(one_question(workspace, [field()], {"answer": "2"}), connection)
    assert (outcomes(run), provider.judgements) == ([("failed", "no_answer")], [])


def test_the_judge_never_sees_reasoning_and_the_page_shows_it_apart(
    workspace, provider, connection, owner, client
):
    provider.answer = "<think>Final answer: 3.</think>Final answer: 2."
    run = verify(one_question(workspace, [field()], {"answer": "2"}), connection)
    assert outcomes(run) == [("passed", "")]
    assert provider.judgements[0].response == "Final answer: 2."
    page = client.get(run.trials.get().results.get().get_absolute_url())
    assert page.context["why"].reasoning == "Final answer: 3."
    assert "Not read by checks or judges" in page.text
