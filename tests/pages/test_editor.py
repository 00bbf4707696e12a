import json

import pytest
from django.urls import reverse

from studio.actions.benchmarks import create_benchmark, progress_of
from studio.formats.karenina.classic import translate
from studio.forms import editor, field_card
from studio.models import Question
from studio.scoring.checks import CHECKS
from tests.builders import field, one_question, sums, table
from tests.editing import Editing, opened
from tests.outside import shared

# Enough to fill in any check.
SETTINGS = {"tolerance": "1", "min": "1900", "max": "2000", "cutoff": "2", "margin": "1"}
SETTINGS |= {"substrings": "a\r\nb", "pattern": "a+", "substring": "a"}


def with_field(kind, **inputs):
    values = {"name": "it", "kind": kind, "weight": "1", "description": "It."} | inputs
    data = editor.data_for(None, None)
    data.update(
        {"text": "Q?", "field": "f"}
        | {f"field-f-{n}": v for n, v in values.items() if n in ("kind", "check")}
    )
    editor.Editor(data, None, None)  # as the page is redrawn when they are chosen
    return dict(data.lists()) | {f"field-f-{name}": value for name, value in values.items()}


@pytest.fixture
def add(workspace, owner, client):
    url = reverse("new-question", args=[create_benchmark(workspace, "Scratch").id])
    return lambda data: client.post(url, data)


@pytest.mark.parametrize("check", CHECKS)
def test_every_check_is_reachable_from_the_form(add, check):
    kind = next(kind for kind in field_card.STARTING_KINDS if check in field_card.checks_for(kind))
    expected = "yes" if kind in ("boolean", "response") else "1950"
    settings = {f"set_{name}": value for name, value in SETTINGS.items()}
    data = with_field(kind, check=check, expected=expected, **settings)
    assert add(data | {"reference": "R", "passages": "P"}).status_code == 302
    question = Question.objects.get()
    assert (question.status, question.template.revision.content.fields[0].check.kind) == (
        "ready",
        check,
    )


@pytest.mark.parametrize(
    ("kind", "inputs", "beside"),
    [
        ("response", {"set_pattern": "("}, "set_pattern"),
        ("text", {"reader": "pattern", "pattern": "[a"}, "pattern"),
        ("number", {"check": "NumericTolerance", "set_tolerance": "-1"}, "set_tolerance"),
        ("number", {"check": "NumericTolerance", "set_tolerance": "5%"}, "set_tolerance"),
        ("number", {"check": "NumericRange"}, "set_min"),
        ("number", {"check": "NumericRange", "set_min": "2", "set_max": "1"}, "check"),
        ("number", {"expected": "many"}, "expected"),
        ("date", {"expected": "soon"}, "expected"),
        ("choice", {"choices": "red\r\nblue", "expected": "green"}, "expected"),
        ("text", {"set_synonyms": "no sign"}, "set_synonyms"),
        ("text", {"description": " "}, "description"),
        ("text", {"name": "a.b"}, "name"),
        ("text", {"weight": "0"}, "weight"),
        ("text", {"weight": "nan"}, "weight"),
    ],
)
def test_a_wrong_input_is_refused_beside_itself_and_kept(add, kind, inputs, beside):
    response = add(with_field(kind, **inputs))
    [card] = response.context["editor"].cards
    assert list(card.errors) == [beside]
    assert f'id="id_field-f-{beside}_error"' in response.text
    assert all(card.value_of(name) == value for name, value in inputs.items())
    assert not Question.objects.exists()


def test_a_percentage_is_stored_as_a_fraction(add):
    add(
        with_field(
            "number",
            check="NumericTolerance",
            expected="200",
            set_tolerance="2.5",
            set_mode="relative",
        )
    )
    assert (
        Question.objects.get().template.revision.stored["fields"][0]["check"]["tolerance"]
        == "0.025"
    )


def test_a_missing_expected_value_makes_a_draft(add):
    add(with_field("number"))
    assert Question.objects.get().status == "draft"


def test_saving_untouched_changes_nothing(workspace, owner, client):
    content = {
        "text": " a\r\nb ",
        "options": ("x\ny", "z"),
        "tags": ("one, two",),
        "metadata": {"items": 1},
    }
    question = one_question(workspace, [field()], {"answer": "1.10"}, **content).questions.get()
    assert client.get(question.get_absolute_url()).status_code == 200
    before = question.state
    assert client.post(question.get_absolute_url(), opened(question)).status_code == 302
    assert Question.objects.get().state == before


