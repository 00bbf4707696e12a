import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.actions import exports
from studio.actions.example import create_example
from studio.actions.questions import Edit, add_question
from studio.formats.rows import QuestionRow, QuestionTable
from studio.formats.spreadsheets import CUT_MARK
from studio.models import RecordedResponse
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from tests.builders import field, table
from tests.formats.tables import exported, read
from tests.tables.trips import copy, export, merge, rows

EVERY_TYPE = pytest.mark.parametrize("extension", exports.MEDIA_TYPES)
FORMULAS = ["=2*3", "+A1", "-A1", "@A1", "\t=2*3", "'=2*3"]


def with_answers(workspace, answers, **more):
    lines = (json.dumps({"question": "Why?", "answer": answer} | more) for answer in answers)
    return table(workspace, "\n".join(lines), "a.jsonl")


def sheet(data):
    return list(openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows())


def grid(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def rich(workspace):
    """The example, and a question with a little of everything."""
    benchmark = create_example(workspace, None)
    tolerant = field("dose", check={"kind": "NumericTolerance", "tolerance": "0.5"}, weight=3)
    fields = [
        tolerant | {"id": "f1"},
        field("drug", "text", "OneOf"),
        field("safe", "boolean", "BooleanMatch"),
    ]
    template = {
        "fields": fields,
        "rule": {"mode": "at_least", "n": 2, "members": ["f1", "drug", "safe"]},
    }
    content = QuestionContent(
        text="<r>How much?</r>",
        earlier_messages=[{"role": "system", "content": "Be brief."}],
        options=["a | b", " c"],
        reference="1.10",
        alternatives=["x; y"],
        passages=["[1] One", "Two"],
        examples=[{"question": "Q", "answer": "A"}],
        tags=["a, b", "c"],
        metadata={"level": 3, "note": "007", "empty": "", "answer": "z", "tags": None, "a": "b"},
        expected={"f1": "1.10", "drug": ["{answer}", "a|b"], "safe": False},
        pins=[{"text": "2 mg", "must_pass": False}],
        reference_pinned=False,
        drafted_by="drafter",
        overrides={"f1": {"description": "In mg.", "settings": {"tolerance": "1"}}},
    )
    edit = Edit(content, TemplateContent.model_validate(template))
    question = add_question(benchmark, edit, None, "=rich")
    add_question(benchmark, Edit(QuestionContent(text="Unfinished", reference="So"), None), None)
    RecordedResponse.objects.create(
        benchmark=benchmark, question=question, model="gpt-4.1", text="-1 mg", verdict=False
    )
    return benchmark


@EVERY_TYPE
def test_a_benchmark_comes_back_unchanged(rich, extension):
    assert list(rows(copy(rich, extension)).items()) == list(rows(rich).items())
    assert copy(rich, extension).questions.get(key="=rich").status == "draft"
    changes = merge(rich, export(rich, extension), extension)
    assert (changes.added, changes.changed, changes.unchanged) == (0, 0, len(rows(rich)))


texts = st.text("a1 .,;|'\"=-[]{}\n\r\t\x1b_x0é", min_size=1, max_size=8).filter(str.strip)


@EVERY_TYPE
@settings(max_examples=40, deadline=None)
@given(
    texts,
    texts,
    st.lists(texts, max_size=2, unique=True),
    st.dictionaries(texts, texts, max_size=2),
)
def test_any_text_comes_back_unchanged(extension, text, answer, items, metadata):
    lists = dict.fromkeys(["options", "alternatives", "tags", "passages"], items)
    expected = {"answer": [text, *items]}
    content = QuestionContent(
        text=text, reference=answer, metadata=metadata, expected=expected, **lists
    )
    row = QuestionRow("q", content, read("question,answer\nWhy?,So").rows[0].template, {"m": text})
    assert exported(QuestionTable(None, 1, [], [row]), extension).rows == [row]


def test_a_plain_table_stays_plain(workspace):
    benchmark = table(workspace, "id,question,answer,level\n007,Why?,1.10,easy\n")
    due = {"id": "007", "question": "Why?", "answer": "1.10", "level": "easy"}
    assert json.loads(export(benchmark, "jsonl")) == due
    header, cells = grid(export(benchmark, "csv"))
    assert header[:5] == [*due, "studio:template"]
    assert cells[:5] == [*due.values(), "number"]
    assert header[5:] == ["studio:revision", "studio:verbatim", "studio:probe"]


def test_edits_in_a_spreadsheet_change_what_is_expected(workspace):
    benchmark = table(workspace, "id,question,answer,note\nq1,Why?,1,x\n", read_pattern=r"\d+")
    book = openpyxl.load_workbook(io.BytesIO(export(benchmark, "xlsx")))
    book.active["C2"], book.active["D2"] = 2, None
    book.active.append(["q2", "How?", 3])
    book.save(file := io.BytesIO())
    merge(benchmark, file.getvalue(), "xlsx")
    for found in (rows(benchmark).values(), read(file.getvalue(), "a.xlsx").rows):
        assert [(r.content.expected["answer"], r.content.metadata) for r in found] == [
            ("2", {}),
            ("3", {}),
        ]
        assert [row.template.content.fields[0].pattern for row in found] == [r"\d+"] * 2
    assert benchmark.templates.count() == 1


def test_c11_no_cell_opens_as_a_formula(workspace):
    benchmark = with_answers(workspace, [*FORMULAS, "-4"], **{"=SUM(1)": "x"})
    header, *cells = grid(export(benchmark, "csv"))
    assert (header[3], [row[2] for row in cells]) == (
        "'=SUM(1)",
        [f"'{f}" for f in FORMULAS] + ["-4"],
    )
    cells = sheet(export(benchmark, "xlsx"))
    assert "f" not in {cell.data_type for row in cells for cell in row}
    assert [row[2].value for row in cells[1:]] == [*FORMULAS, -4]
    lines = export(benchmark, "jsonl").splitlines()
    assert [json.loads(line)["answer"] for line in lines] == [*FORMULAS, "-4"]
    for extension in exports.MEDIA_TYPES:
        assert rows(copy(benchmark, extension)) == rows(benchmark)
    assert read("question,answer\nWhy?,'=1").rows[0].content.reference == "'=1"


def test_c12_only_xlsx_cuts_and_it_says_so(workspace):
    benchmark = with_answers(workspace, ["水 é 🙂", "a\x1bb", "a" * 40_000])
    assert export(benchmark, "csv").startswith(b"\xef\xbb\xbf")
    assert rows(copy(benchmark, "csv")) == rows(copy(benchmark, "jsonl")) == rows(benchmark)
    again = read(export(benchmark, "xlsx"), "a.xlsx")
    first, second, long = (row.content.reference for row in again.rows)
    assert (first, second, len(long)) == ("水 é 🙂", "a\x1bb", 32_767)
    assert long.endswith(CUT_MARK)
    assert "was cut" in again.warnings[0]
