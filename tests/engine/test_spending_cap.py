"""A capped run is compared with what the mock provider itself billed."""

import itertools
import random
import re

import pytest

from tests.builders import launch, outcomes, resume, sums, table, verify, wait_until
from tests.provider import Fails, Says, add
from verification.actions.launch import ModelChoice, create_run
from verification.engine import drain
from verification.judging.requests import ModelSettings, Usage
from verification.models import Response, Run
from verification.models.costs import compute_cost_bounds
from verification.providers import client, transport
from verification.providers.endpoints import PRESETS, Endpoint
from verification.providers.prices import Price


class BillingModel:
    """Answers with replies of `lengths` tokens, and adds up their cost at `price`."""

    def __init__(self, provider, price, lengths, obeys_limit=True):
        self.price, self.lengths, self.obeys_limit = price, iter(lengths), obeys_limit
        self.billed = 0.0
        provider.answer = self

    def __call__(self, request):
        input_tokens, length = len(request.text.encode()), next(self.lengths)
        output_tokens = min(length, request.output_limit or length) if self.obeys_limit else length
        self.billed += (input_tokens * self.price[0] + output_tokens * self.price[1]) / 1e6
        tokens = (input_tokens, output_tokens, 0)
        if output_tokens < length:
            return Says("Final answer: -1.", "cut_off", tokens)
        return Says(add(request), tokens=tokens)


def create_benchmark(workspace, question_count, prefix=""):
    rows = "".join(f"{prefix}What is {n} + 1?,{n + 1}\n" for n in range(question_count))
    return table(workspace, f"question,answer\n{rows}", read_pattern=r"answer: (-?\d+)")


def run_capped(benchmark, connection, price, max_cost, max_tokens=None, **options):
    model = ModelChoice("answerer", connection, ModelSettings(max_tokens=max_tokens), price)
    return verify(benchmark, connection, answering=[model], judges=[], max_cost=max_cost, **options)


def get_cost_bounds(run):
    return compute_cost_bounds(list(run.run_models.all()))


@pytest.mark.parametrize(("obeys_limit", "max_tokens"), [(True, None), (False, None), (False, 500)])
def test_cap_holds_when_replies_suddenly_grow(
    workspace, provider, connection, obeys_limit, max_tokens
):
    lengths = itertools.chain([400] * 150, itertools.repeat(20_000))
    model = BillingModel(provider, [15, 60], lengths, obeys_limit)
    provider.latency = 0.02
    run = run_capped(create_benchmark(workspace, 400), connection, model.price, 25, max_tokens)
    assert (run.status, "spending cap" in run.reason) == ("paused", True)
    assert 23 <= model.billed <= 25
    assert get_cost_bounds(run).as_json() == pytest.approx([model.billed] * 2)
    assert provider.peak > 1


@pytest.mark.parametrize("seed", range(3))
def test_cap_holds_with_long_tailed_reply_lengths(workspace, provider, either_connection, seed):
    generator = random.Random(seed)
    lengths = (min(int(generator.lognormvariate(6.5, 1.5)) + 1, 16_000) for _ in range(10**4))
    model = BillingModel(provider, [15, 60], lengths)
    run = run_capped(create_benchmark(workspace, 300), either_connection, model.price, 5)
    assert 3.75 <= model.billed <= 5
    assert set(outcomes(run)) == {("passed", "")}


@pytest.mark.parametrize("resume_count", [0, 2])
def test_small_cap_counts_reasoning_that_is_only_in_the_total(
    workspace, provider, connection, resume_count
):
    usage = {"prompt_tokens": 50, "completion_tokens": 20, "total_tokens": 2070}
    provider.answer = lambda request: Fails(
        200, {"choices": [{"message": {"content": add(request)}}], "usage": usage}
    )
    run = run_capped(create_benchmark(workspace, 30), connection, [2, 20], 0.2)
    for _ in range(resume_count):
        run = resume(run)
    assert (run.status, len(provider.requests)) == ("paused", 4)
    assert get_cost_bounds(run).lowest == pytest.approx(4 * 0.0405)


def test_cap_holds_for_text_with_several_tokens_per_character(workspace, provider, connection):
    model = BillingModel(provider, [100, 1], itertools.repeat(10))
    run_capped(create_benchmark(workspace, 30, "龘" * 1000), connection, model.price, 2)
    assert 1.5 <= model.billed <= 2


