"""Pay once: a run that reuses another repeats only what changed, and says so beforehand."""

import pytest

from tests.builders import change, launch, outcomes, start, sums, sums_csv, table, verify
from tests.provider import add
from verification.actions import forecast as forecasts
from verification.actions.launch import Launch, ModelChoice
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings

TOLERANT = {"check": {"kind": "NumericTolerance", "tolerance": 1}}


@pytest.fixture
def earlier(workspace, provider, connection):
    provider.answer = lambda asked: "Final answer: 4." if "2 + 1" in asked.text else add(asked)
    run = verify(sums(workspace, 3), connection)
    provider.requests.clear()
    return run


def update(earlier, provider, benchmark=None, **changes):
    """The new run's outcomes, its calls to answer and to judge, and the flips foreseen."""
    chosen = Launch.like(earlier, benchmark or earlier.benchmark)
    vars(chosen).update(changes)
    foreseen = forecasts.forecast(chosen)
    assert provider.requests == []
    run = start(chosen)
    assert foreseen.calls >= len(provider.requests) == sum(m.calls for m in run.run_models.all())
    letters = "".join(outcome[0] for outcome, _ in outcomes(run))
    return (
        letters,
        (len(provider.answers), len(provider.judgements)),
        (foreseen.calls, foreseen.to_pass, foreseen.to_fail),
    )


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({}, ("ppf", (0, 0), (0, 0, 0))),
        ({"expected": {"answer": "9"}}, ("fpf", (0, 0), (0, 0, 1))),
        ({"field": TOLERANT}, ("ppp", (0, 0), (0, 1, 0))),
        (
            {"field": {"weight": 5}, "tags": ("new",), "reference": "One"},
            ("ppf", (0, 0), (0, 0, 0)),
        ),
        ({"field": {"description": "The sum."}}, ("ppf", (0, 3), (3, 0, 0))),
        ({"text": "And what is 0 + 1?"}, ("ppf", (1, 1), (2, 0, 0))),
    ],
)
def test_an_edit_costs_only_the_calls_that_it_changes(earlier, provider, edit, expected):
    change(earlier.benchmark, **edit)
    assert update(earlier, provider) == expected
    assert [outcome for outcome, _ in outcomes(earlier)] == ["passed", "passed", "failed"]


def test_a_new_judge_reuses_the_responses(earlier, provider, connection):
    judges = [ModelChoice("judge", connection), ModelChoice("second", connection)]
    assert update(earlier, provider, judges=judges) == ("ppppff", (0, 3), (3, 0, 0))


def test_more_replicates_add_only_the_new_ones(earlier, provider):
    assert update(earlier, provider, replicates=2)[1:] == ((3, 3), (6, 0, 0))


def test_other_settings_or_another_prompt_ask_again(earlier, provider, connection):
    warm = ModelChoice("answerer", connection, ModelSettings(temperature=1))
    assert update(earlier, provider, answering=[warm])[1] == (3, 3)
    provider.requests.clear()
    assert update(earlier, provider, settings=AnswerSettings(system_prompt="Hi."))[1] == (3, 3)


def test_an_edited_file_reuses_the_run_of_its_earlier_form(workspace, earlier, provider):
    edited = table(workspace, sums_csv(3).replace(",3\n", ",4\n").replace("q0", "renamed"))
    assert update(earlier, provider, edited)[:2] == ("ppp", (0, 0))


def test_reuse_points_at_the_same_rows_through_any_number_of_runs(earlier, provider):
    third = start(Launch.like(start(Launch.like(earlier, earlier.benchmark)), earlier.benchmark))
    first_rows, third_rows = (
        set(r.trials.values_list("response", flat=True)) for r in (earlier, third)
    )
    assert (third_rows, provider.requests) == (first_rows, [])


def test_a_call_that_ended_in_a_fault_is_repeated(workspace, provider, connection):
    provider.answer = lambda asked: "" if "0 + 1" in asked.text else add(asked)
    earlier = verify(sums(workspace, 2), connection)
    provider.answer, provider.requests = add, []
    assert update(earlier, provider)[:2] == ("pp", (1, 1))


def test_there_is_no_hidden_cache(earlier, provider, connection):
    assert forecasts.forecast(launch(earlier.benchmark, connection)).calls == 6
    verify(earlier.benchmark, connection)
    assert len(provider.requests) == 6


def test_a_large_forecast_comes_in_steps_that_add_up(earlier, monkeypatch):
    monkeypatch.setattr(forecasts, "TRIALS_PER_STEP", 2)
    change(earlier.benchmark, field=TOLERANT, expected={"answer": "9"})
    chosen = Launch.like(earlier, earlier.benchmark)
    first = forecasts.forecast(chosen)
    whole = forecasts.forecast(chosen, first)
    assert (first.examined, first.to_pass, first.to_fail) == (2, 0, 1)
    assert (whole.examined, whole.to_pass, whole.to_fail, whole.resume_after) == (3, 1, 1, None)
