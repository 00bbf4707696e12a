import html
import json
import re

import pytest
from django.urls import reverse

from studio.models.releases import rubric_in
from studio.scoring.starter_traits import starter_traits
from studio.scoring.traits import Rubric
from tests.builders import change, sums, table, verify
from tests.editing import Editing
from tests.engine.test_traits import TRAITS, with_traits
from tests.tables.trips import export, rows
from verification.judging.answering import AnswerSettings


class Page:
    def __init__(self, client, benchmark):
        self.client, self.url = client, reverse("rubric", args=[benchmark.id])
        self.data = dict(client.get(self.url).context["data"].lists())

    def press(self, action, **typed):
        """What is typed goes into the last trait."""
        self.data |= {f"trait-{self.data['trait'][-1]}-{n}": v for n, v in typed.items()}
        page = self.client.post(self.url, self.data | {"action": action})
        if page.context:
            self.data = dict(page.context["data"].lists())
        return page


@pytest.fixture
def benchmark(workspace, owner):
    return sums(workspace)


def test_saving_untouched_traits_changes_none_even_if_inputs_cannot_express_them(client, benchmark):
    odd = {"kind": "classes", "name": "odd", "description": " a\r\nb "}
    odd["classes"] = [{"name": "a: b", "meaning": "two\nlines"}, {"name": "c"}]
    before = rubric_in(with_traits(benchmark, *TRAITS, odd, *starter_traits().values()))
    page = Page(client, benchmark)
    page.press("add-trait:yes_no")
    assert page.press("save", description="New.").status_code == 302
    assert rubric_in(benchmark).traits[:-1] == before.traits


@pytest.mark.parametrize(
    ("kind", "typed", "stored"),
    [
        (
            "score",
            {"levels": "0: None: at all", "min": "0"},
            "'score': 0, 'meaning': 'None: at all'",
        ),
        ("classes", {"classes": "calm\r\ntense: Loaded"}, "'name': 'tense', 'meaning': 'Loaded'"),
        ("structured", {"parts": "risk (low | high): How (very) bad"}, "['low', 'high']"),
        ("checklist", {"wanted": "a\n\nb", "unwanted": "c"}, "['a', 'b'], 'unwanted': ['c']"),
        (
            "regex",
            {"pattern": "x ", "invert": "on"},
            "'x ', 'case_sensitive': False, 'invert': True",
        ),
    ],
)
def test_each_kind_is_written_in_the_form(client, benchmark, kind, typed, stored):
    page = Page(client, benchmark)
    page.press(f"add-trait:{kind}")
    assert page.press("save", description="It.", **typed).status_code == 302
    assert stored in str(rubric_in(benchmark).stored())


@pytest.mark.parametrize(
    ("kind", "typed", "message"),
    [
        ("yes_no", {"description": ""}, "Say what the judge should look for"),
        ("yes_no", {"name": "a.b"}, "cannot hold a full stop"),
        ("yes_no", {"name": "DEPTH"}, "There is already a trait of this name"),
        ("yes_no", {"name": "Plain"}, "The question “q0” has its own trait called “plain”"),
        ("score", {"min": "5"}, "must be below the highest"),
        ("score", {"levels": "9: Superb"}, "outside 1 to 5"),
        ("score", {"levels": "Superb"}, "as a whole number and its meaning"),
        ("classes", {"classes": "calm\nCalm"}, "Two classes are called"),
        ("structured", {"parts": "count (numbre)"}, "needs its type in brackets"),
        ("regex", {"pattern": "("}, "not a valid pattern"),
    ],
)
def test_a_wrong_trait_is_refused_with_its_cause_and_kept(client, benchmark, kind, typed, message):
    change(with_traits(benchmark, TRAITS[0]), traits=Rubric(traits=[TRAITS[1]]).traits)
    page = Page(client, benchmark)
    page.press(f"add-trait:{kind}")
    shown = page.press("save", **{"description": "Typed."} | typed).text
    assert message in shown
    assert all(text in shown for text in typed.values())
    assert len(rubric_in(benchmark).traits) == 1


def test_c22_a_save_from_an_older_form_is_a_conflict(client, benchmark):
    first, second = (Page(client, with_traits(benchmark, TRAITS[0])) for _ in range(2))
    first.press("save", max="7")
    for _ in range(2):
        [conflict] = second.press("save", max="8").context["conflicts"]
        assert (conflict.theirs, conflict.mine, rubric_in(benchmark).traits[0].max) == ("7", "8", 7)
    second.data[conflict.input_name] = "mine"
    second.press("save")
    assert rubric_in(benchmark).traits[0].max == 8


def test_trait_of_another_kind_keeps_its_range_in_hidden_inputs(client, benchmark):
    page = Page(client, with_traits(benchmark, TRAITS[0]))
    redrawn = page.press("redraw-trait", max="9", kind="yes_no").text
    assert '<input type="hidden" name="trait-0-max" value="9">' in redrawn


def test_edits_to_different_parts_of_the_rubric_merge(client, benchmark):
    first, second = (Page(client, with_traits(benchmark, TRAITS[0])) for _ in range(2))
    first.press("save", max="7")
    second.press("redraw-trait", description="Reworded.")
    second.press("add-trait:Clarity")
    assert second.press("save").status_code == 302
    edited, added = rubric_in(benchmark).traits
    assert (edited.max, edited.description, added.name) == (7, "Reworded.", "Clarity")


@pytest.mark.parametrize("line", ["1: Muddled", "1 - Muddled", "1. Muddled", "1 = Muddled"])
def test_level_takes_any_usual_separator(client, benchmark, line):
    Page(client, with_traits(benchmark, TRAITS[0])).press("save", levels=line)
    [level] = rubric_in(benchmark).traits[0].levels
    assert (level.score, level.meaning) == (1, "Muddled")


def test_a_questions_own_trait_has_a_name_of_its_own_and_survives_an_export(client, benchmark):
    with_traits(benchmark, starter_traits()["Clarity"])
    editing = Editing(client, benchmark.questions.get())
    editing.press("add-trait:Clarity")
    assert "rubric has a trait of this name" in editing.press("save").text
    editing.data[f"trait-{editing.data['trait'][0]}-name"] = "Own"
    [trait] = editing.save().revision.content.traits
    again = table(benchmark.workspace, export(benchmark, "csv").decode())
    assert (trait.name, rows(again)["q0"].content.traits) == ("Own", (trait,))


def test_each_figure_links_to_the_results_behind_it(client, workspace, owner, provider, connection):
    def answer(asked):
        n = int(asked.text.split()[2])
        said = {"explanation": f"Final answer: 1. {'[1]' * (n > 0)}", "answer": "1"}
        return json.dumps(said | {"confidence": [70, 79, 100, None][n]})

    provider.answer, cites = answer, starter_traits()["Cites a source"]
    benchmark = with_traits(sums(workspace, 4), cites)
    url = verify(benchmark, connection, settings=AnswerSettings(confidence=True)).get_absolute_url()
    links = re.findall(r'href="([^"#]+(?:mark|confidence)=[^"#]+)', client.get(url).text)
    pages = [client.get(html.unescape(link)).context for link in dict.fromkeys(links)]
    assert [(page["chips"][0]["label"], len(page["listed"])) for page in pages] == [
        ("confidence 70% to 80%", 2),
        ("confidence 90% to 100%", 1),
        ("no confidence", 1),
        ("Cites a source: No", 1),
        ("Cites a source: Yes", 3),
    ]
