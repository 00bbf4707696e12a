"""What each release stored opens whole in this one. Its folder is never changed or removed."""

import gzip
import html
import io
import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from django.apps import apps
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from studio.backup.restoring import restore
from studio.backup.tables import backed_up
from tests.builders import outcomes, start
from tests.provider import KEY
from tests.released.scene import EMAIL, PASSWORD
from verification.actions.launch import Launch
from verification.models import Connection, Run

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/facts.json.gz"))


def as_far_as(then, now):
    """`now`, without the keys that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return then if isinstance(then, float) and now == pytest.approx(then) else now


def every_page(client, urls):
    """What links lead to: each page once for each benchmark or run, and each filter once."""
    shown, seen = [], set()
    for url in urls:
        response = client.get(url, follow=True)
        assert response.status_code == 200, url
        shown.append(text := response.getvalue().decode(errors="replace"))
        for link in re.findall(r'(?:<a [^>]*?href|hx-get)="([/?][^"#]*)', text):
            parts = urlsplit(link := urljoin(url, html.unescape(link)))
            ids = r"/[\da-f-]+/" if parts.query else r"/\d+/"
            view = re.sub(ids, "/", parts.path), *sorted(parse_qs(parts.query))[:1]
            if view not in seen and "/api/" not in link:
                seen.add(view)
                urls.append(link)
    return "".join(shown)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, workspace, settings):
    facts = json.loads(gzip.decompress((request.param / "facts.json.gz").read_bytes()))
    settings.STUDIO_ENCRYPTION_KEYS = facts["encryption_key"].split()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    call_command("flush", interactive=False, verbosity=0)
    return request.param, facts


def assert_holds(facts):
    rows = {table.label: table.count() for table in backed_up(apps)}
    assert [label for label, count in facts["rows"].items() if rows[label] < count] == []
    program = Client(headers={"Authorization": f"Bearer {facts['token']}"})
    for path, then in facts["api"].items():
        assert as_far_as(then, program.get(path).json()) == then, path


def test_there_is_a_release():
    assert RELEASES


def test_its_backup_is_restored(release):
    folder, facts = release
    restore(io.BytesIO((folder / "studio.backup").read_bytes()), lambda *_: None)
    assert_holds(facts)


def test_its_database_opens(release, studio, client, provider):
    folder, facts = release
    studio.environment.pop("STUDIO_DATABASE_URL", None)
    for stale in studio.home.glob("studio.sqlite3*"):
        stale.unlink()
    database = gzip.decompress((folder / "studio.sqlite3.gz").read_bytes())
    (studio.home / "studio.sqlite3").write_bytes(database)
    # The command upgrades it, and the backup brings it to where this process can look at it.
    studio.run("backup", "upgraded")
    restore(io.BytesIO((studio.folder / "upgraded").read_bytes()), lambda *_: None)
    assert_holds(facts)

    assert [Client().get(link).status_code for link in facts["links"]] == [200] * 3
    client.post(reverse("account_login"), {"login": EMAIL, "password": PASSWORD})
    shown = every_page(client, ["/", *facts["links"][:2]])
    assert [text for text in facts["texts"] if text not in shown] == []

    Connection.objects.update(base_url=provider.url)
    assert Connection.objects.get().endpoint().key == KEY
    paid = Run.objects.get(id=facts["paid_run"])
    assert outcomes(start(Launch.like(paid, paid.benchmark))) == outcomes(paid)
    assert provider.answers == []
