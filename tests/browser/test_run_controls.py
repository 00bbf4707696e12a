from playwright.sync_api import expect

from tests.builders import sums_csv, wait_until
from tests.provider import Fails, add


def test_a_run_is_watched_paused_resumed_retried_and_cancelled(site, studio, provider):
    studio.run("import", studio.write("sums.csv", sums_csv(60)))
    provider.answer = lambda asked: Fails(400) if " 0 + 1" in asked.text else add(asked)
    provider.latency = lambda asked: 600 if " 59 + 1" in asked.text else 0.01
    site.connect(provider)
    site.click("Benchmarks")
    site.click("sums")
    site.click("New run")
    site.choose_models()
    site.enter({"Time limit, minutes": "0.2"})
    site.save("Start run")
    site.sees("59 of 60 results")
    site.shot("run-live")
    site.sees("The time limit of 12 s is reached.")
    site.shot("run-paused")

    site.enter({"Time limit, minutes": ""})
    site.save("Resume")
    wait_until(lambda: sum(" 59 + 1" in asked.text for asked in provider.answers) == 2)
    site.save("Pause")
    site.run_is("Paused")
    provider.latency = 0.01
    provider.release()
    wait_until(lambda: not studio.count("lease"))
    site.page.reload()
    site.save("Resume")
    site.run_is("Incomplete")
    site.sees("1 unscored: request refused")
    site.shot("run-incomplete")
    assert sum(" 59 + 1" in asked.text for asked in provider.answers) == 2

    provider.answer = add
    site.save("Retry 1 unscored")
    site.run_is("Finished")
    site.sees("60 of 60")

    provider.latency = 600
    site.click("sums")
    site.click("New run")
    site.save("Start run")
    site.page.once("dialog", lambda dialog: dialog.dismiss())
    site.click("Cancel")
    assert studio.query("SELECT COUNT(*) FROM verification_run WHERE status = 'cancelled'") == [
        (0,)
    ]
    site.page.once("dialog", lambda dialog: dialog.accept())
    site.save("Cancel")
    site.run_is("Cancelled")
    expect(site.page.get_by_role("region", name="Progress")).to_contain_text("0 of 60 results")


def test_a_run_is_updated_after_its_connection_is_removed(site, studio, provider):
    studio.run("import", studio.write("sums.csv", sums_csv(3)))
    site.connect(provider)
    connection_url = site.page.url
    site.click("Benchmarks")
    site.click("sums")
    site.click("New run")
    site.choose_models()
    site.start_run()
    run_url, request_count = site.page.url, len(provider.requests)
    site.page.goto(connection_url)
    site.page.once("dialog", lambda dialog: dialog.accept())
    site.save("Remove")
    site.page.goto(run_url)
    site.click("Update this run")
    expect(site.page.get_by_label("answerer (answering)")).to_be_checked()
    site.sees("Will now fail")
    site.shot("launch-stored-calls")
    site.start_run()
    site.sees("3 of 3")
    assert len(provider.requests) == request_count
