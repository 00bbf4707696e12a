import pytest

from tests.builders import launch, outcomes, resume, sums, verify
from tests.provider import Says, add, read_final_answer
from verification.actions.forecast import forecast
from verification.actions.launch import ModelChoice
from verification.models import Response
from verification.reports.summary import total_cost

# Each call of the scripted provider takes 100 tokens in and 10 out: one cent at this price.
CENT_A_CALL = [50, 500]


def cost(run):
    return total_cost(list(run.run_models.all()))


def test_an_unknown_price_is_unknown_and_not_zero(workspace, connection):
    benchmark = sums(workspace)
    assert forecast(launch(benchmark, connection)).cost is None
    assert (cost(verify(benchmark, connection)), Response.objects.get().cost) == (None, None)


def test_a_published_price_counts_cached_tokens_at_their_own_rate(workspace, provider, connection):
    provider.answer = Says("Final answer: 1.", tokens=(1_000_000, 100_000, 400_000))
    run = verify(sums(workspace), connection, answering=[ModelChoice("gpt-4o-mini", connection)])
    assert run.run_models.first().cost == pytest.approx(0.6 * 0.15 + 0.4 * 0.075 + 0.1 * 0.6)
    assert cost(run) is None  # The judge has no price.


def test_the_estimate_is_near_the_cost(workspace, provider, connection):
    connection.prices = {"answerer": [1, 5], "judge": [1, 5]}
    provider.answer = lambda a: Says(f"{'word ' * 160}{add(a)}", tokens=(len(a.text) // 4, 204, 0))
    judge = provider.judge
    provider.judge = lambda a: Says(judge(a), tokens=(len(str(a.body["messages"])) // 4, 20, 0))
    verify(sums(workspace, 2), connection)
    benchmark = sums(workspace, 50)
    assert forecast(launch(benchmark, connection)).cost == pytest.approx(
        cost(verify(benchmark, connection)), rel=0.1
    )


def test_a_cap_counts_calls_in_flight_and_can_be_raised(workspace, provider, connection):
    # A cent a call, with replies long enough that the cap covers several worst cases at once.
    connection.prices, tokens = {"answerer": [2, 1], "judge": [2, 1]}, (500, 9000, 0)
    provider.answer = lambda asked: Says(add(asked), tokens=tokens)
    provider.judge = lambda asked: Says(read_final_answer(asked), tokens=tokens)
    provider.latency = 0.05
    run = verify(sums(workspace, 100), connection, max_cost=0.5)
    assert (run.status, "spending cap" in run.reason) == ("paused", True)
    assert 0.45 <= cost(run) <= 0.5
    assert cost(run) == pytest.approx(len(provider.requests) / 100)
    assert provider.peak > 4
    assert len(provider.judgements) > 10  # The money bought results, not only responses.
    run.max_cost = 3
    assert outcomes(resume(run)) == [("passed", "")] * 100
    assert cost(run) == pytest.approx(2)


def test_a_cap_pauses_on_a_provider_that_reports_no_tokens(workspace, provider, connection):
    connection.prices = {"answerer": CENT_A_CALL, "judge": CENT_A_CALL}
    provider.answer = Says("Final answer: 1.", tokens=(0, 0, 0))
    run = verify(sums(workspace, 50), connection, max_cost=5)
    # Each call is charged its reservation, which is a quarter of this cap.
    assert (run.status, len(provider.answers)) == ("paused", 4)
    assert "no token counts" in run.reason
