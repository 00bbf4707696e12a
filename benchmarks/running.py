"""Runs, their results and their review, through each interface."""

import os
from itertools import cycle
from unittest.mock import patch

from benchmarks.authoring import every_page
from benchmarks.harness import MODELS, owner
from studio import sdk
from tests.builders import change
from verification.actions.connections import grant_environment
from verification.actions.control import set_archived
from verification.actions.links import create_link
from verification.forms.launch import data_for
from verification.models import Result
from verification.review import recording, turns
from verification.review.queues import MOST_DRAWN

# Targets, in seconds. Re-scoring also has the time that any command takes to start.
PAGE, REVIEW_STEP, RESCORING_ONE, START = 0.3, 0.1, 1 / 5000, 2


def _last_result(run):
    scored = Result.objects.filter(pairing__run=run).exclude(outcome="unscored")
    return Result.objects.get(id=max(scored.values_list("id", flat=True)))


def calls(timer, benchmark):
    """Against the loopback provider, which answers at once."""
    url, provider = benchmark.get_absolute_url(), grant_environment(benchmark.workspace, "openai")
    made = timer.command("run", "verify", benchmark.id, *MODELS, is_flat=True)
    config = sdk.VerificationConfig(
        answering_models=[sdk.ModelConfig(model_name="answerer")],
        parsing_models=[sdk.ModelConfig(model_name="judge")],
    )
    timer.once("python", "run", lambda: sdk.Benchmark(str(benchmark.id)).run_verification(config))
    if made:
        change(benchmark, field={"check": {"kind": "NumericTolerance", "tolerance": 1}})
        target = START + benchmark.live_questions().count() * RESCORING_ONE
        timer.command("re-score", "verify", "--reuse", made["run"], target=target, is_flat=True)
    model = [{"name": "model", "connection": provider.name}]
    body = {"answering": model, "judges": model}
    timer.once("rest", "launch", lambda: timer.ask(f"/api/v1{url}runs", json=body))
    if last := benchmark.runs.order_by("number").last():
        form = dict(data_for(benchmark, last, reuse=False).lists())
        timer.page("forecast", f"{url}runs/forecast/", PAGE, data=form)
        timer.form("launch", f"{url}runs/new/", **form)


def running_again(timer, run):
    """The engine at its real work: each response is judged afresh, and then none is."""
    form = dict(data_for(run.benchmark, run, reuse=True).lists())
    timer.page("forecast", f"{run.benchmark.get_absolute_url()}runs/forecast/", data=form)
    timer.command("judge again", "verify", "--reuse", run.id, "--parsing-model", "another")
    timer.command("re-score", "verify", "--reuse", run.id)


def lists(timer, benchmark):
    url = benchmark.get_absolute_url()
    timer.page("home", "/w/default/", PAGE)
    timer.page("activity", "/w/default/activity/", PAGE)
    timer.page("runs", f"{url}runs/", PAGE)
    timer.page("launch form, with runs", f"{url}runs/new/", PAGE)
    timer.rest("benchmarks", "/benchmarks", PAGE)
    timer.rest("runs", f"{url}runs", PAGE)
    timer.command("list", "list")


def results(timer, run):
    url, result = run.get_absolute_url(), _last_result(run)
    pages = {
        "overview": url,
        "failed, last page": f"{url}?outcome=failed&page=99999",
        "by a missed field": f"{url}?missed=answer",
        "by a metadata value": f"{url}?column=level&value=1",
        "results, searched": f"{url}?q=what+is+1",
        "one result": f"{result.get_absolute_url()}?tag=kind+3",
        "breakdown by tag": f"{url}breakdown/?by=tag",
        "breakdown by metadata": f"{url}breakdown/?by=metadata:subject",
        "breakdown by field": f"{url}breakdown/?by=field",
        "matrix": f"{url}questions/?order=hardest",
        "compare": f"{url}compare/",
    }
    if earlier := run.benchmark.runs.filter(number=run.number - 1).first():
        pages["compare with another run"] = f"{url}compare/?with={earlier.id}"
    for name, path in pages.items():
        timer.page(name, path, PAGE)
    timer.rest("summary", f"{url}summary", PAGE)
    timer.rest("results, filtered", f"{url}results?outcome=failed&q=what+is+1", PAGE)


def result_files(timer, run, every_format=False):
    url, own = run.get_absolute_url(), sdk.Benchmark(str(run.benchmark_id))
    for extension in ("jsonl", "json", "csv", "xlsx", "html") if every_format else ():
        arguments = ("report", run.id, "--output", timer.folder / f"results.{extension}")
        timer.command(f"results as .{extension}", *arguments, is_flat=extension != "html")
    if every_format:
        timer.command("compare", "compare", run.id)
    timer.download("page", "results as .xlsx", f"{url}results.xlsx")
    timer.once("page", "report", lambda: timer.ask(f"{url}report/?level=answers"))
    timer.page("share link", f"/shared/{create_link(run, owner())[1]}/")
    timer.download("rest", "results as .csv", f"{url}export?format=csv")
    timer.once("rest", "every result", lambda: every_page(timer, f"{url}results"))
    timer.once("python", "every result", lambda: own.get_results(str(run.id)))


def review(timer, run):
    url, result, verdicts = run.get_absolute_url(), _last_result(run), cycle([True, False])

    def draw(kind):
        """A triage may find nothing to draw."""
        form = {"kind": kind, f"{kind}-size": MOST_DRAWN, f"{kind}-twice": 20}
        timer.ask(f"{url}review/", data=form)

    def take():
        """Each answer agrees with the judge, so its request also brings the next response."""
        turn = turns.next_turn(run.queues.get(kind="audit"), owner())
        return turn.get_absolute_url(), turn.trial.results.first().outcome.removesuffix("ed")

    def answer(given):
        timer.ask(given[0], data={"action": given[1]})

    def tab(_):
        timer.ask(f"{url}review/")

    def reviewed():
        recording.review(result.trial, owner(), next(verdicts))

    def post(_):
        verdict = {"verdict": "passed" if next(verdicts) else "failed"}
        timer.ask(f"/api/v1{result.get_absolute_url()}reviews", json=verdict)

    timer.once("page", "review: draw a triage", lambda: draw("triage"))
    timer.once("page", "review: draw an audit", lambda: draw("audit"))
    if run.queues.filter(kind="audit").exists():
        timer.often("page", "review: a step", answer, REVIEW_STEP, take)
    timer.often("page", "review: the tab, after one", tab, PAGE, reviewed)
    timer.often("rest", "review: a step", post, REVIEW_STEP)


def purge(timer, run):
    set_archived(run, True)
    timer.form("purge a run", f"{run.get_absolute_url()}purge/")


def backups(timer):
    """The restore is into SQLite."""
    if timer.command("backup", "backup", timer.folder / "backup", is_flat=True):
        empty = {"STUDIO_HOME": str(timer.folder / "restored"), "STUDIO_DATABASE_URL": ""}
        with patch.dict(os.environ, empty):
            timer.command("backup: restore", "restore", timer.folder / "backup", is_flat=True)
