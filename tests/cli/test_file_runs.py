"""`studio verify FILE`: what it sends, what it reports, and what it leaves behind."""

import errno
import json

import pytest
from django.urls import reverse

from studio.actions.releases import create_release
from studio.models import Benchmark
from studio.sdk import Benchmark as SdkBenchmark
from tests.builders import sums_csv
from verification.forms.launch import data_for
from verification.models import Run

FLAGS = ["--answering-model", "answerer", "--read-pattern", "Answer: *(.+)"]
FERRY = "context,question,answer,explanation\nIt carries 40 cars.,How many?,40,Forty.\n"
FERRY_PROMPT = "<source>\nIt carries 40 cars.\n</source>\n\nHow many?"
TREE = {"question": "Which is a tree?", "choices": ["elm", "cod"], "answer": "A"}


def format_jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def sent_messages(provider):
    """The contents of the messages of each request."""
    requests = []

    def answer(asked):
        requests.append([message["content"] for message in asked.body["messages"]])
        return "Answer: 40"

    provider.answer = answer
    return requests


def test_the_printed_prompt_is_the_one_that_is_sent(commands, sent_messages):
    arguments = ["verify", commands.write("t.csv", FERRY), *FLAGS, "--system-prompt", "Be brief."]
    for _ in ("imported", "reused"):
        output = commands.run(*arguments, "--json")
        assert json.loads(output.out())["models"][0]["passed"] == 1
        assert sent_messages.pop() == ["Be brief.", FERRY_PROMPT]
        assert f"[system]\nBe brief.\n[user]\n{FERRY_PROMPT}\n" in output.err()
        assert "Columns not sent: “explanation”." in output.err()
    commands.run(*arguments, "--ignore", "context")
    assert sent_messages == [["Be brief.", "How many?"]]


def test_import_reports_the_prompt_and_the_unsent_columns(commands):
    assert FERRY_PROMPT in commands.run("import", commands.write("t.csv", FERRY)).err()
    imported = commands.json("import", "t.csv", "--ignore", "context")
    assert imported["unsent_columns"] == ["context", "explanation"]
    assert imported["sample_prompt"] == [{"role": "user", "content": "How many?"}]
    assert SdkBenchmark.load("t.csv", ignore="context").id == imported["benchmark"]


def test_a_question_with_an_image_is_left_out_and_counted(commands, sent_messages):
    image = {"question": "How many dots?", "image": "data:image/png;base64,AA==", "answer": "4"}
    file = commands.write("t.jsonl", format_jsonl(image, {"question": "Why?", "answer": "40"}))
    assert "Left out: 1 with an image" in commands.run("verify", file, *FLAGS).err()
    create_release(Benchmark.objects.get(), "v1")
    for flags in (["--include-drafts"], ["--release", "v1", "--include-drafts"]):
        summary = commands.json("verify", "t", *FLAGS[:2], *flags)
        assert summary["left_out"] == {"has_attachment": 1}
    assert sent_messages == [["Why?"]] * 3
    commands.run("import", file, "--into", "t", "--ignore", "image")
    assert commands.json("verify", "t", *FLAGS[:2], "--dry-run")["questions"] == 2


def test_a_question_is_never_its_own_example(commands, sent_messages):
    file = commands.write("t.csv", "question,answer\nDays in a week?,7\nMonths in a year?,12\n")
    commands.run("verify", file, *FLAGS, "--examples", file)
    assert sorted(sent_messages) == [
        ["Days in a week?", "7", "Months in a year?"],
        ["Months in a year?", "12", "Days in a week?"],
    ]
    examples = [{"question": "which is a  TREE?", "answer": "A"}, {"question": "Q", "answer": "B"}]
    file = commands.write("own.jsonl", format_jsonl(TREE | {"studio:examples": examples}))
    commands.run("verify", file, *FLAGS, "--few-shot")
    assert sent_messages[-1][:-1] == ["Q", "B"]


def test_an_example_is_laid_out_like_a_question(commands, sent_messages):
    examples = format_jsonl(
        TREE | {"choices": ["oak", "eel"], "answer": "oak", "studio:source": "An oak is a tree."},
        TREE | {"choices": ["cod", "elm"], "answer": "B"},
        {"question": "Which is a herb?", "choices": ["mint", "eel"]},
    )
    file, examples = (
        commands.write("t.jsonl", format_jsonl(TREE)),
        commands.write("e.jsonl", examples),
    )
    output = commands.run("verify", file, *FLAGS, "--examples", examples)
    assert "1 example with no answer" in output.err()
    first = "<source>\nAn oak is a tree.\n</source>\n\nWhich is a tree?\n\nA. oak\nB. eel"
    assert sent_messages == [[first, "A", "Which is a tree?\n\nA. elm\nB. cod"]]


def test_a_refused_command_and_a_dry_run_leave_no_benchmark(commands):
    file = commands.write("t.csv", FERRY)
    commands.run("verify", file, status=1)
    commands.run("verify", file, "--answering-model", "answerer", status=1)
    commands.run("verify", file, *FLAGS, "--question-ids", "unknown", status=1)
    commands.run("verify", file, *FLAGS, "--price", "malformed", status=2)
    assert commands.json("verify", file, *FLAGS, "--dry-run")["calls"] == 1
    assert not Benchmark.with_hidden.exists()


def test_another_reading_of_a_file_gets_another_name(commands):
    commands.run("verify", commands.write("t.csv", FERRY), *FLAGS)
    assert "“t (2)”" in commands.run("verify", "t.csv", *FLAGS, "--ignore", "context").err()
    assert sorted(Benchmark.objects.values_list("name", flat=True)) == ["t", "t (2)"]


def test_five_concurrent_commands_share_one_benchmark(studio, provider):
    studio.use(provider)
    arguments = ["verify", studio.write("sums.csv", sums_csv(3)), *FLAGS]
    processes = [studio.start(*arguments) for _ in range(5)]
    assert [process.wait(120) for process in processes] == [0] * 5, [p.err() for p in processes]
    assert studio.query("SELECT name FROM studio_benchmark") == [("sums",)]
    assert studio.count("run") == 5


def test_a_launch_says_that_an_application_is_sent_passages(
    commands, provider, workspace, owner, client
):
    fields = {"name": "Bot", "base_url": f"{provider.root}/ask/", "confidence_scale": 1}
    fields |= {"question_path": "question", "answer_path": "answer"}
    provider.application = lambda body: {"answer": "Answer: 40"}
    client.post("/w/default/models/new/application/", fields)
    warning, file = "will be sent the source passages of 1 question", commands.write("t.csv", FERRY)
    arguments = ["verify", file, *FLAGS, "--answering-connection", "Bot"]
    assert warning not in commands.run(*arguments, "--ignore", "context", "--dry-run").err()
    assert warning not in commands.run("verify", file, *FLAGS, "--dry-run").err()
    assert warning in commands.run(*arguments, "--dry-run").err()
    assert warning in commands.run(*arguments).err()
    benchmark = Benchmark.objects.get()
    form = data_for(benchmark, Run.objects.get(), reuse=False)
    assert warning in client.post(reverse("forecast", args=[benchmark.id]), dict(form.lists())).text


def test_a_full_disk_names_the_output_file(commands, monkeypatch):
    def fail_to_sync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    commands.run("import", commands.write("t.csv", FERRY))
    monkeypatch.setattr("os.fsync", fail_to_sync)
    error = commands.json("export", "t", "--output", "out.csv", status=1)["error"]
    assert error == "out.csv could not be written: No space left on device."
