import pytest
import requests
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers import registry
from django.test import Client

from studio.actions.members import invite
from studio.models import Role, User, Workspace
from studio.project import environment, sso
from tests.builders import member
from tests.identity import Identity


@pytest.fixture
def use(settings, monkeypatch):
    def use(identity):
        for name, value in identity.environment.items():
            monkeypatch.setenv(name, value)
        for name, value in environment.single_sign_on().items():
            setattr(settings, name, value)

    monkeypatch.setitem(registry.provider_map, "openid_connect", sso.Provider)
    return use


@pytest.fixture(autouse=True)
def _scene(use, identity, owner):
    use(identity)


def way_back(client, **form):
    there = client.post("/sso/oidc/", form)["Refresh"].removeprefix("0; url=")
    return requests.get(there, allow_redirects=False).headers["Location"]


def sign_on(client=None, **form):
    """Who is then signed in, and the page that they see."""
    client = client or Client()
    page = client.get(way_back(client, **form), follow=True)
    return User.objects.filter(id=client.session.get("_auth_user_id")).first(), page.text


def test_an_invited_address_gets_an_account_and_comes_back_to_it(workspace, identity):
    invite(workspace, "bea@example.com", Role.REVIEWER, None)
    identity.knows("bea", email="Bea@Example.com")
    bea, page = sign_on()
    assert (bea.name, bea.roles, bea.has_usable_password()) == ("Bea", {workspace.id: 20}, False)
    assert "My workspace" in page
    identity.knows("bea", email="married@example.com")
    assert "Your account" in sign_on(next="/account/")[1]
    assert (sign_on()[0], workspace.invitations.count()) == (bea, 0)


@pytest.mark.parametrize(
    ("claims", "in_token_only", "said"),
    [
        ({"email": "eve@example.com"}, {}, "has no invitation"),
        ({"email_verified": False}, {}, "has not verified"),
        ({"email_verified": "false"}, {}, "has not verified"),
        ({"email_verified": None}, {}, "has not verified"),
        ({"email": None}, {}, "has not verified"),
        ({"email": "ada@example.com"}, {}, "Sign in with your password"),
        ({}, {"aud": "another site"}, "did not finish"),
        ({}, {"iss": "another provider"}, "did not finish"),
        ({}, {"exp": 1}, "did not finish"),
        ({}, {"sub": "eve"}, "two different people"),
    ],
)
def test_nobody_else_gets_in(workspace, identity, claims, in_token_only, said):
    invite(workspace, "bea@example.com", Role.REVIEWER, None)
    identity.knows("bea", **claims)
    identity.in_token_only = in_token_only
    user, page = sign_on()
    assert (user, User.objects.count(), SocialAccount.objects.count()) == (None, 1, 0)
    assert said in page


def test_the_operator_can_vouch_for_a_domain(workspace, identity, use):
    identity.environment["STUDIO_OIDC_VERIFIED_DOMAINS"] = "example.com"
    use(identity)
    invite(workspace, "bea@example.com", Role.REVIEWER, None)
    identity.knows("bea", email_verified=None)
    assert sign_on()[0].name == "Bea"


def test_the_way_back_works_only_in_the_browser_that_left(workspace, identity):
    invite(workspace, "bea@example.com", Role.REVIEWER, None)
    identity.knows("bea")
    assert "did not finish" in Client().get(way_back(Client()), follow=True).text


def test_a_member_links_their_own_address_at_one_provider(identity, owner, client, use):
    identity.knows("eve")
    assert "knows you as eve@" in sign_on(client, process="connect")[1]
    identity.knows("ada")
    assert sign_on(process="connect")[0] is None
    assert "linked" in sign_on(client, process="connect")[1]
    assert sign_on()[0] == owner
    use(another := Identity())
    another.knows("ada")
    assert sign_on()[0] is None
    another.close()


def test_an_account_that_took_the_address_first_is_not_entered(workspace, identity):
    squatter = member(Workspace.objects.create(slug="other"), name="bea")
    token, browser = invite(workspace, "bea@example.com", Role.VIEWER, None), Client()
    identity.knows("bea")
    browser.get(f"/join/{token}/")
    bea, _ = sign_on(browser, next=f"/join/{token}/")
    assert (bea != squatter, list(bea.roles)) == (True, [workspace.id])


def test_a_provider_that_is_down_gets_a_plain_message(identity):
    identity.close()
    assert "cannot be reached" in Client().post("/sso/oidc/", follow=True).text
