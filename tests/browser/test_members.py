import pytest
from playwright.sync_api import expect

from tests.browser.site import Site


@pytest.fixture
def studio(studio, identity):
    studio.environment |= identity.environment
    return studio


def invited(site, email, role):
    """A second browser, at the link that the owner made."""
    site.enter({"Email": email, "Role": role})
    site.click("Invite")
    guest = Site(site.page.context.browser.new_page())
    guest.errors = site.errors
    guest.page.goto(site.page.get_by_label("Invitation link").input_value())
    return guest


def test_two_people_join_and_one_is_named_in_a_benchmark(site, identity):
    site.new_benchmark("Held out")
    site.click("Members")
    bea = invited(site, "bea@example.com", "Curator")
    bea.shot("join")
    bea.enter({"Name": "Bea", "Password": "a long enough phrase"})
    bea.click("Create account")
    bea.sees("Held out")
    cy = invited(site, "cy@example.com", "Viewer")
    site.shot("members")
    identity.knows("cy")
    cy.click("Continue with Campus ID")
    cy.sees("Held out")

    bea.click("Held out")
    bea.click("Access")
    bea.enter({"Named members only": True})
    bea.click("Save")
    bea.shot("audience")
    cy.page.reload()
    cy.sees("There are no benchmarks yet")

    bea.page.get_by_title("Account").click()
    bea.click("Sign out")
    bea.shot("sign-in")
    bea.enter({"Email": "bea@example.com", "Password": "a long enough phrase"})
    bea.click("Sign in")
    bea.sees("Named members")

    site.page.get_by_title("Switch workspace").click()
    site.click("New workspace")
    site.enter({"Name": "Chemistry"})
    site.click("Create workspace")
    expect(site.page.get_by_title("Switch workspace")).to_have_text("Chemistry")
