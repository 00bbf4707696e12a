"""What a person does on the site, in the words that they see."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.outside import chromium
from tests.provider import KEY


class Site:
    def __init__(self, page):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._note_error)

    def _note_error(self, message):
        # htmx logs these two when newer typing replaces a request, as searches are meant to.
        if message.text.startswith(("htmx:afterRequest", "htmx:sendAbort")):
            return
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.errors.append(message.text)

    def shot(self, name):
        """With SCREENSHOTS set to a folder, keeps a picture of the page there."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.evaluate("scrollTo(0, 0)")
            self.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    def settle(self):
        busy = ".htmx-request, .htmx-swapping, .htmx-settling, form[aria-busy], [data-unseen]"
        expect(self.page.locator(busy)).to_have_count(0)
        self.page.wait_for_load_state()

    def add_latency(self, milliseconds=400):
        session = self.page.context.new_cdp_session(self.page)
        session.send("Network.enable")
        conditions = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        session.send("Network.emulateNetworkConditions", conditions | {"latency": milliseconds})

    def open_tab(self, url):
        tab = Site(self.page.context.new_page())
        tab.page.goto(url)
        return tab

    def click(self, name, within=None):
        scope = within or self.page
        either = scope.get_by_role("button", name=name, exact=True).or_(
            scope.get_by_role("link", name=name, exact=True)
        )
        either.first.click()
        self.settle()

    def press(self, key):
        """Press `key` once the page accepts shortcuts again."""
        self.settle()
        self.page.keyboard.press(key)

    def enter(self, values, within=None):
        for label, value in values.items():
            control = (within or self.page).get_by_label(label, exact=True).first
            if isinstance(value, bool):
                control.set_checked(value)
            elif control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(label=value)
                self.settle()
            else:
                control.fill(value)

    def sees(self, text, within=None):
        expect((within or self.page).get_by_text(text).first).to_be_visible()

    def sign_up(self, link):
        self.page.goto(link)
        self.enter({"Name": "Ada", "Email": "ada@example.com", "Password": "a long enough phrase"})
        self.click("Create account")

    def new_benchmark(self, name):
        self.click("Benchmarks")
        self.click("New benchmark")
        self.enter({"Name": name})
        self.click("Create benchmark")

    def card(self, number):
        return self.page.get_by_role("article", name=f"Field {number}", exact=True)

    def add_field(self, kind, values):
        number = self.page.locator(".field-card").count() + 1
        self.click(kind)
        self.enter(values, self.card(number))
        return self.card(number)

    def save(self, button="Save"):
        with self.page.expect_navigation():
            self.click(button)

    def connect(self, provider):
        self.click("Models")
        self.page.get_by_role("link", name="Other, OpenAI style").click()
        self.enter({"Name": "Lab server", "Address": provider.url, "API key": KEY})
        self.click("Save")

    def choose_models(self, answering="answerer", judge="judge"):
        self.enter({"Model": answering}, self.page.get_by_role("region", name="Answering models"))
        self.enter({"Model": judge}, self.page.get_by_role("region", name="Judges"))

    def start_run(self):
        self.save("Start run")
        self.run_is("Finished")

    def run_is(self, status):
        expect(self.page.get_by_role("heading", level=1)).to_contain_text(status)


@contextmanager
def visiting(live_server, client):
    """This process's site, signed in as the client is. Django's ORM cannot be used inside."""
    cookies = [{"name": n, "value": c.value} for n, c in client.cookies.items() if c.value]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        context = browser.new_context(base_url=live_server.url)
        context.add_cookies([cookie | {"url": live_server.url} for cookie in cookies])
        yield Site(context.new_page())
        browser.close()
