from playwright.sync_api import expect

from tests.browser.site import Site
from tests.browser.test_members import invited


def joined(site, name, role):
    guest = invited(site, f"{name.lower()}@example.com", role)
    guest.enter({"Name": name, "Password": "a long enough phrase"})
    guest.click("Create account")
    return guest


def test_three_people_take_a_question_from_an_invitation_to_a_revoked_link(site, provider):
    site.connect(provider)
    site.new_benchmark("Sums")
    site.click("Settings")
    site.enter({"Require approval": True})
    site.click("Save this rule")
    site.click("Members")
    bea, cy = joined(site, "Bea", "Curator"), joined(site, "Cy", "Reviewer")

    bea.click("Sums")
    bea.click("New question")
    bea.enter({"Question": "What is 2 + 3?", "Reference answer": "5"})
    bea.add_field(
        "Number", {"Name": "sum", "What the judge should read": "The sum.", "Expected": "5"}
    )
    bea.save()
    bea.sees("someone else must approve it")

    cy.page.reload()
    cy.shot("waiting")
    cy.click("1 question in Sums")
    cy.shot("to-approve")
    cy.click("What is 2 + 3?")
    cy.enter({"New comment": "Is this in base ten?"})
    cy.click("Comment")
    bea.click("Benchmarks")
    bea.click("Cy: Is this in base ten?")
    bea.enter({"Your reply": "It is."})
    bea.click("Reply")
    cy.page.reload()
    cy.sees("It is.")
    cy.shot("discussion")
    cy.click("Resolve")
    cy.click("Approve")
    cy.sees("Approved by Cy")

    bea.click("Sums")
    bea.click("Releases")
    bea.enter({"Name": "Spring", "Notes": "The first."})
    bea.click("Release")
    bea.click("Run this release")
    bea.choose_models()
    bea.start_run()
    bea.sees("release Spring")
    bea.click("Share")
    bea.click("Make a link")
    bea.shot("links")
    outsider = Site(site.page.context.browser.new_page())
    outsider.errors = site.errors
    outsider.page.goto(bea.page.get_by_label("Share link").input_value())
    outsider.sees("1 of 1")
    expect(outsider.page.locator("body")).not_to_contain_text("2 + 3")
    bea.click("Revoke")
    outsider.page.reload()
    outsider.sees("This link does not work")

    site.click("Activity")
    site.sees("Revoked a link to “Run 1”.")
    site.shot("activity")
