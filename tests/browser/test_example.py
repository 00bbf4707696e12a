from playwright.sync_api import expect

from tests.provider import judgement


def test_the_example_runs_with_no_key_and_its_judged_questions_once_a_model_is_connected(
    site, provider
):
    site.shot("home-empty")
    site.click("Run the example")
    site.run_is("Finished")
    rates = site.page.get_by_role("region", name="Pass rates")
    expect(rates.get_by_role("row").nth(1)).to_contain_text("9 of 9")
    expect(rates.get_by_role("row").nth(2)).to_contain_text("7 of 9")
    expect(rates.get_by_role("row").nth(3)).to_contain_text("2 of 9")
    site.sees("Export 27 results")
    site.shot("example-run")
    run_url = site.page.url

    site.enter({"Model": "Sample: brisk", "Outcome": "Failed"})
    site.sees("Export 2 results")
    site.page.get_by_role("link", name="At what temperature").click()
    site.sees("credit falls to 0 at 56 and 86")
    site.shot("example-result")
    site.page.keyboard.press("j")
    site.sees("Does ice take up")

    site.connect(provider)
    site.click("Benchmarks")
    site.shot("home")
    site.click("Everyday science (example)")
    site.shot("questions")
    site.page.goto(run_url)
    site.click("Run them with a judge")
    provider.judge = lambda asked: judgement(
        **dict.fromkeys(asked.schema["properties"], ("", None))
    )
    site.choose_models(answering="")
    site.start_run()
    site.sees("Export 39 results")
    assert (len(provider.answers), len(provider.judgements)) == (0, 12)
