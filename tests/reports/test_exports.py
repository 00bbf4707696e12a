import csv
import io
import json
import re

import openpyxl
import pytest

from studio.actions.questions import delete_question
from studio.formats import spreadsheets
from tests.builders import change, field, one_question, sums, sums_csv, table, verify
from tests.engine.test_traits import TRAITS, rates, with_traits
from tests.outside import shared
from tests.provider import add, judgement, read_final_answer
from tests.reports.scenes import recorded, run_of
from tests.review.scenes import recorded_run
from verification.actions.launch import ModelChoice
from verification.exports import records
from verification.exports.allowlist import Level
from verification.exports.files import EXTENSIONS, export
from verification.exports.report import Report
from verification.judging.answering import AnswerSettings
from verification.judging.settings import JudgeSettings
from verification.reports.comparison import Comparison
from verification.reports.results import Filters

csv.field_size_limit(10**6)


def read(data, extension, sheet="Results"):
    if extension == "xlsx":
        header, *rows = openpyxl.load_workbook(io.BytesIO(data))[sheet].values
        return [dict(zip(header, row, strict=True)) for row in rows]
    if extension == "csv":
        return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    if extension == "jsonl":
        return [json.loads(line) for line in data.splitlines()]
    return json.loads(data)["results"] if extension == "json" else data.decode()


def whole(run, extension):
    return b"".join(export(run, extension, level=Level.ANSWERS))


def rows(run, extension):
    return read(whole(run, extension), extension)


@pytest.fixture
def mixed(workspace, provider, connection):
    """Wrong, unreadable to the judge, and then right three times."""
    provider.answer = lambda asked: "Final answer: 9." if "0 + 1" in asked.text else add(asked)
    provider.judge = lambda a: "Seems fine to me" if "1 + 1" in a.text else read_final_answer(a)
    return verify(sums(workspace, 5), connection)


def test_json_keeps_wrong_answers_apart_from_errors(mixed):
    found = json.loads(whole(mixed, "json"))
    wrong, unread, right = found["results"][:3]
    assert [r["template"]["verify_result"] for r in (wrong, unread, right)] == [False, None, True]
    assert [r["completed_without_errors"] for r in (wrong, unread)] == [True, False]
    assert [r["metadata"]["failure"]["category"] for r in (wrong, unread)] == ["content", "parsing"]
    assert (right["metadata"]["failure"], wrong["error"], right["rubric"]) == (None,) * 3
    assert (wrong["template"]["parsed_llm_response"], wrong["outcome"]) == ({"answer": 9}, "failed")
    tokens = sum(
        r["template"]["usage_metadata"]["answer_generation"]["input_tokens"]
        for r in found["results"]
    )
    assert tokens == mixed.run_models.first().input_tokens


def test_results_fit_kareninas_loaders(workspace):
    text = "question,answer,response:m\nOne?,1,1\nTwo?,2,\n"
    run = verify(
        table(workspace, text, read_pattern=r"\d"), None, answering=[ModelChoice("m")], judges=[]
    )
    layout = shared("karenina/FORMAT.md").read_text().split("\n| `metadata` |")[1].split("\n")[0]
    for result in rows(run, "json"):
        assert set(result["metadata"]) <= set(re.findall(r"`(\w+)`", layout))
        assert result["metadata"]["parsing"]["model_name"] == "none"
        assert isinstance(result["template"]["raw_llm_response"], str)
    # Karenina decodes the file as plain UTF-8.
    records = list(csv.DictReader(io.StringIO(whole(run, "csv").decode("utf-8"))))
    assert len({record["question_id"] for record in records}) == 2
    assert [(r["answering_model_name"], r["row_index"]) for r in records] == [
        ("m", "1"),
        ("m", "2"),
    ]


def test_csv_has_kareninas_columns_in_order_and_writes_false_and_zero(mixed):
    layout = shared("karenina/FORMAT.md").read_text().split("**CSV export**")[1].split("## 9")[0]
    theirs = re.findall(r"\w+", layout.split("`):", 1)[1])
    wrong, unread, *_ = rows(mixed, "csv")
    ours = list(wrong)[: list(wrong).index("outcome")]
    assert (len(ours), ours) == (24, [name for name in theirs if name in ours])
    shown = ("success", "error", "verify_result", "verify_granular_result", "answering_model")
    assert [wrong[name] for name in shown] == [
        "False",
        "",
        "False",
        "0.0",
        "openai_endpoint:answerer",
    ]
    assert (unread["verify_result"], unread["outcome"]) == ("", "unscored")
    assert unread["error"].startswith("Unreadable judge reply")


def test_c18_a_file_that_states_the_rate_states_what_was_unscored(mixed):
    [in_json] = json.loads(whole(mixed, "json"))["metadata"]["job_summary"]["models"]
    [in_xlsx] = read(whole(mixed, "xlsx"), "xlsx", "Whole run")
    for totals in (in_json, in_xlsx):
        assert [totals[name] for name in ("pass_rate", "unscored", "incomplete")] == [0.75, 1, True]
    assert all(
        text in Report(mixed).html() for text in ("75%", "3 of 4", "1 unscored", "Incomplete")
    )


