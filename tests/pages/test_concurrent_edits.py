"""Two people edit one question. Their edits merge, or they choose between stored values."""

import pytest

from studio.forms.conflicts import differences
from studio.merge.documents import dump_question, load_question
from studio.models import Question
from studio.scoring.starter_traits import starter_traits
from studio.views.editor import stored
from tests.builders import change, field, one_question, sums
from tests.editing import Editing


@pytest.fixture
def question(workspace, owner):
    fields = [field("answer", "text", "ExactMatch"), field("year")]
    expected = {"answer": "mRNA", "year": "1961"}
    return one_question(workspace, fields, expected, tags=("biology",)).questions.get()


def save_both(client, question, their_inputs, my_inputs):
    """Return my editor and the response to its save, which comes second."""
    theirs, mine = Editing(client, question, their_inputs), Editing(client, question, my_inputs)
    theirs.save()
    return mine, mine.press("save")


def get_stored():
    return stored(Question.objects.get(key="q0"))


def test_edits_to_different_parts_merge(client, question):
    theirs = {"reference": "Theirs", "tags": "biology, a", "field-answer-set_synonyms": "x = mRNA"}
    mine = {"text": "Mine?", "tags": "b", "field-answer-weight": "3", "field-year-expected": "7"}
    save_both(client, question, theirs, mine)
    content, template = get_stored()
    assert (content.text, content.reference, content.tags) == ("Mine?", "Theirs", ("a", "b"))
    assert (content.expected["year"], template.fields[0].weight) == ("7", 3)
    assert template.fields[0].check.normalize[-1].mapping == {"x": "mrna"}


def test_parts_without_an_input_survive_a_merge(client, question):
    mine = Editing(client, question, {"text": "Mine?"})
    traits = (starter_traits()["Clarity"],)
    change(question.benchmark, metadata={"kind": "exam"}, traits=traits)
    content = mine.save().revision.content
    assert (content.text, content.metadata, content.traits) == ("Mine?", {"kind": "exam"}, traits)


def test_moved_and_added_fields_merge(client, question):
    theirs, mine = Editing(client, question), Editing(client, question)
    theirs.press("up:year")
    theirs.save()
    added = mine.press("add:text").context["added"]
    mine.data[f"field-{added}-description"] = "Another."
    mine.save()
    assert [field.id for field in get_stored()[1].fields] == ["year", "answer", added]


@pytest.mark.parametrize(("side", "reference"), [("theirs", "T" * 500), ("mine", "M" * 500)])
def test_choice_applies_to_its_conflict_only(client, question, side, reference):
    theirs, mine = {"reference": "T" * 500, "tags": "a"}, {"reference": "M" * 500, "text": "Mine?"}
    editing, response = save_both(client, question, theirs, mine)
    [conflict] = response.context["conflicts"]
    assert conflict[:3] == ("Reference answer", "T" * 500, "M" * 500)
    editing.data[conflict.input_name] = side
    content = editing.save().revision.content
    assert (content.reference, content.tags, content.text) == (reference, ("a",), "Mine?")


def test_choice_does_not_apply_to_a_value_saved_after_it(client, question):
    editing, response = save_both(client, question, {"reference": "First"}, {"reference": "Mine"})
    editing.data[response.context["conflicts"][0].input_name] = "mine"
    change(question.benchmark, reference="Second")
    [conflict] = editing.press("save").context["conflicts"]
    assert (conflict.theirs, conflict.choice, get_stored()[0].reference) == ("Second", "", "Second")


def test_editing_a_field_that_they_removed_is_a_conflict(client, question):
    _, response = save_both(client, question, {"field": "answer"}, {"field-year-weight": "2"})
    [conflict] = response.context["conflicts"]
    assert (conflict.label, conflict.theirs) == ("Field year", "")
    assert "weight: 2" in conflict.mine


def test_edits_that_are_invalid_together_conflict_as_a_whole(client, question):
    theirs, mine = {"field-answer-name": "same"}, {"field-year-name": "same"}
    editing, response = save_both(client, question, theirs, mine)
    [conflict] = response.context["conflicts"]
    editing.data[conflict.input_name] = "mine"
    editing.save()
    assert [field.name for field in get_stored()[1].fields] == ["answer", "same"]


def test_edit_never_reaches_a_template_that_it_was_not_made_on(workspace, owner, client):
    benchmark = sums(workspace, 2)
    question = benchmark.questions.get(key="q0")
    theirs = {"detach": "on", "field-answer-description": "Private."}
    _, response = save_both(client, question, theirs, {"field-answer-weight": "2"})
    assert [conflict.label for conflict in response.context["conflicts"]] == ["Fields"]


def test_row_form_merges_and_needs_a_choice(client, question):
    url, prefix = f"{question.get_absolute_url()}row/", f"row{question.pk}"
    body = {
        f"{prefix}-{name}": value for name, value in client.get(url).context["form"].initial.items()
    }
    change(question.benchmark, reference="Theirs", tags=("a",))
    client.post(url, body | {f"{prefix}-text": "Mine?"})
    assert (get_stored()[0].text, get_stored()[0].reference) == ("Mine?", "Theirs")
    body[f"{prefix}-reference"] = "Mine"
    [conflict] = client.post(url, body).context["conflicts"]
    assert get_stored()[0].reference == "Theirs"
    client.post(url, body | {conflict.input_name: "mine"})
    assert (get_stored()[0].reference, get_stored()[0].tags) == ("Mine", ("a",))


def test_unknown_base_version_is_refused(client, question):
    response = Editing(client, question, {"based_on": "9:9:9", "text": "Mine?"}).press("save")
    assert "does not exist" in response.context["refused"]
    assert get_stored()[0].text != "Mine?"


def test_differences_show_whole_stored_values(client, question):
    before, long_value = get_stored(), "word " * 100 + "end"
    Editing(client, question).type(expected=long_value, set_synonyms="x = y").save()
    change(question.benchmark, metadata={"source": "exam"})
    assert differences(before, get_stored()) == [
        ("Metadata: source", "", "exam"),
        ("answer: expected value", "mRNA", long_value),
        ("answer: normalization and synonyms", "lowercase\nstrip", "casefold\nstrip\nx = y"),
    ]


def test_document_holds_the_whole_question(question):
    change(question.benchmark, traits=tuple(starter_traits().values()), metadata={"a": [1, None]})
    assert load_question(dump_question(*get_stored(), 7)) == (*get_stored(), 7)
