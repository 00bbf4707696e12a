"""What holds for every form, with 400 ms of latency: nothing is sent twice, and nothing is lost."""

import pytest
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect

from studio.actions import members
from studio.actions.many_questions import Many
from studio.models import Question, Role
from tests.browser.site import visiting
from tests.builders import field, member, one_question, sums, verify
from tests.provider import KEY
from verification.models import Connection, Review, Run


def get_button(site, name):
    return site.page.get_by_role("button", name=name, exact=True)


def test_double_click_creates_one_question(workspace, open_page):
    with open_page(reverse("new-question", args=[sums(workspace).id])) as site:
        site.enter({"Question": "Once?"})
        with site.page.expect_navigation():
            get_button(site, "Save").dblclick(delay=100)
    assert Question.objects.filter(text="Once?").count() == 1


def test_retry_after_a_lost_response_creates_one_question(workspace, open_page):
    def lose_response(route):
        route.fetch()
        route.abort()

    with open_page(reverse("new-question", args=[sums(workspace).id])) as site:
        site.enter({"Question": "Once?"})
        site.page.route("**/new/", lose_response)
        site.click("Save")
        site.sees("The server cannot be reached.")
        assert {error.partition(",")[0] for error in site.errors} == {"htmx:sendError"}
        site.errors.clear()
        site.page.unroute("**/new/")
        site.save()
    assert Question.objects.filter(text="Once?").count() == 1


def test_only_start_starts_a_run_and_only_one(workspace, connection, open_page):
    with open_page(reverse("launch", args=[sums(workspace).id])) as site:
        submissions = []
        site.page.on("request", lambda request: submissions.append(request.post_data or ""))
        site.choose_models()
        site.page.keyboard.press("Enter")
        site.page.keyboard.press("Control+Enter")
        site.settle()
        assert not any("submission_token" in body for body in submissions)
        with site.page.expect_navigation():
            get_button(site, "Start run").dblclick(delay=100)
    assert Run.objects.count() == 1


@pytest.mark.parametrize("latency", [0, 400])
def test_second_tap_gives_no_verdict_on_an_unseen_response(
    workspace, connection, open_page, latency
):
    run = verify(sums(workspace, 12), connection)
    with open_page(reverse("review", args=[run.id]), latency) as site:
        site.enter({"Responses": "10"})
        with site.page.expect_navigation():
            site.press("Enter")
        site.sees("0 of 10 reviews done")
        # The second tap comes at the worst moment: as soon as the next response is on the screen.
        site.page.evaluate("""document.addEventListener("htmx:afterSettle", () => setTimeout(() =>
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "p", bubbles: true}))
        ), {once: true})""")
        site.press("P")  # As with Caps Lock.
        site.page.keyboard.press("p")
        site.sees("1 of 10 reviews done")
        site.settle()
        site.page.get_by_role("button", name="Pass").dblclick(delay=100)
        site.sees("2 of 10 reviews done")
        site.settle()
    assert Review.objects.count() == 2


def test_comment_is_posted_or_stays(workspace, open_page):
    with open_page(sums(workspace).questions.get().get_absolute_url()) as site:
        box = site.page.get_by_label("New comment")
        site.enter({"Tags": "unsaved", "New comment": "Posted."})
        site.press("Control+Enter")
        expect(site.page.locator(".thread")).to_contain_text("Posted.")
        expect(box).to_have_value("")
        expect(site.page.get_by_text("Saved.")).to_have_count(0)
        box.fill("Not yet posted.")
        site.save()
        site.sees("Saved.")
        expect(box).to_have_value("Not yet posted.")
    assert Question.objects.get().tag_list == ["unsaved"]


def test_grid_saves_the_focused_row_and_keeps_open_edits(workspace, open_page):
    benchmark = sums(workspace, 3)
    with open_page(benchmark.get_absolute_url()) as site:
        rows = site.page.locator("tr.editing")
        for index, text in enumerate(["First, edited", "Second, edited"]):
            site.click("Edit here")
            site.enter({"Question": text}, rows.nth(index))
        site.press("Control+Enter")
        expect(site.page.get_by_role("link", name="Second, edited")).to_be_visible()
        site.enter({"Search questions": "2 + 1"})
        expect(site.page.get_by_role("link", name="Second, edited")).to_have_count(0)
        expect(rows.get_by_label("Question", exact=True)).to_have_value("First, edited")
        site.click("Save")
        expect(site.page.get_by_role("link", name="First, edited")).to_be_visible()
    assert [q.text for q in benchmark.live_questions()[:2]] == ["First, edited", "Second, edited"]


def test_unticked_rows_leave_a_selection_of_all(workspace, open_page):
    benchmark = sums(workspace, 55)
    with open_page(benchmark.get_absolute_url()) as site:
        site.enter({"Select question q0": True, "All 55 that match": True})
        site.enter({"Select question q1": False, "Select question q2": False})
        site.sees("53 selected")
        site.shot("grid-selection")
        site.save("Delete")
        site.sees("Deleted 53 questions.")
    assert [question.key for question in benchmark.live_questions()] == ["q1", "q2"]


