"""Markup in every text, on every page."""

from tests.browser.screens import every_page
from tests.browser.site import visiting

# It would make an element, or an attribute, in whichever context it was not escaped for.
MARKUP = """<br data-x>" data-x="' data-x='</title></textarea><br data-x>[a](javascript:1)"""
ESCAPED = "[data-x], a[href^='javascript' i]"


def test_markup_stays_text_on_every_page(workspace, owner, client, provider, live_server):
    places = set()

    def mark(place):
        places.add(place)
        return f"{place}{MARKUP}"

    urls, shown = every_page(workspace, provider, owner, client, mark), ""
    with visiting(live_server, client) as site:
        for url in urls:
            site.page.goto(url)
            site.settle()
            assert (url, site.page.locator(ESCAPED).count(), site.errors) == (url, 0, [])
            shown += site.page.evaluate("document.documentElement.textContent")
    # Or the test would pass for never having met it. A search shows in an input alone.
    assert {place for place in places if f"{place}<br data-x>" not in shown} == {"search"}
