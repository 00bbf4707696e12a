import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from studio.models import Benchmark
from tests.builders import resume, sums, table
from tests.manual import examples
from tests.outside import shared
from tests.provider import grade
from verification.models import Run

JUDGE_PROMPT = "Be strict.\n\n{question}\n{response}\n{correct_answer}"
FUNCTION = """
import asyncio
from studio.sdk import QAOutput
calls, busy, peak, broken = [], 0, 0, {"Q1?"}
print("Loading")

async def answer(question):
    global busy, peak
    calls.append(question)
    print(question)
    peak = max(peak, busy := busy + 1)
    await asyncio.sleep(0.01)
    busy -= 1
    if question in broken:
        raise RuntimeError("down")
    return QAOutput(explanation="Why", answer="42", confidence=0.85 if question < "Q2" else "85%")

async def bare(question):
    return "42"

def blocking(question):
    pass
"""


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(
        content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    )


@pytest.fixture
def run(operator, provider):
    write(
        "instances.jsonl",
        [{"id": n, "question": f"Q{n}?", "answer_type": "exactMatch"} for n in range(4)],
    )
    write("answers.jsonl", [{"id": str(n), "answer": str(42 + n)} for n in (3, 2, 1, 0)])
    provider.answer = json.dumps({"explanation": "Why", "answer": "42", "confidence": 85})
    provider.judge = lambda asked: grade("<reference>\n42\n" in asked.text)

    def run(*flags, status=0, text=None, **parts):
        usual = {
            "task-name": "qa",
            "model": {"checkpoint": "answerer"},
            "judge": {"checkpoint": "judge"},
        }
        usual["dataset"] = {"instances": "instances.jsonl", "answers": "answers.jsonl"}
        write("run.yaml", text or json.dumps({"run-benchmark": usual | parts}))
        done = operator("run-benchmark", "--config", "run.yaml", "--json", *flags, status=status)
        totals = json.loads(done.stdout)
        return totals | totals.get("models", [{}])[0] | {"said": done.stderr}

    yield run
    for module in ("application", "evals_hub", "evals_hub.examples"):
        sys.modules.pop(module, None)


def test_the_manuals_examples_run(run, operator, provider):
    operator(*shlex.split(examples("yaml.md", "sh")[0])[1:])
    write("system.txt", "Be brief.\n")
    write("judge.txt", JUDGE_PROMPT)
    write("application.py", examples("yaml.md", "python")[0])
    for text in examples("yaml.md", "yaml"):
        totals = run(text=text)
        assert (totals["pass_rate"], totals["calibration"]["ece"]) == (0.25, pytest.approx(0.6))
    first = provider.answers[0].body
    assert (first["model"], first["temperature"]) == ("gpt-6-luna", 0)
    assert first["messages"][0]["content"].startswith("Be brief.\n\n")
    assert ["Be strict." in a.raw.decode() for a in provider.judgements] == [True] * 4 + [False] * 4
    assert len(Path("results/qa.jsonl").read_text().splitlines()) == 4
    assert Benchmark.objects.count() == 1


def test_both_runs_of_the_seed_document_work_as_written(run, workspace, provider):
    seed = next(shared("seeds").glob("002_*")).read_text()
    table(workspace, "question,answer\nWhat?,42\n", "hle_futurehouse_gold.csv", check="reference")
    for path in re.findall(r"prompt_path: (\S+)", seed):
        write(path, JUDGE_PROMPT if "judge" in path else "Be brief.")
    function = re.search(r"async def custom_model_wrapper.*?\n    \)\n", seed, re.DOTALL)[0]
    code = f"from studio.sdk import QAOutput\n{function}application_wrapper = custom_model_wrapper"
    write("evals_hub/examples/qa_application_wrapper.py", code)
    texts = re.findall(r"^run-benchmark:.*?(?=^  \.\.\.)", seed, re.DOTALL | re.MULTILINE)
    found = [run(text=text) for text in texts]
    assert [(t["passed"], round(t["calibration"]["ece"], 2)) for t in found] == [(1, 0.15), (1, 0)]


def test_a_function_is_retried_resumed_and_reused_and_only_the_command_imports_it(
    run, operator, client, owner
):
    write("application.py", FUNCTION)
    own = {"model": {"import_path": "application:answer"}, "evaluation": {"max_concurrency": 2}}
    first = run(status=3, **own)
    module = sys.modules.pop("application")
    assert (first["unscored_reasons"], module.peak) == ({"provider_error": 1}, 2)
    assert sorted(module.calls) == ["Q0?", *["Q1?"] * 6, "Q2?", "Q3?"]
    assert "run-benchmark --config FILE --resume" in first["said"]

    stored = Run.objects.get()
    assert "only the operator" in operator("verify", "--resume", stored.id, status=3).stderr
    assert "not open" in client.post(f"/runs/{stored.id}/resume/", follow=True).text
    update = client.get(f"/benchmarks/{stored.benchmark_id}/runs/new/?reuse=1")
    assert update.context["form"].launch().answering == []
    assert resume(stored).status == "paused"
    assert "application" not in sys.modules
    assert len(module.calls) == 9

    sys.modules["application"], module.broken = module, set()
    done = run("--resume", stored.id, **own)
    assert (done["passed"], done["failed"], done["calibration"]["ece"]) == (
        1,
        3,
        pytest.approx(0.6),
    )
    assert (run("--reuse", stored.id, **own)["calls"], len(module.calls)) == (0, 10)
    assert run(model={"import_path": "application:bare"}, status=3)["unscored"] == 4
    for name, cause in [("application:blocking", "async"), ("application:none", "AttributeError")]:
        assert cause in run(model={"import_path": name}, status=1)["error"]


