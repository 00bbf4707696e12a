"""The window on a real connection. Counts are asserted, never speeds."""

import asyncio
import math
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import connect, launch, outcomes, sums, verify, wait_until
from tests.provider import Fails, Says, add
from verification.actions.control import cancel_run
from verification.actions.launch import create_run
from verification.engine import caller
from verification.engine.sharing import fair_shares
from verification.engine.window import START
from verification.models import Result, Throttle


def test_it_finds_a_limit_that_the_provider_does_not_state(workspace, provider, connection):
    provider.latency, provider.capacity = 0.1, 12
    assert outcomes(verify(sums(workspace, 200), connection)) == [("passed", "")] * 200
    assert provider.peak == 12
    assert provider.refused < 40


def test_responses_are_judged_before_more_are_asked_for(workspace, provider, connection):
    provider.latency = 0.2
    verify(sums(workspace, 16), connection, concurrency=2)
    assert sum(asked.is_judge for asked in provider.requests[:12]) >= 4


def test_a_server_that_queues_is_not_buried(workspace, provider, connection, monkeypatch):
    provider.latency, provider.slots = 0.03, asyncio.Semaphore(2)
    # By this clock a call takes 3 s. It ticks with each one served, so a busy machine has no say.
    clock = SimpleNamespace(monotonic=lambda: 1.5 * (len(provider.requests) - provider.in_flight))
    monkeypatch.setattr(caller, "time", clock)
    assert outcomes(verify(sums(workspace, 150), connection)) == [("passed", "")] * 150
    assert provider.peak <= 40


def test_c15_a_refused_call_waits_as_long_as_it_is_told(workspace, provider, either_connection):
    refusals = iter([Fails(429, headers={"retry-after": "1"})])
    provider.answer = lambda asked: next(refusals, None) or add(asked)
    assert outcomes(verify(sums(workspace), either_connection)) == [("passed", "")]
    first, second = provider.answers
    assert second.at - first.at >= 1
    assert Throttle.objects.get().state["limit"] < START


def test_no_call_starts_while_headers_say_that_none_is_left(workspace, provider, connection):
    spent = {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "800ms"}
    provider.answer = lambda asked: Says(add(asked), headers=spent)
    verify(sums(workspace), connection)
    assert provider.judgements[0].at - provider.answers[0].at >= 0.8


def test_runs_share_a_ceiling_and_a_small_one_is_not_stuck_behind_a_large_one(
    workspace, provider, in_background
):
    connection, provider.latency = connect(workspace, provider, max_concurrency=3), 0.05
    large = create_run(launch(sums(workspace, 5000), connection), in_foreground=True)
    running = in_background(large)
    wait_until(lambda: Result.objects.count() > 5)
    small = verify(sums(workspace, 5), connection)
    cancel_run(large)
    assert (small.status, running.result().status) == ("finished", "cancelled")
    assert Result.objects.count() < 500
    assert provider.peak == 3


@settings(derandomize=True, max_examples=200)
@given(
    st.integers(1, 500),
    st.dictionaries(st.text("abc", min_size=1), st.integers(0, 600), min_size=1),
)
def test_shares_add_up_and_starve_no_smaller_demand(total, demands):
    shares = fair_shares(total, demands, math.ceil)
    assert sum(shares.values()) == total
    assert all(
        shares[name] >= min(demand, total // len(demands)) for name, demand in demands.items()
    )
