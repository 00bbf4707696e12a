import json

import pytest
from django.db import connection as database

from tests.builders import change, results, sums, sums_csv, table, verify
from tests.provider import add
from verification.actions.launch import ModelChoice
from verification.engine.drain import Hooks, drain
from verification.models import Connection, Run
from verification.reports.results import Filters, filtered

MODELS = {
    "answering": [{"name": "answerer", "connection": "openai", "temperature": 0.5}],
    "judges": [{"name": "judge", "connection": "openai"}],
}


def test_a_run_is_launched_paused_resumed_and_reused(workspace, program, connection, provider):
    ids = {"benchmark_id": (benchmark := sums(workspace, 3)).id}
    program.ok("create_release", ids, {"name": "v1"})
    more = {"release": "v1", "time_limit": 60, "settings": {"system_prompt": "Be brief."}}
    ids["run_id"] = program.ok("launch_run", ids, MODELS | more)["id"]
    assert program.ok("pause_run", ids)["status"] == "paused"
    assert program.ok("resume_run", ids, {"concurrency": 2})["status"] == "queued"
    drain((run := Run.objects.get()).id, Hooks())
    assert (run.time_limit, run.concurrency, run.created_by.name) == (60, 2, "Ada")
    asked = provider.answers[0].body
    assert (asked["temperature"], asked["messages"][0]["content"]) == (0.5, "Be brief.")
    totals = program.ok("get_summary", ids)
    assert (totals["models"][0]["passed"], totals["release"]["name"]) == (3, "v1")
    change(benchmark, expected={"answer": "9"})
    ids["run_id"] = program.ok("launch_run", ids, {"reuse": ids["run_id"]})["id"]
    drain(Run.objects.get(number=2).id, Hooks())
    totals = program.ok("get_summary", ids)
    assert (totals["calls"], totals["models"][0]["failed"]) == (0, 1)
    ids["run_id"] = program.ok("launch_run", ids, MODELS)["id"]
    assert program.ok("cancel_run", ids)["status"] == "cancelled"
    assert [run["number"] for run in program.everything("list_runs", ids, limit=2)] == [3, 2, 1]


def test_launch_warns_about_a_rejected_temperature(workspace, program, either_connection):
    model = {"name": "answerer", "connection": either_connection.name, "temperature": 0}
    body = {"answering": [model], "judges": [model]}
    run = program.ok("launch_run", {"benchmark_id": sums(workspace).id}, body)
    expected = [True] if either_connection.service.api == "anthropic" else []
    assert ["rejects a temperature" in warning for warning in run["warnings"]] == expected


def test_a_reused_runs_settings_stay_unless_they_are_named(workspace, program, connection):
    ids = {"benchmark_id": sums(workspace).id}
    own = {"settings": {"confidence": True}, "judging": {"abstention": True}}
    body = {"reuse": program.ok("launch_run", ids, MODELS | own)["id"]}
    program.ok("cancel_run", {"run_id": body["reuse"]})
    assert "is empty" in program.refused("launch_run", ids, body | {"selection": {"keys": []}})
    changes = {"settings": {"system_prompt": "Hi."}, "judging": {"abstention": False}}
    run = Run.objects.get(id=program.ok("launch_run", ids, body | changes)["id"])
    assert (run.answer_settings.confidence, run.answer_settings.system_prompt) == (True, "Hi.")
    assert not run.judge_settings.abstention


def test_a_launch_uses_only_what_is_open_to_the_workspace(workspace, program, connection):
    ids = {"benchmark_id": (benchmark := sums(workspace)).id}
    own, other = verify(benchmark, connection), verify(sums(workspace), connection)
    assert "no such run" in program.refused("launch_run", ids, {"reuse": str(other.id)})
    unnamed = MODELS | {"judges": [{"name": "j"}]}
    assert "Name the connection" in program.refused("launch_run", ids, unnamed)
    Connection.objects.update(offered=False, from_config=True)
    assert "no connection “openai”" in program.refused("launch_run", ids, MODELS)
    assert "not open" in program.refused("launch_run", ids, {"reuse": str(own.id)})
    assert "not open" in program.refused("resume_run", {"run_id": own.id})