def test_reservation_uses_the_cache_write_price_and_the_higher_tier():
    price = Price("gpt-6.2-sol", Endpoint(PRESETS["openai"], PRESETS["openai"].base_url, ""))
    input_cost, token_cost = price.compute_max_rates(300_000)
    assert input_cost == price.cost(Usage(300_000, cache_written=300_000))
    assert input_cost > price.cost(Usage(300_000))
    assert token_cost > price.compute_max_rates(1000)[1]


def test_reply_cut_off_by_the_cap_is_paid_for_and_never_stored(
    workspace, provider, either_connection
):
    model = BillingModel(provider, [0, 100], itertools.repeat(5000))
    run = run_capped(create_benchmark(workspace, 1), either_connection, model.price, 0.2)
    assert (run.status, Response.objects.count(), len(provider.requests)) == ("paused", 0, 2)
    assert get_cost_bounds(run).lowest == pytest.approx(model.billed) == pytest.approx(0.2, 0.01)
    run.max_cost = 1
    assert outcomes(resume(run)) == [("passed", "")]


def test_reply_longer_than_the_default_limit_is_asked_again_with_more_room(
    workspace, provider, connection
):
    model = BillingModel(provider, [1, 1], itertools.repeat(50_000))
    run = run_capped(create_benchmark(workspace, 1), connection, model.price, 10)
    assert (outcomes(run), Response.objects.get().cut_off) == ([("passed", "")], False)
    assert get_cost_bounds(run).lowest == pytest.approx(model.billed)


def test_reply_cut_off_by_the_users_limit_is_scored(workspace, provider, either_connection):
    model = BillingModel(provider, [1, 1], itertools.repeat(500))
    run_capped(create_benchmark(workspace, 1), either_connection, model.price, 10, max_tokens=100)
    assert (Response.objects.get().cut_off, len(provider.requests)) == (True, 1)


def test_uncapped_run_reuses_the_responses_of_a_capped_run(workspace, provider, connection):
    capped = run_capped(create_benchmark(workspace, 3), connection, [1, 1], 10)
    run = run_capped(capped.benchmark, connection, [1, 1], None, reuses=capped)
    assert (outcomes(run), len(provider.requests)) == ([("passed", "")] * 3, 3)


@pytest.mark.parametrize(
    "rejection",
    [
        Fails(400, {"message": "This model's maximum context length is 8192 tokens."}),
        Fails(400, {"error": {"message": "max_tokens is too large: at most 8192 are supported."}}),
        Fails(400, {"error": {"message": "Bad request."}}),
        Fails(429, {"error": {"message": "Request too large on tokens per min: Limit 8192."}}),
    ],
)
def test_cap_works_with_a_server_that_rejects_a_high_limit(
    workspace, provider, connection, rejection
):
    model = BillingModel(provider, [1, 10], itertools.repeat(4000))
    provider.answer = lambda request: (
        rejection if (request.output_limit or 0) > 8192 else model(request)
    )
    run = run_capped(create_benchmark(workspace, 50), connection, model.price, 1)
    assert 0.9 <= model.billed <= 1
    assert set(outcomes(run)) == {("passed", "")}


@pytest.mark.parametrize("failure", ["timeout", "dropped", "too_large", "gateway_timeout"])
def test_lost_calls_count_their_reservations(workspace, provider, connection, monkeypatch, failure):
    model = BillingModel(provider, [0, 10], itertools.repeat(10**6))
    if failure == "timeout":
        monkeypatch.setattr(client, "CALL_SECONDS", 0.3)
        provider.latency = lambda request: model(request) and 30
    else:
        monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1000)
        replies = {"dropped": Fails(None), "too_large": "x" * 10**5, "gateway_timeout": Fails(504)}
        provider.answer = lambda request: model(request) and replies[failure]
    run = resume(run_capped(create_benchmark(workspace, 50), connection, model.price, 1))
    assert (run.status, "no token counts" in run.reason) == ("paused", True)
    assert 0 < model.billed <= 1
    assert str(get_cost_bounds(run)) == "$0.00 to $1.00"


def drop_call(provider, model, dropped_index):
    """`model` bills the dropped call like any other."""
    call_indexes = itertools.count()

    def answer_or_drop(request):
        reply = model(request)
        return Fails(None) if next(call_indexes) == dropped_index else reply

    provider.answer = answer_or_drop


@pytest.mark.parametrize("max_tokens", [None, 500])
def test_cap_holds_after_a_dropped_connection_if_the_server_ignores_the_limit(
    workspace, provider, connection, max_tokens
):
    model = BillingModel(provider, [0, 60], itertools.repeat(6000), obeys_limit=False)
    drop_call(provider, model, 0)
    run = run_capped(create_benchmark(workspace, 9), connection, model.price, 1, max_tokens)
    assert get_cost_bounds(resume(run)).highest == pytest.approx(model.billed)
    assert 0.7 <= model.billed <= 1


