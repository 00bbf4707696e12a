"""Workbooks, JSON, Parquet and the clipboard give what the same table gives as CSV."""

import io
import json
import zipfile
from datetime import date

import pyarrow.parquet
import pytest
import xlsxwriter

from studio.formats import json_lists, limits
from studio.formats.files import pasted
from tests.formats.tables import pairs, parquet, read, refusal, workbook

CELLS = [["id", "question", "answer"], ["007", 'Who said "hi",\nand why?', "NA"], [2, "1 + 1?", 2]]
OBJECTS = [dict(zip(CELLS[0], row, strict=True)) for row in CELLS[1:]]
CSV = 'id,question,answer\n007,"Who said ""hi"",\nand why?",NA\n2,1 + 1?,2\n'


def paste(text):
    suffix, data = pasted(text)
    return data, f"pasted{suffix}"


FORMS = {
    "xlsx": (workbook(Sheet=CELLS), "a.xlsx"),
    "xlsx with a cover": (workbook(About=[["Read me"]], Empty=[], Data=CELLS), "a.XLSX"),
    "xlsx off the corner": (
        workbook(S=[[], [None, "Quiz"], *([None, *r] for r in CELLS)]),
        "a.xlsx",
    ),
    "json": (json.dumps(OBJECTS, indent=2), "a.json"),
    "json in UTF-16": (json.dumps(OBJECTS).encode("utf-16"), "a.json"),
    "json in an object": (json.dumps({"v": 1.5, "by": ["x"], "data": OBJECTS}), "a.json"),
    "jsonl called json": ("\n".join(map(json.dumps, OBJECTS)), "a.json"),
    "parquet": (parquet([{k: str(v) for k, v in row.items()} for row in OBJECTS]), "a.parquet"),
    "pasted cells": paste(
        'id\tquestion\tanswer\r\n007\t"Who said ""hi"",\nand why?"\tNA\r\n2\t1 + 1?\t2'
    ),
    "json called jsonl": (json.dumps(OBJECTS, indent=2), "a.jsonl"),
    "pasted from a chat": paste(f"```json\n{json.dumps(OBJECTS)}\n```\n"),
    "pasted csv": paste(CSV),
    "pasted json": paste(json.dumps(OBJECTS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_type_gives_the_same_questions(form):
    assert read(*FORMS[form]).rows == read(CSV).rows


def test_pasted_cells_keep_their_quotation_marks_and_commas():
    assert pairs(read(*paste('"Hamlet" is by?\t"Will"\nWhy?\tSo'))) == [
        ('"Hamlet" is by?', '"Will"'),
        ("Why?", "So"),
    ]
    assert pairs(read(*paste("So, why?\nWell, how?"))) == [("So, why?", ""), ("Well, how?", "")]


def test_c7_cells_of_a_workbook_read_as_they_are_shown():
    values = [
        "None",
        "NA",
        "null",
        "nan",
        "N/A",
        "#N/A",
        7,
        0.1 + 0.2,
        1e20,
        1e-7,
        True,
        date(2024, 2, 1),
    ]
    table = read(workbook(S=[["question", "answer"], *(["Why?", v] for v in values)]), "a.xlsx")
    shown = [
        "None",
        "NA",
        "null",
        "nan",
        "N/A",
        "#N/A",
        "7",
        "0.3",
        "1" + "0" * 20,
        "0.0000001",
        "TRUE",
    ]
    assert [answer for _, answer in pairs(table)] == [*shown, "2024-02-01"]


@pytest.mark.parametrize(
    "file",
    [
        (workbook(Train=CELLS, Test=CELLS[:2]), "a.xlsx"),
        (json.dumps({"Train": OBJECTS, "Test": OBJECTS[:1]}), "a.json"),
    ],
    ids=["xlsx", "json"],
)
def test_a_sheet_is_chosen_by_name_or_number_and_the_rest_are_named(file):
    assert "“Train” was read, and not “Test”" in read(*file).warnings[0]
    assert [read(*file, sheet=sheet).count for sheet in ("test", "2", "Train")] == [1, 1, 2]
    assert "no sheet “Dev”. The file has “Train” and “Test”" in refusal(*file, sheet="Dev")


def test_problems_are_named_by_row_or_item():
    rows = [[], ["question", "answer"], ["Why?", 1], [], [None, 2]]
    assert refusal(workbook(S=rows), "a.xlsx") == "Row 5: The question is empty."
    assert (
        refusal('[{"question":"Q"},{"question":""}]', "a.json") == "Item 2: The question is empty."
    )
    assert refusal('[\n{"question":"Q"},\n{"question" 1}]', "a.json").startswith(
        "Line 3: This is not"
    )
    assert "not valid JSON" in refusal('[{"question":"Q"}', "a.json")
    assert "goes on" in refusal('[{"question":"Q"}][{"question":"R"}]', "a.json")
    assert "levels deep" in refusal("[" * 100_000, "a.json")


def test_the_header_row_can_be_given():
    text = "question,answer\nLand,Stadt\nFrance,Paris\n"
    assert pairs(read(text, header_row=2, question="Land", answer="Stadt")) == [("France", "Paris")]
    assert read(text, header_row=0).count == 3
    assert "Line 9 is empty" in refusal(text, header_row=9)


@pytest.mark.parametrize("block", range(1, 12))
def test_json_reads_the_same_wherever_a_block_ends(monkeypatch, block):
    monkeypatch.setattr(json_lists, "_BLOCK", block)
    assert read(json.dumps({"v": -1.25e-30, "data": OBJECTS}), "a.json").rows == read(CSV).rows


def test_a_narrow_float_in_parquet_is_the_number_that_was_written():
    answers = pyarrow.array([0.1, 2.7, 3, None], "float32")
    pyarrow.parquet.write_table(
        pyarrow.table({"question": list("abcd"), "answer": answers}), file := io.BytesIO()
    )
    assert [answer for _, answer in pairs(read(file.getvalue(), "a.parquet"))] == [
        "0.1",
        "2.7",
        "3",
        "",
    ]


def test_parquet_values_become_plain_ones():
    row = {"question": "Which?", "choices": ["x", "y"], "answer": 0.0, "on": date(2024, 2, 1)}
    table = read(parquet([row | {"image": b"\x89", "n": float("nan")}]), "a.parquet")
    content = table.rows[0].content
    assert (content.options, content.expected) == (("x", "y"), {"answer": "A"})
    assert content.metadata == {"on": "2024-02-01", "image": "[binary data]", "n": None}
    assert "Binary data" in table.warnings[0]


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    padded, repeated = io.BytesIO(workbook(S=CELLS)), io.BytesIO()
    with zipfile.ZipFile(padded, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2**21)
    with xlsxwriter.Workbook(repeated) as book:
        book.add_worksheet().write_column(0, 0, ["question"] + ["a" * 30_000] * 100)
    files = [(padded.getvalue(), "a.xlsx"), (repeated.getvalue(), "a.xlsx")]
    for data, name in [*files, (parquet([{"question": "a" * 30_000}] * 100), "a.parquet")]:
        assert len(data) < 50_000
        assert "Unpacked, the file is larger than 1 MB" in refusal(data, name)


def test_a_workbook_that_lost_some_bytes_is_refused():
    data = workbook(S=CELLS)
    assert "not a readable .xlsx" in refusal(data[:500] + data[520:], "a.xlsx")


def test_a_stray_cell_far_from_the_table_is_refused_but_stray_formatting_is_not():
    def with_corner(value):
        with xlsxwriter.Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["question", "Why?"])
            sheet.write("XFD1048576", value, book.add_format({"bold": True}))
        return file.getvalue()

    assert "row 1,048,576 and column 16,384" in refusal(with_corner("x"), "a.xlsx")
    assert read(with_corner(""), "a.xlsx").count == 1


def test_a_percentage_or_a_padded_number_stays_as_it_was_typed():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("C3", ["question", "answer"])
        typed = [(0.5, 9), (0.125, "0.0%"), (7, "000"), (3, '0"%"'), (0.25, "0.00")]
        for row, (number, code) in enumerate(typed, 4):
            sheet.write(f"C{row}", f"Question {row}?")
            sheet.write(f"D{row}", number, book.add_format({"num_format": code}))
    answers = [answer for _, answer in pairs(read(file.getvalue(), "a.xlsx"))]
    assert answers == ["50%", "12.5%", "007", "3", "0.25"]
