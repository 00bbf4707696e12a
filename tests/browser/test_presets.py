from playwright.sync_api import expect

from tests.builders import sums_csv


def test_a_preset_is_saved_with_enter_and_chosen_again(site, studio, provider):
    studio.run("import", studio.write("sums.csv", sums_csv(2)))
    site.connect(provider)
    for name in ("Benchmarks", "sums", "New run"):
        site.click(name)
    site.choose_models()
    site.sees("Calls to models")  # Or typing would cancel this request, which htmx logs.
    page = site.page
    page.get_by_text("Save as a preset").click()
    page.get_by_label("Name of the preset").fill("Nightly")
    page.keyboard.press("Enter")
    site.sees("The preset “Nightly” is saved")
    site.shot("preset-saved")
    assert studio.count("run") == 0
    site.settle()
    page.reload()
    site.sees("Choose a model to answer")
    page.get_by_label("Preset", exact=True).select_option("Nightly")
    expect(page.get_by_label("Model", exact=True).last).to_have_value("judge")
    site.settle()
    page.get_by_text("Save as a preset").click()
    page.set_viewport_size({"width": 400, "height": 860})
    page.emulate_media(color_scheme="dark")
    site.shot("preset-phone")
    site.start_run()
    assert len(provider.answers) == 2