def test_c23_files_hold_what_the_run_started_with(mixed):
    def files():
        plain = [rows(mixed, extension) for extension in ("jsonl", "json", "xlsx", "html")]
        return plain, [row | {"export_timestamp": ""} for row in rows(mixed, "csv")]

    before = files()
    change(
        mixed.benchmark, "q0", reference="9", expected={"answer": "9"}, text="Other?", tags=("t",)
    )
    delete_question(mixed.benchmark.questions.get(key="q2"))
    assert files() == before


def test_c11_c12_awkward_text_stays_text(workspace, provider, connection):
    said = ["=2*3", "+A1", "-A1", "@A1", "\t=2*3", "水 é 🙂", "a\x1bb", "x" * 40_000]
    provider.answer = lambda asked: said[int(asked.text.split()[2])]
    provider.judge = judgement(answer=("", -4))
    benchmark = with_traits(sums(workspace, 8), {"kind": "regex", "name": "=2*3", "pattern": "x"})
    run = verify(benchmark, connection)
    assert [row["response"] for row in rows(run, "jsonl")] == said
    assert [row["template"]["raw_llm_response"] for row in rows(run, "json")] == said
    assert [row["raw_llm_response"] for row in rows(run, "csv")] == [
        f"'{s}" for s in said[:5]
    ] + said[5:]
    sheet = openpyxl.load_workbook(io.BytesIO(whole(run, "xlsx"))).active
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    *short, escaped, long = rows(run, "xlsx")
    assert [row["response"] for row in short] == said[:6]
    assert (escaped["response"], escaped["answer: value"]) == ("a_x001B_b", -4)
    assert (long["response"].endswith(spreadsheets.CUT_MARK), long["rubric_=2*3"]) == (True, True)
    assert "水 é 🙂" in rows(run, "html")


def test_a_workbook_goes_on_in_further_sheets(workspace, monkeypatch):
    monkeypatch.setattr(spreadsheets, "XLSX_ROWS", 2)
    data = whole(recorded(workspace, {"m": "+++++"}, id=list("abcde")), "xlsx")
    sheets = [read(data, "xlsx", name) for name in ("Results", "Results 2", "Results 3")]
    assert ["".join(row["question_id"] for row in sheet) for sheet in sheets] == ["ab", "cd", "e"]


def test_traits_go_into_every_file(workspace, provider, connection):
    provider.judge = rates()
    benchmark = with_traits(sums(workspace), *TRAITS[1:])
    question = benchmark.questions.get().revision.content
    change(benchmark, traits=question.model_validate({"text": "?", "traits": TRAITS[:1]}).traits)
    run = verify(benchmark, connection)
    [[result], [row], [cells], [line]] = (rows(run, e) for e in ("json", "csv", "xlsx", "jsonl"))
    rubric = result["rubric"]
    assert rubric["llm_trait_scores"] == {
        "plain": True,
        "tone": 1,
        "audit.count": 2.5,
        "audit.sure": None,
        "depth": 0,
    }
    assert (rubric["llm_trait_labels"], rubric["regex_trait_scores"]) == (
        {"tone": "tense"},
        {"no_final": False},
    )
    assert rubric["metric_trait_scores"]["covers"]["recall"] == 0.75
    assert rubric["metric_trait_confusion_lists"]["myths"]["fp"] == ["x"]
    assert list(rubric["dynamic_rubric_skipped_traits"]) == ["doses"]
    assert [name[7:] for name in row if name.startswith("rubric_")][1:] == sorted(
        t["name"] for t in TRAITS[1:]
    )
    assert (row["rubric_no_final"], row["question_specific_rubrics"]) == ("False", '{"depth":0}')
    assert cells["rubric_tone"] == line["traits"]["tone"]["value"] == "tense"
    totals = Report(run).html()
    assert ("most often tense" in rows(run, "html"), "no_final" in totals, "depth" in totals) == (
        True,
        True,
        False,
    )


def test_claims_and_confidence_go_into_the_files(workspace, provider, connection):
    benchmark = table(
        workspace, "question,facts\nWhat is it?,It is red.\n", check="faithful", source="facts"
    )
    provider.answer = json.dumps({"explanation": "It is red.", "answer": "red", "confidence": 80})
    claim = {"claim": "It is red.", "passage": "It is red.", "verdict": "supported"}
    provider.judge = json.dumps({"claims": [claim]})
    run = verify(benchmark, connection, settings=AnswerSettings(confidence=True))
    [line], [result] = rows(run, "jsonl"), rows(run, "json")
    assert [line["fields"]["answer"][n] for n in ("supported", "unsupported", "uncheckable")] == [
        1,
        0,
        0,
    ]
    assert result["template"]["claims"]["answer"]["supported"] == 1
    assert (line["confidence"], result["confidence"], rows(run, "xlsx")[0]["confidence"]) == (
        0.8,
    ) * 3
    assert all(title in Report(run).html() for title in ("Faithfulness", "Reliability"))


