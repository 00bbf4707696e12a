import json
import shlex
from pathlib import Path

import pytest
from django.core.cache import cache

from studio.actions.exports import question_rows
from studio.actions.rubrics import save_rubric
from studio.models import Benchmark
from studio.scoring.traits import Rubric
from tests.builders import resume, sums, sums_csv, verify
from tests.langfuse_server import PUBLIC, SECRET, Langfuse
from tests.manual import examples
from tests.provider import Fails, add
from verification.actions.launch import ModelChoice
from verification.langfuse import sending
from verification.models import Run

VERIFY = "verify", "sums.csv", "--answering-model", "a", "--parsing-model", "j"


@pytest.fixture
def langfuse(operator, monkeypatch):
    server = Langfuse()
    for name, value in {"PUBLIC_KEY": PUBLIC, "SECRET_KEY": SECRET, "BASE_URL": server.url}.items():
        monkeypatch.setenv(f"LANGFUSE_{name}", value)
    Path("sums.csv").write_text(sums_csv(3))
    yield server
    server.close()


@pytest.fixture
def command(operator):
    return lambda *words, **more: json.loads(operator("langfuse", *words, "--json", **more).stdout)


def values(langfuse, name):
    return sorted(score["value"] for score in langfuse.scores.values() if score["name"] == name)


def rows():
    found = question_rows(Benchmark.objects.latest("created_at"))
    return [(row.key, row.content.text, row.content.reference, row.responses) for row in found]


def test_the_examples_in_the_docs_go_there_and_back(operator, langfuse, provider):
    provider.answer = lambda asked: "Final answer: 9." if "2 +" in asked.text else add(asked)
    for line in "".join(examples("langfuse.md", "sh")).splitlines():
        first = Run.objects.order_by("created_at").first()
        operator(*shlex.split(line.replace("RUN", str(first and first.id)))[1:])
    assert sorted(rows())[2] == ("q2", "What is 2 + 1?", "3", {"small": "Final answer: 9."})
    assert [o["name"] for o in langfuse.observations] == ["answer", "judge"] * 3
    answer, judge = langfuse.observations[:2]
    assert (judge["parentObservationId"], judge["model"]) == (answer["id"], "large")
    assert answer["usageDetails"] == {"input": 100, "output": 10}
    # Each run's verdicts, both on the traces of the first.
    assert values(langfuse, "passed") == values(langfuse, "field: answer") == [0, 0, 1, 1, 1, 1]
    traces = {observation["traceId"] for observation in langfuse.observations}
    assert {score["traceId"] for score in langfuse.scores.values()} == traces
    assert len(provider.answers) == 3


def test_nothing_is_sent_unless_it_is_asked_for(operator, langfuse, provider, monkeypatch):
    operator(*VERIFY)
    assert langfuse.requests == []
    config = {
        "task_name": "qa",
        "dataset": {"name": "sums.csv", "check": "number"},
        "model": {"checkpoint": "a"},
        "judge": {"checkpoint": "j"},
        "output": {"langfuse": True},
    }
    Path("run.yaml").write_text(json.dumps({"run-benchmark": config}))
    provider.answer = json.dumps(
        {"explanation": "Final answer: 1.", "answer": "1", "confidence": 85}
    )
    operator("run-benchmark", "--config", "run.yaml")
    assert (values(langfuse, "passed"), values(langfuse, "confidence")) == ([0, 0, 1], [0.85] * 3)
    monkeypatch.delenv("LANGFUSE_SECRET_KEY")
    assert "LANGFUSE_SECRET_KEY" in operator(*VERIFY, "--langfuse", status=1).stderr
    assert Run.objects.count() == 2


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (None, "cannot be reached"),
        ((401, {"message": f"Not {SECRET}"}), "HTTP 401: {'message': 'Not [key]'}"),
        ((200, "<html>"), "HTTP 200"),
        ((200, {}), "cannot be read"),
    ],
)
def test_an_outage_leaves_the_run_as_it_was(operator, command, langfuse, failure, cause):
    langfuse.fails = lambda path: failure
    if not failure:
        langfuse.close()
    done = operator(*VERIFY, "--langfuse", "--json", "--output", "out.jsonl")
    totals = json.loads(done.stdout)
    assert (totals["models"][0]["passed"], Path("out.jsonl").read_text().count("\n")) == (3, 3)
    assert cause in done.stderr
    assert f"studio langfuse log {totals['run']}" in done.stderr
    assert cause in command("log", totals["run"], status=1)["error"]
    assert cause in command("fetch", status=1)["error"]
    assert Benchmark.with_hidden.count() == 1


