"""`python -m tests.browser.pictures` follows the tutorial, and retakes docs/images."""

import csv
import os
import re
import tempfile
from pathlib import Path

import django
from playwright.sync_api import expect, sync_playwright

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.browser.site import Site  # noqa: E402
from tests.installation import Installation  # noqa: E402
from tests.outside import chromium  # noqa: E402
from tests.provider import Provider, grade  # noqa: E402

DOCS = Path(__file__).resolve().parents[2] / "docs"
TABLE = re.search(r"```csv\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)[1]
ANSWERS = {row["question"]: row["answer"] for row in csv.DictReader(TABLE.splitlines())}
MISTAKES = {
    "large-model": {"Jupiter": "Saturn"},
    "small-model": {"Jupiter": "Mars", "Titan": "Europa", "Venus": "Mercury", "Nitrogen": "Oxygen"},
}


def answer(asked):
    right = ANSWERS[asked.text]
    return f"{MISTAKES[asked.model].get(right, right)}."


def judge(asked):
    right = next(right for question, right in ANSWERS.items() if question in asked.text)
    return grade(right in asked.response, asked.response.rstrip("."))


def picture(site, name, height, width=1200):
    site.page.set_viewport_size({"width": width, "height": height})
    site.page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    site.page.mouse.move(0, 0)
    site.settle()
    site.page.screenshot(path=DOCS / "images" / f"{name}.png")


def run_the_example(site):
    site.click("Run the example")
    site.run_is("Finished")
    site.sees("Export 27 results")
    picture(site, "dashboard", 760)
    site.page.goto(site.page.url + "?outcome=failed")
    site.page.get_by_role("link", name="At what temperature").first.click()
    site.sees("Nobody has reviewed")
    picture(site, "result", 760)
    site.click("Edit the question")
    site.enter({"A response to try": "Thinner air brings it down a little.\nAnswer: 78 °C"})
    expect(site.page.locator("#bench-result .response")).to_contain_text("78")
    picture(site, "editor", 820, 1400)


def import_the_table(site):
    site.click("Benchmarks")
    site.click("Import a file")
    site.enter({"Or paste cells": TABLE})
    site.click("Continue")
    site.enter({"Name": "School science"})
    picture(site, "import", 700)
    site.click("Import 12 questions")


def review_and_release(site, colleague):
    questions = site.page.url
    site.click("Members")
    site.enter({"Email": "bo@example.com", "Role": "Reviewer"})
    site.click("Invite")
    colleague.page.goto(site.page.get_by_label("Invitation link").input_value())
    site.page.goto(questions + "settings/")
    site.enter({"Require approval": True})
    site.click("Save this rule")
    site.click("Questions")
    site.enter({"Select this page": True})
    site.click("Ask for review")

    colleague.enter({"Name": "Bo", "Password": "another long phrase"})
    colleague.click("Create account")
    colleague.click("12 questions in School science")
    colleague.enter({"Select this page": True})
    picture(colleague, "approval", 480)
    colleague.click("Approve")
    colleague.sees("Approved 12 questions.")
    site.click("Releases")
    site.click("Release")


def compare(site, provider):
    release = site.page.url
    site.connect(provider)
    site.page.goto(release)
    site.click("Run this release")
    site.choose_models("large-model")
    site.click("Add a model")
    answering = site.page.get_by_role("region", name="Answering models")
    answering.get_by_label("Model", exact=True).last.fill("small-model")
    expect(site.page.locator("#forecast")).to_contain_text("48")
    site.start_run()
    site.click("Compare")
    picture(site, "compare", 700)


def main():
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        studio, provider = Installation(Path(folder)), Provider()
        provider.answer, provider.judge = answer, judge
        try:
            browser = playwright.chromium.launch(executable_path=chromium())
            site, colleague = (Site(browser.new_page(device_scale_factor=1.25)) for _ in "ab")
            site.sign_up(studio.serve()[1])
            run_the_example(site)
            import_the_table(site)
            review_and_release(site, colleague)
            compare(site, provider)
        finally:
            studio.close()
            provider.close()


if __name__ == "__main__":
    main()
