"""A request that fails says why, and what was typed can be sent again."""

from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.urls import reverse
from playwright.sync_api import expect

from studio import access
from studio.models import Benchmark, Question
from tests.browser.site import visiting
from tests.builders import sums

PASSWORD = "a long enough phrase"


def test_no_failure_loses_what_was_typed(workspace, owner, client, live_server, monkeypatch):
    owner.set_password(PASSWORD)
    owner.save()
    client.force_login(owner)
    benchmark = sums(workspace)

    @contextmanager
    def raising(error):
        def load(*arguments, **options):
            raise error

        with monkeypatch.context() as patch:
            patch.setattr(access, "benchmark", load)
            yield

    def meets_every_failure(site, label):
        page, context = site.page, site.page.context
        failure = page.locator("#failure")

        def is_told(sentence):
            site.click("Save")
            expect(failure).to_contain_text(sentence)
            expect(page.get_by_role("textbox", name=label, exact=True)).to_have_value("Typed")

        site.enter({label: "Typed"})
        context.set_offline(True)
        is_told("You are offline.")
        context.set_offline(False)
        with raising(RuntimeError()):
            is_told("The server met a fault.")
        with raising(PermissionDenied("That takes the curator role.")):
            is_told("That takes the curator role.")
        page.route("**", lambda route: route.abort("connectionrefused"))
        is_told("The server cannot be reached.")
        page.unroute("**")
        context.clear_cookies(name="studio_session")
        is_told("You are signed out.")

        with context.expect_page() as opened:
            site.click("Sign in again")
        tab = opened.value
        site.enter({"Email": owner.email, "Password": PASSWORD}, tab)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        tab.close()
        site.save()
        site.sees("Saved")
        expect(failure).to_be_hidden()

    with visiting(live_server, client) as site:
        # The first is an ordinary form, and htmx sends the second.
        for route, label in (("benchmark-settings", "Description"), ("new-question", "Question")):
            site.page.goto(reverse(route, args=[benchmark.id]))
            meets_every_failure(site, label)
    assert Benchmark.objects.get().description == "Typed"
    assert Question.objects.filter(text="Typed").count() == 1
