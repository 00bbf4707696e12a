"""Who may approve a question that several people have changed."""

import io
import json

import pytest
from django.test import Client
from django.urls import reverse

from studio.actions import approvals, errands, uploads
from studio.actions.many_questions import Many
from studio.actions.questions import Edit, add_question, edit_question, edit_template
from studio.actions.releases import create_release
from studio.actions.restoring import restore_release
from studio.actions.tokens import create_token
from studio.errors import InputError
from studio.models import Errand, Question, Role
from tests.builders import member, sums, verify
from tests.pages.test_approvals import another_template, approve, edit, fresh
from verification.actions.links import create_link
from verification.actions.selection import Selection


@pytest.fixture
def curators(workspace, owner):
    return [owner, *(member(workspace, Role.CURATOR, name) for name in ("bea", "cy"))]


@pytest.fixture
def benchmark(workspace, owner):
    benchmark = sums(workspace, 2)
    approvals.require_approval(benchmark, True, owner)
    return benchmark


def sign_in(user):
    client = Client()
    client.force_login(user)
    return client


def list_approvers(users, key="q0"):
    """Return the names of the `users` who may approve. The list filter must give the same."""
    question = fresh(key)
    allowed = [u for u in users if not approvals.obstacle(question, question.state, u)]
    matching = Question.objects.filter(id=question.pk)
    assert allowed == [u for u in users if matching.filter(approvals.approvable_by(u))]
    return [user.name for user in allowed]


def edit_shared_template(user):
    template = fresh("q1").template
    edit_template(template, another_template(), template.version, user)


def test_no_editor_since_the_last_approval_may_approve(benchmark, curators):
    ada, bea, cy = curators
    release = create_release(benchmark, "v1")
    changes = {
        "editor": lambda user: edit(user, reference=f"By {user} at {fresh().version}"),
        "template in the editor": lambda user: edit(user, template=another_template()),
        "shared template": edit_shared_template,
        "bulk tag": lambda user: Many(benchmark, [fresh().pk], user).add_tag(fresh().state),
    }
    for first_name, first in changes.items():
        for second_name, second in changes.items():
            first(ada)
            second(bea)
            assert list_approvers(curators) == ["Cy"], (first_name, second_name)
            approve(cy)
    edit(ada, reference="Changed")
    restore_release(release, bea)
    assert list_approvers(curators) == ["Cy"]
    approve(cy)
    edit(cy, reference="Changed after the approval")
    assert list_approvers(curators) == ["Ada", "Bea"]


def test_template_edit_through_rest_bars_its_author(benchmark, curators):
    ada, bea, _ = curators
    program = Client(headers={"Authorization": f"Bearer {create_token(ada.places[0], 'CI')}"})
    url = f"/api/v1/benchmarks/{benchmark.id}/templates/{fresh().template_id}"
    body = {"version": program.get(url).json()["version"], "content": another_template().stored()}
    assert program.put(url, body, "application/json").status_code == 200
    edit(bea, reference="Changed")
    assert list_approvers(curators) == ["Cy"]


def test_template_edit_follows_detached_and_new_questions(benchmark, curators):
    ada, bea, cy = curators
    edit_shared_template(ada)
    question = fresh()
    content, template = question.revision.content, question.template
    edit_question(question, Edit(content, another_template(), question.state, detach=True), bea)
    add_question(benchmark, Edit(content, None, shares=template), bea, "new")
    assert list_approvers(curators) == list_approvers(curators, "new") == ["Cy"]
    approve(cy, "q1")
    assert (list_approvers(curators), list_approvers(curators, "new")) == (["Cy"], ["Ada", "Cy"])
    edit_shared_template(cy)
    assert list_approvers(curators) == ["Cy"]