def test_every_karenina_check_survives_the_form(workspace, owner, client):
    checkpoint = json.loads(shared("karenina/checkpoints/all_primitives.jsonld").read_text("utf-8"))
    for element in checkpoint["dataFeedElement"]:
        parsed = translate(element["item"]["hasPart"]["text"])
        question = one_question(workspace, parsed.template.fields, parsed.expected).questions.get()
        assert client.post(question.get_absolute_url(), opened(question)).status_code == 302
        saved = Question.objects.get(id=question.id)
        assert saved.template.revision.content.fields == parsed.template.fields
        assert saved.revision.content.expected == parsed.expected


def test_c22_the_second_to_save_sees_both_values_and_chooses(workspace, owner, client):
    question = sums(workspace).questions.get()
    url, form = question.get_absolute_url(), opened(question)
    client.post(url, form | {"field-answer-expected": "7"})
    second = client.post(url, form | {"field-answer-expected": "8"})
    [conflict] = second.context["conflicts"]
    assert conflict[:3] == ("answer: expected value", "7", "8")
    repeated = dict(second.context["editor"].data.lists())
    assert client.post(url, repeated).context["conflicts"] == [conflict]
    assert Question.objects.get().revision.content.expected == {"answer": "7"}
    client.post(url, repeated | {conflict.input_name: "mine"})
    assert Question.objects.get().revision.content.expected == {"answer": "8"}


def test_a_shared_template_changes_for_all_unless_detached(workspace, owner, client):
    benchmark = sums(workspace, 3)
    first = benchmark.questions.get(key="q0")
    assert "shared with 2 other questions" in client.get(first.get_absolute_url()).text
    as_date = {"field-answer-kind": "date", "field-answer-expected": "1999"}
    client.post(first.get_absolute_url(), opened(first) | as_date | {"action": "save-shared"})
    assert progress_of([benchmark])[benchmark.id].ready == 1
    client.post(first.get_absolute_url(), opened(first) | {"field-answer-kind": "number"})
    assert progress_of([benchmark])[benchmark.id].ready == 3
    client.post(first.get_absolute_url(), opened(first) | as_date | {"detach": "on"})
    assert (progress_of([benchmark])[benchmark.id].ready, benchmark.templates.count()) == (3, 2)


def test_a_deleted_question_can_be_restored(workspace, owner, client):
    benchmark = sums(workspace)
    url = benchmark.questions.get().get_absolute_url()
    assert "This question is deleted" in client.post(f"{url}delete/", follow=True).text
    assert not benchmark.live_questions().exists()
    client.post(f"{url}restore/")
    assert benchmark.live_questions().exists()


def test_an_item_that_holds_its_separator_stays_one_item(workspace, owner, client):
    row = {"question": "Print 1 and 2", "answer": ["1\n2", "one\n\ntwo"], "tags": ["Health, women"]}
    question = table(workspace, json.dumps(row), "a.jsonl", check="text").questions.get()
    editing = Editing(client, question)
    assert editing.save().version == 1
    more = {"tags": "Health, women, new", "alternatives": "one\n\ntwo\n12"}
    editing.type(expected="1\r\n2\r\none\r\n\r\ntwo\r\n12").data.update(more)
    content = editing.save().revision.content
    assert content.expected == {"answer": ["1\n2", "one\n\ntwo", "12"]}
    assert (content.tags, content.alternatives) == (("Health, women", "new"), ("one\n\ntwo", "12"))


def test_untouched_answers_stay_when_one_is_the_others_joined(workspace, owner, client):
    row = {"question": "Print 1 and 2", "answer": ["1", "2", "1\n2"]}
    question = table(workspace, json.dumps(row), "a.jsonl", check="text").questions.get()
    assert Editing(client, question).save().version == 1


def test_an_input_of_one_line_keeps_the_line_breaks_that_it_cannot_show(workspace, owner, client):
    fields = [field(type="text", check="ExactMatch", reader="pattern", pattern="(?x) a\n b")]
    question = one_question(workspace, fields, {"answer": "1\n2"}).questions.get()
    saved = Editing(client, question).type(expected="12", pattern="(?x) a b").save()
    assert (saved.version, saved.template.version) == (1, 1)


@pytest.mark.parametrize(
    ("reference", "typed", "due"), [("11", "1", "11"), ("11", "12", "12"), ("It is one", "1", "1")]
)
def test_an_untouched_expected_value_follows_the_answer(
    workspace, owner, client, reference, typed, due
):
    editing = Editing(client, sums(workspace).questions.get(), {"reference": reference})
    assert editing.type(expected=typed).save().revision.content.expected == {"answer": due}
