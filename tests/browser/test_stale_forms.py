"""A settings form in a stale tab changes only the values that its user edited."""

from django.urls import reverse
from playwright.sync_api import expect

from studio.actions import members
from studio.models import Role
from tests.builders import member, sums
from tests.provider import KEY


def test_stale_benchmark_settings_keep_newer_values(workspace, open_page):
    benchmark = sums(workspace)
    benchmark.description = "First line\nSecond line"
    benchmark.save()
    url = reverse("benchmark-settings", args=[benchmark.id])
    with open_page(url, latency=0) as site:
        stale_tab, stale_approval_tab = site.open_tab(url), site.open_tab(url)
        site.enter({"Require approval": True})
        site.save("Save this rule")
        site.enter({"Description": "Newer"})
        site.save()
        stale_tab.enter({"Name": "Renamed"})
        stale_tab.save()
        stale_approval_tab.save("Save this rule")
    benchmark.refresh_from_db()
    assert (benchmark.name, benchmark.description) == ("Renamed", "Newer")
    assert benchmark.requires_approval


def test_a_setting_that_both_tabs_changed_needs_a_choice(workspace, open_page):
    benchmark = sums(workspace)
    url = reverse("benchmark-settings", args=[benchmark.id])
    with open_page(url, latency=0) as site:
        stale_tab = site.open_tab(url)
        site.enter({"Description": "Theirs"})
        site.save()
        stale_tab.enter({"Description": "Mine"})
        for _ in range(2):
            stale_tab.click("Save")
            expect(stale_tab.page.locator("[data-conflict]")).to_contain_text("Theirs")
        stale_tab.shot("settings-conflict")
        stale_tab.enter({"Replace it with mine": True})
        stale_tab.save()
    benchmark.refresh_from_db()
    assert benchmark.description == "Mine"


def test_stale_workspace_settings_keep_newer_values(workspace, open_page):
    url = reverse("members", args=[workspace.slug])
    with open_page(url, latency=0) as site:
        stale_tab = site.open_tab(url)
        site.enter({"New benchmarks start open to named members only": True})
        site.save()
        stale_tab.enter({"Name": "Renamed"})
        stale_tab.save()
    workspace.refresh_from_db()
    assert (workspace.name, workspace.restricts_new_benchmarks) == ("Renamed", True)


def test_stale_access_form_does_not_restore_revoked_access(workspace, owner, open_page):
    benchmark = sums(workspace)
    revoked, added = (
        workspace.memberships.get(user=member(workspace, role))
        for role in (Role.VIEWER, Role.REVIEWER)
    )
    members.set_audience(benchmark, [revoked], owner)
    url = reverse("audience", args=[benchmark.id])
    with open_page(url, latency=0) as site:
        stale_tab = site.open_tab(url)
        site.page.locator(f'[name=named][value="{revoked.id}"]').uncheck()
        site.save()
        stale_tab.page.locator(f'[name=named][value="{added.id}"]').check()
        stale_tab.save()
    user_ids = benchmark.named_members.values_list("membership__user", flat=True)
    assert set(user_ids) == {owner.id, added.user_id}


def test_stale_access_form_does_not_reopen_a_benchmark(workspace, open_page):
    benchmark = sums(workspace)
    url = reverse("audience", args=[benchmark.id])
    with open_page(url, latency=0) as site:
        stale_tab = site.open_tab(url)
        site.enter({"Named members only": True})
        site.save()
        stale_tab.save()
    benchmark.refresh_from_db()
    assert benchmark.restricted


def test_stale_connection_form_keeps_newer_values(connection, open_page):
    url = connection.get_absolute_url()
    with open_page(url, latency=0) as site:
        stale_tab = site.open_tab(url)
        site.page.get_by_text("Limits and prices").click()
        site.enter({"Most calls at once": "3", "Prices": "model = 0.1234567, 2"})
        site.save()
        stale_tab.enter({"Name": "Renamed"})
        stale_tab.save()
    connection.refresh_from_db()
    assert (connection.name, connection.max_concurrency) == ("Renamed", 3)
    assert connection.prices == {"model": [0.1234567, 2]}


def test_key_is_not_saved_for_an_address_that_its_user_has_not_seen(connection, open_page):
    url, new_address = connection.get_absolute_url(), f"{connection.base_url}/other"
    with open_page(url, latency=0) as site:
        stale_tab = site.open_tab(url)
        site.enter({"Address": new_address, "API key": KEY})
        site.save()
        stale_tab.enter({"API key": "another-key"})
        stale_tab.click("Save")
        stale_tab.sees("Someone changed the address meanwhile.")
        expect(stale_tab.page.get_by_label("Address")).to_have_value(new_address)
        stale_tab.save()
        stale_tab.sees("Saved.")
