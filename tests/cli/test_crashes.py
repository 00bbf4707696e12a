"""Real processes, really killed."""

import json
import os
import re
import resource
import signal
import subprocess
import urllib.request

import pytest

from tests.builders import sums_csv, wait_until
from tests.installation import POSTGRES

QUESTIONS = 400
VERIFY = ["verify", "sums.csv", "--answering-model", "answerer", "--parsing-model", "judge"]


@pytest.fixture(autouse=True)
def _scene(studio, provider):
    if POSTGRES:
        studio.run("list")  # makes the tables that the tests watch
    studio.use(provider)
    studio.write("sums.csv", sums_csv(QUESTIONS))
    provider.latency = 0.05


def run_id(process):
    return wait_until(lambda: re.search(r"Run (\S+)", process.err()))[1]


def stall(studio, provider, after):
    """Lets calls hang once `after` were made, and waits until all the others are stored."""
    provider.latency = lambda asked: 0.05 if len(provider.requests) <= after else 600

    def all_else_is_stored():
        stored = studio.count("response") + studio.count("judgement")
        return stored == after and provider.in_flight

    wait_until(all_else_is_stored)


def assert_whole(studio, provider, repeated_at_most):
    assert studio.query("SELECT outcome, COUNT(*) FROM verification_result GROUP BY outcome") == [
        ("passed", QUESTIONS)
    ]
    assert studio.count("response") == studio.count("judgement") == QUESTIONS
    assert len(provider.requests) - 2 * QUESTIONS <= repeated_at_most


def test_c13_after_kill_9_resume_repeats_only_the_calls_in_flight(studio, provider):
    command = studio.start(*VERIFY)
    stall(studio, provider, after=200)
    command.kill()
    command.wait()
    in_flight, provider.latency = len(provider.requests) - 200, 0.05
    twice = [studio.start("verify", "--resume", run_id(command), "--json") for _ in range(2)]
    assert [process.wait(120) for process in twice] == [0, 0]
    assert [json.loads(process.out())["models"][0]["passed"] for process in twice] == [
        QUESTIONS
    ] * 2
    assert_whole(studio, provider, in_flight)


def test_ctrl_c_keeps_what_is_done_and_says_how_to_go_on(studio, provider):
    command = studio.start(*VERIFY, "--async-workers", 4, "--output", "out.jsonl")
    wait_until(lambda: len(provider.judgements) > 20)
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == 130
    assert 20 <= len(studio.rows("out.jsonl")) < QUESTIONS
    studio.run(
        *re.search(r"To finish it: studio (.+)", command.err())[1].split(), "--async-workers", 64
    )
    assert_whole(studio, provider, 0)


def test_a_run_is_cancelled_from_another_command(studio, provider):
    command = studio.start(*VERIFY, "--async-workers", 1, "--json")
    studio.run("cancel", run_id(command))
    assert command.wait(60) == 3
    assert json.loads(command.out())["status"] == "cancelled"


def test_when_one_of_two_workers_is_killed_the_run_finishes_by_itself(studio, provider):
    if broker := os.environ.get("TEST_BROKER_URL"):
        studio.environment["STUDIO_BROKER_URL"] = broker
    workers = [studio.start("worker") for _ in range(2)]
    provider.latency = lambda asked: 1
    studio.run(*VERIFY, "--background")
    wait_until(
        lambda: (
            studio.query("SELECT COUNT(DISTINCT lease) FROM verification_trial WHERE open")
            == [(2,)]
        )
    )
    stall(studio, provider, after=(served := len(provider.requests) + 40))
    workers[0].kill()
    workers[0].wait()
    hanging, provider.latency = len(provider.requests) - served, 0.05
    provider.release()
    wait_until(lambda: studio.query("SELECT status FROM verification_run") == [("finished",)], 90)
    assert_whole(studio, provider, hanging)
    assert "Traceback" not in workers[1].err()


@pytest.mark.skipif(bool(POSTGRES), reason="fills SQLite's disk")
def test_a_full_disk_stops_the_run_cleanly(studio, provider):
    provider.answer = lambda asked, add=provider.answer: "Well. " * 1000 + add(asked)

    def fill_up_at_2_mb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 * 2**20, 2 * 2**20))

    command = studio.start(*VERIFY, "--async-workers", 8, preexec_fn=fill_up_at_2_mb)
    assert command.wait(120) == 3
    assert "The database failed" in command.err()
    assert "Traceback" not in command.err()
    assert len(provider.requests) < QUESTIONS
    studio.run("verify", "--resume", run_id(command), "--async-workers", 64)
    assert [path.name for path in studio.home.glob("studio.sqlite3*")] == ["studio.sqlite3"]
    assert_whole(studio, provider, 100)


@pytest.mark.skipif(not POSTGRES, reason="needs TEST_DATABASE_URL")
@pytest.mark.parametrize("comes_back", [True, False])
def test_a_lost_database_connection_is_retried_or_stops_the_run_cleanly(
    studio, provider, comes_back
):
    command = studio.start(*VERIFY, "--async-workers", 8)
    wait_until(lambda: len(provider.requests) > 100)
    studio.administer(f"ALTER DATABASE {studio.database} ALLOW_CONNECTIONS {comes_back}")
    studio.administer(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        f"WHERE datname = '{studio.database}'"
    )
    assert command.wait(120) == (0 if comes_back else 3), command.err()
    assert "Traceback" not in command.err()
    studio.administer(f"ALTER DATABASE {studio.database} ALLOW_CONNECTIONS true")
    studio.run("verify", "--resume", run_id(command), "--async-workers", 64)
    assert_whole(studio, provider, 0 if comes_back else 100)


def test_ctrl_c_stops_the_server_and_its_worker(studio):
    server, link = studio.serve()
    assert urllib.request.urlopen(link).status == 200
    studio.run(*VERIFY, "--background", "--questions", "0")
    wait_until(lambda: studio.count("result"))
    [worker] = subprocess.check_output(["pgrep", "-P", str(server.pid)]).split()
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(worker), 0)