def test_logging_again_adds_only_what_is_missing(
    workspace, connection, provider, command, langfuse, monkeypatch
):
    monkeypatch.setattr(sending, "BATCH_TRIALS", 2)
    provider.answer = lambda asked: Fails(400) if "4 +" in asked.text else add(asked)
    run = verify(sums(workspace, 5), connection)
    langfuse.is_lagging = True
    langfuse.fails = lambda path: "otel" in path and langfuse.observations and (503, "Busy")
    assert "HTTP 503" in command("log", run.id, status=1)["error"]
    assert sum("otel" in path for path in langfuse.requests) == 2
    rejected = {"accepted": 5, "rejected": 1, "errors": [{"message": "Too long."}]}
    langfuse.fails = lambda path: "scores" in path and (207, rejected)
    assert "refused 1 of the scores: Too long." in command("log", run.id, status=1)["error"]
    langfuse.fails = lambda path: None
    assert command("log", run.id) == {"run": str(run.id), "traces": 2, "known": 2, "scores": 12}
    provider.answer, langfuse.is_lagging = add, False
    cache.clear()  # As an hour later, or on another machine.
    assert command("log", resume(run).id)["traces"] == 1
    assert len({o["id"] for o in langfuse.observations}) == len(langfuse.observations) == 10
    assert values(langfuse, "passed") == [1] * 5


def test_judges_and_traits_have_scores_of_their_own_and_reuse_costs_nothing(
    workspace, connection, command, langfuse
):
    benchmark = sums(workspace)
    trait = {"kind": "regex", "name": "Ends", "pattern": "Final"}
    save_rubric(benchmark, Rubric(traits=[trait]), None)
    judges = [ModelChoice(name, connection) for name in "xy"]
    first = verify(benchmark, connection, judges=judges)
    command("log", verify(benchmark, connection, judges=judges, reuses=first).id)
    assert values(langfuse, "passed (x)") == values(langfuse, "trait: Ends (y)") == [1]
    assert [o["usageDetails"] for o in langfuse.observations] == [{"input": 0, "output": 0}] * 3


def test_an_applications_traces_are_read_in_their_usual_shapes(command, langfuse):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Chat?"}]
    long = {"metadata": {"reference": "x" * 300}}
    langfuse.add("007", "1.10", model="gpt-4.1", **long)
    langfuse.add("007", "a\0b", model="other", **long)
    langfuse.add("007", "again", model="gpt-4.1", **long)
    langfuse.add({"messages": chat}, {"choices": [{"message": {"content": "Yes"}}]})
    langfuse.add({"args": ["Args?"], "kwargs": {}}, {"answer": "A", "confidence": 85})
    langfuse.add({"args": [], "kwargs": {"question": "Kwargs?"}}, '"Quoted"')
    langfuse.add(chat, {"role": "assistant", "content": None, "tool_calls": [{}]})
    langfuse.add("Failed?", "Timeout", level="ERROR")
    langfuse.add({"my": {"q": "Mine?"}}, {"my": ["A", "B"]}, traceName="own")
    langfuse.add("Inner?", "Step", isRootObservation=False, name="step")
    fetched = command("fetch")
    assert rows() == [
        ("o000", "007", "x" * 300, {"gpt-4.1": "1.10", "other": "a\ufffdb"}),
        ("o002", "007", "x" * 300, {"gpt-4.1": "again"}),
        ("o003", "Chat?", "", {"langfuse": "Yes"}),
        ("o004", "Args?", "", {"langfuse": '{"answer": "A", "confidence": 85}'}),
        ("o005", "Kwargs?", "", {"langfuse": "Quoted"}),
    ]
    assert fetched["warnings"][-1].startswith("3 observations failed, or had no question")
    command("fetch", "--trace-name", "own", "--question", "my.q", "--response", "my.-1")
    assert rows() == [("o008", "Mine?", "", {"langfuse": "B"})]
    command("fetch", "--observation", "step", "--since", "2026-01-01")
    assert "fromStartTime=2026-01-01T00%3A00%3A00Z" in langfuse.requests[-1]
    assert rows() == [("o009", "Inner?", "", {"langfuse": "Step"})]
    assert "no observation" in command("fetch", "--session", "absent", status=1)["error"]
    assert command("fetch", "--limit", 4)["questions"] == 1


def test_no_part_of_a_logged_response_is_taken_for_the_whole(command, langfuse):
    def blocks(*texts):
        return [
            {"type": "thinking", "thinking": "Hm"},
            *({"type": "text", "text": t} for t in texts),
        ]

    chat = [{"type": "human", "content": "Q?"}, {"type": "tool", "content": "7"}]
    shapes = [
        (
            {"role": "assistant", "content": blocks("Let me see.", "It is 4.")},
            "Let me see.\nIt is 4.",
        ),
        (["Estonia", "Latvia"], '["Estonia","Latvia"]'),
        ("[2, 3, 5]", "[2,3,5]"),
        ({"text": "Chapter 1", "answer": "6"}, "6"),
        ({"messages": [*chat, {"type": "ai", "content": "Yes"}]}, "Yes"),
    ]
    for output, _ in shapes:
        langfuse.add({"messages": chat}, output)
    command("fetch")
    assert [(row[1], row[3]["langfuse"]) for row in rows()] == [("Q?", due) for _, due in shapes]
