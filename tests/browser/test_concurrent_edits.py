"""Two tabs edit one question or rubric, with 400 ms of latency."""

from django.urls import reverse
from playwright.sync_api import expect

from studio.models import Question
from studio.models.releases import rubric_in
from tests.browser.site import visiting
from tests.browser.test_accessibility import faults_of
from tests.builders import field, one_question, sums
from tests.engine.test_traits import TRAITS, with_traits
from tests.outside import axe_core


def test_edits_merge_and_only_a_choice_resolves_a_conflict(workspace, owner, client, live_server):
    names = [f"part{index}" for index in range(12)]
    benchmark = one_question(workspace, list(map(field, names)), dict.fromkeys(names, "1"))
    url = benchmark.questions.get().get_absolute_url()
    with visiting(live_server, client) as site:
        page = site.page
        page.goto(url)
        other = site.open_tab(url)
        site.add_latency()
        other.enter({"Reference answer": "Theirs"})
        other.save()
        site.enter({"Weight": "3"}, site.card(12))
        with page.expect_navigation():
            page.keyboard.press("Control+s")
            page.keyboard.press("Control+s")
        site.sees("Your changes are merged")
        expect(page.get_by_label("Reference answer", exact=True)).to_have_value("Theirs")

        other.enter({"Question": "What is one plus one, in base two?"})
        other.save()
        site.enter({"Question": "What is one plus one, in base ten?"})
        site.enter({"Weight": "5"}, site.card(11))
        conflict = page.locator("[data-conflict]")
        for repeat_save in (
            lambda: site.press("Control+s"),
            lambda: site.press("Control+s"),
            page.get_by_role("button", name="Save", exact=True).dblclick,
        ):
            with page.expect_response(lambda r: "action=save" in (r.request.post_data or "")):
                repeat_save()
            site.settle()
            expect(conflict).to_be_in_viewport(ratio=1)
        expect(conflict).to_contain_text("What is one plus one, in base two?")
        site.shot("conflict")
        site.enter({"Keep theirs": True})
        site.save("Save with this choice")
    question = Question.objects.get()
    weights = [field.weight for field in question.template.revision.content.fields]
    assert (question.text[-4:], question.reference, weights[-2:]) == ("two?", "Theirs", [5, 3])
    assert site.errors == []


def test_rubric_conflict_needs_a_choice(workspace, owner, client, live_server):
    benchmark = with_traits(sums(workspace), TRAITS[0])
    with visiting(live_server, client) as site:
        site.page.goto(reverse("rubric", args=[benchmark.id]))
        other = site.open_tab(site.page.url)
        site.add_latency()
        other.enter({"Highest": "7", "What it measures": "Theirs."})
        other.save()
        site.enter({"Highest": "8"})
        site.page.get_by_role("button", name="Save", exact=True).dblclick()
        expect(site.page.locator("[data-conflict]")).to_be_in_viewport()
        site.enter({"Keep mine": True})
        site.shot("rubric-conflict")
        site.save()
    [trait] = rubric_in(benchmark).traits
    assert (trait.max, trait.description, site.errors) == (8, "Theirs.", [])


def test_shared_change_is_announced_and_undone_for_all(workspace, owner, client, live_server):
    benchmark = sums(workspace, 198)
    url = benchmark.questions.get(key="q0").get_absolute_url()
    with visiting(live_server, client) as site:
        site.page.goto(url)
        site.add_latency()
        site.add_field("Number", {"What the judge should read": "The carry.", "Expected": "0"})
        site.press("Control+s")
        expect(site.page.locator("[data-conflict]")).to_be_in_viewport()
        site.sees("turns 197 other questions into drafts")
        site.shot("shared-change")
        site.save("Save for all 198 questions")
        site.sees("This made drafts of 197 other questions.")
        site.shot("shared-change-saved")
        site.save("Undo for all")
        site.sees("restored for all their questions")
        site.shot("shared-change-history")
    assert (benchmark.live_questions().ready().count(), site.errors) == (198, [])


def test_conflict_in_a_grid_row_is_accessible(workspace, owner, client, live_server):
    benchmark = sums(workspace, 2)
    editor_url = benchmark.questions.get(key="q0").get_absolute_url()
    with visiting(live_server, client) as site:
        site.page.goto(benchmark.get_absolute_url())
        site.click("Edit here")
        other = site.open_tab(editor_url)
        other.enter({"Question": "What is zero plus one, as a numeral?"})
        other.save()
        site.enter({"Question": "What is zero plus one, in words?"})
        site.press("Control+Enter")
        expect(site.page.locator("[data-conflict]")).to_be_focused()
        assert faults_of(site, "row-conflict", axe_core()) == []
