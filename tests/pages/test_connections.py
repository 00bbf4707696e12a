import pytest
from click.testing import CliRunner
from cryptography.fernet import Fernet

from studio.cli import main
from tests.builders import member, sums, verify
from tests.provider import KEY, Fails
from verification.actions.connections import environment_connection
from verification.models import Connection

NEW = "/w/default/models/new/openai_compatible/"


@pytest.fixture
def saved(owner, client, provider):
    client.post(
        NEW, {"name": "Lab", "base_url": f"{provider.url}/chat/completions/", "key": f" {KEY} "}
    )
    return Connection.objects.get()


def test_the_key_is_encrypted_and_nothing_is_contacted(saved, client, provider):
    assert (saved.base_url, saved.endpoint().key) == (provider.url, KEY)
    assert (
        KEY
        not in str(Connection.objects.values().get()) + client.get(saved.get_absolute_url()).text
    )
    assert provider.requests == provider.other_requests == []


def test_the_key_stays_unless_the_address_changes(saved, client, provider):
    client.post(
        saved.get_absolute_url(),
        {"name": "Renamed", "base_url": provider.url, "prices": "m = 1, 2.5"},
    )
    assert (Connection.objects.get().endpoint().key, Connection.objects.get().prices) == (
        KEY,
        {"m": [1, 2.5]},
    )
    moved = client.post(
        saved.get_absolute_url(), {"name": "Lab", "base_url": f"{provider.root}/other"}
    )
    assert "enter the key again" in moved.text
    assert Connection.objects.get().base_url == provider.url


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("base_url", "ftp://host"),
        ("base_url", "http://a:b@host/v1"),
        ("base_url", "http://host:port"),
        ("key", "a\r\nb: c"),
        ("prices", "cheap"),
    ],
)
def test_a_wrong_input_is_refused(owner, client, provider, name, value):
    response = client.post(NEW, {"name": "Lab", "base_url": provider.url, name: value})
    assert list(response.context["form"].errors) == [name]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ('{"zq_marker": "k7"}', "It enforces reply schemas"),
        ("Hello!", "It does not enforce"),
        (
            Fails(401, {"error": {"message": f"Not {KEY}"}}),
            "The key was refused. HTTP 401: Not [key]",
        ),
    ],
)
def test_the_test_finds_out_whether_schemas_are_enforced(
    owner, client, provider, either_connection, reply, said
):
    provider.answer = reply
    assert said in client.post(f"{either_connection.get_absolute_url()}test/", {"model": "m"}).text
    assert "zq_marker" not in str(provider.requests[0].body["messages"])


def test_models_are_listed_on_request(owner, client, either_connection):
    client.post(f"{either_connection.get_absolute_url()}list/")
    assert Connection.objects.get().model_names == ["answerer", "judge"]


def test_only_the_operator_connects_private_addresses_or_grants_the_environment(
    workspace, client, provider, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    client.force_login(member(workspace))
    page = client.post(NEW, {"name": "Lab", "base_url": provider.url})
    assert "private address" in client.post(f"{page.url}test/", {"model": "m"}).text
    assert client.post("/w/default/models/environment/openai/").status_code == 403
    assert provider.requests == []


def test_a_member_cannot_resume_a_command_on_keys_that_were_not_granted(
    workspace, owner, client, provider, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    provider.answer = ""
    run = verify(sums(workspace), environment_connection(workspace, "openai"))
    assert (
        "not open to this workspace"
        in client.post(f"{run.get_absolute_url()}resume/", follow=True).text
    )
    client.post("/w/default/models/environment/openai/")
    assert "Queued" in client.post(f"{run.get_absolute_url()}resume/", follow=True).text


def test_removing_a_connection_forgets_its_key_and_keeps_its_runs(workspace, saved, client):
    run = verify(sums(workspace), saved)
    client.post(f"{saved.get_absolute_url()}remove/")
    assert Connection.objects.get().encrypted_key == ""
    assert "1 passed" in client.get(run.get_absolute_url()).text


def test_an_owner_who_moves_the_operators_connection_gets_neither_its_key_nor_its_reach(
    workspace, saved, client, provider
):
    client.force_login(member(workspace, name="bea"))
    moved = {"name": "Lab", "base_url": f"{provider.root}/other", "forget_key": "on"}
    client.post(saved.get_absolute_url(), moved)
    endpoint = Connection.objects.get().endpoint()
    assert (endpoint.base_url, endpoint.key) == (moved["base_url"], "")
    assert not endpoint.allows_private


def test_after_a_rotation_the_old_key_is_not_needed(saved, client, settings, provider):
    file = settings.STUDIO_ENCRYPTION_KEY_FILE
    old = file.read_text().split()
    assert "Stored keys: 1." in CliRunner().invoke(main, ["rotate-key"]).output
    new, *kept = file.read_text().split()
    assert (kept, file.stat().st_mode & 0o777) == (old, 0o600)
    assert saved.endpoint().key == KEY  # as it is in an earlier backup
    settings.STUDIO_ENCRYPTION_KEYS = [new]
    assert (Connection.objects.get().endpoint().key, saved.key_is_lost) == (KEY, True)


def test_without_the_encryption_key_a_connection_asks_for_its_key(saved, client, settings):
    settings.STUDIO_ENCRYPTION_KEYS = [Fernet.generate_key()]
    refused = CliRunner().invoke(main, ["rotate-key"])
    assert (refused.exit_code, "opens none of the stored" in refused.output) == (1, True)
    assert "Enter its key again" in client.get("/w/default/models/").text
    client.post(saved.get_absolute_url(), {"name": "Lab", "base_url": saved.base_url, "key": KEY})
    assert Connection.objects.get().endpoint().key == KEY
