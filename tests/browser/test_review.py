import re

from playwright.sync_api import expect

from tests.provider import judgement

QUESTIONS = 24


def test_an_audit_finds_a_strict_template_which_is_fixed_and_rescored_with_no_call(
    site, studio, provider
):
    """Every third response adds a word that the template does not allow."""
    rows = "".join(f"q{n},Which gate does flight {n} leave from?,G{n}\n" for n in range(QUESTIONS))

    def answer(asked):
        n = int(re.search(r"\d+", asked.text)[0])
        return f"It leaves from {'G99' if n == 1 else f'G{n}' if n % 3 else f'the G{n}'}."

    def judge(asked):
        return judgement(answer=(asked.response, asked.response[len("It leaves from ") : -1]))

    provider.answer, provider.judge = answer, judge
    page = site.page
    site.connect(provider)
    benchmark = studio.json(
        "import", studio.write("gates.csv", f"id,question,answer\n{rows}"), "--check", "text"
    )
    page.goto(re.match(r"http://[^/]+", page.url)[0] + f"/benchmarks/{benchmark['benchmark']}/")
    site.click("New run")
    site.choose_models()
    site.start_run()
    site.sees("15 of 24")
    first_run, calls = page.url, len(provider.requests)
    site.click("Review")
    site.shot("review-empty")
    site.enter({"Responses": "20"})
    page.keyboard.press("Enter")

    def press(key):
        site.settle()
        with page.expect_response(re.compile("/runs/")):
            page.keyboard.press(key)
        site.settle()

    screen, strict = page.locator("#screen"), 0
    for done in range(20):
        site.sees(f"{done} of 20 reviews done")
        expect(screen).not_to_contain_text(re.compile("answerer|Passed|Failed"))
        said = page.get_by_role("region", name="Response").inner_text()
        if done == 3:
            site.shot("audit")
            press("f")
            press("u")
            expect(page.get_by_role("region", name="Response")).to_contain_text(said.split()[-1])
        press("f" if "G99" in said else "p")
        if "the G" in said:
            site.sees("You and the judge differ")
            if (strict := strict + 1) == 1:
                page.keyboard.press("c")
                page.keyboard.press("Tab")
                page.keyboard.type("An article changes nothing.")
                page.keyboard.press("Escape")
                press("x")
                site.sees("Pinned to the question as must pass.")
                site.shot("audit-differs")
            elif strict == 2:
                queue = page.url
                page.keyboard.press("c")
                page.get_by_label("Note").fill("Kept on leaving.")
                page.keyboard.press("Escape")
                page.keyboard.press("q")
                page.wait_for_url(re.compile("/review/$"))
                page.goto(queue)
                press("b")
                expect(page.get_by_label("Note")).to_have_value("Kept on leaving.")
            press("2")
    site.sees("This queue is done")
    press("q")
    site.sees("from 20 at random")
    site.click(f"The template is too strict {strict}")
    site.shot("review")

    page.get_by_role("region", name="Where people differ").get_by_role("link").first.click()
    site.sees("The template is too strict.", page.get_by_role("region", name="Reviews"))
    site.shot("result-reviewed")
    site.save("Fix on the bench")
    bench = page.get_by_role("region", name="Verdict")
    expect(bench).to_contain_text(re.compile("Failed.*It leaves from the G", re.DOTALL))
    site.enter({"articles": True}, site.card(1))
    site.shot("fixing")
    expect(bench).to_contain_text("Passed")
    site.save()

    page.goto(first_run)
    site.sees(re.compile(r"Corrected: \d"), page.get_by_role("region", name="Pass rates"))
    site.shot("corrected")
    site.click("Update this run")
    expect(page.locator("#forecast")).to_contain_text(
        re.compile(r"Calls to models\s*0.*Will now pass\s*8.*Will now fail\s*0", re.DOTALL)
    )
    expect(page.locator("#forecast .flips li")).to_have_count(8)
    site.start_run()
    site.sees("23 of 24")
    assert len(provider.requests) == calls
    site.click("Compare")
    site.sees(re.compile("8 better for .*Run 2"))
    expect(page.locator(".flip").first).to_contain_text(re.compile("Passed.*the G0", re.DOTALL))
    site.click("Review")
    site.sees("This run needs a fresh audit.")
    expect(page.get_by_role("region", name="judge against people")).to_contain_text("100% 20 of 20")
    site.shot("review-after-fix")
