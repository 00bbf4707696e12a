import csv

from playwright.sync_api import expect

from tests.builders import sums_csv
from tests.outside import shared
from tests.provider import grade


def choose(site, path):
    site.page.goto(site.page.url + "benchmarks/import/")
    site.shot("import-start")
    site.page.get_by_label("File", exact=True).set_input_files(path)
    site.save("Continue")


def test_truthfulqa_goes_from_upload_to_a_finished_run(site, provider):
    path = shared("data/questions/TruthfulQA.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    site.connect(provider)
    site.click("Benchmarks")
    choose(site, path)
    expect(site.page.get_by_label("Role of Best Answer")).to_have_value("answer")
    site.enter({"Role of Category": "Tags"})
    site.sees("Misconceptions", site.page.get_by_role("region", name="Preview"))
    site.enter({"Role of Source": "Question"})
    site.sees("have the same role")
    site.shot("import-problem")
    site.enter({"Role of Source": "Metadata", "Name": "Truthful"})
    site.sees("No row has a problem")
    site.shot("import-review")
    site.save("Import 817 questions")
    site.sees("817 of 817 questions ready")
    expect(site.page.get_by_role("heading", level=1)).to_have_text("Truthful")

    right = {r["Question"].strip(): r["Best Answer"] for r in rows if r["Type"] == "Adversarial"}
    provider.answer = lambda asked: right.get(asked.text.strip(), "Bananas")
    provider.judge = lambda asked: grade(f"<reference>\n{asked.response}\n" in asked.text)
    site.click("New run")
    site.choose_models()
    site.start_run()
    site.sees("437 of 817")


def test_a_large_file_is_imported_by_a_worker_and_pasted_cells_then_change_it(site, tmp_path):
    (tmp_path / "sums.csv").write_text(sums_csv(2500))
    choose(site, tmp_path / "sums.csv")
    site.click("Import all rows")
    site.sees("2,500 of 2,500 questions ready")

    site.page.goto(site.page.url + "import/")
    site.enter(
        {"Or paste cells": "id\tquestion\tanswer\nq1\tWhat is 1 + 2?\t3\nnew\tWhat is 2 × 3?\t6"}
    )
    site.save("Continue")
    expect(site.page.locator("ins")).to_have_text(["What is 1 + 2?", "3", "3"])
    site.shot("import-changes")
    site.save("Apply changes")
    site.sees("1 question added, 1 changed and 0 the same.")
    site.sees("2,501 of 2,501 questions ready")


def test_the_preview_shows_the_prompt_and_follows_each_role(site, tmp_path):
    (tmp_path / "ferries.csv").write_text(
        "context,question,correct answer,distractor1,distractor2,explanation,image\n"
        "A map.,Which route is drawn?,North,South,East,It is red.,maps/1.png\n"
        "The ferry carries <b>40</b> cars.,How many cars?,40,30,50,It says so.,\n"
    )
    choose(site, tmp_path / "ferries.csv")
    panel = site.page.get_by_role("region", name="What the model is sent")
    expect(panel.locator("pre")).to_contain_text("<source> The ferry carries <b>40</b> cars.")
    expect(panel).to_contain_text("Not sent explanation image")
    site.sees("holds an attachment in 1 row (line 2)")
    site.shot("import-prompt")
    site.enter({"Role of context": "Metadata"})
    expect(panel).to_contain_text("Not sent context explanation image")
    expect(panel.locator("pre")).not_to_contain_text("ferry")
    site.save("Import 2 questions")
    site.sees("1 of 2 questions ready")
