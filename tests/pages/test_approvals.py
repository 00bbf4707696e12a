import io

import pytest
from django.urls import reverse

from studio.actions import approvals, history, members
from studio.actions.checkpoints import set_template_source
from studio.actions.many_questions import Many
from studio.actions.merging import merge
from studio.actions.questions import Edit, add_question, edit_question
from studio.actions.releases import create_release
from studio.actions.restoring import restore_release
from studio.errors import InputError
from studio.formats.rows import TableOptions
from studio.models import Approval, Question, Role
from studio.scoring import assignment
from studio.scoring.template import TemplateContent
from tests.builders import change, field, member, sums, verify
from tests.editing import Editing
from verification.review import recording


def fresh(key="q0"):
    return Question.objects.get(key=key)


def approve(person, key="q0"):
    approvals.approve(fresh(key), fresh(key).state, person)


def edit(by, key="q0", template=None, **content):
    question = fresh(key)
    changed = question.revision.content.model_copy(update=content)
    template = template or question.template.revision.content
    edit_question(question, Edit(changed, template, question.state), by)


def another_template():
    stored = fresh().template.revision.content.stored()
    stored["fields"][0]["weight"] += 1
    return TemplateContent.model_validate(stored)


def import_into(benchmark, text, by):
    merge(benchmark, io.BytesIO(text.encode()), "more.csv", TableOptions(), by)


@pytest.fixture
def bea(workspace):
    return member(workspace, Role.REVIEWER, "bea")


@pytest.fixture
def benchmark(workspace, owner):
    benchmark = sums(workspace, 2)
    approvals.require_approval(benchmark, True, owner)
    return benchmark


def test_every_way_to_change_a_question_reopens_it_for_someone_else(benchmark, owner, bea, client):
    release, many = create_release(benchmark, "v1"), Many(benchmark, [fresh().id], owner)
    other = sums(benchmark.workspace).questions.get().template.revision.content
    Question.objects.exclude(benchmark=benchmark).delete()
    row = reverse("question-row", args=[benchmark.id, fresh().id])

    def edit_row():
        form = client.get(row).context["form"]
        data = {bound.html_name: bound.value() for bound in form}
        client.post(row, data | {form["reference"].html_name: "One"})

    def apply_template():
        template = benchmark.templates.get()
        change(benchmark, expected={other.fields[0].id: "9"})
        approve(owner)
        many.apply_template(template.pk, {other.fields[0].id: {"place": assignment.REFERENCE}})

    ways = {
        "editor": lambda: Editing(client, fresh(), {"text": "What is 0 + 1, then?"}).save(),
        "row": edit_row,
        "tag": lambda: many.add_tag("new"),
        "mark ready": lambda: (many.mark_draft(), many.mark_ready()),
        "import": lambda: import_into(benchmark, "id,question,answer\nq0,Now what?,1\n", owner),
        "apply a template": apply_template,
        "shared template": lambda: edit(owner, "q1", another_template()),
        "release": lambda: restore_release(release, owner),
        "history": lambda: history.go_back_to(
            fresh(), history.states(fresh())[1], fresh().state, history.RestoreMode.OWN, owner
        ),
        "accepted draft": lambda: (edit(None, drafted_by="a model"), many.mark_ready()),
        "source": lambda: set_template_source(fresh(), SOURCE, owner),
    }
    for name, way in ways.items():
        way()
        assert (name, fresh().status) == (name, "in_review")
        with pytest.raises(InputError, match="someone else"):
            approve(owner)
        approve(bea)
        assert fresh().status == "ready"


SOURCE = """
class Answer(BaseAnswer):
    total: int = VerifiedField(description="The sum.", ground_truth=1, verify_with=NumericExact())
"""


def test_new_questions_wait_and_what_changes_nothing_reopens_nothing(benchmark, owner, client):
    template = TemplateContent.model_validate({"fields": [field()]})
    content = fresh().revision.content.model_copy(update={"expected": {"answer": "1"}})
    add_question(benchmark, Edit(content, template), owner, "typed")
    table = "id,question,answer,response:m\nq0,What is 0 + 1?,1,One\nnew,And 2 + 2?,4,Four\n"
    import_into(benchmark, table, owner)
    Editing(client, fresh("q1")).save()
    Many(benchmark, list(benchmark.questions.values_list("id", flat=True)), owner).mark_ready()
    assert dict(benchmark.questions.values_list("key", "status")) == {
        **dict.fromkeys(["q0", "q1"], "ready"),
        **dict.fromkeys(["typed", "new"], "in_review"),
    }


