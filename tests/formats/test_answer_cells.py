"""Answer cells that list several values, assertions, prefixed columns and total rows."""

import pytest

from studio.scoring.score import score
from tests.formats.tables import expected, exported, pairs, read, refusal, workbook

PATTERN = "Answer: *(.+)"
OPTIONS = ["8", "5", "7", "9"]


def get_outcomes(row, *responses):
    return [score(row.template.content, row.content, text, {}).outcome for text in responses]


@pytest.mark.parametrize("answer", [["B", "C"], ["c", "b"], ["5", "7"], "B, C", "BC", '["B", "C"]'])
def test_several_options_in_an_answer_are_all_required(answer):
    records = [{"question": "Primes?", "options": OPTIONS, "answer": a} for a in (answer, "A")]
    table = read(records, read_pattern=PATTERN)
    assert expected(table) == [["B", "C"], ["A"]]
    assert "only if it gives all of them" in table.warnings[0]
    right = ["B, C", "C,B", "B and C", "BC", "(B), (C).", "**B** & **C**", "5, 7", "b, and c"]
    wrong = ["B", "C", "A, B, C", "B or C", "ABC"]
    outcomes = get_outcomes(table.rows[0], *(f"Answer: {value}" for value in right + wrong))
    assert outcomes == ["passed"] * len(right) + ["failed"] * len(wrong)
    for extension in ("jsonl", "csv"):
        assert exported(table, extension).rows == table.rows


def test_several_option_indexes_are_all_required():
    assert expected(read([{"question": "Q", "options": [*"wxyz"], "answer": [0, 2]}])) == [
        ["A", "C"]
    ]


@pytest.mark.parametrize(
    "cell", ['"[""Mumbai"", ""Bombay""]"', "\"['Mumbai', 'Bombay']\"", "['Mumbai' 'Bombay']"]
)
def test_a_list_in_an_answer_cell_gives_alternatives(cell):
    [row] = read(f"question,answer\nWhich city?,{cell}\n", read_pattern=PATTERN).rows
    outcomes = get_outcomes(row, "Answer: Mumbai", "Answer: Bombay", "Answer: Pune")
    assert outcomes == ["passed", "passed", "failed"]


def test_brackets_that_are_no_list_of_texts_stay_in_the_answer():
    answers = ["[0, 1]", "[]", "[1] See above"]
    table = read([{"question": "Q", "answer": answer} for answer in answers])
    assert [answer for _, answer in pairs(table)] == answers


@pytest.mark.parametrize("extension", ["jsonl", "csv"])
def test_an_exported_answer_that_looks_like_a_list_stays_whole(extension):
    table = read([{"question": "Sort them.", "answer": ['["a", "b"]']}])
    assert pairs(exported(table, extension)) == [("Sort them.", '["a", "b"]')]


def test_squad_answers_are_alternatives():
    answers = {"text": ["Oslo", "in Oslo"], "answer_start": [3, 0]}
    [row] = read([{"question": "Where?", "answers": answers}]).rows
    assert row.content.accepted_answers() == ["Oslo", "in Oslo"]


@pytest.mark.parametrize("answer", ["C", "Rome"])
def test_a_repeated_option_does_not_refuse_the_file(answer):
    [row] = read([{"question": "Q", "options": ["Rome", "Milan", "Rome"], "answer": answer}]).rows
    assert row.content.lettered_options()[row.content.expected["answer"]] == "Rome"


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ('contains-any:"red, green, blue",cyan', "red, green, blue", "only green here"),
        ('contains-all:"2,500",euros', "It costs 2,500 euros.", "2 euros and 500"),
        (r'icontains-all: a , "say \"B, c\"", "d""e"', 'A SAY "b, c" d"e', 'a say b, c d"e'),
        ('not-icontains-any: "no, thanks"', "no way", "No, thanks"),
        ('contains-any:5" nail,bolt', 'a 5" nail', "5 nail"),
    ],
)
def test_a_quoted_phrase_keeps_its_commas(assertion, right, wrong):
    [row] = read([{"question": "Q", "__expected": assertion}]).rows
    assert get_outcomes(row, right, wrong) == ["passed", "failed"]


def test_a_threshold_is_the_share_of_assertions_that_must_pass():
    header = "question,__expected1,__expected2,__threshold,__providerOutput\n"
    rows = [f"q{n},contains:salt,contains:pepper,{n},Add salt.\n" for n in ("0.5", "0.51", "")]
    table = read(header + "".join(rows))
    outcomes = [get_outcomes(row, row.responses["providerOutput"], "No.") for row in table.rows]
    assert outcomes == [["passed", "failed"], ["failed", "failed"], ["failed", "failed"]]
    assert "Line 2: The threshold “50”" in refusal(header + rows[0].replace(",0.5", ",50"))


def test_a_config_column_sets_the_threshold_of_its_assertion():
    [row] = read(
        "question,__expected1,__expected2,__config:__expected2:threshold\nQ,similar:a,similar:b,0.6\n"
    ).rows
    assert [float(field.check.threshold) for field in row.template.content.fields] == [0.8, 0.6]


def test_a_column_prefix_is_matched_in_any_case():
    [row] = read(
        "Question,Response:gpt,LABEL: gpt,Expected:dose,Studio:Source\n2+5?,7,yes,7,Text\n"
    ).rows
    assert (row.responses, row.labels) == ({"gpt": "7"}, {"gpt": True})
    assert (row.content.expected, row.content.passages) == ({"dose": "7"}, ("Text",))


@pytest.mark.parametrize(
    "total",
    [["Total", "", "", 5], ["", "", "TOTAL:", 5], ["", "Total", 15, 5], ["Total", 2, "", 5]],
)
def test_a_total_row_is_left_out_with_a_warning(total):
    rows = [["id", "question", "answer", "points"], [1, "2+5?", 7, 2], [2, "3+5?", 8, 3], total]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    for table in (read(text), read(workbook(Sheet=rows), "a.xlsx")):
        assert pairs(table) == [("2+5?", "7"), ("3+5?", "8")]
        assert table.warnings == ["What looks like a total in 1 row (line 4) was left out."]
