"""What is typed in a field's card means what it says, and survives a change of kind or check."""

import pytest

from studio.forms.synonyms import format_synonyms, parse_synonyms
from studio.scoring.normalizers import normalize
from tests.builders import field, one_question
from tests.editing import Editing

ANSWERS = ["USA", "United States", "America"]


def open_editor(client, workspace, check, expected, type="text"):
    benchmark = one_question(workspace, [field("answer", type, check)], {"answer": expected})
    return Editing(client, benchmark.questions.get())


def redraw_card(editing, **inputs):
    """Keep only the inputs that the redrawn card has, as a browser does."""
    page = editing.type(**inputs).press("redraw").text
    editing.data = {
        name: values
        for name, values in editing.data.items()
        if not name.startswith("field-") or f'name="{name}"' in page
    }


@pytest.mark.parametrize(
    "detour",
    [{"check": "ExactMatch"}, {"check": "RegexMatch"}, {"kind": "boolean"}, {"kind": "date"}],
)
def test_values_survive_a_change_of_check_or_kind_and_back(workspace, owner, client, detour):
    check = {"kind": "OneOf", "normalize": ["casefold", {"mapping": {"u.s.": "usa", "a, b": "c"}}]}
    editing = open_editor(client, workspace, check, ANSWERS)
    redraw_card(editing, **detour)
    redraw_card(editing, kind="text")
    redraw_card(editing, check="OneOf")
    assert editing.save().state == editing.question.state


@pytest.mark.parametrize("kind", ["text", "number", "boolean"])
def test_list_keeps_its_items_and_check_through_a_change_of_kind(workspace, owner, client, kind):
    editing = open_editor(client, workspace, "OrderedMatch", ANSWERS, "list")
    redraw_card(editing, kind=kind)
    redraw_card(editing, kind="list")
    assert editing.save().state == editing.question.state


def test_several_lines_are_refused_where_one_value_is_due(workspace, owner, client):
    editing = open_editor(client, workspace, "OneOf", ANSWERS)
    [card] = editing.type(check="ExactMatch").press("save").context["editor"].cards
    assert "takes one value" in card.errors["expected"][0]
    assert "<textarea" in str(card["expected"])


@pytest.mark.parametrize(
    "text",
    [
        "mRNA = messenger RNA\r\nmRNA = modRNA",
        "messenger RNA, modRNA = mRNA",
        "modRNA = mRNA = messenger RNA",
        "mRNA = x\r\nmodRNA = messenger RNA\r\nx = modRNA",
    ],
)
def test_each_synonym_line_is_a_group_and_groups_join(workspace, owner, client, text):
    editing = open_editor(client, workspace, "ExactMatch", "mRNA")
    saved = editing.type(set_synonyms=text + "\r\nDNA = gene").save()
    steps = saved.template.revision.content.fields[0].check.normalize
    terms = ["mRNA", "Messenger RNA", "modRNA", "DNA"]
    assert [normalize(term, steps) == normalize("mRNA", steps) for term in terms] == [1, 1, 1, 0]


def test_synonym_never_replaces_a_phrase_that_is_searched_for():
    assert parse_synonyms(["mRNA = modRNA"], str, {"mRNA"}) == {"modRNA": "mRNA"}


def test_terms_with_separators_survive_as_text():
    mapping = {"Paris, Texas": "x = y", "1,000": "thousand", '"a"': 'b"', " c\nd": ""}
    assert parse_synonyms(format_synonyms(mapping).split("\n"), str) == mapping