def test_an_approval_is_of_what_the_approver_saw(benchmark, owner, bea, client):
    edit(owner, reference="One")
    client.force_login(bea)
    url = reverse("advance-question", args=[benchmark.id, fresh().id])
    for meanwhile in (
        lambda: edit(owner, reference="Two"),
        lambda: edit(owner, "q1", another_template()),
        lambda: None,
    ):
        assert fresh().status == "in_review"
        seen = client.get(fresh().get_absolute_url()).context["standing"]["seen"]
        meanwhile()
        page = client.post(url, {"action": "approve", "seen": seen}, follow=True)
    assert ("Approved by Bea" in page.text, Approval.objects.get().state) == (True, fresh().state)


def test_anothers_tag_or_template_edit_does_not_let_an_author_approve(benchmark, owner, bea):
    cy = member(benchmark.workspace, Role.CURATOR, "cy")
    edit(owner, reference="One")
    Many(benchmark, [fresh().id], cy).add_tag("new")
    import_into(benchmark, "id,tags,note\nq0,newer,Seen\n", cy)
    edit(cy, "q1", another_template())
    for author in (owner, cy):
        with pytest.raises(InputError, match="someone else"):
            approve(author)
    approve(bea)


def test_a_pin_reopens_a_question_and_lets_no_author_approve(benchmark, owner, bea, connection):
    cy, trial = (
        member(benchmark.workspace, Role.CURATOR, "cy"),
        verify(benchmark, connection).trials,
    )
    edit(owner, reference="One")
    for each in trial.all():
        recording.review(each, cy, True)
        recording.pin(each, cy)
    assert [(q.status, q.author) for q in (fresh(), fresh("q1"))] == [
        ("in_review", owner),
        ("in_review", cy),
    ]
    with pytest.raises(InputError, match="someone else"):
        approve(owner)


def test_nothing_stays_assigned_to_someone_who_was_removed(benchmark, owner, bea):
    cy = member(benchmark.workspace, Role.CURATOR, "cy")
    edit(cy, reference="One")
    Many(benchmark, [fresh("q1").id], owner).assign(cy.id)
    members.remove_member(cy.memberships.get(), owner)
    approvals.send_back(fresh(), fresh().state, bea)
    assert [question.assignee for question in (fresh(), fresh("q1"))] == [None, None]


def test_a_question_that_was_deleted_while_its_template_changed_comes_back_unapproved(
    benchmark, owner
):
    many = Many(benchmark, [fresh().id], owner)
    many.delete()
    edit(owner, "q1", another_template())
    many.restore()
    assert fresh().status == "in_review"


def test_the_grid_approves_ticked_rows_and_home_shows_whose_turn_it_is(
    benchmark, owner, bea, client
):
    home, grid = benchmark.workspace.get_absolute_url(), benchmark.get_absolute_url()
    edit(owner, template=another_template())
    assert client.get(home).context["waiting"] == {}
    client.force_login(bea)
    assert client.get(home).context["waiting"] == {"approvals": [(benchmark, 2)]}
    rows = client.get(grid, {"approver": bea.id}).context["listed"]
    ticked = {"question": [q.id for q in rows]} | {f"seen-{q.id}": q.state for q in rows}
    edit(owner, "q1", reference="Two")
    page = client.post(f"{grid}questions/approve/", ticked, follow=True)
    assert "Approved 1 question. Passed over 1: It was edited" in page.text
    approvals.send_back(fresh("q1"), fresh("q1").state, bea)
    assert (fresh().status, fresh("q1").status) == ("ready", "draft")
    client.force_login(owner)
    assert client.get(home).context["waiting"] == {"assigned": [(benchmark, 1)]}
    viewer = member(benchmark.workspace, Role.VIEWER, "viewer")
    for person in (bea, viewer):
        data = {"change": "assign", "all": "on", "new_assignee": person.id}
        client.post(f"{grid}questions/change/", data)
    assert len(client.get(grid, {"assignee": bea.id}).context["rows"]) == 2


def test_the_editor_leads_to_the_next_question_that_one_can_approve(workspace, owner, client):
    benchmark, author = sums(workspace, 3), member(workspace, Role.CURATOR, "bea")
    approvals.require_approval(benchmark, True, owner)
    for key, by in (("q0", author), ("q1", owner), ("q2", author)):
        edit(by, key, reference="Edited")
    following = [
        client.get(fresh(key).get_absolute_url()).context["standing"]["following"]
        for key in ("q0", "q2")
    ]
    assert following == [fresh("q2"), None]
