import subprocess
from pathlib import Path

from django.apps import apps
from django.db import connection as database

from studio.actions import errands
from studio.models import Errand
from tests.builders import results, start, sums, table, verify
from verification.actions.launch import Launch, ModelChoice
from verification.models import Judgement, Response, RunModel

SECRET = "patient-4711"


def purge(client, thing, **data):
    client.post(f"{thing.get_absolute_url()}archive/")
    client.post(f"{thing.get_absolute_url()}purge/", data)
    for errand in Errand.objects.filter(status="queued"):
        assert client.get(thing.get_absolute_url()).status_code == 404
        errands.work_on(errand.id)
    assert not Errand.objects.filter(status="failed").exists()


def test_archiving_hides_and_can_be_undone(workspace, owner, client, connection):
    run = verify(benchmark := sums(workspace), connection)
    for thing, listing in (
        (run, f"{benchmark.get_absolute_url()}runs/"),
        (benchmark, "/w/default/"),
    ):
        client.post(f"{thing.get_absolute_url()}archive/")
        assert list(client.get(listing).context["listed"]) == []
        assert list(client.get(f"{listing}?archived").context["listed"]) == [thing]
        client.post(f"{thing.get_absolute_url()}archive/", {"undo": ""})
        assert list(client.get(listing).context["listed"]) == [thing]


def test_a_purged_benchmark_is_gone_from_every_table_and_from_the_file(
    workspace, owner, client, provider, connection
):
    kept = verify(sums(workspace), connection)
    provider.answer = f"About {SECRET}. Final answer: 1."
    benchmark = table(
        workspace, f"question,answer,said\nIs {SECRET} well?,1,{SECRET}\n", responses=("said",)
    )
    start(Launch.like(verify(benchmark, connection), benchmark))
    purge(client, benchmark, name="another")
    assert client.get(benchmark.get_absolute_url()).status_code == 200
    purge(client, benchmark, name="table")
    assert SECRET not in str([list(model._base_manager.values()) for model in apps.get_models()])
    assert (
        RunModel.objects.count(),
        client.get(results(kept)[0].get_absolute_url()).status_code,
    ) == (2, 200)
    if database.vendor == "sqlite":
        file = Path(database.settings_dict["NAME"])
        # By another process: closing a file in this one would drop SQLite's locks on it.
        assert (
            subprocess.run(["grep", "-q", SECRET, *file.parent.glob(f"{file.name}*")]).returncode
            == 1
        )


def test_purging_a_run_keeps_what_another_run_reuses(workspace, owner, client, connection):
    first = verify(
        benchmark := sums(workspace),
        connection,
        judges=[ModelChoice(n, connection) for n in ("judge", "other")],
    )
    second = verify(benchmark, connection, reuses=first)
    purge(client, first)
    assert (Response.objects.count(), Judgement.objects.count()) == (1, 1)
    assert "reused, not paid again" in client.get(results(second)[0].get_absolute_url()).text
    purge(client, second)
    assert (Response.objects.count(), Judgement.objects.count(), RunModel.objects.count()) == (
        0,
        0,
        0,
    )
