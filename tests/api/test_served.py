"""Against a real server on loopback: the examples of docs/rest.md, and generated requests."""

import os
import subprocess
import sys
import threading

import pytest
from django.core.wsgi import get_wsgi_application
from django.db import connections
from waitress.server import create_server

from studio.actions.releases import create_release
from tests.api.program import OPERATIONS
from tests.builders import connect, results, sums, sums_csv, verify
from tests.manual import examples
from verification.api import runs
from verification.engine.tasks import drain_run
from verification.models import Review

# FUZZ_EXAMPLES=200 FUZZ_SEED=2 looks further.
EXAMPLES, SEED = os.environ.get("FUZZ_EXAMPLES", "3"), os.environ.get("FUZZ_SEED", "1")
CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


@pytest.fixture
def address(workspace):
    site = get_wsgi_application()

    def closing(environ, start_response):
        try:
            yield from site(environ, start_response)
        finally:
            connections.close_all()

    server = create_server(closing, host="127.0.0.1", port=0, threads=1)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{server.effective_port}"
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    thread.join()


def test_the_examples_in_the_docs_run(workspace, provider, program, address, tmp_path, monkeypatch):
    connect(workspace, provider, name="Lab server")
    monkeypatch.setattr(runs, "ring", lambda run_id: drain_run(str(run_id)))
    (tmp_path / "sums.csv").write_text(sums_csv(3))
    script = "\n".join(examples("rest.md", "python"))
    settings = os.environ | {"STUDIO_URL": address, "STUDIO_TOKEN": program.secret}
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=settings, capture_output=True, text=True
    )
    assert (ran.stderr, ran.stdout) == ("", "0.75\n")
    assert (Review.objects.get().question.key, Review.objects.get().passed) == ("big", True)


def test_generated_requests_meet_no_server_error_and_fit_the_document(
    workspace, connection, program, address, tmp_path
):
    run = verify(benchmark := sums(workspace, 2), connection)
    question = benchmark.questions.first()
    ids = {
        "benchmark_id": benchmark.id,
        "question_id": question.pk,
        "template_id": question.template_id,
        "release_id": create_release(benchmark, "v1").id,
        "run_id": run.id,
        "result_id": results(run)[0].id,
    }
    pinned = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{pinned}")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/api/v1/openapi.json"]
    command += ["--url", address, "--header", f"Authorization: Bearer {program.secret}"]
    command += ["--checks", CHECKS, "--phases", os.environ.get("FUZZ_PHASES", "fuzzing")]
    command += ["--max-examples", EXAMPLES, "--seed", SEED, "--no-shrink", "--mode", "all"]
    command += ["--generation-database", "none", "--suppress-health-check", "all"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert f"Tested: {len(OPERATIONS)}" in ran.stdout
    print(ran.stdout)
