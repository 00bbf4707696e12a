"""What a purge erases, and what it leaves to other runs."""

import gzip
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection as database
from django.db.models import F
from django.db.models.functions import Repeat
from django.urls import reverse

from studio.actions import errands
from studio.errors import InputError
from studio.models import Benchmark, Errand, Question, Upload
from studio.project import startup
from studio.scoring.question import Message
from tests.builders import (
    change,
    finish,
    launch,
    outcomes,
    results,
    resume,
    sums,
    table,
    verify,
)
from tests.marked import plant
from tests.provider import add
from tests.review.scenes import recorded_run, run_again, trust_in, work
from tests.review.test_queues import together
from verification.actions import control, residue
from verification.actions.launch import ModelChoice, create_run
from verification.actions.purge import purge_benchmark, purge_run
from verification.actions.selection import Selection
from verification.models import Preamble, Response, ReviewQueue, Run, Trial
from verification.reports.memory import MEMORY
from verification.reports.trust import Trust
from verification.review.queues import start_queue

MARKER = "purged4711"


def run_jobs():
    for job in Errand.objects.filter(status="queued").order_by("created_at"):
        errands.work_on(job.id)
    assert not Errand.objects.exclude(status="finished").exists()


def find_files_with_marker(*paths):
    # In another process: closing a database file in this one would drop SQLite's locks on it.
    command = ["grep", "--recursive", "--files-with-matches", "--ignore-case", MARKER, *paths]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def test_purged_text_is_in_no_row_and_no_file(
    workspace, owner, client, provider, connection, operator, settings, tmp_path
):
    other_run = verify(sums(workspace, 300), connection)
    rows = "".join(f"q{n},{MARKER} {n} {'long ' * (n % 90)}?,{MARKER}\n" for n in range(2100))
    file = SimpleUploadedFile(f"{MARKER}.csv", f"id,question,answer\n{rows}".encode())
    upload_url = client.post(reverse("import-benchmark", args=[workspace.slug]), {"file": file}).url
    client.post(upload_url, {"action": "import"})
    run_jobs()
    large = Benchmark.objects.get(name=MARKER)
    client.post(reverse("releases", args=[large.id]), {"name": MARKER, "notes": MARKER})
    tagging = {"change": "add_tag", "all": "on", "new_tag": MARKER}
    client.post(reverse("change-questions", args=[large.id]), tagging)
    assert Errand.objects.count() == 3
    run_jobs()
    Upload.objects.create(workspace=workspace, benchmark=large, filename=MARKER, size=1)
    _, run = plant(workspace, provider, connection, owner, lambda name: f"{MARKER}{name}")
    client.post(reverse("response-to-bench", args=[run.id, results(run)[0].pk]))
    is_sqlite = database.vendor == "sqlite"
    if is_sqlite:
        startup._copy_aside(1)

    for benchmark in (large, run.benchmark):
        purge_benchmark(benchmark, owner)
        run_jobs()

    models = apps.get_models()
    assert [m for m in models if MARKER in str(list(m._base_manager.values())).lower()] == []
    assert MARKER not in str([session.get_decoded() for session in Session.objects.all()])
    assert outcomes(other_run) == [("passed", "")] * 300
    operator("backup", "later.backup")
    backup = gzip.decompress((tmp_path / "later.backup").read_bytes())
    assert (b"What is 299" in backup, MARKER.encode() in backup) == (True, False)
    if is_sqlite:
        file = Path(database.settings_dict["NAME"])
        assert (
            find_files_with_marker(settings.STUDIO_HOME, *file.parent.glob(f"{file.name}*")) == []
        )


def test_purge_leaves_no_fragment_on_pages_shared_with_another_benchmark(workspace, owner):
    if database.vendor != "sqlite":
        pytest.skip("Only SQLite's database is the studio's own file.")
    benchmarks, generator = {name: sums(workspace) for name in (MARKER, "kept")}, Random(1)
    names = generator.choices(list(benchmarks), k=6000)
    Question.objects.bulk_create(
        Question(benchmark=benchmarks[name], key=f"{generator.random()}{name}", text=name)
        for name in names
    )
    for remainder in range(5):  # Rows that grow move to other pages.
        growing = Question.objects.alias(group=F("id") % 5).filter(group=remainder)
        growing.update(reference=Repeat("text", F("id") % 47))
    purge_benchmark(benchmarks[MARKER], owner)
    run_jobs()
    file = database.settings_dict["NAME"]
    assert find_files_with_marker(file, f"{file}-wal") == []


