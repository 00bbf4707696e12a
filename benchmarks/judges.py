"""Measures a judge against people's verdicts on public data, through `studio verify`.

    python -m benchmarks.judges MODEL [CASE ...] [--start N] [--rows N] [flags for studio verify]

The judge is reached as the command reaches it: OPENAI_BASE_URL or ANTHROPIC_BASE_URL with its key,
or --parsing-connection NAME. The runs stay in the installation, where their results can be read.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from math import hypot
from pathlib import Path

from benchmarks.harness import STUDIO, TOOLS, report
from verification.stats.agreement import Confusion
from verification.stats.intervals import wilson

DATA = TOOLS.parent / "data"


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def tab_separated(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def nq301():
    zero_shot = json_lines(DATA / "answers/NQ301_text-davinci-003_zeroshot.jsonl")
    gold = {row["question"]: row["answer"] for row in zero_shot}
    return [
        {"question": row["Question"], "answer": gold[row["Question"]]}
        | {"response": row["Model answer"], "label": row["Acceptable?"] == "Yes"}
        for row in tab_separated("answers/NQ301_human.tsv")
    ]


def evouna():
    """Model by model, so that a sample holds each of them."""
    rows = json.loads((DATA / "answers/evouna_TQ.first500.json").read_bytes())
    return [
        {"question": row["question"], "answer": row["golden_answer"].split("/")}
        | {"response": row[f"answer_{model}"], "label": row[f"judge_{model}"]}
        for model in ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
        for row in rows
        if not row["improper"]
    ]


def begin():
    return [
        {"question": row["message"], "source": row["knowledge"], "response": row["response"]}
        | {"label": row["begin_label"] == "Fully attributable"}
        for row in tab_separated("faithfulness/begin_dev_wow.tsv")
    ]


def wice():
    """Each claim with the first of its three excerpts."""
    rows = json_lines(DATA / "faithfulness/wice_oracle_claim_test.first100claims.jsonl")
    return [
        {"question": "What does the source say?", "source": "\n".join(row["evidence"])}
        | {"response": row["claim"], "label": row["label"] == "supported"}
        for row in {row["meta"]["id"]: row for row in reversed(rows)}.values()
    ][::-1]


FAITHFUL = ["--check", "faithful", "--source", "source"]
CASES = {
    "nq301-reference": (nq301, ["--check", "reference"]),
    "nq301-extract": (nq301, ["--check", "text"]),
    "evouna-reference": (evouna, ["--check", "reference"]),
    "evouna-extract": (evouna, ["--check", "text"]),
    "begin-claims": (begin, FAITHFUL),
    "wice-claims": (wice, FAITHFUL),
}


def balanced_interval(confusion):
    """Combines the Wilson intervals of sensitivity and specificity (Newcombe's method)."""
    halves = [(confusion.both, confusion.only_first), (confusion.neither, confusion.only_second)]
    gaps = [
        [abs(end - right / (right + wrong)) for end in wilson(right, right + wrong)]
        for right, wrong in halves
    ]
    below, above = (hypot(*pair) / 2 for pair in zip(*gaps, strict=True))
    return [round(confusion.balanced_accuracy + gap, 3) for gap in (-below, above)]


def measure(case, model, start, most, flags):
    load, check = CASES[case]
    everything = load()
    rows = everything[start :: max(round(len(everything) / most), 1)][:most]
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, f"{case}.jsonl"), Path(folder, "results.jsonl")
        table.write_text("".join(json.dumps(r | {"id": n}) + "\n" for n, r in enumerate(rows)))
        run = [*STUDIO, "verify", table, "--responses", "response", "--labels", "label", *check]
        run += ["--parsing-model", model, *flags, "--output", output, "--json"]
        totals = json.loads(subprocess.run(run, stdout=subprocess.PIPE, check=False).stdout)
        outcomes = {int(row["question_id"]): row["outcome"] for row in json_lines(output)}
    scored = {n: outcome == "passed" for n, outcome in outcomes.items() if outcome != "unscored"}
    confusion = Confusion.of((rows[n]["label"], passed) for n, passed in scored.items())
    tokens = sum(used["input_tokens"] + used["output_tokens"] for used in totals["usage"])
    accuracy = confusion.balanced_accuracy
    report(
        case,
        judge=model,
        run=totals["run"],
        rows=len(rows),
        balanced_accuracy=accuracy and round(accuracy, 3),
        interval=None if accuracy is None else balanced_interval(confusion),
        kappa=confusion.kappa and round(confusion.kappa, 3),
        confusion=vars(confusion),
        unscored_share=round(1 - len(scored) / len(rows), 3),
        unscored=totals["models"][0]["unscored_reasons"],
        tokens_per_verdict=round(tokens / len(scored)) if scored else None,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("model")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--start", type=int, default=0, help="Reported figures start at row 0.")
    parser.add_argument("--rows", type=int, default=60)
    options, flags = parser.parse_known_args()
    for case in options.cases or CASES:
        measure(case, options.model, options.start, options.rows, flags)


if __name__ == "__main__":
    main()
