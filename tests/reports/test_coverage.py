"""A rate is shown with what it rests on, and is compared only with its like."""

import json
from datetime import timedelta
from importlib import import_module

from django.apps import apps
from django.utils import timezone

from tests.builders import start, sums, table, verify
from tests.engine.test_traits import with_traits
from tests.provider import Says, add, grade
from tests.reports.scenes import benchmark_of, recorded, run_of
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.actions.selection import Selection
from verification.models import Run, Tally
from verification.reports.health import Health
from verification.reports.standings import standings_of
from verification.reports.summary import summary

PATTERN = ("--read-pattern", "Answer: *(.+)")


def test_a_rate_on_under_nine_tenths_of_the_questions_has_no_rank(workspace, owner, client):
    run = recorded(workspace, {"gaps": "++++++++??", "most": "++++++---?", "all": "+++++-----"})
    models = summary(run, standings_of(run))["models"]
    assert [(m["coverage"], m["rank"]) for m in models] == [(0.8, None), (0.9, 1), (1, 2)]
    assert "80% coverage" in client.get(run.get_absolute_url()).text


def test_summaries_count_truncated_responses_and_missing_answers(commands, provider):
    commands.write("t.csv", "question,answer\nOne?,1\nTwo?,2\nThree?,3\n")
    provider.answer = lambda asked: (
        Says("Let me think about", "cut_off") if "Two" in asked.text else "Answer: 1"
    )
    arguments = ("verify", "t.csv", "--answering-model", "m", *PATTERN)
    [model] = commands.json(*arguments, "--output", "out.jsonl")["models"]
    assert (model["failed"], model["truncated"]) == (2, 1)
    assert model["failed_reasons"] == {"no_answer": 1}
    assert [row["reason"] for row in commands.rows("out.jsonl")] == [None, "no_answer", None]
    printed = commands.run(*arguments).out()
    assert "1 of the failed (no answer found), 1 cut off at the output limit" in printed


def test_responses_are_read_by_the_decimal_convention_of_the_answers(commands):
    rows = [("1,5", "1,5"), ("2,375", "2,375"), ("4500", "4.500"), ("2375", "2,375")]
    lines = [f"Q{n};{answer};Answer: {value}" for n, (answer, value) in enumerate(rows)]
    commands.write("t.csv", "\n".join(["question;answer;response:m", *lines]))
    commands.run("verify", "t.csv", *PATTERN, "--output", "out.jsonl")
    results = commands.rows("out.jsonl")
    assert [row["outcome"] for row in results] == ["passed", "passed", "passed", "failed"]
    assert [row["fields"]["answer"]["expected"] for row in results] == [1.5, 2.375, 4500, 2375]


def test_imported_text_answers_ignore_case_in_every_language(commands):
    rows = [("Gießen", "GIESSEN"), ("Diyarbakır", "DİYARBAKIR"), ("yes", "yes.")]
    lines = [f"Q{n},{answer},Answer: {value}" for n, (answer, value) in enumerate(rows)]
    commands.write("t.csv", "\n".join(["question,answer,response:m", *lines]))
    assert commands.json("verify", "t.csv", *PATTERN)["models"][0]["passed"] == 3


def test_the_trend_joins_only_runs_of_the_same_questions(workspace, owner, client):
    benchmark = benchmark_of(workspace, {"a": "+--"})
    for positions in ("", "0", ""):
        run_of(benchmark, "a", selection=Selection(positions=positions))
    [series] = client.get(f"{benchmark.get_absolute_url()}runs/").context["trend"].drawn
    assert [(start["x"], end["x"]) for start, end in series["lines"]] == [("1", "3")]


def test_tied_trait_classes_are_shown_as_a_tie(workspace, provider, connection, owner, client):
    benchmark = benchmark_of(workspace, {"a": "+-x"})
    classes = [{"name": name} for name in ("cold", "warm", "hot")]
    with_traits(benchmark, {"kind": "classes", "name": "tone", "classes": classes})
    provider.judge = lambda asked: json.dumps(
        {"tone": {"quote": "", "reason": "", "value": classes[int(asked.response) - 1]["name"]}}
    )
    run = verify(benchmark, connection, answering=[ModelChoice("a")])
    assert "a tie of cold, warm and hot" in client.get(run.get_absolute_url()).text


def test_models_that_agree_against_a_judged_reference_are_found(workspace, provider, connection):
    benchmark = table(
        workspace,
        "question,answer,response:a,response:b,response:c\n"
        "Capital?,Sydney,Canberra,It is Canberra.,canberra\n"
        "Largest?,Sydney,Perth,Hobart,Darwin\n"
        "Oldest?,Sydney,I don't know,I don't know,I don't know\n",
    )
    provider.judge = lambda asked: grade(False, asked.response.removeprefix("It is "))
    run = start(Launch(benchmark, [*map(ModelChoice, "abc")], [ModelChoice("judge", connection)]))
    agreed = Health(standings_of(run)).signs["agree"]
    assert agreed == {benchmark.questions.get(text="Capital?").pk}


def test_the_run_of_a_killed_command_is_reported_as_paused(workspace, commands):
    benchmark = benchmark_of(workspace, {"a": "+"})
    run = create_run(Launch(benchmark, [ModelChoice("a")]), in_foreground=True)
    Run.objects.update(status="running")
    assert commands.json("report", run.id)["status"] == "running"
    Run.objects.update(started_at=timezone.now() - timedelta(seconds=40))
    assert commands.json("report", run.id)["status"] == "paused"


def test_the_upgrade_counts_the_truncated_responses_of_earlier_runs(
    workspace, provider, connection
):
    provider.answer = lambda asked: Says(
        add(asked), "complete" if "0 +" in asked.text else "cut_off"
    )
    run = verify(sums(workspace, 3), connection)
    Tally.objects.update(truncated=0)
    migration = import_module("verification.migrations.0007_fill_truncated_counts")
    migration.fill_truncated_counts(apps, None)
    assert [standing.truncated for standing in standings_of(run)] == [2]
