"""The seed documents' code, and the manual's, each as a program of its own."""

import ast
import re
import signal
import subprocess
import sys

from tests.builders import wait_until
from tests.manual import examples
from tests.outside import shared
from tests.provider import judgement

STARTS = re.compile(
    r"(from \S+ import|import \w+$|class Answer|print\(|\w+ = \S|\w+\.\w+\(|\w+: \w+ = Verified)"
)


def seed(number):
    return next(shared("seeds").glob(f"{number}_*")).read_text()


def authoring_code():
    """The document has lost its indentation, and marks no code."""
    statements, pending = [], ""
    for line in seed("000").splitlines():
        if line.startswith("class Answer"):
            statements.append(line)
        elif pending or STARTS.match(line):
            pending += f"{line}\n"
            try:
                [node] = ast.parse(pending).body
            except SyntaxError:
                continue
            statements.append("    " * isinstance(node, ast.AnnAssign) + pending)
            pending = ""
    return "\n".join(statements)


def running_cells():
    """Each cell is followed by a copy of itself on one line."""
    for text in re.split(r"In\s\[\s\]:\n\n", seed("001"))[1:]:
        parts = text.split("\n\n")
        end = next(n for n in range(1, 9) if " ".join(parts[:n]).split() == parts[n].split())
        yield "\n\n".join(parts[:end])


def python(studio, code):
    options = {"cwd": studio.folder, "env": studio.environment, "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", code], **options, **pipes)
    studio.processes.append(process)
    return process


def printed(studio, code):
    out, errors = (process := python(studio, code)).communicate(timeout=180)
    assert process.returncode == 0, errors
    return out


def test_the_seed_documents_run_in_an_event_loop_with_only_their_imports_changed(studio, provider):
    studio.use(provider)
    provider.answer = "TP53, O+ and 37.2. Fleming, in 1928."
    known = {"identifies_tp53": True, "blood_type": "O+", "temperature_celsius": 37.2}
    provider.judge = lambda asked: judgement(
        **{n: ("TP53", known.get(n)) for n in asked.schema["properties"]}
    )
    keep = "_tmp = 'kept.jsonld'\nbenchmark.save(_tmp)"
    cells = "\n".join([authoring_code(), keep, *running_cells()])
    code = "import tempfile\nfrom pathlib import Path\nfrom studio.sdk import *\n"
    code += re.sub(r"from karenina\S* import", "from studio.sdk import", cells)
    out = printed(
        studio, f"import asyncio\nasync def cell(): exec({code!r}, {{}})\nasyncio.run(cell())"
    )
    for line in (
        "Q5 added",
        "With templates: 5",
        "Progress: 100.0%",
        "Has template: True",
        "Match: True",
    ):
        assert line in out
    for line in ("Verified 5", "Subset results: 2", "Errors:    0", "Exported 5", "Workers: 4"):
        assert line in out
    assert (out.count("[PASS]"), out.count("[FAIL] How do mRNA")) == (4, 1)
    assert studio.count("run") == 4


def test_the_manuals_examples_run_and_leave_their_program_as_it_was(studio, provider):
    studio.use(provider)
    studio.environment["TZ"] = "Asia/Tokyo"
    state = "(dict(os.environ), time.tzname, [*logging.root.handlers], logging.root.level)"
    before = f"import logging, os, sys, time\nlogging.basicConfig(level=50)\nbefore = {state}"
    light = "import studio.sdk\nassert not {'django', 'openai', 'aiohttp'} & {*sys.modules}"
    code = [before, light, *examples("python.md", "python"), f"assert before == {state}"]
    out = printed(studio, "\n".join(code))
    assert re.search(r"gpt-6.2-sol +1.0 +20.0 +1.0", out)
    assert out.splitlines()[-1].startswith("0.566")


def test_ctrl_c_leaves_a_run_that_can_be_resumed(studio, provider):
    studio.use(provider)
    provider.latency = lambda asked: (
        600 if "7 + 8" in asked.text and len(provider.answers) <= 3 else 0
    )
    run = examples("python.md", "python")[1].partition("results =")[0]
    code = f"""{examples("python.md", "python")[0]}\n{run}
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
try:
    benchmark.run_verification(config)
except KeyboardInterrupt as error:
    print(benchmark.get_results().summary["status"])
    print(eval(error.__notes__[0].partition(": ")[2]).get_summary()["num_passed"])
"""
    process = python(studio, code)
    wait_until(lambda: len(provider.judgements) == 2 or process.poll())
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=60)
    assert (out.split(), len(provider.answers)) == (["paused", "3"], 4), errors
