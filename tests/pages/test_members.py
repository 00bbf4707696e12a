import re
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connections
from django.test import Client
from django.utils import timezone

from studio import access
from studio.actions import members
from studio.errors import InputError
from studio.models import Invitation, Membership, Role, User, Workspace
from tests.builders import member, sums

MEMBERS = "/w/default/members/"
BEA = {"name": "Bea", "password": "a long enough phrase"}


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def link_for(client, email="Bea@Example.com", role=Role.REVIEWER, slug="default"):
    page = client.post(f"/w/{slug}/invitations/", {"email": email, "role": role}).text
    return re.search(r'value="(http\S+/join/\S+)"', page)[1]


def together(*calls):
    """What each call raised, or None."""
    ready = Barrier(len(calls))

    def run(call):
        ready.wait()
        try:
            call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return [done.exception() for done in [pool.submit(run, call) for call in calls]]


def test_a_link_lets_one_person_in_once(workspace, owner, client, mailoutbox):
    link, bea = link_for(client), Client()
    assert link.split("/")[-2] not in str(Invitation.objects.values()) + client.get(MEMBERS).text
    assert "with the reviewer role" in bea.get(link).text
    assert "too common" in bea.post(link, BEA | {"password": "password"}).text
    assert "A curator can add one" in bea.post(link, BEA | {"email": "x@y.org"}, follow=True).text
    assert Client().post(link, BEA).status_code == 404
    joined = User.objects.exclude(id=owner.id).get()
    assert (joined.email, joined.is_operator) == ("bea@example.com", False)
    assert (joined.roles, mailoutbox) == ({workspace.id: Role.REVIEWER}, [])


def test_the_link_is_mailed_when_there_is_a_server(owner, client, settings, mailoutbox):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    settings.STUDIO_URL = "https://studio.example"
    Workspace.objects.update(name="R&D\nBcc: eve@example.com")
    link = link_for(client)
    [sent] = mailoutbox
    assert link.startswith("https://studio.example/join/")
    assert (sent.recipients(), link in sent.body) == (["Bea@Example.com"], True)
    assert sent.subject == "Join R&D Bcc: eve@example.com on Benchmark Studio"


def test_a_failing_mail_server_loses_no_invitation(owner, client, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host, port = deaf.getsockname()
        settings.MAILERS = {"default": {"OPTIONS": {"host": host, "port": port}}}
        page = client.post("/w/default/invitations/", {"email": "b@example.com", "role": 10}).text
    assert "did not take it" in page
    assert "/join/" in page


@pytest.mark.parametrize("end", ["expired", "withdrawn", "replaced", "demoted", "removed"])
def test_a_link_stops_working(workspace, owner, client, end):
    maker = member(workspace, name="maker")
    link, place = link_for(signed_in(maker)), f"{MEMBERS}{maker.memberships.get().id}"
    assert Client().get(link).status_code == 200
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now()),
        "withdrawn": lambda: client.post(
            f"/w/default/invitations/{Invitation.objects.get().id}/withdraw/"
        ),
        "replaced": lambda: link_for(client),
        "demoted": lambda: client.post(f"{place}/role/", {"role": Role.CURATOR}),
        "removed": lambda: client.post(f"{place}/remove/"),
    }[end]()
    assert (Client().post(link, BEA).status_code, User.objects.count()) == (404, 2)


def test_a_link_used_twice_at_once_makes_one_account(workspace):
    token = members.invite(workspace, "bea@example.com", Role.VIEWER, None)
    found = [members.find_invitation(token) for _ in range(2)]
    errors = together(*[lambda i=i: members.sign_up(i, **BEA) for i in found])
    assert {type(error) for error in errors} == {type(None), InputError}
    assert User.objects.count() == 1


def test_an_account_joins_by_bringing_its_own_link(workspace, owner, client):
    other = members.create_workspace("Other", owner)
    bea, link = member(workspace, Role.VIEWER, "bea"), link_for(client, slug="other")
    assert signed_in(bea).get("/w/other/").status_code == 404
    assert "This invitation is for bea@" in signed_in(member(workspace, name="cy")).post(link).text
    assert "Sign in to join" in Client().get(link).text
    assert signed_in(bea).post(link).url == other.get_absolute_url()
    again = client.post("/w/other/invitations/", {"email": bea.email, "role": Role.OWNER})
    assert "is a member already" in again.text


def test_signing_up_with_ones_own_password_makes_no_second_account(workspace, owner, client):
    members.create_workspace("Other", owner)
    for slug in ("default", "other"):
        Client().post(link_for(client, slug=slug), BEA)
    assert len(User.objects.get(name="Bea").roles) == 2


