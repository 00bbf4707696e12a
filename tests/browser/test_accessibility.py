"""Every screen, light and dark, on a laptop and a phone. And the keyboard."""

from django.urls import reverse
from playwright.sync_api import expect

from tests.browser.screens import every_page, kind_of
from tests.browser.site import visiting
from tests.builders import sums
from tests.outside import axe_core

LAPTOP, PHONE = {"width": 1360, "height": 860}, {"width": 375, "height": 740}
FAULTS = """async (options) => {
  const quick = { preload: false, resultTypes: ["violations"] };
  const { violations } = await axe.run({ ...quick, ...options });
  return violations
    .filter((rule) => ["serious", "critical"].includes(rule.impact))
    .map((rule) => `${rule.id}: ${rule.nodes[0].html.slice(0, 200)}`);
}"""
STOP_POLLING = "addEventListener('htmx:beforeRequest', (event) => event.preventDefault())"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# Each is drawn by the same template as another.
ALIKE = {"account_reset_password_done", "benchmark-activity", "import-questions", "new-question"}


def long_word(place):
    return place + "W" * 45


def faults_of(site, name, axe):
    """Only the rules that a colour scheme or a width can change are run again."""
    page = site.page
    page.evaluate(STOP_POLLING)
    site.settle()
    page.evaluate(axe)
    found = page.evaluate(FAULTS, {})
    site.shot(f"screen-{name}")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    found += page.evaluate(FAULTS, {"runOnly": rules})
    if page.evaluate(OVERFLOW):
        found.append("It scrolls sideways on a phone.")
    site.shot(f"phone-{name}")
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(LAPTOP)
    return [f"{name}: {fault}" for fault in found]


def test_no_screen_has_a_serious_fault(workspace, owner, client, provider, live_server):
    axe, screens, faults = axe_core(), {}, []
    found = every_page(workspace, provider, owner, client, long_word, follow=False)
    for url, html in found.items():
        name, *filters = kind_of(url)
        if "<html" in html and "q" not in filters and name not in ALIKE:
            screens["-".join([name, *filters])] = url
    assert {"question", "run", "result", "turn", "review-import", "shared"} <= screens.keys()
    screens |= {"missing": "/nowhere/", "account_login": reverse("account_login")}
    with visiting(live_server, client) as site:
        site.page.set_viewport_size(LAPTOP)
        for name, url in screens.items():
            if name == "account_login":
                site.page.context.clear_cookies()
            site.page.goto(url)
            site.settle()
            if name == "api-reference":
                site.sees("/api/v1/benchmarks")
            faults += faults_of(site, name, axe)
    assert not faults, "\n".join(faults)


def test_the_keyboard_never_loses_its_place(workspace, owner, client, live_server):
    benchmark = sums(workspace, 2)
    editor = benchmark.questions.first().get_absolute_url()
    with visiting(live_server, client) as site:
        page = site.page
        focused = page.locator(":focus")

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)
                site.settle()

        page.goto(benchmark.get_absolute_url())
        press("Tab", "Enter", "Tab")
        expect(focused).to_have_text("New run")

        page.locator("summary", has_text="Export").focus()
        press("Enter", "Tab")
        expect(focused).to_have_text("As XLSX")
        press("Escape")
        expect(focused).to_have_text("Export")
        press("Enter", "Shift+Tab")
        expect(page.locator(".menu[open]")).to_have_count(0)

        pencil = page.get_by_role("button", name="Edit here").first
        pencil.press("Enter")
        page.get_by_role("button", name="Cancel").press("Enter")
        expect(pencil).to_be_focused()

        page.goto(editor)
        site.click("Duplicate")
        site.card(2).wait_for()
        site.card(1).get_by_role("button", name="Remove").press("Enter")
        expect(page.locator(".field-card")).to_have_count(1)
        expect(site.card(1).locator(":focus")).to_have_count(1)
    assert site.errors == []
