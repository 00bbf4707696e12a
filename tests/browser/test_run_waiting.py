import re
from urllib.parse import urljoin

from tests.builders import sums_csv, wait_until
from tests.provider import Fails, add


def test_page_shows_an_outage_and_then_a_reached_cap(site, studio, provider):
    studio.use(provider)
    outage = Fails(500, {"error": {"message": "The server is restarting."}})
    no_usage = Fails(200, {"choices": [{"message": {"content": "Final answer: 1."}}]})
    provider.answer = lambda request: add(request) if len(provider.answers) <= 10 else outage
    options = ["--read-pattern", r"answer: (\d+)", "--answering-model", "m", "--price", "m=15,60"]
    filename = studio.write("sums.csv", sums_csv(60))
    command = studio.start("verify", filename, *options, "--max-cost", 10)
    wait_until(lambda: "Waiting for the answering model m" in command.err())
    run_id = re.search(r"Run (\S+)", command.err())[1]
    site.page.goto(urljoin(site.page.url, f"/runs/{run_id}/"))
    site.run_is("Running")
    site.sees("The server is restarting.")
    site.shot("run-outage")

    provider.answer = no_usage
    site.run_is("Paused")
    site.sees("The spending cap of $10 is reached")
    site.sees(re.compile(r"cost \$0\.0\d+ to \$10\.00 · cap \$10\.00"))
    site.shot("run-cap-reached")