@pytest.mark.parametrize("order", [("default", "other"), ("other", "default")])
def test_a_links_maker_takes_neither_an_account_nor_an_address(workspace, owner, client, order):
    """The owner of another workspace uses their own link for Bea, before or after she joins."""
    makers = {"default": client}
    makers["other"] = signed_in(member(Workspace.objects.create(slug="other"), name="eve"))
    passwords = {"default": "only Bea knows this", "other": "only Eve knows this"}
    for slug in order:
        Client().post(link_for(makers[slug], slug=slug), BEA | {"password": passwords[slug]})
    for slug, password in passwords.items():
        visitor = Client()
        visitor.post("/sign-in/", {"login": "bea@example.com", "password": password})
        assert [s for s in order if visitor.get(f"/w/{s}/").status_code == 200] == [slug]


def test_roles_and_removal_take_effect_at_once(workspace, owner, client):
    bea = member(workspace, Role.CURATOR, "bea")
    hers, place = signed_in(bea), f"{MEMBERS}{bea.memberships.get().id}"
    assert hers.get("/w/default/benchmarks/new/").status_code == 200
    client.post(f"{place}/role/", {"role": Role.VIEWER})
    client.post(f"{place}/role/", {"role": 35})
    assert hers.get("/w/default/benchmarks/new/").status_code == 403
    client.post(f"{place}/remove/")
    assert hers.get("/w/default/").status_code == 404
    assert "Ask an owner for an invitation" in hers.get("/").text


def test_the_last_owner_stays(workspace, owner, client):
    place = f"{MEMBERS}{owner.memberships.get().id}"
    for url in (f"{place}/role/", f"{place}/remove/", f"{MEMBERS}leave/"):
        assert "needs an owner" in client.post(url, {"role": Role.VIEWER}, follow=True).text
    bea = member(workspace, name="bea")
    client.post(f"{MEMBERS}leave/")
    assert Membership.objects.get().user == bea


@pytest.mark.parametrize("each_other", [False, True])
def test_one_owner_stays_when_two_go_at_once(workspace, each_other):
    for turn in range(10):
        Membership.objects.all().delete()
        a, b = (member(workspace, name=f"{name}{turn}") for name in "ab")
        first, second = (b, a) if each_other else (a, b)
        errors = together(
            lambda who=first, by=a: members.remove_member(who.places[0], by),
            lambda who=second, by=b: members.change_role(who.places[0], Role.VIEWER, by),
        )
        assert {type(error) for error in errors} == {type(None), InputError}
        assert Membership.objects.filter(role=Role.OWNER).count() == 1


def test_workspaces_are_made_renamed_and_remembered(workspace, owner, client):
    made = [
        client.post("/workspaces/new/", {"name": n}).url for n in ("Lab", "Lab", "化学", "Default")
    ]
    assert (made[0], len({*made, "/w/default/"})) == ("/w/lab/", 5)
    client.post("/w/lab/settings/", {"name": "Chemistry"})
    assert all(text in client.get("/w/lab/").text for text in ("Chemistry", *made))
    assert client.get("/").url == "/w/lab/"
    curator = signed_in(member(workspace, Role.CURATOR, "bea"))
    assert curator.post("/workspaces/new/", {"name": "Mine"}).status_code == 403


def test_a_curator_names_members_and_keeps_access(workspace, owner):
    ann, bea, cy = (member(workspace, Role.CURATOR, name) for name in ("ann", "bea", "cy"))
    stranger = member(Workspace.objects.create(slug="other"), name="stranger")
    benchmark = sums(workspace)

    def choose(open_to, *users):
        named = [user.places[0].id for user in users]
        signed_in(ann).post(
            f"{benchmark.get_absolute_url()}access/", {"open_to": open_to, "named": named}
        )
        benchmark.refresh_from_db()
        seeing = [u for u in User.objects.order_by("name") if benchmark in access.benchmarks(u)]
        assert seeing == list(access.audience(benchmark))
        return seeing

    assert choose("named", bea) == choose("named", stranger) == [owner, ann, bea]
    members.remove_member(bea.places[0], owner)
    assert list(access.benchmarks(member(workspace, Role.CURATOR, "bea"))) == []
    assert cy in choose("workspace")


def test_a_workspace_can_have_new_benchmarks_start_restricted(workspace, owner, client):
    client.post("/w/default/settings/", {"name": "Lab", "restricts_new_benchmarks": "on"})
    ann, bea = (signed_in(member(workspace, Role.CURATOR, name)) for name in ("ann", "bea"))
    workspace.refresh_from_db()
    made = ann.post("/w/default/benchmarks/new/", {"name": "Held out"}).url
    imported = sums(workspace).get_absolute_url()
    assert [c.get(made).status_code for c in (ann, bea)] == [200, 404]
    assert [c.get(imported).status_code for c in (client, bea)] == [200, 404]
