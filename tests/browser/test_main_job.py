"""From an empty installation to a reason for a verdict, through the forms alone."""

import re

from playwright.sync_api import expect

from tests.five_questions import five_questions
from tests.provider import judgement

KINDS = {"boolean": "Yes/no fact", "text": "Name or phrase", "number": "Number"}
# For a word in each question: the model's response, and what the judge reads in it.
SCRIPT = {
    "gene": (
        "TP53 is mutated most often.",
        {"identifies_tp53": ("TP53 is mutated most often", True)},
    ),
    "blood": ("That is O positive.", {"blood_type": ("O positive", "O+")}),
    "temperature": ("About 37.2 °C.", {"temperature_celsius": ("37.2 °C", 37.2)}),
    "penicillin": ("Fleming noticed it in 1928.", None),
    "vaccines": (
        "They carry mRNA into cells, which then build the capsid protein. "
        "The body makes antibodies against it.",
        {
            "delivery_mechanism": ("carry mRNA into cells", "mRNA"),
            "target_protein": ("the capsid protein", "capsid protein"),
            "mentions_immune_response": ("makes antibodies", True),
        },
    ),
}


def scripted(asked):
    return next(lines for word, lines in SCRIPT.items() if word in asked.text)


def enter_field(site, field, expected):
    values = {"Name": field.name, "Weight": f"{field.weight:g}"}
    if field.reader == "response":
        return site.add_field("Pattern in the text", values | {"Pattern": field.check.pattern})
    values["What the judge should read"] = field.description
    if field.type == "number":
        values |= {
            "Check": "Is close to a number",
            "Allowed difference": str(field.check.tolerance),
        }
    return site.add_field(
        KINDS[field.type], values | {"Expected": "Yes" if expected is True else expected}
    )


def test_five_questions_are_written_run_and_explained(site, provider):
    provider.answer = lambda asked: scripted(asked)[0]
    provider.judge = lambda asked: judgement(**scripted(asked)[1])
    provider.latency = 0.3
    site.new_benchmark("Biomedical facts")
    site.click("New question")
    for text, reference, parsed in five_questions():
        site.enter({"Question": text, "Reference answer": reference})
        cards = [enter_field(site, f, parsed.expected[f.id]) for f in parsed.template.fields]
        if "temperature" in text:
            site.sees("Passes with a number within 0.5 of 37 (36.5 to 37.5).")
        if "vaccines" in text:
            for card, share in zip(cards, ["40%", "40%", "20%"], strict=True):
                site.sees(f"{share} of the score", card)
            site.shot("editor")
        site.save("Save and next")
        site.sees("The question is ready to run.")
    site.click("Biomedical facts")
    site.sees("5 of 5 questions ready")
    benchmark_url = site.page.url

    site.connect(provider)
    assert provider.requests == provider.other_requests == []
    site.click("List its models")
    site.enter({"Model to test": "answerer"})
    answer, provider.answer = provider.answer, "Hello."
    site.click("Test")
    site.sees("It does not enforce reply schemas")
    site.shot("connection")
    provider.answer, provider.requests = answer, []

    site.page.goto(benchmark_url)
    site.click("New run")
    site.choose_models()
    expect(site.page.locator("#forecast")).to_contain_text(re.compile(r"Calls to models\s*9"))
    site.shot("launch")
    site.start_run()
    assert (len(provider.answers), len(provider.judgements)) == (5, 4)
    site.sees("4 of 5")
    site.sees("Export 5 results")
    site.shot("run")

    site.page.get_by_role("link", name="How do mRNA vaccines work?").click()
    expect(site.page.get_by_role("region", name="Score")).to_contain_text("0.60 weighted score")
    missed = site.page.get_by_role("article", name="target_protein")
    expect(missed).to_contain_text(
        re.compile("Failed.*0.00 of 0.40.*capsid protein.*spike protein", re.DOTALL)
    )
    expect(site.page.locator("mark.failed")).to_have_text("the capsid protein")
    site.page.get_by_text("Judge: judge").click()
    site.shot("result")

    site.click("Edit the question")
    site.enter({"Synonyms": "Capsid protein = spike protein"}, site.card(2))
    site.save()
    site.page.goto(f"{benchmark_url}runs/")
    site.click("Run 1")
    site.click("Update this run")
    expect(site.page.locator("#forecast")).to_contain_text(
        re.compile(r"Calls to models\s*0.*Will now pass\s*1", re.DOTALL)
    )
    site.shot("update")
    site.start_run()
    site.sees("5 of 5")
    assert len(provider.requests) == 9
