"""From bytes to rows: separators, encodings, headers, flaws and limits."""

import io

import orjson
import pytest

from studio.errors import InputError
from studio.formats import records
from studio.formats.limits import MAX_BYTES
from studio.formats.questions import read_questions
from studio.formats.rows import TableOptions
from tests.formats.tables import exported, pairs, read, refusal

PAIRS = [("Where is the Café Müller?", "Düsseldorf"), ("Who wrote Faust, the play?", "Goethe")]
CLEAN = (
    'question,answer\nWhere is the Café Müller?,Düsseldorf\n"Who wrote Faust, the play?",Goethe\n'
)
ROWS = CLEAN.partition("\n")[2]


def joined(separator):
    return "".join(separator.join(row) + "\n" for row in [("question", "answer"), *PAIRS])


FORMS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": joined("\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": joined(";"),
    "bars": joined("|"),
    "separator hint": "sep=;\n" + joined(";"),
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "capitals": " QUESTION , Answer \n" + ROWS,
    "title": "Questions\n\n" + CLEAN,
    "padded title": "My quiz,\n,\n" + CLEAN,
    "title of two cells": "Exported by,Ann\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "no header": ROWS,
    "title and no header": "My quiz\n" + ROWS,
    "header again": CLEAN.replace('\n"', '\nquestion,answer\n"'),
    "fenced": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_another_form_of_a_file_gives_the_same_questions(form):
    assert read(FORMS[form]).rows == read(CLEAN).rows
    assert pairs(read(CLEAN)) == PAIRS


def test_a_guess_about_the_file_is_told():
    assert "Windows-1252" in read(FORMS["Windows-1252"]).warnings[0]
    assert "starts on line 3" in read(FORMS["title"]).warnings[0]
    assert "No header" in read(ROWS).warnings[0]
    assert "a total in 1 row (line 4)" in read(CLEAN + "Total,7\n").warnings[0]


def test_one_column_of_prose_is_not_split():
    table = read("question\nWhat is the capital of France?\nWho is he; and why?\n")
    assert [text for text, _ in pairs(table)] == [
        "What is the capital of France?",
        "Who is he; and why?",
    ]


def test_an_answer_that_is_a_columns_name_is_not_a_header():
    rows = "What goes into a function?,input\nWhat is an SQL request called?,query\n"
    assert read(rows).count == 2
    assert read("Name the opposite of answer,question\n" + rows).count == 3


def test_an_accent_far_into_a_plain_file_is_kept():
    table = read("question,answer\n" + f"{'Why not ' * 200}?,b\n" * 700 + "Where?,Zürich\n")
    assert table.rows[-1].content.reference == "Zürich"


def test_c7_c8_text_stays_as_typed():
    table = read(
        b'\xef\xbb\xbfid,question,answer\r\n007,"a\nb",1.10\r\n12345678901234567891,c,3-4\r\n'
    )
    assert [row.key for row in table.rows] == ["007", "12345678901234567891"]
    assert pairs(table) == [("a\nb", "1.10"), ("c", "3-4")]
    words = ["None", "NA", "null", "nan", "N/A"]
    table = read("question,answer\n" + "".join(f"Why?,{word}\n" for word in words))
    assert [answer for _, answer in pairs(table)] == words


def test_json_numbers_stay_as_typed():
    line = '{"id":123456789012345678901234,"question":"Q","answer":1.10,"n":[3,0.5,1e3,NaN]}'
    [row] = read(line, "a.jsonl").rows
    assert (row.key, row.content.reference) == ("123456789012345678901234", "1.10")
    assert orjson.dumps(row.content.metadata) == b'{"n":[3,0.5,"1e3","NaN"]}'


def test_c9_problems_are_listed_by_line():
    extra, repeated = refusal("id,question,answer\n1,a,b\n,\n2,c,d,e\n1,f,g\n").split("\n")
    assert extra.startswith("Line 4: There are 4 cells for 3 columns.")
    assert repeated == "Line 5: The id “1” is also that of line 2."
    assert "Columns 2 and 3 are both called “answer”" in refusal("id,answer,answer\n1,a,b\n")
    assert "Line 4: The question is empty" in refusal('question,answer\n"a\nb",c\n,d\n')


def test_the_list_of_problems_is_capped():
    problems = refusal("question,answer\n" + ",a\n" * 500).split("\n")
    assert (len(problems), problems[-1]) == (21, "There are more problems from line 22 on.")


def test_a_few_short_rows_give_one_warning():
    table = read("question,answer,note\nWhy?,1,x\nHow?,2\n")
    assert table.warnings == [
        "The table has 3 columns, but the last cells are missing in 1 row (line 3)."
    ]


def nested(levels):
    return '{"question":"Q","x":' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


