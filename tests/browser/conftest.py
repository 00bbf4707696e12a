from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.site import Site, visiting
from tests.outside import chromium

expect.set_options(timeout=30_000)


@pytest.fixture
def open_page(owner, client, live_server):
    @contextmanager
    def open_page(url, latency=400):
        with visiting(live_server, client) as site:
            site.page.goto(url)
            site.settle()
            site.add_latency(latency)
            yield site
        assert site.errors == []

    return open_page


@pytest.fixture
def site(studio):
    """A served installation, with Chromium signed in to its first account."""
    executable = chromium()
    server, link = studio.serve()
    # For one test only: Playwright keeps an event loop running, which Django's ORM refuses.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        site = Site(browser.new_page(viewport={"width": 1360, "height": 860}))
        site.sign_up(link)
        yield site
        browser.close()
    assert site.errors == []
    assert "Traceback" not in server.err()
