from playwright.sync_api import expect


def test_questions_are_found_edited_in_place_changed_together_and_restored(site, studio):
    rows = "".join(f"When was event {n}?,Event {n},{1000 + n}\n" for n in range(1200))
    studio.run("import", studio.write("events.csv", f"question,answer,year\n{rows}"))
    site.click("Benchmarks")
    site.click("events")
    site.enter({"Select this page": True})
    site.sees("50 selected")
    site.enter({"All 1,200 that match": True})
    site.shot("grid")
    site.save("Apply a template")
    site.enter({"Template": "Date", "Expected answer": "The column “year”"})
    site.sees("Passes with any date in 1000.")
    site.shot("apply-template")
    site.click("Apply")
    site.sees("Applied it to 1,200 questions.")

    site.enter({"Search questions": "EVENT 777"})
    expect(site.page.locator(".grid tbody tr")).to_have_count(1)
    site.click("Edit here")
    site.enter(
        {"Question": "When was $x^2$ first written?", "Expected answer": "1637", "Tags": "maths"}
    )
    site.shot("grid-editing")
    site.page.keyboard.press("Control+Enter")
    site.click("When was $x^2$ first written?")
    expect(site.page.locator("#formatted math msup")).to_be_visible()
    site.shot("editor-maths")
    site.click("History")
    site.sees("1637", site.page.get_by_role("row", name="answer: expected value").first)
    site.shot("history")
    site.save("Restore this version")
    site.sees("Restored, as a new version.")

    site.click("events")
    site.enter({"Select this page": True})
    site.save("Draft fields")
    site.sees("Nothing to draft")
    site.page.get_by_label("Also replace the fields").check()
    site.sees("Draft fields for 50 questions")

    site.click("events")
    site.click("Settings")
    site.shot("settings")
    site.enter({"Type its name to confirm": "events"})
    site.click("Purge for good")
    site.sees("The benchmark is purged")
    assert studio.query("SELECT COUNT(*) FROM studio_questionrevision") == [(0,)]
