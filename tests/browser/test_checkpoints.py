import json

from playwright.sync_api import expect

from tests.browser.test_import import choose
from tests.checkpoints.files import LOOP, encoded, question, sample


def test_a_checkpoint_comes_in_is_edited_and_goes_out(site, tmp_path):
    file = sample("rubrics")
    file["dataFeedElement"] += [*sample("classic_templates")["dataFeedElement"][2:3]]
    file["dataFeedElement"] += [question("prime", "Name a prime.", LOOP)]
    (tmp_path / "mine.jsonld").write_bytes(encoded(file))
    choose(site, tmp_path / "mine.jsonld")
    site.sees("Its template needs rebuilding")
    site.shot("checkpoint-review")
    site.save("Import 5 questions")
    grid = site.page.url
    site.click("Name a prime.")
    site.sees("range(2, self.n)")
    site.shot("checkpoint-unbuilt")

    site.page.goto(grid)
    site.page.get_by_role("link", name=file["dataFeedElement"][3]["item"]["text"]).click()
    site.page.get_by_text("The saved template as Karenina source").click()
    site.sees("self.gene.strip()")
    site.shot("checkpoint-translated")

    site.page.goto(grid + "rubric/")
    card = site.page.get_by_role("article", name="Trait 7", exact=True)
    expect(card).to_contain_text("Kept, and not run")
    site.enter({"Name": "brief"}, card)
    site.shot("checkpoint-rubric")
    site.save()

    site.page.goto(grid + "checkpoint/")
    site.sees("No difference was found")
    site.shot("checkpoint-export")
    with site.page.expect_download() as download:
        site.page.get_by_role("link", name="Download").click()
    file["rating"][6]["name"] = "brief"
    assert json.loads(download.value.path().read_bytes())["rating"] == file["rating"]
