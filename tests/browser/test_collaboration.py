"""The review card, queues, the name picker and share links, with 400 ms of latency."""

import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from studio.actions import approvals
from studio.models import Role
from tests.browser.site import visiting
from tests.builders import member, results, sums
from tests.marked import plant
from tests.pages.test_approvals import edit, fresh
from tests.review.scenes import recorded_run
from verification.actions.links import create_link
from verification.models import Comment, Notice, Review
from verification.review.queues import start_queue
from verification.review.seats import standing_reviews

CAUSE = "Cause, if you differ from the judge"


@pytest.mark.parametrize("button", ["Save", "Next"])
def test_details_entered_after_the_verdict_are_saved(workspace, owner, client, live_server, button):
    first, second = (r.get_absolute_url() for r in results(recorded_run(workspace, 2, unread=[0])))
    with visiting(live_server, client) as site:
        site.page.goto(first)
        site.add_latency()
        card = site.page.get_by_role("region", name="Reviews")
        card.get_by_role("button", name="Pass").dblclick()
        site.sees("Your review is saved.", card)
        site.enter({CAUSE: "The judge misread", "Note": "It says 100."}, card)
        site.shot("review-card")
        site.click(button)
        if button == "Next":
            site.page.wait_for_url(re.compile(second))
            site.page.goto(first)
        expect(card.locator(".said").first).to_contain_text("The judge misread. It says 100.")
        site.click("Fail", card)
        expect(card.get_by_label(CAUSE)).to_have_value("")
        assert site.errors == []
    assert list(Review.objects.order_by("id").values_list("passed", "cause", "note")) == [
        (True, "", ""),
        (True, "misread", "It says 100."),
        (False, "", "It says 100."),
    ]


def test_note_typed_while_the_verdict_is_in_flight_is_saved(workspace, owner, client, live_server):
    first, second = (r.get_absolute_url() for r in results(recorded_run(workspace, 2)))
    with visiting(live_server, client) as site:
        site.page.goto(first)
        site.add_latency()
        card = site.page.get_by_role("region", name="Reviews")
        card.get_by_text("Cause, corrected values and note").click()
        card.get_by_role("button", name="Fail").click()
        card.get_by_label("Note").fill("Typed at once.")
        site.page.get_by_role("link", name="Next").click()
        site.page.wait_for_url(re.compile(second))
    assert list(standing_reviews().values_list("passed", "note")) == [(False, "Typed at once.")]


def test_second_tab_and_back_button_keep_a_blind_answer(workspace, owner, client, live_server):
    url = start_queue(recorded_run(workspace, 1), "audit", 1, owner).get_absolute_url()
    with visiting(live_server, client) as site:
        site.page.goto(url)
        stale_tab = site.open_tab(url)
        site.add_latency()
        site.click("Pass p")
        site.click("See how the judge did q")
        site.page.go_back()
        site.sees("This queue is done")
        stale_tab.click("Fail f")
        stale_tab.sees("You have answered this already.")
        stale_tab.shot("stale-verdict")
    assert list(Review.objects.values_list("passed", "blind")) == [(True, True)]


def test_name_picker_inserts_a_name_by_keyboard_or_mouse(workspace, owner, client, live_server):
    people = [member(workspace, Role.REVIEWER, name) for name in ("bea", "ben", "cy")]
    people[1].name = "Ben <b>Okri</b>"
    people[1].save()
    url = results(recorded_run(workspace, 1))[0].get_absolute_url()
    with visiting(live_server, client) as site:
        page = site.page
        page.goto(url)
        site.add_latency()
        box, options = page.get_by_label("New comment"), page.locator("#mention-picker li")
        box.press_sequentially("me@b")
        expect(options).to_have_count(0)
        box.press_sequentially(" @b")
        expect(options).to_have_text(["Bea", "Ben <b>Okri</b>"])
        box.press("ArrowDown")
        site.shot("name-picker")
        box.press("Enter")
        box.press_sequentially("and @")
        page.get_by_role("option", name="Cy").click()
        box.press_sequentially("and @Bae")
        box.press("Control+Enter")
        site.sees("nobody who can see this benchmark is called @bae")
        site.shot("unknown-name")
        assert site.errors == []
    assert Comment.objects.get().text == "me@b @Ben <b>Okri</b> and @Cy and @Bae"
    assert {notice.user for notice in Notice.objects.all()} == set(people[1:])


def test_last_two_editors_approve_jointly(workspace, owner, client, live_server):
    bea = member(workspace, Role.CURATOR, "bea")
    approvals.require_approval(sums(workspace), True, owner)
    for user in (owner, bea):
        edit(user, reference=f"By {user}")
    approvals.approve(fresh(), fresh().state, bea, jointly=True)
    url = fresh().get_absolute_url()
    with visiting(live_server, client) as site:
        site.page.goto("/")
        site.sees("To approve jointly")
        site.page.goto(url)
        site.add_latency()
        site.shot("joint-approval")
        site.save("Approve jointly")
        site.sees("Approved jointly by Ada and Bea")


def test_share_levels_render_for_a_visitor(
    workspace, owner, client, provider, connection, live_server
):
    release, run = plant(workspace, provider, connection, owner, lambda name: f"text_{name}")
    shown_by_level = {"totals": "text_benchmark", "questions": "text_question"}
    shown_by_level["answers"] = "text_reference"
    urls = {
        (kind, level): reverse("shared", args=[create_link(subject, owner, level)[1]])
        for kind, subject in (("run", run), ("release", release))
        for level in shown_by_level
    }
    client.logout()
    texts = list(shown_by_level.values())
    with visiting(live_server, client) as site:
        site.add_latency()
        for (kind, level), url in urls.items():
            site.page.goto(url)
            site.shot(f"shared-{kind}-{level}")
            body = site.page.inner_text("body")
            expected = texts[: texts.index(shown_by_level[level]) + 1]
            assert [text for text in texts if text in body] == expected
        assert site.errors == []