@pytest.mark.parametrize("in_worker", [False, True])
def test_uploader_remapper_and_confirmer_of_an_import_may_not_approve(
    benchmark, curators, in_worker
):
    ada, bea, cy = curators
    dee = member(benchmark.workspace, Role.REVIEWER, "dee")
    table = io.BytesIO(b"id,question,answer\nq0,Now what?,1\nnew,And 2 + 2?,4\n")
    upload = uploads.keep(benchmark.workspace, benchmark, table, "more.csv", ada)
    form = sign_in(bea).post(upload.get_absolute_url(), {"action": "redraw"}).context["form"]
    seen = form.preview.changes.fingerprint
    if in_worker:
        arguments = {"upload_id": str(upload.id), "options": None, "name": "", "seen": seen}
        errands.work_on(
            errands.submit(uploads.confirm_later, "", benchmark, cy, "", **arguments).id
        )
        assert Errand.objects.get().status == "finished"
    else:
        sign_in(cy).post(upload.get_absolute_url(), {"action": "import", "seen": seen})
    users = [*curators, dee]
    assert list_approvers(users) == list_approvers(users, "new") == ["Dee"]


def test_two_editors_with_no_third_reviewer_approve_jointly(benchmark, owner):
    bea, home = member(benchmark.workspace, Role.CURATOR, "bea"), "/w/default/"
    url = reverse("advance-question", args=[benchmark.id, fresh().pk])

    def approve_jointly(user):
        data = {"action": "approve-jointly", "seen": fresh().state}
        return sign_in(user).post(url, data, follow=True).text

    edit(owner, reference="One")
    assert "only for a question that every reviewer has changed" in approve_jointly(owner)
    edit(bea, reference="Two")
    with pytest.raises(InputError, match="joint approval by two of you"):
        approve(bea)
    assert "Approve jointly" in sign_in(bea).get(fresh().get_absolute_url()).text
    approve_jointly(bea)
    assert "Bea approved it jointly" in approve_jointly(bea)
    waiting = [sign_in(user).get(home).context["waiting"] for user in (owner, bea)]
    assert waiting == [{"joint_approvals": [(benchmark, 1)]}, {}]
    edit(bea, reference="Three")
    approve_jointly(owner)
    assert fresh().status == "in_review"
    assert "Approved jointly by Ada and Bea" in approve_jointly(bea)
    assert fresh().status == "ready"


def test_sole_reviewer_is_told_how_to_get_an_approval(benchmark, owner, client):
    edit(owner, reference="One")
    page = client.get(fresh().get_absolute_url()).text
    assert "add a reviewer, or make approval optional" in page
    assert "Approve jointly" not in page


@pytest.mark.parametrize("of_release", [False, True])
def test_run_with_drafts_reports_its_unapproved_questions(
    benchmark, owner, client, connection, operator, of_release
):
    edit(owner, reference="One")
    release = create_release(benchmark, "v2") if of_release else None
    run = verify(benchmark, connection, selection=Selection(drafts=True), release=release)
    approve(member(benchmark.workspace, Role.REVIEWER, "bea"))
    link = reverse("shared", args=[create_link(run, owner)[1]])
    for url in (run.get_absolute_url(), f"{run.get_absolute_url()}report/", link):
        assert "1 not approved" in client.get(url).text
    assert "Not approved: 1 of 2 questions." in operator("report", run.id).stdout
    assert json.loads(operator("report", run.id, "--json").stdout)["unapproved_questions"] == 1
    approved_run = verify(benchmark, connection, selection=Selection(drafts=True))
    assert "not approved" not in client.get(approved_run.get_absolute_url()).text


def test_grid_approves_jointly_in_bulk(benchmark, owner):
    bea, grid = member(benchmark.workspace, Role.CURATOR, "bea"), benchmark.get_absolute_url()
    for user in (owner, bea):
        edit_shared_template(user)
    for user in (owner, bea):
        assert not benchmark.live_questions().ready().exists()
        page = sign_in(user).get(grid, {"joint": user.id})
        assert "Approve jointly" in page.text
        rows = page.context["listed"]
        data = {"question": [q.id for q in rows]} | {f"seen-{q.id}": q.state for q in rows}
        sign_in(user).post(f"{grid}questions/approve/", data | {"jointly": ""})
    assert benchmark.live_questions().ready().count() == 2