@pytest.mark.parametrize("dropped_index", [0, 2])
def test_small_cap_is_mostly_spent_after_a_dropped_connection(
    workspace, provider, either_connection, dropped_index
):
    model = BillingModel(provider, [15, 60], itertools.repeat(400))
    drop_call(provider, model, dropped_index)
    run = run_capped(create_benchmark(workspace, 50), either_connection, model.price, 1)
    assert 0.7 <= model.billed <= get_cost_bounds(run).highest <= 1
    assert set(outcomes(run)) == {("passed", "")}


def test_reply_longer_than_a_small_caps_initial_limit_is_stored_whole(
    workspace, provider, either_connection
):
    model = BillingModel(provider, [0, 60], itertools.repeat(5000))
    run = run_capped(create_benchmark(workspace, 2), either_connection, model.price, 1)
    assert (outcomes(run), len(provider.requests)) == ([("passed", "")] * 2, 3)
    assert model.billed <= 1


def test_rejected_calls_use_none_of_the_cap(workspace, provider, connection):
    errors = iter([Fails(500), Fails(503), Fails(429), Fails(200, {"error": {"code": 429}})])
    provider.answer = lambda request: next(errors, None) or add(request)
    run = run_capped(create_benchmark(workspace, 2), connection, [50, 500], 0.5)
    assert (run.status, str(get_cost_bounds(run))) == ("finished", "$0.0200")


def test_failed_schema_enforcement_counts_its_reported_usage(
    workspace, provider, either_connection
):
    usage = {"input_tokens": 100, "output_tokens": 10}
    stop = "schema_enforcement_failed"
    choices = [{"message": {"content": "{"}, "finish_reason": stop}]
    provider.answer = Fails(
        200, {"content": [], "stop_reason": stop, "choices": choices, "usage": usage}
    )
    run = run_capped(create_benchmark(workspace, 1), either_connection, [50, 500], None)
    assert outcomes(run) == [("unscored", "provider_error")]
    assert get_cost_bounds(run).as_json() == pytest.approx([0.06, 0.06])


def test_calls_abandoned_at_an_interrupt_count_their_reservations(
    workspace, provider, connection, monkeypatch
):
    monkeypatch.setattr(drain, "GRACE_SECONDS", 0)
    connection.prices = {"answerer": [0, 10], "judge": [0, 10]}
    hooks = drain.Hooks()
    provider.latency = lambda request: hooks.stop.set() or 600
    run = create_run(launch(sums(workspace), connection, max_cost=5), in_foreground=True)
    drain.drain(run.id, hooks, in_foreground=True)
    assert get_cost_bounds(run).as_json() == pytest.approx([0, 0.32768])


def test_uncapped_run_reports_a_lower_bound_after_a_lost_call(commands, provider):
    errors = iter([Fails(None)])
    provider.answer = lambda request: next(errors, None) or add(request)
    commands.write("t.csv", "question,answer\nWhat is 1 + 1?,2\n")
    options = ["--read-pattern", r"answer: (\d+)", "--answering-model", "m", "--price", "m=50,500"]
    assert "cost at least $0.0100" in commands.run("verify", "t.csv", *options).out()
    summary = commands.json("report", Run.objects.get().id)
    assert (summary["cost"], summary["cost_bounds"]) == (0.01, [0.01, None])


def test_calls_in_flight_at_a_kill_count_after_resume(studio, provider):
    model = BillingModel(provider, [0, 10], itertools.repeat(30_000))
    studio.use(provider)
    studio.write("t.csv", "question,answer\n" + "".join(f"Is {n} + 1?,1\n" for n in range(40)))
    # The provider bills each call when it arrives, and all but the first hang.
    provider.latency = lambda request: 600 * (bool(model(request)) and len(provider.requests) > 1)
    provider.answer = Says("Final answer: 1.", tokens=(10, 30_000, 0))
    options = ["--read-pattern", r"answer: (\d+)", "--answering-model", "m", "--price", "m=0,10"]
    command = studio.start("verify", "t.csv", *options, "--max-cost", 3)
    wait_until(lambda: provider.in_flight > 1)
    command.kill()
    command.wait()
    provider.latency = lambda request: model(request) and 0
    summary = studio.json("verify", "--resume", re.search(r"Run (\S+)", command.err())[1], status=3)
    lowest, highest = summary["cost_bounds"]
    assert lowest < model.billed <= highest <= 3
