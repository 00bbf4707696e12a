"""Production settings, health, logs and upgrades, on real processes."""

import json
import logging
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
import requests
from django.utils import timezone

from studio import encryption
from studio.errors import InputError
from studio.models import Worker
from studio.project import environment, health, logs
from tests.builders import wait_until
from tests.installation import POSTGRES

PRODUCTION = {"STUDIO_URL": "https://studio.example", "STUDIO_LOG": "json"}


def test_the_deployment_checks_are_clean(studio, identity):
    manage = [sys.executable, Path(__file__).parents[1] / "manage.py"]
    checked = subprocess.run(
        [*manage, "check", "--deploy"],
        env=studio.environment | PRODUCTION | identity.environment,
        capture_output=True,
        text=True,
    )
    assert checked.stdout + checked.stderr == "System check identified no issues (1 silenced).\n"


def test_two_servers_behind_a_proxy_share_their_limits_and_log_no_link(studio):
    studio.environment |= PRODUCTION
    if broker := os.environ.get("TEST_BROKER_URL"):
        studio.environment["STUDIO_BROKER_URL"] = broker
    servers = [studio.serve("--no-worker") for _ in range(2)]
    a, b = (re.search(r"http://[\d.:]+", server.out())[0] for server, _ in servers)

    def visit(url, visitor="192.0.2.1", form=None):
        headers = {"Host": "studio.example", "Origin": "https://studio.example"}
        headers |= {"X-Forwarded-For": visitor, "X-Forwarded-Proto": "https"}
        headers |= {"Cookie": f"studio_csrf={'t' * 32}", "X-CSRFToken": "t" * 32}
        method = "POST" if form else "GET"
        return requests.request(method, url, headers=headers, data=form, allow_redirects=False)

    link = servers[0][1].removeprefix("https://studio.example")
    made = visit(a + link, form={"name": "Ada", "email": "a@b.org", "password": "a long phrase"})
    assert all(cookie.secure for cookie in made.cookies) and "studio_session" in made.cookies  # noqa: PT018
    assert requests.get(f"{a}/sign-in/", allow_redirects=False).status_code == 301

    def refused(server, visitor):
        guess = {"login": f"{uuid4()}@b.org", "password": "wrong"}
        return "Too many attempts" in visit(f"{server}/sign-in/", visitor, guess).text

    # A visitor can put anything before the address that the proxy adds.
    tries = [refused((a, b)[n % 2], f"198.51.100.{n}, 192.0.2.1") for n in range(11)]
    assert (tries, refused(a, "192.0.2.2")) == ([False] * 10 + [True], False)

    assert requests.get(f"{a}/health/").status_code == 503
    worker = studio.start("worker")
    wait_until(lambda: requests.get(f"{b}/health/").ok)
    worker.terminate()
    worker.wait(60)
    assert requests.get(f"{a}/health/").json()["workers"] == 0

    first = json.loads(servers[0][0].err().splitlines()[0])
    assert [first[key] for key in ("path", "status", "address")] == [
        "/setup/[secret]/",
        302,
        "192.0.2.1",
    ]


SIGNAL_IN_A_FINALIZER = """
import signal
from studio.project.startup import start
start()
from studio.project import worker
class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
prepare_broker = worker.prepare_broker
worker.prepare_broker = lambda: [Garbage() and None, prepare_broker()]
worker.work()
"""


def test_a_worker_stops_on_a_signal_that_interrupts_a_finalizer(studio):
    command = [sys.executable, "-c", SIGNAL_IN_A_FINALIZER]
    ended = subprocess.run(command, env=studio.environment, capture_output=True, timeout=60)
    assert (ended.returncode, b"Exception ignored" in ended.stderr) == (0, True)


def test_a_killed_worker_is_missed(workspace, client):
    health.report_for_work()
    assert client.get("/health/").json() == {
        "ok": True,
        "database": True,
        "broker": True,
        "workers": 1,
    }
    Worker.objects.update(seen_at=timezone.now() - timedelta(seconds=16))
    assert client.get("/health/").status_code == 503


@pytest.mark.parametrize("formatter", [logs.Plain(), logs.Json()])
def test_a_log_line_holds_no_secret(formatter, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hush-environment")
    encryption.encrypt('hush-"stored"')
    run, token = uuid4(), "hush" * 8
    said = 'hush-environment hush-"stored" redis://:hush@host/0 '
    said += f"/join/{token}/ %2F{token} /runs/{run}/"
    record = logging.makeLogRecord({"msg": said, "exc_info": (OSError, OSError(said), None)})
    record.levelname = "ERROR"
    line = formatter.format(record)
    assert ("hush" in line, line.count(f"/runs/{run}/")) == (False, 2)


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("STUDIO_URL", "studio.example", environment.site),
        ("STUDIO_URL", "https://example.org/studio", environment.site),
        ("STUDIO_MAIL_URL", "smtp://mail.example:port", environment.mail),
        ("STUDIO_MAIL_URL", "smtp://mail.example", environment.mail),
        ("STUDIO_OIDC_ISSUER", "http://id.example", environment.single_sign_on),
        ("HOSTS", "10.0.0.0/8", lambda: environment.hosts("HOSTS")),
        ("STUDIO_DATABASE_URL", "", lambda: environment.database("postgres://a:b/c#d@host/e")),
        ("HOSTS", "*.lab", lambda: environment.hosts("HOSTS")),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name):
        read()


@pytest.mark.skipif(bool(POSTGRES), reason="Only SQLite is copied.")
def test_sqlite_is_copied_before_a_migration_and_never_downgraded(studio):
    def change(script):
        with closing(sqlite3.connect(studio.home / "studio.sqlite3")) as database:
            database.executescript(script)

    assert list(studio.home.glob("*before*")) == []
    change("DELETE FROM django_migrations WHERE app = 'sessions'; DROP TABLE django_session")
    said = studio.run("list").err()
    [copy] = studio.home.glob("*before*")
    with closing(sqlite3.connect(copy)) as earlier:
        tables = {name for [name] in earlier.execute("SELECT name FROM sqlite_master")}
        assert earlier.execute("SELECT slug FROM studio_workspace").fetchall() == [("default",)]
    assert (str(copy) in said, "django_session" in tables) == (True, False)
    assert (copy.stat().st_mode & 0o777, studio.query("SELECT * FROM django_session")) == (
        0o600,
        [],
    )
    change("INSERT INTO django_migrations (app, name, applied) VALUES ('studio', '9999_next', '')")
    assert "A later release" in studio.run("list", status=1).err()
