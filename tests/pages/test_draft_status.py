"""Nothing makes a draft by choice ready, and a shared change says first that it makes drafts."""

import pytest

from studio.actions.many_questions import Many
from studio.models import Question
from tests.api.program import Program
from tests.builders import change, sums, table
from tests.editing import Editing
from tests.tables.trips import merge

AS_DATE = {"type": "date", "check": {"kind": "DateMatch"}}
AS_NUMBER = {"type": "number", "check": {"kind": "NumericExact"}}
FROM_REFERENCE = {"answer": {"place": "reference"}}


def get_question(key="q0"):
    return Question.objects.get(key=key)


def get_statuses(benchmark):
    return [question.status for question in benchmark.live_questions()]


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "from an earlier release"])
def test_draft_by_choice_stays_one_through_every_writer(workspace, owner, client, is_marked):
    benchmark = sums(workspace, 2)
    many = Many(benchmark, [get_question().pk], owner)
    row_url, prefix = f"{get_question().get_absolute_url()}row/", f"row{get_question().pk}"
    writers = {
        "editor": lambda: Editing(client, get_question(), {"tags": "a"}).save(),
        "row": lambda: client.post(
            row_url,
            {f"{prefix}-{n}": v for n, v in client.get(row_url).context["form"].initial.items()},
        ),
        "tag": lambda: many.add_tag("b"),
        "template": lambda: many.apply_template(get_question().template_id, FROM_REFERENCE),
        "shared template": lambda: [change(benchmark, "q1", f) for f in (AS_DATE, AS_NUMBER)],
        "invalid, then valid": lambda: [
            change(benchmark, expected=e) for e in ({}, {"answer": "1"})
        ],
        "import": lambda: merge(benchmark, b"id,question,answer\nq0,Reworded?,5\n"),
        "key points": lambda: many.apply_key_points({"place": "reference"}),
    }
    for name, write in writers.items():
        Question.objects.filter(key="q0").update(status="draft", held=is_marked)
        write()
        assert get_statuses(benchmark) == ["draft", "ready"], name
    assert Editing(client, get_question()).save("save-ready").status == "ready"
    assert Editing(client, get_question(), {"tags": "c"}).save().status == "ready"


def test_invalid_question_marked_draft_stays_one_when_an_import_completes_it(workspace, owner):
    benchmark = table(workspace, "id,question,answer\nq0,One?,\nq1,Two?,\nq2,Three?,3\n")
    Many(benchmark, [get_question().pk], owner).mark_draft()
    merge(benchmark, b"id,question,answer\nq0,One?,1\nq1,Two?,2\n")
    assert get_statuses(benchmark) == ["draft", "ready", "ready"]


def test_draft_by_choice_stays_one_through_rest(workspace, owner):
    benchmark, program = sums(workspace), Program(owner)
    ids = {"benchmark_id": benchmark.id, "question_id": get_question().pk}
    question = program.ok("set_status", ids, {"status": "draft"})
    body = {"version": question["version"], "content": question["content"] | {"tags": ["a"]}}
    assert program.ok("edit_question", ids, body)["status"] == "draft"


def add_field(client):
    editing = Editing(client, get_question())
    added = editing.press("add:text").context["added"]
    editing.data |= {f"field-{added}-description": "The unit.", f"field-{added}-expected": "m"}
    return editing


def test_shared_change_that_makes_drafts_asks_first_and_can_be_undone(workspace, owner, client):
    benchmark = sums(workspace, 4)
    Many(benchmark, [get_question("q3").pk], owner).mark_draft()
    editing = add_field(client)
    for _ in range(2):
        assert "turns 2 other questions into drafts" in editing.press("save").text
        assert get_statuses(benchmark) == ["ready", "ready", "ready", "draft"]
    page = client.get(editing.press("save-shared")["HX-Redirect"])
    assert get_statuses(benchmark) == ["ready", "draft", "draft", "draft"]
    assert "made drafts of 2 other questions" in page.text
    undo = {"state": page.context["undo_version"], "based_on": get_question().state, "mode": "all"}
    client.post(f"{get_question().get_absolute_url()}history/", undo)
    assert get_statuses(benchmark) == ["ready", "ready", "ready", "draft"]
    assert benchmark.templates.count() == 1


def test_shared_change_can_be_saved_for_one_question(workspace, owner, client):
    benchmark = sums(workspace, 2)
    add_field(client).save("save-detached")
    assert (get_statuses(benchmark), benchmark.templates.count()) == (["ready", "ready"], 2)