def test_results_page_through_the_same_filters_as_the_site(
    workspace, program, connection, provider
):
    provider.answer = lambda a: "Final answer: 3." if a.model == "b" else add(a)
    rows = "".join(f"q{n},What is {n} + 1?,{n + 1},t{n % 2},c{n % 3}\n" for n in range(5))
    benchmark = table(workspace, "id,question,answer,tags,topic\n" + rows)
    models = {role: [ModelChoice(n, connection) for n in "ab"] for role in ("answering", "judges")}
    _, run, _ = (verify(benchmark, connection, **models) for _ in range(3))
    ids = {"run_id": run.id}
    pairing = program.ok("get_run", ids)["pairings"][2]["id"]
    for wanted, count in [
        ({}, 20),
        ({"outcome": "failed"}, 8),
        ({"pairing": pairing, "missed": "answer"}, 4),
        ({"tag": "t1", "outcome": "passed"}, 4),
        ({"column": "topic", "value": "c0"}, 8),
        ({"q": "is 4 +"}, 4),
        ({"question": benchmark.questions.get(key="q3").pk}, 4),
        ({"pairing": pairing - 4}, 0),
    ]:
        listed = [row["id"] for row in program.everything("list_results", ids, limit=3, **wanted)]
        on_site = Filters(**{"search" if k == "q" else k: v for k, v in wanted.items()})
        assert (listed, len(listed)) == ([r.id for r in filtered(run, on_site)], count), wanted
    [row, *_] = program.ok("list_results", ids, outcome="failed")["items"]
    exported = json.loads(program.ok("export_results", ids, outcome="failed").splitlines()[0])
    assert row == row | exported == program.ok("get_result", ids | {"result_id": row["id"]})
    assert (row["fields"]["answer"]["value"], row["fields"]["answer"]["expected"]) == (3, 1)


def test_a_review_stands_beside_the_verdict_until_it_is_withdrawn(workspace, program, connection):
    run = verify(sums(workspace), connection)
    ids = {"run_id": run.id, "result_id": results(run)[0].id}
    review = {"verdict": "failed", "cause": "misread", "corrections": {"answer": "4"}}
    [said] = program.ok("review_result", ids, review)["reviews"]
    assert said == said | review | {"reviewer": "Ada"}
    result = program.ok("get_result", ids)
    assert (result["outcome"], result["review"]) == ("passed", "failed")
    assert "no field" in program.refused("review_result", ids, review | {"corrections": {"x": ""}})
    assert program.ok("withdraw_review", ids) == {"review": None, "reviews": []}


@pytest.mark.skipif(database.vendor != "sqlite", reason="It counts the steps of SQLite's machine.")
def test_a_page_takes_no_more_steps_in_a_long_list(workspace, program):
    def steps(count):
        text = sums_csv(count).replace("\n", ",1\n")
        benchmark = table(workspace, text.replace("answer,1", "answer,m"), **options)
        run = verify(benchmark, None, answering=[ModelChoice("m")], judges=[])
        ids, taken = {"benchmark_id": benchmark.id, "run_id": run.id}, []
        pairing = run.pairings.get().pk
        for name, wanted in [
            ("list_questions", {}),
            ("list_questions", {"status": "ready"}),
            ("list_questions", {"template": benchmark.templates.get().pk}),
            ("list_results", {}),
            ("list_results", {"outcome": "failed", "pairing": pairing, "missed": "answer"}),
        ]:
            for cursor in ("", program.ok(name, ids, limit=count // 2, **wanted)["next"]):
                ticks = []
                database.connection.set_progress_handler(lambda t=ticks: t.append(1), 10)
                assert len(program.ok(name, ids, limit=5, cursor=cursor, **wanted)["items"]) == 5
                database.connection.set_progress_handler(None, 0)
                taken.append(len(ticks))
        return taken

    options = {"responses": ("m",), "read_pattern": r"\d+"}
    short, long = steps(20), steps(600)
    assert all(b < 1.5 * a for a, b in zip(short, long, strict=True)), (short, long)