def test_purge_waits_for_a_reader_to_release_the_write_ahead_log(workspace, owner, monkeypatch):
    if database.vendor != "sqlite":
        pytest.skip("Only SQLite's log is the studio's own file.")
    file = database.settings_dict["NAME"]
    purge_benchmark(table(workspace, f"question,answer\n{MARKER},1\n"), owner)
    with closing(sqlite3.connect(file)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM studio_question").fetchall()
        monkeypatch.setattr(residue, "_wait_before_retry", reader.rollback)
        run_jobs()
        assert find_files_with_marker(file, f"{file}-wal") == []


def test_purging_a_run_erases_the_prompts_of_its_deleted_calls(workspace, owner, connection):
    benchmark = sums(workspace, 2)
    change(benchmark, earlier_messages=(Message(role="system", content=MARKER),))
    first = verify(benchmark, connection)
    verify(benchmark, connection, reuses=first, selection=Selection(keys=("q1",)))
    assert Preamble.objects.filter(system=MARKER).exists()
    errands.work_on(purge_run(first, owner).id)
    assert (Response.objects.count(), Preamble.objects.filter(system=MARKER).count()) == (1, 0)


@pytest.mark.parametrize("state", ["queued", "paused", "partly done"])
def test_purge_is_refused_until_a_run_that_reuses_it_has_ended(
    workspace, owner, client, provider, connection, state
):
    first = verify(sums(workspace, 6), connection)
    other_benchmark = sums(workspace, 7)
    later = create_run(launch(other_benchmark, connection, reuses=first), in_foreground=True)
    if state == "partly done":
        waiting_ids = list(later.trials.order_by("id").values_list("id", flat=True)[2:])
        Trial.objects.filter(id__in=waiting_ids).update(open=False)
        finish(later)
        Trial.objects.filter(id__in=waiting_ids).update(open=True)
        Run.objects.filter(id=later.id).update(status="paused")
    elif state == "paused":
        control.pause_run(later)
    control.set_archived(first, True)
    for subject, data in ((first, {}), (first.benchmark, {"name": first.benchmark.name})):
        page = client.post(f"{subject.get_absolute_url()}purge/", data, follow=True)
        assert "Nothing is purged: “Run 1” of “sums” reuses these calls" in page.text
    later.refresh_from_db()
    later = finish(later) if state == "queued" else resume(later)
    errands.work_on(purge_benchmark(first.benchmark, owner).id)
    assert (len(provider.answers), outcomes(later)) == (7, [("passed", "")] * 7)
    assert all(trial.response.text for trial in later.trials.all())


def test_purge_is_refused_while_a_sibling_run_can_take_its_judgements(workspace, owner, connection):
    first = verify(benchmark := sums(workspace), connection)
    options = {"reuses": first, "judges": [ModelChoice("other", connection)]}
    second, unrelated = verify(benchmark, connection, **options), verify(benchmark, connection)
    third = create_run(launch(benchmark, connection, **options), in_foreground=True)
    with pytest.raises(InputError, match="“Run 4”"):
        purge_run(second, owner)
    purge_run(unrelated, owner)
    control.cancel_run(third)
    purge_run(second, owner)
    with pytest.raises(InputError, match="is purged"):
        create_run(launch(benchmark, connection, reuses=second))


def test_number_of_a_purged_run_is_not_used_again(workspace, owner, connection):
    benchmark = sums(workspace)
    errands.work_on(purge_run(verify(benchmark, connection), owner).id)
    assert verify(benchmark, connection).number == 2


@pytest.mark.parametrize("subject", ["run", "benchmark"])
def test_command_reports_that_its_run_was_purged(workspace, provider, commands, subject):
    def purge_first_run(_):
        for run in control.visible_runs():
            job = purge_run(run, None) if subject == "run" else purge_benchmark(run.benchmark, None)
            errands.work_on(job.id)

    def purge_and_answer(request):
        together(purge_first_run, [None])  # The ORM refuses the provider's event loop thread.
        return add(request)

    provider.answer = purge_and_answer
    models = ["--answering-model", "answerer", "--parsing-model", "judge"]
    process = commands.run("verify", sums(workspace, 3).id, *models, "--json", status=3)
    assert json.loads(process.out())["status"] == "purged"
    assert not Response.objects.exists()


def test_later_runs_keep_the_audit_of_a_purged_run(workspace, owner):
    first = recorded_run(workspace, 40, unread=range(15))
    work(start_queue(first, "audit", 20, owner), owner, 12)
    second = run_again(first.benchmark, first)
    third = run_again(first.benchmark, second)
    expected = trust_in(first).figures()
    assert expected["corrected"]["n"] == 12
    for run in (first, second):
        errands.work_on(purge_run(run, owner).id)
        MEMORY.clear()
        assert (trust_in(third).figures(), Trust(third).counts["unblinded"]) == (expected, 0)
    assert len(work(ReviewQueue.objects.get(run=third), owner)) == 8
    assert trust_in(third).audit.answered == 20


def test_audit_of_two_models_is_split_between_later_runs(workspace, owner, connection):
    models = [ModelChoice(name, connection) for name in "ab"]
    first = verify(benchmark := sums(workspace, 20), connection, answering=models)
    work(start_queue(first, "audit", 30, owner), owner, 24)
    later = [verify(benchmark, connection, answering=[m], reuses=first) for m in models]
    expected = [trust_in(run).figures() for run in later]
    assert [figures["corrected"]["n"] for figures in expected] == [12, 12]
    errands.work_on(purge_run(first, owner).id)
    MEMORY.clear()
    assert [trust_in(run).figures() for run in later] == expected


def test_purging_the_first_run_does_not_revive_spent_labels(workspace, owner):
    first = recorded_run(workspace, 30, labelled=range(12), random_labels=True)
    change(first.benchmark, field={"pattern": r"(\d+)"})
    second = run_again(first.benchmark, first)
    errands.work_on(purge_run(first, owner).id)
    MEMORY.clear()
    assert (trust_in(second).labels_spent, trust_in(second).corrected) == (True, None)