def test_reviews_go_into_every_file(workspace):
    run = recorded_run(workspace, 4, wrong=[3], unread=[0], labelled=[0, 1, 3])
    for extension in ("jsonl", "json", "csv", "xlsx"):
        found = [row.get("review") or None for row in rows(run, extension)]
        assert found == ["passed", "passed", None, "failed"]
    assert all(text in Report(run).html() for text in ("<small>2 of 3</small>", "0.4000"))


def test_with_several_judges_the_majority_is_named_and_compared(workspace, provider, connection):
    provider.judge = lambda a: (
        judgement(answer=("", 0)) if a.model == "odd" else read_final_answer(a)
    )
    provider.answer = lambda asked: add(asked) if asked.model == "a" else "Final answer: 0."
    answering, judges = (
        [ModelChoice(n, connection) for n in names] for names in ("ab", ["odd", "j", "k"])
    )
    run = verify(
        sums(workspace, 2),
        connection,
        answering=answering,
        judges=judges,
        judging=JudgeSettings(majority=True),
    )
    assert [row["judge"] for row in rows(run, "jsonl")[:4]] == ["odd", "j", "k", "majority"]
    assert rows(run, "csv")[3]["parsing_model"] == "panel:majority"
    [by_most], [by_odd] = (Comparison(run, judge=judge).pairs for judge in ("", "odd"))
    assert (by_most.test.only_a, by_odd.test.only_a) == (2, 0)
    assert "Agreement between judges" in Report(run).html()
    alone = verify(run.benchmark, connection, answering=answering)
    assert Comparison(run, alone).notes[-1] == "The judges differ: majority against judge."


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_download_follows_the_pages_filters(workspace, owner, client, extension):
    run = recorded(workspace, {"a": "+--", "b": "---"}, tags=["t", "t", "u"])
    url = f"{run.get_absolute_url()}results.{extension}?level=questions&outcome=failed&tag="
    for tag, due in (("t", [0, 1, 1]), ("nowhere", [])):
        found = read(client.get(url + tag).getvalue(), extension)
        numbers = [int(n) for n in re.findall(r"Question (\d)\?", str(found))]
        assert numbers == (sorted(set(due)) if extension == "html" else due)


SECRETS = {
    Level.QUESTIONS: ("WORDING", "OPTION", "TOLD"),
    Level.ANSWERS: ("REFERENCE", "EXPECTED", "DESCRIBED", "fieldname", "RESPONDED", "PASSAGE"),
}


@pytest.mark.parametrize("level", Level)
def test_a_report_gives_away_what_its_level_says_and_asks_for_nothing(
    workspace, owner, client, provider, connection, level
):
    markup = '<img src="https://example.com/x"><a href="x">'
    benchmark = one_question(
        workspace,
        [field("fieldname", "text", "ExactMatch", description="DESCRIBED")],
        {"fieldname": "EXPECTED"},
        f"WORDING {markup}",
        reference="REFERENCE",
        options=("OPTION", "other"),
        passages=("PASSAGE",),
        metadata={"hint": "REFERENCE"},
    )
    provider.answer, provider.judge = f"RESPONDED {markup}", judgement(fieldname=("RESPONDED",) * 2)
    models = [ModelChoice(name, connection) for name in ("a", markup)]
    run = verify(
        benchmark, connection, answering=models, settings=AnswerSettings(system_prompt="TOLD")
    )
    asked = f"?level={level.name.lower()}" if level else ""
    page = client.get(f"{run.get_absolute_url()}report/{asked}")
    for needed, secrets in SECRETS.items():
        assert {secret: secret in page.text for secret in secrets} == dict.fromkeys(
            secrets, level >= needed
        )
    assert not re.search(r'<(img|script|link)|(href|src)="(?!#)|url\(|@import', page.text)
    assert provider.root not in page.text
    assert page["Content-Security-Policy"].startswith("default-src 'none'")


def test_the_commands_write_every_kind_of_file(commands):
    models = ("--answering-model", "a", "--parsing-model", "j")
    run = commands.json(
        "verify", commands.write("s.csv", sums_csv(2)), *models, "--output", "o.JSON"
    )["run"]
    commands.run("report", run, "--output", "o.html", "--report-level", "totals")
    assert len(json.loads((commands.folder / "o.JSON").read_text())["results"]) == 2
    page = (commands.folder / "o.html").read_text()
    assert ("2 of 2" in page, "What is" in page) == (True, False)


def test_long_responses_are_read_a_few_at_a_time(workspace, monkeypatch):
    monkeypatch.setattr(records, "FIRST_BATCH", 2)
    monkeypatch.setattr(records, "BATCH_CHARACTERS", 25_000)
    sizes = []
    monkeypatch.setattr(records, "exported_reviews", lambda _, ids: sizes.append(len(ids)) or {})
    for length, batches in ((10, [2, 9]), (10_000, [2, 3, 3, 3])):
        rows = "".join(f"Q{n}?,1,{'x' * length} 1\n" for n in range(11))
        benchmark = table(workspace, f"question,answer,response:a\n{rows}", read_pattern=r"\d")
        found = records.records(run_of(benchmark, ["a"]), Filters())
        assert [record.question["text"] for record in found] == [f"Q{n}?" for n in range(11)]
        assert sizes == batches
        sizes.clear()
