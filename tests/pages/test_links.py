import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from studio.actions import errands, members
from studio.actions.releases import create_release
from studio.errors import InputError
from studio.models import Event, Role
from studio.project.logs import redacted
from tests.builders import member, outcomes, sums, verify
from tests.marked import plant
from verification.actions.links import create_link
from verification.actions.purge import purge_benchmark, purge_run
from verification.models import ShareLink

NAMES = {"benchmark", "release"}
OF_A_RUN = {"run", "modelA", "modelB", "judge", "shared_yes_no"}


def visit(token, **query):
    return Client().get(reverse("shared", args=[token]), query)


def test_each_level_gives_away_nothing_of_the_next(workspace, owner, provider, connection):
    release, run = plant(workspace, provider, connection, owner, lambda place: f"MARK{place}")
    assert [outcome for outcome, _ in outcomes(run)] == ["passed"] * 4 + ["unscored"] * 2

    def shown(subject, level, /, **query):
        text = visit(create_link(subject, owner, level)[1], **query).getvalue().decode()
        assert not [t for t in (owner.name, owner.email, provider.root) if t in text]
        return {
            *re.findall(r"MARK([a-zA-Z_]+)", text),
            *re.findall("FIELDNAME|AGREES|TRACED", text),
        }

    asked, climbing = {"question", "option"}, {"level": "answers", "download": "csv"}
    assert shown(run, "totals", **climbing) == NAMES | OF_A_RUN
    assert shown(run, "questions", **climbing) == NAMES | OF_A_RUN | asked | {"tag", "system"}
    answers = {"reference", "expected", "field", "passage", "metadata", "FIELDNAME"}
    assert shown(run, "answers") >= answers | {"response", "own_classes", "trait_description"}
    assert shown(release, "totals", **climbing) == NAMES
    assert shown(release, "questions", **climbing) == NAMES | asked
    assert shown(release, "answers") == NAMES | asked | {"reference", "notes"}
    assert shown(release, "answers", download="csv") >= answers


def test_a_link_is_secret_and_can_be_revoked(workspace, owner, client):
    release = create_release(benchmark := sums(workspace), "v1")
    url = reverse("links", args=[benchmark.id])
    form = client.get(url, {"to": release.id}).context["form"]
    page = client.post(url, {f.name: f.value() or "" for f in form} | {"level": "totals"})
    token, link = page.context["address"].split("/")[-2], ShareLink.objects.get()
    stored = str([*ShareLink.objects.values(), *Event.objects.values(), client.session.items()])
    assert token not in stored + client.get(url).text + redacted(page.context["address"])
    first = visit(token)
    client.post(f"{url}{link.id}/revoke/")
    for response, status in ((first, 200), (visit(token), 404)):
        assert (response.status_code, response["Referrer-Policy"]) == (status, "no-referrer")
        assert ("noindex" in response["X-Robots-Tag"], response.cookies) == (True, {})
        assert "no-store" in response["Cache-Control"]
    for bad in ({"days": 0}, {"days": 366}, {"level": "all"}):
        with pytest.raises(InputError):
            create_link(release, owner, **bad)


def test_a_link_ends_with_its_time_its_makers_access_or_its_subject(workspace, owner, connection):
    run = verify(benchmark := sums(workspace), connection)
    release, bea = create_release(benchmark, "v1"), member(workspace, Role.CURATOR, "bea")
    made = [create_link(*given) for given in ((run, owner), (run, bea), (run, owner))]
    made.append(create_link(release, owner))

    def working():
        return [n for n, (_, token) in enumerate(made) if visit(token).status_code == 200]

    assert working() == [0, 1, 2, 3]
    ShareLink.objects.filter(id=made[0][0].id).update(expires_at=timezone.now() - timedelta(0, 1))
    members.change_role(bea.places[0], Role.REVIEWER, owner)
    assert working() == [2, 3]
    members.change_role(bea.places[0], Role.CURATOR, owner)
    assert working() == [1, 2, 3]
    members.set_audience(benchmark, [], owner)
    assert working() == [2, 3]
    members.set_audience(benchmark, None, owner)
    members.remove_member(bea.places[0], owner)
    workspace.memberships.create(user=bea, role=Role.CURATOR)
    assert working() == [2, 3]
    purge_run(run, owner)
    assert working() == [3]
    errand = purge_benchmark(benchmark, owner)
    assert working() == []
    errands.work_on(errand.id)
    assert not ShareLink.objects.exists()