def test_each_kind_of_data_set(run, workspace, provider):
    write("one.csv", "id,question,answer,split\n007,A?,42,test\n8,B?,no,train\n")
    assert run(dataset={"name": "one.csv", "split": "test"})["pass_rate"] == 1
    assert run(dataset={"name": "one.csv"})["pass_rate"] == 0.5
    assert (
        "There is “test” and “train”"
        in run(dataset={"name": "one.csv", "split": "dev"}, status=1)["error"]
    )
    for part in ("instances", "answers"):
        write(f"set/test/{part}.jsonl", Path(f"{part}.jsonl").read_text())
    sampled = run(dataset={"name": "set", "split": "test"}, evaluation={"samples": 2, "seed": 1})
    assert sampled["passed"] + sampled["failed"] == 2
    stored = run("--dry-run", dataset={"name": sums(workspace, 3).name, "split": "test"})
    assert (stored["questions"], "split “test” has no effect" in stored["said"]) == (3, True)
    write("seen.jsonl", [{"question": "What is it?", "answer": "42", "split": "a", "image": "x"}])
    seen = {"name": "seen.jsonl", "split": "a"}
    assert "1 with an image" in run(dataset=seen, status=1)["error"]
    assert run(dataset=seen | {"columns": {"ignore": ["image"]}})["pass_rate"] == 1
    assert "overwrite" in run("--output", "answers.jsonl", status=1)["error"]
    write("answers.jsonl", [{"id": 0, "answer": "42"}])
    assert "no answer for 3 instances" in run(status=1)["error"]


def test_a_split_is_warned_of_only_when_it_picks_nothing_out(run, monkeypatch, tmp_path):
    write("set/instances.csv", "id,question\n1,A?\n2,B?\n")
    write("set/answers.csv", "id,answer\n1,42\n2,7\n")
    assert "“tset” has no effect" in run(dataset={"name": "set", "split": "tset"})["said"]
    write("set/instances.csv", "id,question,split\n1,A?,test\n2,B?,train\n")
    assert "There is no split" in run(dataset={"name": "set", "split": "tset"}, status=1)["error"]
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    found = run(dataset={"name": "set", "split": "test"}, output={"results_file": "~/out/r.json"})
    assert (found["passed"], found["failed"], "No instance" in found["said"]) == (1, 0, False)
    assert Path("me/out/r.json").exists()


def test_a_folder_in_hugging_faces_layout_goes_through_its_library(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    configs = [
        {"config_name": part, "data_files": [{"split": "test", "path": f"data/{part}-0.jsonl"}]}
        for part in ("instances", "answers")
    ]
    write("hub/README.md", f"---\nconfigs: {json.dumps(configs)}\n---\n")
    for part in ("instances", "answers"):
        write(f"hub/data/{part}-0.jsonl", Path(f"{part}.jsonl").read_text())
    assert run(dataset={"name": "hub", "split": "test"})["pass_rate"] == 0.25
    assert "dev" in run(dataset={"name": "hub", "split": "dev"}, status=1)["error"]
    monkeypatch.setitem(sys.modules, "datasets", None)
    assert (
        "pip install datasets" in run(dataset={"name": "hub", "split": "test"}, status=1)["error"]
    )


def test_bad_yaml_is_named_and_nothing_in_it_runs(run, provider):
    write("judge.txt", "Is {response} right?")
    for parts, cause in [
        ({"modle": {"a": 1}}, "modle: This is not a known setting"),
        ({"model": {"checkpoint": "a", "top-p": 1}}, "model.top_p"),
        ({"task_name": "qa"}, "twice"),
        ({"task-name": "retrieval"}, "'qa'"),
        ({"judge": None}, "judge.checkpoint"),
        ({"judge": {"checkpoint": "j", "user_prompt_path": "judge.txt"}}, "{reference}"),
        ({"model": {"checkpoint": "a", "system_prompt_path": "gone.txt"}}, "gone.txt"),
        ({"model": {"import_path": "a:b", "temperature": 1}}, "takes no temperature"),
        ({"text": "run-benchmark: !!python/object/apply:os.mkdir {args: [made]}"}, "not allowed"),
        ({"text": "a: &a {b: *a}"}, "too deeply"),
        ({"text": "run-benchmark:\n\tx: 1"}, "line 2"),
    ]:
        assert cause in run(status=1, **parts)["error"]
    assert not provider.requests
    assert not Path("made").exists()
