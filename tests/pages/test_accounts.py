import re

import pytest
from click.testing import CliRunner
from django.test import Client

from studio.actions.accounts import (
    create_first_account,
    new_account,
    reset_password,
    reset_path,
    setup_token,
)
from studio.actions.tokens import create_token
from studio.cli import main
from studio.models import Role, User, Workspace
from tests.builders import member, sums

ACCOUNT = {"name": "Ada", "email": "Ada@Example.com", "password": "a long enough phrase"}
NEW = dict.fromkeys(["password1", "password2"], "quite another phrase")


def test_the_link_creates_the_operator_once(workspace, client):
    link = f"/setup/{setup_token()}/"
    assert client.post("/setup/guess/", ACCOUNT).status_code == 404
    assert "too common" in client.post(link, ACCOUNT | {"password": "password"}).text
    assert "Run the example" in client.post(link, ACCOUNT, follow=True).text
    client.post(link, ACCOUNT | {"email": "eve@example.com"})
    user = User.objects.get()
    assert (user.is_operator, user.roles) == (True, {workspace.id: Role.OWNER})


def test_signing_in_ignores_the_case_of_the_email(workspace, client):
    client.post(f"/setup/{setup_token()}/", ACCOUNT)
    client.post("/sign-out/")
    assert (
        "do not match"
        in client.post("/sign-in/", {"login": "ada@example.com", "password": "no"}).text
    )
    assert (
        client.post("/sign-in/", {"login": "ADA@example.com", "password": ACCOUNT["password"]}).url
        == "/"
    )


def test_the_sign_in_page_does_not_give_the_link_away(workspace, client):
    page = client.get("/", follow=True).text
    assert "There is no account yet" in page
    assert setup_token() not in page


@pytest.fixture
def ada(workspace):
    return create_first_account(**ACCOUNT)


def sign_in(password=ACCOUNT["password"], client=None, **more):
    given = {"login": "ada@example.com", "password": password}
    return (client or Client()).post("/sign-in/", given | more)


def test_signing_in_leads_to_this_site_only(ada):
    assert [sign_in(next=to).url for to in ("/account/", "//elsewhere.example/")] == [
        "/account/",
        "/",
    ]


def test_failed_attempts_are_limited_by_account(ada):
    assert all("do not match" in sign_in("wrong").text for _ in range(5))
    assert "Too many attempts" in sign_in(client=Client(REMOTE_ADDR="192.0.2.7")).text
    reset_password(ada, "the operator chose this")
    assert sign_in("the operator chose this").url == "/"


def test_changing_the_password_signs_out_elsewhere(ada, client):
    sign_in(client=client), sign_in(client=(elsewhere := Client()))
    assert "not your current" in client.post("/password/change/", NEW | {"oldpassword": "no"}).text
    client.post("/password/change/", NEW | {"oldpassword": ACCOUNT["password"]})
    assert [c.get("/account/").status_code for c in (client, elsewhere)] == [200, 302]
    assert sign_in(NEW["password1"]).url == "/"


def test_a_mailed_link_resets_the_password_once(ada, client, settings, mailoutbox):
    assert "studio reset-password" in client.get("/password/reset/").text
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    for email in ("nobody@example.com", "ADA@example.com"):
        assert "on its way" in client.post("/password/reset/", {"email": email}, follow=True).text
    [sent] = mailoutbox
    assert "your account in My workspace:" in sent.body
    link = re.search(r"http\S+", sent.body)[0]
    client.post(client.get(link).url, NEW)
    assert "no longer works" in Client().get(link).text
    assert sign_in(NEW["password1"]).url == "/"


def test_the_operator_resets_a_password(ada, client):
    def run(*arguments, typed=""):
        return CliRunner().invoke(main, ["reset-password", *arguments], input=f"{typed}\n" * 2)

    sign_in(client=client)
    assert "No account has" in run("nobody@example.com").output
    assert "too short" in run("Ada@example.com", typed="x").output
    assert run("Ada@example.com", typed="typed at the prompt").exit_code == 0
    assert (client.get("/account/").status_code, sign_in("typed at the prompt").url) == (302, "/")
    member(Workspace.objects.create(slug="other"))
    assert "Give --workspace" in run("ada@example.com").output
    link = run("ada@example.com", "--workspace", "default", "--link").output.strip()
    client.post(client.get(link).url, NEW)
    assert sign_in(NEW["password1"]).url == "/"


def test_a_second_account_at_the_address_buys_no_more_guesses(ada):
    new_account("Eve", ada.email, "a guess at it").save()
    assert [sign_in("a guess at it").status_code for _ in range(6)] == [302] * 5 + [200]


def test_a_form_without_its_token_changes_nothing_and_says_so(ada):
    refused = sign_in(client=Client(enforce_csrf_checks=True))
    assert (refused.status_code, "That form is out of date" in refused.text) == (403, True)


@pytest.mark.parametrize(
    ("route", "expected_status"),
    [("command", 401), ("link", 401), ("change and revoke", 401), ("change and keep", 200)],
)
def test_new_password_revokes_api_tokens_unless_kept(ada, client, route, expected_status):
    colleague = member(ada.places[0].workspace, name="bea")
    secrets = [create_token(user.places[0], "Script") for user in (ada, colleague)]
    if route == "command":
        CliRunner().invoke(main, ["reset-password", ada.email], input=f"{NEW['password1']}\n" * 2)
    elif route == "link":
        client.post(client.get(reset_path(ada)).url, NEW)
    else:
        sign_in(client=client)
        assert client.get("/password/change/").context["form"]["revoke_tokens"].value() is True
        choice = {"revoke_tokens": "on"} if route == "change and revoke" else {}
        client.post("/password/change/", NEW | {"oldpassword": ACCOUNT["password"]} | choice)
    assert sign_in(NEW["password1"]).url == "/"
    url = f"/api/v1/benchmarks/{sums(ada.places[0].workspace).id}"
    replies = [Client().get(url, headers={"Authorization": f"Bearer {s}"}) for s in secrets]
    assert [reply.status_code for reply in replies] == [expected_status, 200]
