import json

import pytest
from django.urls import reverse

from studio.actions import errands
from studio.actions.questions import Edit, add_question, edit_question
from studio.models import Errand
from studio.scoring.question import QuestionContent
from tests.builders import change, one_question, sums
from tests.editing import Editing, models

CITY = {"name": "the city", "type": "text", "description": "The city.", "expected": ["Bern"]}


def draft(*fields, **more):
    responses = {"right_response": "It is Bern.", "wrong_response": "Zurich."}
    return json.dumps({"fields": fields or [CITY]} | responses | more)


@pytest.fixture
def editing(workspace, client, owner, connection):
    benchmark = one_question(workspace, [], {}, "Which city is the capital?", reference="Bern")
    return Editing(client, benchmark.questions.get(), models(connection, judge="drafter"))


def take_draft(editing):
    return editing.press(**json.loads(editing.bench("draft").context["drafted"]))


def test_a_draft_is_linted_and_not_ready_until_it_is_accepted(editing, provider):
    provider.answer = draft(CITY | {"description": "The city, such as Bern."})
    assert "The description holds “Bern”." in take_draft(editing).text
    saved = editing.save()
    content = saved.revision.content
    assert (saved.status, content.drafted_by) == ("draft", "drafter")
    assert [(pin.text, pin.must_pass) for pin in content.pins] == [
        ("It is Bern.", True),
        ("Zurich.", False),
    ]
    assert editing.save("save-accept").status == "ready"


def test_each_type_of_field_can_be_drafted(editing, provider):
    values = {"number": ["1.10"], "date": ["1848"], "list": ["a", "b"], "boolean": [True]}
    fields = [
        CITY | {"name": kind, "type": kind, "expected": expected, "tolerance": 0.1}
        for kind, expected in (values | {"choice": ["B"]}).items()
    ]
    provider.answer, editing.data["options"] = draft(*fields), "Basel\nBern"
    take_draft(editing)
    saved = editing.save("save-accept")
    expected = [
        saved.revision.content.expected[f.id] for f in saved.template.revision.content.fields
    ]
    assert expected == ["1.10", "1848", ["a", "b"], True, "B"]
    assert saved.template.revision.stored["fields"][0]["check"]["tolerance"] == "0.1"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("Gladly!", "one whole JSON object"),
        (draft(CITY, CITY), "Two fields are called"),
        (draft(CITY | {"type": "number"}), "is not a number"),
        (draft(CITY | {"description": " "}), "needs a description"),
        (draft(CITY | {"expected": [{}]}), "not a single piece of text"),
        (draft(wrong_response=""), "lacks a right or a wrong response"),
    ],
)
def test_a_draft_that_a_person_could_not_save_is_refused(editing, provider, reply, cause):
    provider.answer = reply
    page = editing.bench("draft")
    assert cause in page.context["error"]
    assert "drafted" not in page.context


def test_a_draft_follows_a_persons_fields_and_leaves_other_questions_alone(
    workspace, client, owner, connection, provider
):
    benchmark, provider.answer = sums(workspace, 2), draft(CITY | {"name": "answer"})
    first, second = benchmark.live_questions()
    editing = Editing(client, first, models(connection, judge="drafter"))
    take_draft(editing)
    [written] = second.template.revision.content.fields
    fields = editing.save().template.revision.content.fields
    assert (fields[0], fields[1].name) == (written, "answer_2")
    assert benchmark.questions.get(key="q1").template.version == 1


def test_changing_a_shared_template_makes_no_draft_ready(workspace):
    benchmark = sums(workspace, 3)
    change(benchmark, "q1", drafted_by="drafter")
    change(benchmark, "q0", field={"check": {"kind": "NumericMinimum"}})
    assert [q.status for q in benchmark.live_questions()] == ["ready", "draft", "ready"]


def test_a_selection_is_drafted_after_confirming(workspace, client, owner, connection, provider):
    benchmark = sums(workspace)
    for key, reference in {"a": "Bern", "b": "", "c": "Odd", "d": "Bern"}.items():
        content = QuestionContent(text=f"Capital {key}?", reference=reference)
        late = add_question(benchmark, Edit(content, None), None, key)
    provider.answer = lambda asked: "No." if "Odd" in asked.text else draft()
    url = reverse("draft-questions", args=[benchmark.id])
    page = client.post(url, {"all": "1"})
    assert [page.context[name] for name in ("count", "written", "unanswered")] == [3, 1, 1]
    confirmed = dict(page.context["carried"]) | {"confirm": "yes"}
    assert "This field is required" in client.post(url, confirmed).text
    client.post(url, confirmed | models(connection, judge="drafter"))
    by_hand = benchmark.templates.get().revision.content
    edit_question(late, Edit(late.revision.content, by_hand, late.state), None)
    errands.work_on(Errand.objects.get().id)
    assert "Drafted fields for 1 question. 1 got no draft." in Errand.objects.get().message
    drafted = [
        (q.key, q.status) for q in benchmark.live_questions() if q.revision.content.drafted_by
    ]
    assert drafted == [("a", "draft")]
    assert benchmark.questions.get(key="d").template.revision.content == by_hand
    assert "Capital a?" in client.get(Errand.objects.get().next_url).text


def test_imported_fields_are_replaced_on_request_and_for_the_selection_only(
    workspace, client, owner, connection, provider
):
    benchmark, provider.answer = sums(workspace, 2), draft()
    chosen = {"question": benchmark.live_questions()[0].id, "replace": "on", "confirm": "yes"}
    client.post(
        reverse("draft-questions", args=[benchmark.id]),
        chosen | models(connection, judge="drafter"),
    )
    errands.work_on(Errand.objects.get().id)
    names = [
        (q.status, q.template.revision.content.fields[0].name) for q in benchmark.live_questions()
    ]
    assert names == [("draft", "the_city"), ("ready", "answer")]
