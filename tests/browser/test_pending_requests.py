"""Clicks and keystrokes that happen while a request is pending, and values that a redraw hides."""

from django.urls import reverse
from playwright.sync_api import expect

from tests.builders import sums

# Types at the moment when the old page has started to navigate, which has no Playwright event.
TYPE_DURING_NAVIGATION = """addEventListener("beforeunload", () =>
    setTimeout(() => document.execCommand("insertText", false, " later")))"""


def test_clicks_on_buttons_that_a_redraw_replaces_are_replayed(workspace, open_page):
    with open_page(reverse("new-question", args=[sums(workspace).id])) as site:
        for kind in ("Number", "Date", "List"):
            site.page.get_by_role("button", name=kind, exact=True).click()
        expect(site.page.locator(".field-card")).to_have_count(3)


def test_press_and_release_across_a_redraw_is_a_click(workspace, open_page):
    with open_page(sums(workspace).questions.get().get_absolute_url()) as site:
        button = site.page.get_by_role("button", name="Duplicate")
        site.page.get_by_label("Check", exact=True).select_option(label="Is close to a number")
        button.hover()
        site.page.mouse.down()
        site.settle()
        button.hover()
        site.page.mouse.up()
        expect(site.page.locator(".field-card")).to_have_count(2)


def test_text_typed_until_the_next_page_loads_is_kept(workspace, open_page):
    with open_page(sums(workspace).questions.get().get_absolute_url()) as site:
        site.enter({"Tags": "saved"})
        site.page.evaluate(TYPE_DURING_NAVIGATION)
        with site.page.expect_navigation():
            site.press("Control+s")
        site.page.keyboard.type(" still")
        expect(site.page.get_by_label("Tags")).to_have_value("saved later still")


def test_rejection_does_not_move_the_focus_while_typing(workspace, open_page):
    with open_page(sums(workspace).questions.get().get_absolute_url()) as site:
        site.enter({"Question": "", "Tags": "one"})
        site.press("Control+s")
        site.page.keyboard.insert_text(" two")
        site.sees("Nothing is saved yet")
        site.page.keyboard.type(" three")
        expect(site.page.get_by_label("Tags")).to_have_value("one two three")


def test_comment_box_keeps_only_the_text_typed_after_posting(workspace, open_page):
    with open_page(sums(workspace).questions.get().get_absolute_url()) as site:
        site.enter({"New comment": "First."})
        site.press("Control+Enter")
        site.page.keyboard.insert_text("Second.")
        expect(site.page.locator(".thread")).to_contain_text("First.")
        expect(site.page.get_by_label("New comment")).to_have_value("Second.")


def test_pass_rule_survives_a_change_of_mode(workspace, open_page):
    mode, at_least = "To pass, it takes", "At least a number of these"
    with open_page(reverse("new-question", args=[sums(workspace).id]), latency=0) as site:
        for kind in ("Number", "Date"):
            site.click(kind)
        rule = site.page.get_by_role("region", name="Pass rule")
        checkboxes = rule.get_by_role("checkbox")
        site.enter({mode: at_least, "How many": "2"})
        site.click("Add a group")
        checkboxes.first.uncheck()
        checkboxes.last.check()
        for other_mode in ("Every field", "Any of these"):
            site.enter({mode: other_mode})
            site.enter({mode: at_least})
            assert [box.is_checked() for box in checkboxes.all()] == [False, True, False, True]
            expect(rule.get_by_label("How many")).to_have_value("2")
