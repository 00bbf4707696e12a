"""A run waits out a provider's outage and its rate limits. Counts are asserted, never times."""

import asyncio
import itertools
import re

import pytest

from tests.builders import launch, outcomes, sums, verify, wait_until
from tests.provider import Fails, add
from verification.actions.control import cancel_run
from verification.actions.launch import create_run
from verification.engine import caller, drain, outage
from verification.engine.limiter import Limiter
from verification.engine.window import START
from verification.models import Run, Throttle
from verification.providers.faults import Kind, ProviderError

OUTAGE_ERRORS = [Fails(503), Fails(500), Fails(502, "<html>Bad gateway</html>"), Fails(None)]


@pytest.fixture
def unlimited_probes(monkeypatch):
    """A run waits until the test ends the outage, however slow the machine is."""
    monkeypatch.setattr(outage, "SUSPECTED_OUTAGE_PROBES", 10**6)
    monkeypatch.setattr(outage, "CONFIRMED_OUTAGE_PROBES", 10**6)


def is_waiting():
    return Run.objects.filter(status="running", reason__contains="unavailable").exists()


def start_outage_after(provider, question_count, error):
    """Answer the first `question_count` questions, in whatever order their calls arrive."""

    def answer_or_fail(request):
        question_index = int(re.search(r"\d+", request.text)[0])
        return add(request) if question_index < question_count else error

    provider.answer = answer_or_fail


@pytest.mark.usefixtures("unlimited_probes")
@pytest.mark.parametrize("error", OUTAGE_ERRORS)
def test_run_continues_by_itself_after_an_outage(
    workspace, provider, connection, in_background, error
):
    start_outage_after(provider, 5, error)
    running = in_background(create_run(launch(sums(workspace, 60), connection), None, True))
    wait_until(is_waiting)
    request_count = len(provider.answers)
    wait_until(lambda: len(provider.answers) > request_count + 3)
    provider.answer = add
    run = running.result()
    assert (run.status, run.reason, outcomes(run)) == ("finished", "", [("passed", "")] * 60)


@pytest.mark.usefixtures("unlimited_probes")
def test_run_waits_for_a_server_that_refuses_connections(
    workspace, provider, connection, in_background
):
    provider.latency = lambda request: 600 if request.is_judge else 0
    running = in_background(create_run(launch(sums(workspace), connection), None, True))
    wait_until(lambda: provider.judgements)
    provider.stop_listening()
    wait_until(is_waiting)
    provider.latency = 0
    provider.listen_again()
    assert outcomes(running.result()) == [("passed", "")]


def test_last_try_in_flight_at_the_end_of_an_outage_is_repeated():
    monitor = outage.OutageMonitor(Limiter(), asyncio.Event(), lambda message: None)

    def is_retried(kind, attempt):
        return asyncio.run(monitor.wait_to_retry(ProviderError(kind, "Down."), attempt, False, 0))

    monitor.record_success(monitor.begin_attempt())
    assert is_retried(Kind.UNREACHABLE, monitor.begin_attempt())  # Starts the outage.
    attempt_in_flight = monitor.begin_attempt()
    monitor.record_success(monitor.begin_attempt())
    assert is_retried(Kind.TRANSIENT, attempt_in_flight)
    assert not is_retried(Kind.TRANSIENT, monitor.begin_attempt())


def test_address_that_never_answered_pauses_without_waiting(commands, provider):
    commands.write("t.csv", "question,answer\n" + "".join(f"Q{n}?,1\n" for n in range(100)))
    provider.stop_listening()
    arguments = ["t.csv", "--answering-model", "m", "--read-pattern", "(.+)"]
    errors = commands.run("verify", *arguments, status=3).err()
    provider.listen_again()
    assert "The connection failed" in errors
    assert "Waiting" not in errors


def test_command_reports_an_outage_and_pauses_if_it_never_ends(commands, provider, monkeypatch):
    monkeypatch.setattr(outage, "CONFIRMED_OUTAGE_PROBES", 12)
    commands.write("t.csv", "question,answer\n" + "".join(f"Q{n}?,1\n" for n in range(200)))
    start_outage_after(provider, 5, Fails(500, {"error": {"message": "Down."}}))
    arguments = ["t.csv", "--answering-model", "m", "--read-pattern", "(.+)"]
    errors = commands.run("verify", *arguments, status=3).err()
    assert "Waiting for the answering model m" in errors
    assert "in a row" in errors


@pytest.mark.usefixtures("unlimited_probes")
def test_run_is_cancelled_during_an_outage(workspace, provider, connection, in_background):
    start_outage_after(provider, 5, Fails(503))
    run = create_run(launch(sums(workspace, 100), connection), None, True)
    running = in_background(run)
    wait_until(lambda: is_waiting() and len(outcomes(run)) == 5)
    cancel_run(run)
    assert (running.result().status, outcomes(run)) == ("cancelled", [("passed", "")] * 5)


def test_no_question_is_lost_to_a_rate_limit_that_admits_others(
    workspace, provider, connection, monkeypatch
):
    # Each backoff outlasts the retryDelay, so a queued call is sent before the retry.
    monkeypatch.setattr(caller, "FIRST_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(caller, "LONGEST_BACKOFF_SECONDS", 0.04)
    rejected = Fails(429, [{"error": {"details": [{"retryDelay": "0.002s"}]}}])
    rejection_count = itertools.count()
    provider.answer = lambda request: (
        rejected if " 0 + 1" in request.text and next(rejection_count) < 12 else add(request)
    )
    assert outcomes(verify(sums(workspace, 60), connection, concurrency=1))[0] == ("passed", "")


@pytest.mark.parametrize(
    "error",
    [
        Fails(200, {"error": {"code": 429, "message": "Provider returned error"}}),
        Fails(402, {"error": {"metadata": {"limit_source": "openrouter_in_flight_budget"}}}),
    ],
)
def test_gateway_rate_limit_is_retried_and_lowers_concurrency(
    workspace, provider, connection, error, monkeypatch
):
    monkeypatch.setattr(drain, "SHARE_SECONDS", 0)  # The window is stored with every write.
    errors = iter([error])
    provider.answer = lambda request: next(errors, None) or add(request)
    assert outcomes(verify(sums(workspace), connection)) == [("passed", "")]
    assert Throttle.objects.get().state["limit"] < START
