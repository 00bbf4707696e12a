"""A rubric is written and tried, and a run judges by reference, by claims and by traits."""

import json

from playwright.sync_api import expect

from tests.provider import grade

SOURCE = "Models read text in tokens. A token is a text unit, often 4 characters long."
SAID = "A token is a text unit and costs two cents."
CLAIMS = [
    {
        "claim": "A token is a text unit",
        "passage": "A token is a text unit",
        "verdict": "supported",
    },
    {"claim": "A token costs two cents", "passage": "4 characters long", "verdict": "supported"},
]
VALUES = {"Clarity": 4, "Covers": {"point_1": True, "point_2": False, "others": ["its price"]}}


def judge(asked):
    if "claims" in (names := asked.schema["properties"]):
        return json.dumps({"claims": CLAIMS})
    if "<reference>" in asked.text:
        return grade(asked.model == "judge", "a text unit")
    entry = {"quote": "a text unit", "reason": "It is said in plain words."}
    return json.dumps({name: entry | {"value": VALUES[name]} for name in names})


def test_every_way_to_judge(site, provider):
    provider.answer = json.dumps({"explanation": SAID, "answer": "A text unit", "confidence": 90})
    provider.judge, page = judge, site.page
    site.connect(provider)
    site.new_benchmark("Tokens")
    site.click("Rubric")
    site.shot("rubric-empty")
    site.click("Clarity")
    site.click("Checklist")
    trait = page.get_by_role("article", name="Trait 2", exact=True)
    site.click("Save")
    site.sees("List at least one point", trait)
    site.enter({"Name": "Covers", "Points it should make": "What it is\nIts length"}, trait)
    bench = page.get_by_role("complementary", name="Test bench")
    site.enter({"Judge": "judge", "A response to try": SAID}, bench)
    site.sees("1 call to judge")
    site.click("Ask the judge")
    site.sees("4 of 5", bench)
    expect(bench.get_by_role("article", name="Covers")).to_contain_text("recall 50%")
    site.shot("rubric")
    site.save()

    site.click("Questions")
    site.click("New question")
    page.get_by_text("Options, passages and examples").click()
    asked = {"Question": "What is a token?", "Reference answer": "A unit of text"}
    site.enter(asked | {"Source passages": SOURCE})
    site.add_field("Agrees with the reference", {"Name": "right"})
    site.add_field("Faithful to the sources", {"Name": "faithful"})
    page.get_by_text("Add a trait for this question only").click()
    site.click("Cites a source")
    site.enter({"A response to try": SAID}, bench)
    site.click("Ask the judge")
    site.sees("The number “two” is not in the passage.", bench)
    site.sees("Cites a source", bench)
    site.shot("editor-judged")
    site.save()

    site.click("Tokens")
    site.click("New run")
    site.choose_models()
    site.click("Add a judge")
    page.get_by_role("region", name="Judges").get_by_label("Model", exact=True).last.fill("other")
    site.enter({"Add the judges' majority verdict": True})
    site.enter({"Ask for an explanation, an answer and a confidence": True})
    site.shot("launch-judged")
    site.start_run()
    for region, text in {
        "Calibration": "0.900",
        "Traits": "4.00",
        "Claims": "50%",
        "Agreement between judges": "1 of 1",
    }.items():
        expect(page.get_by_role("region", name=region)).to_contain_text(text)
    site.shot("dashboard-judged")
    page.get_by_role("link", name="What is a token?").first.click()
    site.sees("Confidence 90%")
    page.get_by_role("listitem").filter(has_text="A token is a text unit").focus()
    expect(page.locator("mark.lit")).to_have_text(["A token is a text unit"] * 2)
    site.shot("result-judged")
