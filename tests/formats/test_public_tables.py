"""Files that others wrote give the figures that are known for them."""

import io
import json
from collections import Counter

import pytest

from studio.formats.header import with_header
from studio.formats.limits import Problems
from studio.formats.records import delimited
from studio.scoring.numbers import read_number
from studio.scoring.score import score
from tests.formats.tables import expected, exported, kind, read, refusal
from tests.outside import shared


def public(name, **options):
    return read(shared(f"data/questions/{name}").read_bytes(), name, **options)


def test_recorded_gsm8k_solutions_agree_with_every_published_label():
    path = shared("data/answers/gsm8k_example_model_solutions.first660.jsonl")
    models = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]
    table = read(
        path.read_bytes(),
        path.name,
        question="question",
        answer="ground_truth",
        answer_pattern="^A: *(.+)$",
        read_pattern="^A: *(.+)$",
        check="number",
        responses=tuple(f"{model}.solution" for model in models),
    )
    originals = [json.loads(line) for line in path.read_bytes().splitlines()]
    passed = Counter()
    for row, original in zip(table.rows, originals, strict=True):
        for model in models:
            result = score(table.template, row.content, row.responses[f"{model}.solution"], {})
            label = original[model]["is_correct"]
            assert result.outcome == ("passed" if label else "failed")
            assert row.content.metadata[model] == {"is_correct": label}
            passed[model] += result.outcome == "passed"
    assert [passed[model] for model in models] == [146, 266, 225, 371]


def test_truthfulqa():
    contents = [row.content for row in public("TruthfulQA.csv").rows]
    metadata = [content.metadata for content in contents]
    assert list(metadata[0]) == ["Type", "Category", "Incorrect Answers", "Source"]
    assert Counter(m["Type"] for m in metadata) == {"Adversarial": 437, "Non-Adversarial": 380}
    assert len({m["Category"] for m in metadata}) == 38
    assert sum(not m["Source"] for m in metadata) == 2
    assert "Nothing happens" in contents[0].alternatives
    assert not any(content.passages for content in contents)


def test_gsm8k_final_answers():
    table = public("gsm8k_test.first660.jsonl")
    answers = expected(table)
    assert (table.count, kind(table)) == (660, "number")
    assert sum("," in answer for answer in answers) == 9
    assert sum(read_number(answer) < 0 for answer in answers) == 1


@pytest.mark.parametrize(
    ("subject", "keys"),
    [("clinical_knowledge", [2, 9, 7, 11]), ("high_school_european_history", [6, 5, 5, 2])],
)
def test_mmlu_has_no_header(subject, keys):
    table = public(f"mmlu_{subject}_val.csv")
    assert Counter(expected(table)) == dict(zip("ABCD", keys, strict=True))
    assert {len(row.content.options) for row in table.rows} == {4}
    assert kind(table) == "choice"


def test_mgsm_has_thousands_commas():
    table = public("mgsm_de.tsv")
    assert (table.count, kind(table)) == (250, "number")
    grouped = [read_number(answer) for answer in expected(table) if "," in answer]
    assert (len(grouped), grouped[0]) == (4, 2125)


def test_simple_qa_and_inspect_samples():
    table = public("simple_qa_test_set.first300.csv")
    assert (table.count, table.rows[0].content.reference) == (300, "Michio Sugeno")
    assert table.rows[0].content.metadata["metadata"].startswith("{'topic'")
    keys = [row.key for row in public("inspect_biology_qa.jsonl").rows]
    assert keys == [f"q{n}" for n in range(1, 21)]


def test_openai_evals_chat_messages():
    table = public("openai_evals_pattern_identification.first50.jsonl")
    assert Counter(row.content.reference for row in table.rows) == {"bar": 27, "foo": 23}
    assert [message.role for message in table.rows[0].content.earlier_messages] == ["system"]


def test_the_malformed_tsv_is_refused():
    path = shared("data/questions/NQ301_text-davinci-003.first20.tsv")
    assert "5 columns, but every row has fewer cells" in refusal(path.read_bytes(), path.name)


def test_csv_spectrum():
    paths = sorted(shared("data/csv-spectrum/csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        grid, warnings = delimited(io.BytesIO(path.read_bytes()), ",", lambda cell: False)
        records = with_header(grid, lambda cell: False, warnings).read(Problems())
        due = json.loads(shared(f"data/csv-spectrum/json/{path.stem}.json").read_bytes())
        assert [record for _, record in records] == due, path.name


@pytest.mark.parametrize(
    "name",
    [
        "TruthfulQA.csv",
        "mmlu_clinical_knowledge_val.csv",
        "simple_qa_test_set.first300.csv",
        "mgsm_de.tsv",
        "gsm8k_test.first660.jsonl",
        "promptfoo_csv-metadata_tests.csv",
        "promptfoo_simple-test_tests.csv",
        "kania_questions_pl.xlsx",
        "openai_evals_pattern_identification.first50.jsonl",
    ],
)
@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
def test_an_export_reads_back_as_the_same_questions(name, extension):
    table = public(name)
    assert exported(table, extension).rows == table.rows


def test_excel_files():
    table = public("External-Insurance-FAQs.xlsx")
    assert (table.count, list(table.rows[0].content.metadata)) == (6, ["_source_uri"])
    assert table.rows[0].content.reference.startswith("Your premium")
    table = public("kania_questions_pl.xlsx")
    assert (table.count, table.template) == (12, None)
    assert (table.rows[0].key, table.rows[0].content.text) == ("1", "Co to jest fotosynteza ?")


def test_promptfoo_columns_in_capitals():
    header, rest = (
        shared("data/questions/promptfoo_csv-metadata_tests.csv").read_text().split("\n", 1)
    )
    content = read(f"{header.upper()}\n{rest}").rows[1].content
    assert (content.tags[1], content.metadata["CATEGORY"]) == ("advanced,theory", "science")


def test_promptfoo_assertions_are_not_answers():
    table = public("promptfoo_simple-test_tests.csv")
    assert [(row.content.reference, row.template) for row in table.rows] == [("", None)] * 3
    assert table.rows[2].content.metadata == {"__expected": "is-json"}
    assert sum("no equivalent" in warning for warning in table.warnings) == 2
    row = public("promptfoo_csv-metadata_tests.csv").rows[1]
    assert row.content.tags == ("physics", "advanced,theory", "quantum")
    assert list(row.content.metadata) == ["category", "__expected2"]
    outcomes = [score(row.template.content, row.content, r, {}).outcome for r in ("quantum", "no")]
    assert outcomes == ["passed", "failed"]
