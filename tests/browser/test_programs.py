"""The pages for people who connect programs: tokens, the API's reference, and an application."""

from playwright.sync_api import expect

from tests.provider import KEY


def shots(site, name):
    site.shot(name)
    site.page.emulate_media(color_scheme="dark")
    site.page.set_viewport_size({"width": 390, "height": 800})
    site.shot(f"{name}-phone")
    assert site.page.evaluate("document.documentElement.scrollWidth") <= 390
    site.page.emulate_media(color_scheme="light")
    site.page.set_viewport_size({"width": 1360, "height": 860})


def test_an_application_is_connected_and_a_token_is_tried_in_the_reference(site, provider):
    page, requested = site.page, []
    provider.application = lambda body: {"answer": "Paris", "why": "It is.", "sure": 0.9}
    site.click("Models")
    page.get_by_role("link", name="Your own application").click()
    site.enter({"Name": "Help desk", "Address": f"{provider.root}/ask/", "API key": KEY})
    site.enter({"Explanation's path": "why", "Confidence's path": "sure"})
    site.save()
    site.click("Test")
    site.sees("with a confidence of 90%")
    shots(site, "application")

    page.get_by_title("Account").click()
    site.click("API tokens")
    site.enter({"Name": "Nightly CI", "Read only": True})
    site.click("Make a token")
    secret = page.get_by_label("Token", exact=True).input_value()
    shots(site, "tokens")

    page.on("request", lambda request: requested.append(request.url))
    site.click("API reference")
    site.click("Authorize")
    page.locator(".modal-ux input").fill(secret)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()
    page.locator('[data-path="/api/v1/benchmarks/{benchmark_id}/templates"]').last.click()
    page.get_by_role("tab", name="Schema").first.click()
    page.locator('[data-path="/api/v1/connections"]').click()
    operation = page.locator("[id$=list_connections]")
    site.click("Try it out", operation)
    site.click("Execute", operation)
    expect(operation.locator(".live-responses-table")).to_contain_text("Help desk")
    site.shot("reference")
    assert {url.split("/")[2] for url in requested} == {page.url.split("/")[2]}
