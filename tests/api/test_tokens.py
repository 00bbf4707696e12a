import gzip
import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from studio.actions.members import change_role, remove_member
from studio.backup.writing import chunks
from studio.models import Membership, Role, Token, User, Workspace
from tests.api.program import Program
from tests.builders import member

FORM = {"name": "Nightly", "membership": "default", "days": "90"}


def me(secret):
    return Client().get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_stored_hashed_and_dead_when_revoked(owner, client):
    made = client.post("/tokens/", FORM | {"read_only": "on"})
    [secret] = re.findall(r"bst_[\w-]+", made.text)
    assert "no-store" in made["Cache-Control"]
    assert me(secret).json() == {
        "name": "Ada",
        "workspace": "default",
        "role": "owner",
        "read_only": True,
    }
    assert secret not in client.get("/tokens/").text
    assert secret[4:].encode() not in gzip.decompress(b"".join(chunks(lambda *_: None)))
    token = Token.objects.get()
    assert (token.used_on, (token.expires_at - timezone.now()).days) == (timezone.now().date(), 89)
    assert me(token.digest).status_code == 401
    client.post(f"/tokens/{token.pk}/revoke/")
    assert (me(secret).status_code, me(secret)["WWW-Authenticate"]) == (401, "Bearer")


def test_tokens_are_their_makers_own_and_open_no_page(workspace, owner, client):
    program = Program(member(workspace, Role.VIEWER, "vic"))
    Workspace.objects.create(slug="other")
    assert client.post(f"/tokens/{Token.objects.get().pk}/revoke/").status_code == 404
    assert "You have no token" in client.post("/tokens/", FORM | {"membership": "other"}).text
    assert program.client.get("/tokens/").url.startswith("/sign-in/")
    assert program.ok("who_am_i")["role"] == "viewer"


@pytest.mark.parametrize("ending", ["removed", "deactivated", "expired"])
def test_a_token_ends(workspace, owner, ending):
    program = Program(user := member(workspace, Role.CURATOR, "cy"))
    program.ok("create_benchmark", body={"name": "Sums"})
    change_role(user.places[0], Role.VIEWER, owner)
    assert "curator" in program.refused("create_benchmark", body={"name": "Sums"}, status=403)
    if ending == "removed":
        remove_member(user.places[0], owner)
        Membership.objects.create(workspace=workspace, user=user, role=Role.CURATOR)
    elif ending == "deactivated":
        User.objects.filter(id=user.pk).update(is_active=False)
    else:
        Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    program.refused("list_benchmarks", status=401)


def test_commands_import_neither_the_api_nor_the_site(studio):
    studio.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    table = studio.write("t.csv", "question,answer,said\nWhat is 1 + 1?,2,2\n")
    imports = studio.run("verify", table, "--responses", "said", "--read-pattern", r"\d").err()
    assert "verification.engine.drain" in imports
    assert not re.search(
        r"\| +(ninja|langfuse|celery|studio\.api|(studio|verification)\.views)\b", imports
    )
