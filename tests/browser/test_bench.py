"""A template's mistake is caught and fixed before any run is paid for."""

import json
import re

from playwright.sync_api import expect

from tests.browser.test_main_job import enter_field
from tests.builders import sums_csv, wait_until
from tests.five_questions import five_questions
from tests.provider import judgement

RIGHT = "They carry messenger RNA into cells, which build the spike protein. Antibodies follow."
WRONG = "They carry a weakened virus into cells, which build the spike protein. Antibodies follow."
YEAR = {"name": "year", "type": "number", "description": "The year.", "expected": ["1928"]}
DRAFT = json.dumps({"fields": [YEAR], "right_response": "In 1928.", "wrong_response": "In 1945."})


def read_vaccine(asked):
    carrier = re.search("messenger RNA|mRNA|weakened virus", asked.response)[0]
    return judgement(
        delivery_mechanism=(carrier, carrier),
        target_protein=("spike protein", "spike protein"),
        mentions_immune_response=(re.search("(?i)antibodies", asked.response)[0], True),
    )


def start(site, provider):
    site.connect(provider)
    site.new_benchmark("Biomedical facts")
    site.click("New question")
    return site.page.get_by_role("complementary", name="Test bench")


def test_the_vaccine_template_is_caught_and_fixed_on_the_bench(site, provider):
    provider.answer, provider.judge = RIGHT, read_vaccine
    bench = start(site, provider)
    verdict, pins = (bench.get_by_role("region", name=name) for name in ("Verdict", "Pins"))
    text, reference, parsed = five_questions()[-1]
    site.enter({"Question": text, "Reference answer": reference})
    for field in parsed.template.fields:
        enter_field(site, field, parsed.expected[field.id])
    invites = "What carries the instructions, for instance mRNA or messenger RNA."
    site.enter({"What the judge should read": invites}, site.card(1))
    site.sees("The description holds “mrna”.", site.card(1))
    site.enter({"Judge": "judge", "Answering model": "answerer"}, bench)
    site.click("Ask a model")
    expect(bench.get_by_label("A response to try")).to_have_value(RIGHT)
    site.sees("2 calls to judge")
    assert not provider.judgements
    site.click("Ask the judge")
    expect(verdict).to_contain_text(re.compile(r"Failed\s*0.60 weighted score"))
    expect(verdict.locator("mark.failed")).to_have_text("messenger RNA")
    site.enter({"Weight": "6"}, site.card(2))
    site.sees("0.78 weighted score", verdict)
    site.enter({"Weight": "2"}, site.card(2))
    site.sees("0.60 weighted score", verdict)
    site.click("Must pass")
    site.sees("Rejected", pins)
    site.save()
    expect(bench.get_by_label("A response to try")).to_have_value(RIGHT)

    site.click("Biomedical facts")
    site.click("Checks")
    site.sees("fails: delivery_mechanism read “messenger RNA”.")
    site.shot("checks")
    site.click(text)
    site.sees("0.60 weighted score", verdict)
    site.shot("bench")
    site.enter({"Tags": "vaccines"})
    site.click("Accept this value too")
    expect(verdict).to_contain_text(re.compile(r"Passed\s*1.00 weighted score"))
    site.sees("Passes with “mrna” or “messenger RNA”", site.card(1))
    expect(site.page.get_by_label("Tags")).to_have_value("vaccines")
    assert len(provider.judgements) == 2

    site.enter({"A response to try": WRONG})
    site.sees("1 call to judge")
    site.click("Must fail")
    site.sees("Not read yet", pins)
    site.save()
    site.page.set_viewport_size({"width": 420, "height": 860})
    site.sees("Not read yet", pins)
    assert site.page.evaluate("document.documentElement.scrollWidth") <= 420
    site.shot("bench-narrow")
    site.page.set_viewport_size({"width": 1360, "height": 860})
    site.click("Biomedical facts")
    site.click("Checks")
    site.sees("It needs 1 call.")
    site.click("Test all")
    site.sees("Tested 3 pins with 1 call.")
    expect(site.page.locator(".figures")).to_contain_text(re.compile(r"Hold\s*3\s*Broken\s*0"))
    assert (len(provider.answers), len(provider.judgements)) == (1, 3)


def test_a_draft_keeps_what_is_typed_meanwhile_and_waits_to_be_accepted(site, provider):
    provider.answer, provider.latency = DRAFT, 60
    bench = start(site, provider)
    site.enter({"Question": "When was penicillin found?", "Reference answer": "1928"})
    site.enter({"Judge": "judge"}, bench)
    bench.get_by_role("button", name="Draft fields with a model").click()
    site.sees("Working…")
    site.enter({"Tags": "history"})
    wait_until(lambda: provider.requests)
    provider.release()
    expect(site.card(1).get_by_label("Expected")).to_have_value("1928")
    site.sees("Must fail · model-drafted")
    site.shot("draft")
    site.save()
    site.sees("nobody has accepted them yet")
    expect(site.page.get_by_label("Tags")).to_have_value("history")
    site.save("Accept and save")
    site.sees("The question is ready to run.")
    assert len(provider.requests) == 1


def test_the_bench_outlasts_a_refused_save_and_its_fix_spares_other_questions(
    site, studio, provider
):
    (studio.folder / "sums.csv").write_text(sums_csv(3))
    studio.run("import", studio.folder / "sums.csv")
    site.connect(provider)
    site.click("Benchmarks")
    site.page.get_by_role("link", name="sums").first.click()
    site.click("What is 1 + 1?")
    site.enter({"Judge": "judge", "A response to try": "Final answer: 10.", "Weight": "0"})
    site.click("Save")
    site.sees("Nothing is saved yet")
    site.enter({"Weight": "1"})
    site.sees("2 calls to judge")
    site.click("Ask the judge")
    site.click("Accept this value too")
    site.sees("1.00 weighted score")
    site.save()
    expect(site.page.get_by_label("Description and check for this question only")).to_be_checked()
    site.sees("Shared check:")
    site.sees("1.00 weighted score")
    site.page.emulate_media(color_scheme="dark")
    site.shot("bench-own")
    site.save("Save and next")
    site.sees("Passes with exactly 3.")


def test_a_selection_in_the_grid_is_drafted(site, provider):
    provider.answer = DRAFT
    start(site, provider)
    site.enter({"Question": "When was penicillin found?", "Reference answer": "1928"})
    site.save()
    site.click("Biomedical facts")
    site.page.locator("input[name=question]").check()
    site.click("Draft fields")
    site.enter({"Model": "drafter"})
    site.shot("draft-selection")
    site.click("Draft them")
    site.sees("Drafted fields for 1 question.")
    site.click("Checks")
    site.sees("Nobody has accepted them yet.")
    site.click("When was penicillin found?")
    site.save("Accept and save")
    site.sees("The question is ready to run.")
