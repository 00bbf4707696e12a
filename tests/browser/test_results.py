from playwright.sync_api import expect


def test_from_a_run_to_its_weak_spots_its_flips_and_a_report(site, tmp_path):
    page = site.page
    site.click("Run the example")
    site.run_is("Finished")

    site.click("Breakdown")
    site.shot("breakdown")
    page.get_by_label("Break down by").focus()
    site.enter({"Break down by": "By Field"})
    expect(page.get_by_label("Break down by")).to_be_focused()
    assert "by=field" in page.url
    page.get_by_role("region", name="By Field").get_by_role("link").last.click()
    site.sees("missed")

    site.click("Questions")
    page.get_by_role("link", name="Tells models apart").click()
    site.shot("matrix")
    page.get_by_role("link", name="failed").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Failed")
    page.go_back()

    site.click("Compare")
    site.sees("Too close to call")
    page.get_by_label("The other model").select_option(index=2)
    site.sees("is better than")
    expect(page.get_by_role("article")).to_have_count(7)
    site.shot("compare")

    site.click("Report")
    site.shot("report-choice")
    with page.expect_download() as download:
        site.click("Download: With answers")
    download.value.save_as(file := tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    site.sees("At what temperature")
    expect(page.locator(".card").first).to_have_css("border-radius", "10px")
    site.shot("report")
    assert requests == [file.as_uri()]