def test_typing_and_clicks_during_a_redraw_are_kept(workspace, open_page):
    answers = ["USA", "United States", "America"]
    benchmark = one_question(workspace, [field("answer", "text", "OneOf")], {"answer": answers})
    with open_page(benchmark.questions.get().get_absolute_url()) as site:
        check = site.page.get_by_label("Check", exact=True)
        description = site.page.get_by_label("What the judge should read")
        description.fill("")
        check.select_option("ExactMatch")
        description.press_sequentially("The country that is named.", delay=40)
        expect(site.page.get_by_label("Expected", exact=True)).to_have_value("\n".join(answers))
        expect(description).to_have_value("The country that is named.")
        check.select_option("OneOf")
        with site.page.expect_navigation():
            get_button(site, "Save").click()
    question = Question.objects.get()
    assert question.revision.content.expected == {"answer": answers}
    assert question.template.revision.content.fields[0].description == "The country that is named."


@pytest.mark.parametrize("latency", [0, 400])
def test_first_click_applies_a_template_right_after_typing(workspace, open_page, latency):
    benchmark = sums(workspace, 2)
    with open_page(benchmark.get_absolute_url(), latency) as site:
        site.enter({"Select this page": True})
        site.click("Apply a template")
        site.enter({"Expected answer": "The same for all"})
        site.page.get_by_label("Expected answer, for all").press_sequentially("same")
        get_button(site, "Apply").click(delay=200)
        site.sees("Applied it to 2 questions.")
    expected_values = [q.revision.content.expected["answer"] for q in Question.objects.all()]
    assert expected_values == [["same"], ["same"]]


def test_approving_needs_edits_saved_or_discarded(workspace, open_page):
    question = sums(workspace).questions.get()
    Many(question.benchmark, [question.pk], member(workspace, Role.CURATOR, "bob")).ask_for_review()
    with open_page(question.get_absolute_url()) as site:
        site.enter({"Question": "Unsaved?"})
        site.click("Approve")
        site.sees("Save or discard your edits first.")
        site.save("Discard my edits")
        site.sees("Waits for approval.")
        site.save("Approve")
        site.sees("Approved by")
    assert Question.objects.get().text == question.text


def test_leaving_any_edited_form_asks_first(workspace, open_page):
    with open_page(reverse("benchmark-settings", args=[sums(workspace).id])) as site:
        site.page.get_by_label("Description").press_sequentially("Typed")
        with site.page.expect_event("dialog") as dialog:
            site.page.evaluate("setTimeout(() => location.reload())")
        assert dialog.value.type == "beforeunload"
        dialog.value.dismiss()


def test_key_survives_a_validation_error_without_being_rendered(workspace, provider, open_page):
    with open_page(reverse("connections", args=[workspace.slug])) as site:
        site.page.get_by_role("link", name="Other, OpenAI style").click()
        site.enter({"Name": "", "Address": provider.url, "API key": KEY})
        with site.page.expect_response(
            lambda response: response.request.method == "POST"
        ) as posted:
            site.click("Save")
        site.sees("This field is required.")
        assert KEY not in posted.value.text() + site.page.content()
        expect(site.page.get_by_label("API key")).to_have_value(KEY)
        site.enter({"Name": "Lab"})
        site.save()
    assert Connection.objects.get().encrypted_key


def test_sign_in_form_keeps_its_input(workspace, owner, open_page):
    owner.set_password("a long enough phrase")
    owner.save()
    with open_page(reverse("account_login")) as site:
        site.enter({"Email": "typo@example.com", "Password": "a long enough phrase"})
        site.page.route("**", lambda route: route.abort())
        site.click("Sign in")
        site.sees("The server cannot be reached.")
        site.page.unroute("**")
        site.click("Sign in")
        site.sees("do not match an account")
        site.enter({"Email": owner.email})
        site.save("Sign in")
        site.sees("New benchmark")


def assert_account_form_keeps_input(site, values):
    site.enter(values)
    site.click("Create account")
    site.sees("This password is too short.")
    for label, value in values.items():
        expect(site.page.get_by_label(label, exact=True)).to_have_value(value)


def test_setup_form_keeps_its_input(studio, live_server, client):
    _, link = studio.serve()
    with visiting(live_server, client) as site:
        site.page.goto(link)
        values = {"Name": "Ada", "Email": "ada@example.com", "Password": "x7q"}
        assert_account_form_keeps_input(site, values)


def test_join_form_keeps_its_input(workspace, owner, live_server):
    token = members.invite(workspace, "bo@example.com", Role.CURATOR, owner)
    with visiting(live_server, Client()) as site:
        site.page.goto(reverse("join", args=[token]))
        assert_account_form_keeps_input(site, {"Name": "Bo", "Password": "x7q"})
