"""An installation with something of every kind that users store, and what it then shows."""

import io
from datetime import UTC, datetime

from django.apps import apps
from django.db import connections
from django.test import Client
from django.urls import reverse

from studio.actions import approvals, errands, members
from studio.actions.accounts import create_first_account, default_workspace
from studio.actions.checkpoints import import_checkpoint
from studio.actions.merging import merge
from studio.actions.tokens import create_token
from studio.backup.tables import backed_up
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Coauthor, Errand, Invitation, Question, Upload, User
from studio.text import md5
from tests.browser.screens import marked_scene
from tests.builders import finish, launch, start, table
from tests.checkpoints import files
from tests.editing import models
from tests.provider import Provider, add, read_final_answer
from verification.actions import presets
from verification.actions.configs import config_of, launch_of
from verification.actions.example import run_example
from verification.actions.purge import purge_run
from verification.configs.presets import VerificationConfig
from verification.models import Connection, Result, ReviewQueue, Run, ShareLink
from verification.review import turns

EMAIL, PASSWORD = "ada@example.com", "a long enough phrase"
LABELLED = "id,question,answer,old,right\nq0,What is 2 + 2?,4,Final answer: 4.,yes\n"
# Work in progress, single sign-on, and Django's own.
NOT_STORED = (
    "auth.",
    "account.",
    "socialaccount.",
    "studio.merge",
    "studio.staged",
    "verification.lease",
)


def fill():
    workspace, provider, marks = default_workspace(), Provider(), set()
    owner = create_first_account("Ada", EMAIL, PASSWORD)

    def mark(place):
        marks.add(text := f"{place}·é")
        return text

    _, urls = marked_scene(workspace, provider, owner, mark)
    provider.answer, provider.judge = add, read_final_answer
    waiting = Question.objects.filter(status="in_review").last()
    approvals.approve(waiting, waiting.state, User.objects.exclude(id=owner.id).get())
    turns.skip(turns.next_turn(ReviewQueue.objects.get(), owner), owner)
    connection = Connection.objects.get()
    sums = table(workspace, LABELLED, "sums.csv", responses=["old"], labels=["right"])
    merge(sums, io.BytesIO(b"id,response:new\nq0,Final answer: 5.\n"), "new.csv", TableOptions())
    members.set_audience(sums, owner.memberships.all(), owner)
    paid = start(chosen := launch(sums, connection))
    presets.save_preset(workspace, "Usual", config := config_of(chosen))
    presets.save_model(workspace, "Small", config.answering_models[0])
    traced = {"interface": "manual", "manual_traces": {md5("What is 2 + 2?"): "Final answer: 5."}}
    manual = VerificationConfig(answering_models=[traced], parsing_models=config.parsing_models)
    start(launch_of(manual, sums)[0])
    import_checkpoint(workspace, io.BytesIO(files.encoded(files.checkpoint(files.question()))))
    errands.work_on(purge_run(start(launch(sums, connection)), owner).id)
    Upload.objects.get().editors.add(owner)
    Coauthor.objects.create(question=waiting, version=waiting.version, user=owner)
    example = run_example(workspace, owner)
    Run.objects.filter(id=example.id).update(in_foreground=True)
    finish(example)
    _use_the_bench(owner, sums, connection)
    for expiring in (ShareLink, Invitation):
        expiring.objects.update(expires_at=datetime(2200, 1, 1, tzinfo=UTC))
    token = create_token(owner.memberships.get(), "Script")
    provider.close()
    rows = {table.label: table.count() for table in backed_up(apps)}
    empty = [label for label in rows if not (rows[label] or label.startswith(NOT_STORED))]
    assert not empty, f"The scene needs a row in {empty}."
    facts = {
        "token": token,
        "links": [url for url in urls if url.startswith(("/shared/", "/join/"))],
        "texts": sorted(marks - {mark("search"), mark("errand")}),  # No link leads to those.
        "paid_run": str(paid.id),
        "rows": rows,
        "api": _through_the_api(token),
    }
    connections.close_all()
    return facts


def _use_the_bench(owner, benchmark, connection):
    client = Client()
    client.force_login(owner)
    url, chosen = reverse("checks", args=[benchmark.id]), models(connection, judge="judge")
    client.post(url, chosen, follow=True)
    client.post(url, chosen | {"calls": 1})
    errands.work_on(Errand.objects.get(benchmark=benchmark, status="queued").id)


def _through_the_api(token):
    client, replies = Client(headers={"Authorization": f"Bearer {token}"}), {}

    def get(path):
        replies[path] = (reply := client.get(path)).json()
        assert reply.status_code == 200, path

    for benchmark in Benchmark.objects.all():
        for part in ("", "/questions", "/templates", "/rubric", "/releases", "/runs"):
            get(f"/api/v1/benchmarks/{benchmark.id}{part}")
    for run in Run.objects.all():
        for part in ("", "/summary", "/results"):
            get(f"/api/v1/runs/{run.id}{part}")
        for result in Result.objects.filter(pairing__run=run)[:6]:
            for part in ("", "/reviews"):
                get(f"/api/v1/runs/{run.id}/results/{result.id}{part}")
    return replies
