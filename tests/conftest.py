import sys
from contextvars import Context

import pytest
from click.testing import CliRunner
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connections
from django.db.models.signals import post_migrate

from studio.actions.accounts import default_workspace
from studio.cli import main
from studio.project.celery import prepare_broker
from tests import builders
from tests.identity import Identity
from tests.installation import Commands, Installation
from tests.provider import KEY, Provider
from verification.engine import caller

# The studio uses neither, and Django would write both again after every test.
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
post_migrate.disconnect(create_contenttypes)


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def workspace(transactional_db, monkeypatch):
    """With real commits, since the engine works on other threads. Retries wait less than usual."""
    monkeypatch.setattr(caller, "FIRST_BACKOFF_SECONDS", 0.002)
    prepare_broker()
    yield default_workspace()
    connections.close_all()


@pytest.fixture
def connection(workspace, provider):
    return builders.connect(workspace, provider)


@pytest.fixture(params=["openai", "anthropic"])
def either_connection(request, workspace, provider):
    return builders.connect(workspace, provider, request.param)


@pytest.fixture
def owner(workspace, client):
    """Signed in on `client`."""
    user = builders.member(workspace, is_operator=True)
    client.force_login(user)
    return user


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    first = Installation(tmp_path_factory.mktemp("migrated"))
    first.run("list")
    yield first
    first.close()


@pytest.fixture
def studio(tmp_path, migrated):
    installation = Installation(tmp_path, migrated)
    yield installation
    installation.close()


@pytest.fixture
def identity():
    identity = Identity()
    yield identity
    identity.close()


@pytest.fixture
def operator(workspace, provider, tmp_path, monkeypatch):
    """In an empty folder, with the provider's keys. It runs a command in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for api, url in (("OPENAI", provider.url), ("ANTHROPIC", provider.root)):
        monkeypatch.setenv(f"{api}_BASE_URL", url)
        monkeypatch.setenv(f"{api}_API_KEY", KEY)

    def run(*arguments, status=0):
        # In a context of its own, as a process has, so that it leaves no function behind.
        result = Context().run(
            CliRunner().invoke, main, [*map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def commands(operator, tmp_path):
    return Commands(tmp_path, operator)