REFUSED = {
    "Line 1: The text holds a NUL": ("a.jsonl", '{"id":"1","question":"a\\u0000b","answer":"c"}'),
    "half of a surrogate pair": ("a.jsonl", '{"question":"a\\ud800"}'),
    "Line 2: The text holds a NUL": ("a.csv", "question,answer\na\0b,c\n"),
    "Line 2: This is not valid JSON": ("a.jsonl", '{"question":"Q"}\n{"question":'),
    "Line 2: This is not utf-8": ("a.jsonl", b'{"question":"Q"}\n{"question":"\xe9"}'),
    "one JSON object": ("a.jsonl", '["Q"]'),
    "one whole object on each line": ("a.jsonl", '{\n"question":"Q"\n}'),
    "“answer” is there twice": ("a.jsonl", '{"question":"Q","answer":1,"answer":2}'),
    "Line 2: A cell starts with a quotation": ("a.csv", 'question,answer\n"Why,a\nHow,b\n'),
    "Line 2: A cell holds more than 1 MB": ("a.csv", "question,answer\n" + "a" * (2**20 + 1)),
    "Line 1: A cell holds more than 1 MB": ("a.jsonl", f'{{"question":"{"a" * (2**20 + 1)}"}}'),
    "more than 16 MB": ("a.jsonl", "a" * 2**24),
    "more than 50 levels": ("a.jsonl", nested(51)),
    "levels deep": ("a.jsonl", nested(100_000)),
    "more than 2,000 columns": ("a.csv", "question" + ",x" * 2000),
    "longer than 500": ("a.csv", f"id,question\n{'x' * 501},Why?\n"),
    "longer than 200": ("a.csv", f"question,response:{'x' * 201}\nWhy?,So\n"),
    "The file is empty": ("a.csv", "\n"),
    "is empty": ("a.jsonl", ""),
    "no questions": ("a.csv", "question,answer\n"),
    "Save it as .csv, .tsv, .xlsx": ("a.docx", "PK"),
    "not a readable .xlsx": ("a.xlsx", "PK"),
    "not a readable Parquet": ("a.parquet", "PAR1"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(cause):
    name, content = REFUSED[cause]
    assert cause in refusal(content, name)


def test_what_is_at_a_limit_is_read():
    assert read(nested(50), "a.jsonl").count == 1
    assert read(f"id,question\n{'x' * 500},{'a' * 2**20}\n").count == 1


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_ROWS", 2)
    assert read([{"question": "Q"}] * 2).count == 2
    assert "more than 2 rows" in refusal([{"question": "Q"}] * 3)
    assert "more than 2 rows" in refusal("question\nWhy?\nHow?\nWho?\n")


def test_a_file_that_is_too_large_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("w+b") as stream:
        stream.truncate(MAX_BYTES + 1)
        with pytest.raises(InputError, match="larger than 200 MB"):
            read_questions(stream, "big.csv", TableOptions())


def test_rows_stream_and_leave_the_file_open():
    stream = io.BytesIO(b"question,answer\n" + b"What is it?,1\n" * 10_000)
    table = read_questions(stream, "a.csv", TableOptions())
    next(table.rows)
    assert stream.tell() < len(stream.getvalue()) / 2
    assert sum(1 for _ in table.rows) == 9_999
    assert not stream.closed


def test_commas_in_a_lone_column_do_not_make_answers():
    assert "2 cells for 1 column" in refusal("question\nSo, what is it?\nWell, why?\n")


def test_spaces_are_dropped_only_if_every_separator_has_one():
    assert pairs(read('question, answer\nHow many?, "1,000"\n')) == [("How many?", "1,000")]
    assert pairs(read("question,answer\nWhat is indented?, this\n"))[0][1] == " this"
    assert pairs(read('question, answer\nWho?, Ann\nHow many?,"1,000"\n'))[0] == ("Who?", "Ann")


@pytest.mark.parametrize("separator", ";\t|")
def test_a_familiar_header_settles_the_separator(separator):
    rows = [("question", "answer"), ("Why ['a']?", "b, c"), ('"Why so""?"', "d, e")]
    table = read("".join(separator.join(row) + "\n" for row in rows))
    assert pairs(table) == [("Why ['a']?", "b, c"), ('Why so"?', "d, e")]


@pytest.mark.parametrize("cell", ["['a' \"b's\"]", "['a'\n 'b\\'s']", "['a', \"b's\",]"])
def test_a_list_is_read_as_python_or_numpy_prints_it(cell):
    [row] = read([{"question": "Which?", "options": cell}]).rows
    assert row.content.options == ("a", "b's")


def test_what_would_grow_without_bound_is_refused():
    repeating = {"question": "x" * 10_000, "__expected": "{{question}}" * 10_000}
    assert "more than 1 MB" in refusal([repeating])
    many = {f"__expected{n}": f"contains:{n}" for n in range(201)}
    assert "more than 200 assertions" in refusal([{"question": "Why?"} | many])
    assert "name in quotation marks" in refusal("{" + "9" * 5000 + ": []}", "a.json")


def test_a_message_stays_short_and_keeps_its_place_and_its_cause():
    said = refusal(
        [{"question": "Why?", "studio:examples": [{"question": "", "answer": "", "x" * 9000: 1}]}]
    )
    assert (said[:20], said[-21:], len(said) < 1000) == (
        "Line 1: examples.0.x",
        " not a known setting.",
        True,
    )


def test_a_tag_that_looks_like_json_survives_an_export():
    table = read([{"question": "Why?", "tags": ['{"a": 1}']}])
    assert exported(table, "csv").rows == table.rows
