import os
import stat

import pytest

from studio.models import Benchmark
from tests.builders import sums_csv
from tests.outside import shared
from tests.provider import KEY, Fails, add

MODELS = ["--answering-model", "answerer", "--parsing-model", "judge"]


def test_gsm8k_gives_the_published_counts_with_no_call(studio):
    names = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]
    summary = studio.json(
        *["verify", shared("data/answers/gsm8k_example_model_solutions.first660.jsonl")],
        *["--question", "question", "--answer", "ground_truth", "--check", "number"],
        *["--answer-pattern", "^A: *(.+)$", "--read-pattern", "^A: *(.+)$"],
        *[word for name in names for word in ("--responses", f"{name}.solution")],
    )
    assert [(m["passed"], m["passed"] + m["failed"]) for m in summary["models"]] == [
        (n, 660) for n in (146, 266, 225, 371)
    ]
    assert summary["models"][0]["interval"] == pytest.approx([0.1912, 0.2544], abs=5e-5)
    assert (summary["calls"], summary["status"]) == (0, "finished")


def test_a_file_is_run_written_out_listed_and_reused(commands, provider, settings):
    file = commands.write("sums.csv", sums_csv(3).replace(",3\n", ",4\n"))
    models = ["--answering-model", "claude-x", "--parsing-model", "judge"]
    summary = commands.json("verify", file, *models, "--output", "out.jsonl")
    assert {(asked.model, asked.api) for asked in provider.requests} == {
        ("claude-x", "anthropic"),
        ("judge", "openai"),
    }
    assert (summary["calls"], summary["cost"], summary["models"][0]["passed"]) == (6, None, 2)
    assert commands.rows("out.jsonl")[2] == {
        "question_id": "q2",
        "question": "What is 2 + 1?",
        "reference": "4",
        "answering": "claude-x",
        "judge": "judge",
        "replicate": 1,
        "response": "Final answer: 3.",
        "outcome": "failed",
        "reason": None,
        "score": 0,
        "fields": {
            "answer": {
                "value": 3,
                "expected": 4,
                "passed": False,
                "weight": 1,
                "credit": 0,
                "quote": "Final answer: 3.",
            }
        },
        "detail": None,
        "flags": [],
    }
    again = commands.json(
        "verify", file, "--reuse", summary["run"], "--min-pass-rate", "0.9", status=4
    )
    [benchmark] = commands.json("list")["benchmarks"]
    assert (again["calls"], benchmark["runs"]) == (0, [again["run"], summary["run"]])

    commands.write("sums.csv", sums_csv(3))
    foreseen = commands.json("verify", file, "--reuse", summary["run"], "--dry-run")
    assert (foreseen["calls"], foreseen["to_pass"]) == (0, 1)
    assert len(commands.json("list")["benchmarks"]) == 1
    assert commands.json("report", summary["run"]) == summary
    assert not any(KEY.encode() in path.read_bytes() for path in settings.STUDIO_HOME.iterdir())


def test_import_and_export_keep_text_as_typed(commands):
    file = commands.write("a.csv", '\ufeffid,question,answer,topic\r\n007,"a\nb",1.10,NA\r\n')
    imported = commands.json("import", file)
    assert (imported["questions"], imported["warnings"]) == (1, [])
    commands.run("export", imported["benchmark"], "--output", "a.jsonl")
    assert commands.rows("a.jsonl") == [
        {"id": "007", "question": "a\nb", "answer": "1.10", "topic": "NA"}
    ]


def test_an_incomplete_run_exits_with_3_writes_what_it_has_and_can_be_finished(commands, provider):
    provider.answer = lambda asked: Fails(400) if "0 + 1" in asked.text else add(asked)
    summary = commands.json(
        "verify", commands.write("s.csv", sums_csv(2)), *MODELS, "--output", "o.jsonl", status=3
    )
    assert (summary["status"], summary["models"][0]["unscored_reasons"]) == (
        "incomplete",
        {"request_refused": 1},
    )
    assert [row["outcome"] for row in commands.rows("o.jsonl")] == ["unscored", "passed"]
    provider.answer = add
    assert commands.json("verify", "--resume", summary["run"])["models"][0]["passed"] == 2


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["import", "absent.csv"], 1, "There is no file"),
        (["import", "bad.csv"], 1, "Line 3"),
        (["verify", "s.jsonl", *MODELS], 1, "Set OPENAI_API_KEY"),
        (["verify", "s.jsonl", *MODELS, "--output", "s.jsonl"], 1, "would overwrite"),
        (["verify", "s.jsonl", *MODELS, "--output", "no/where.jsonl"], 1, "cannot be written"),
        (["verify", "--resume", "nonsense"], 1, "There is no run"),
        (["verify"], 2, "Give a benchmark"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(
    commands, arguments, status, said, monkeypatch
):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)
    commands.write("bad.csv", "question,answer\na,b\nc,d,e\n")
    commands.write("s.jsonl", '{"question": "Q?", "answer": 1}\n')
    errors = commands.run(*arguments, status=status).err()
    assert said in errors
    assert "Traceback" not in errors
    assert not Benchmark.with_hidden.exists()


def test_commands_that_start_together_make_one_private_installation(studio):
    home = studio.folder / "fresh"
    home.mkdir(mode=0o755)
    studio.environment["STUDIO_HOME"] = str(home)
    assert [process.wait() for process in [studio.start("list") for _ in range(3)]] == [0, 0, 0]
    secrets = [path for path in home.iterdir() if path.suffix != ".lock"]
    assert {stat.S_IMODE(os.stat(path).st_mode) for path in secrets} == {0o600}
