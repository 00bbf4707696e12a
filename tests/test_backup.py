import gzip
import io
import json
import shutil
import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count
from pathlib import Path
from uuid import uuid4

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection as database
from django.db import connections

from studio.backup import writing
from studio.backup.restoring import restore
from studio.backup.tables import LEFT_OUT, all_models
from studio.errors import InputError
from studio.models import Benchmark, User, Workspace
from tests.builders import member, sums, table, verify
from verification.models import Lease, Run

KEPT = [model for model in all_models(apps) if model._meta.label_lower not in LEFT_OUT]
AWKWARD = {
    "TextField": "007 \\N\t\\ 'é' \"\U0001f9ea\"\r\n\u2028 ",
    "BinaryField": bytes(range(256)),
    "BooleanField": True,
    "FloatField": 0.1 + 0.2,
    "BigIntegerField": 2**62 + 1,
    "DecimalField": Decimal("0.5"),
    "DateField": date(2027, 1, 2),
    "DateTimeField": datetime(2027, 1, 2, 3, 4, 5, 60, UTC),
    "JSONField": {"a": [0.1 + 0.2, 2**70, None, "\\\n\U0001f9ea"]},
}
_numbers = count(1000)


def backup(on_progress=lambda *_: None):
    return b"".join(writing.chunks(on_progress))


def read_back(content):
    return restore(io.BytesIO(content), lambda *_: None)


def empty():
    call_command("flush", interactive=False, verbosity=0)


def everything():
    return {model: list(model._base_manager.order_by("pk").values()) for model in KEPT}


def lines(content):
    return [json.loads(line) for line in gzip.decompress(content).splitlines()]


def packed(values):
    return gzip.compress("".join(f"{json.dumps(value)}\n" for value in values).encode())


def add_a_row(model):
    """Whatever the model is, so that one which is added later is tried as well."""
    values = {}
    for field in model._meta.concrete_fields:
        kind = field.get_internal_type()
        if field.is_relation:
            values[field.attname] = None if field.null else add_a_row(field.related_model)
        elif kind == "UUIDField":
            values[field.name] = uuid4()
        elif not kind.endswith("AutoField"):
            number = next(_numbers)
            other = number if "Integer" in kind else str(number)[-(field.max_length or 9) :]
            values[field.name] = other if field.unique else AWKWARD.get(kind, other)
    return model._base_manager.bulk_create([model(**values)])[0].pk


@pytest.fixture
def filled(workspace, connection):
    run = verify(sums(workspace, 3), connection)
    Run.objects.update(time_limit=float("inf"))
    Lease.objects.create(run=run, renewed_at=datetime(2027, 1, 1, tzinfo=UTC))
    for model in KEPT:
        if not model._meta.label_lower.startswith("auth.group_"):  # Nothing here has permissions.
            add_a_row(model)
    return run


def test_every_table_comes_back_exactly(filled):
    tables = {model._meta.db_table for model in all_models(apps)} | {"django_migrations"}
    assert set(database.introspection.table_names()) == tables
    deleted = Lease.objects.create(run=filled).id
    Lease.objects.filter(id=deleted).delete()
    before, content = everything(), backup()
    assert [model._meta.label for model, rows in before.items() if not rows] == [
        "auth.Group_permissions"
    ]
    empty()
    assert read_back(content) == sum(map(len, before.values()))
    assert everything() == before
    assert Lease.objects.create(run=filled).id == deleted + 1


def test_it_moves_to_sqlite_and_back(filled, studio, monkeypatch):
    """Where the tests run on PostgreSQL, from there."""
    benchmark = table(filled.benchmark.workspace, "question,answer,zeta,b,alpha\nWhy?,1,z,b,a\n")
    (studio.folder / "first").write_bytes(backup())
    studio.environment.pop("STUDIO_DATABASE_URL", None)
    assert "openai" in studio.json("restore", "first")["connections_without_keys"]
    studio.run("backup", "second")
    second, before = (studio.folder / "second").read_bytes(), everything()
    assert lines(second)[1:] == lines((studio.folder / "first").read_bytes())[1:]
    empty()
    read_back(second)
    assert everything() == before
    assert list(benchmark.questions.get().revision.content.metadata) == ["zeta", "b", "alpha"]


def test_it_is_of_one_moment_and_holds_up_no_writer(workspace, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK_BYTES", 0)
    sums(workspace, 2)
    before = lines(backup())[1:]

    def write():
        sums(workspace)
        connections.close_all()

    def meanwhile(done, total):
        if done == 1:
            (writer := threading.Thread(target=write)).start()
            writer.join()

    during = lines(backup(meanwhile))[1:]
    # PostgreSQL's counters belong to no moment, and being ahead does no harm.
    rows = [[line for line in each if isinstance(line, list)] for each in (before, during)]
    assert (rows[0], Benchmark.objects.count()) == (rows[1], 2)


def test_a_bad_file_restores_nothing(workspace):
    member(workspace), sums(workspace, 500)
    good = backup()
    header, *rest = lines(good)
    bad = {
        "not a file that": [b"", b"question,answer\n", gzip.compress(b"[1]\n")],
        "cut off": [good[: len(good) // 2], good[:-1]],
        "damaged": [
            good[:-6] + b"??" + good[-4:],
            packed([header, *rest[:-1]]),
        ],
        "later release": [
            packed([header | {"version": 2}, *rest]),
            packed([header | {"migrations": [["studio", "9999_next"]]}, *rest]),
        ],
    }
    with pytest.raises(InputError, match="not empty"):
        read_back(good)
    empty()
    kept = Workspace.objects.create(slug="default", name="As it was")
    for said, files in bad.items():
        for content in files:
            with pytest.raises(InputError, match=f"{said}.* Nothing was restored"):
                read_back(content)
    assert (Workspace.objects.get(), User.objects.count()) == (kept, 0)


LATER = """
from django.db import migrations, models

def shout(apps, editor):
    apps.get_model("studio", "Benchmark").objects.update(name=models.functions.Upper("name"))

class Migration(migrations.Migration):
    dependencies = [("studio", "%s")]
    operations = [
        migrations.RenameField("Workspace", "created_at", "founded_at"),
        migrations.AddField("Workspace", "motto", models.TextField(default="Onward")),
        migrations.RunPython(shout),
    ]
"""


def test_a_later_release_restores_it_and_migrates_on(workspace, studio):
    sums(workspace)
    (studio.folder / "old").write_bytes(backup())
    # Commands run in this folder, so they find the copy first.
    root = Path(__file__).parents[1]
    later = shutil.copytree(root / "studio", studio.folder / "studio")
    latest = max(path.stem for path in later.glob("migrations/0*.py"))
    (later / "migrations" / "9000_later.py").write_text(LATER % latest)
    studio.run("restore", "old")
    assert studio.query("SELECT motto FROM studio_workspace WHERE founded_at IS NOT NULL") == [
        ("Onward",)
    ]
    assert studio.query("SELECT name FROM studio_benchmark") == [("SUMS",)]


def test_the_file_is_private_holds_no_way_in_and_overwrites_only_a_backup(studio):
    studio.write("notes", "mine")
    assert "left as it is" in studio.run("backup", "notes", status=1).err()
    for _ in range(2):
        studio.run("backup", "copy")
    content = gzip.decompress((studio.folder / "copy").read_bytes()).decode()
    assert (studio.folder / "copy").stat().st_mode & 0o777 == 0o600
    assert not [key for key in studio.home.glob("*.key") if key.read_text() in content]
    assert "sessions.session" not in content
