from playwright.sync_api import expect


def test_fields_are_refused_in_place_rearranged_and_combined(site):
    site.new_benchmark("Scratch")
    site.click("New question")
    site.enter({"Question": "How tall is it?"})
    height = {
        "Name": "height",
        "What the judge should read": "The height.",
        "Check": "Is close to a number",
    }
    site.add_field("Number", height | {"Expected": "tall", "Allowed difference": "-1"})
    site.add_field("Pattern in the text", {"Name": "unit", "Pattern": "(metres"})
    site.click("Save")
    site.sees("greater than or equal to 0", site.card(1).locator(".error"))
    site.sees("“tall” is not a number", site.card(1).locator(".error"))
    site.sees("not a valid pattern", site.card(2).locator(".error"))
    expect(site.page.get_by_label("Question", exact=True).last).to_have_value("How tall is it?")
    site.shot("editor-errors")

    site.enter(
        {"Expected": "200", "Allowed difference": "5", "Measured": "as a percentage"}, site.card(1)
    )
    site.sees("Passes with a number within 5% of 200 (190 to 210).")
    site.enter({"Pattern": "metres"}, site.card(2))
    site.click("Duplicate", site.card(2))
    site.enter({"Pattern": "feet"}, site.card(3))
    site.click("Move up", site.card(3))
    rule = site.page.get_by_role("region", name="Pass rule")
    site.enter({"To pass, it takes": "All of these", "unit": False, "unit_2": False}, rule)
    site.click("Add a group")
    site.enter({"unit": True, "unit_2": True}, rule.locator(".group"))
    site.sees("To pass, it takes height and (unit_2 or unit).")
    site.save()
    site.sees("ready to run")
    site.sees("To pass, it takes height and (unit_2 or unit).")
    expect(site.card(1).get_by_label("Allowed difference")).to_have_value("5")
    site.shot("editor-rule")
