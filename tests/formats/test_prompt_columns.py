"""Which columns reach the answering model, and in what form."""

import csv
import io

import pytest

from studio.scoring.prompt import build_prompt
from tests.formats.tables import expected, exported, parquet, read, refusal

IMAGE = "data:image/png;base64,iVBORw0KGgo="
STEM = {"stem": "Which floats?"}
CHOICES = [{"label": "1", "text": "lead"}, {"label": "2", "text": "cork"}]
WITH_OPTIONS = "Which floats?\n\nA. lead\nB. cork"


def format_csv(*records):
    writer = csv.DictWriter(file := io.StringIO(), list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


def get_prompt(table):
    return "\n---\n".join(message["content"] for message in build_prompt(table.rows[0].content))


@pytest.mark.parametrize("column", ["context", "Passage", "article", "paragraph", "story", "Body"])
def test_a_passage_column_is_sent_and_reported(column):
    table = read(f"{column},question,answer,level\nIt carries 40.,How many?,40,easy\n")
    assert get_prompt(table) == "<source>\nIt carries 40.\n</source>\n\nHow many?"
    assert (table.report.sent_columns, table.report.unsent_columns) == (
        ["question", column],
        ["level"],
    )
    assert table.report.sample_prompt == build_prompt(table.rows[0].content)


@pytest.mark.parametrize(
    "column",
    [
        *("explanation", "solution", "rationale", "support", "evidence", "gold_passage", "text"),
        *("reference_contexts", "Source", "hypothesis", "Incorrect Answers", "system", "code"),
    ],
)
def test_a_column_that_may_hold_the_answer_is_never_guessed(column):
    table = read([{"question": "How many?", "answer": "40", column: "forty"}])
    assert (get_prompt(table), table.report.unsent_columns) == ("How many?", [column])


def test_a_passage_column_that_duplicates_the_answer_is_sent_only_on_request():
    records = [{"question": "How do I pay?", "body": "By card.", "answer": "By card."}]
    table = read(records)
    assert (get_prompt(table), table.report.unsent_columns) == ("How do I pay?", ["body"])
    assert "By card." in get_prompt(read(records, source="body"))


def test_an_ignored_column_stays_metadata():
    record = {"question": "How many?", "context": "40", "choices": ["x", "y"], "image": IMAGE}
    table = read([record], ignore=("context", "CHOICES", "4"))
    assert get_prompt(table) == "How many?"
    assert table.rows[0].content.unsent_attachments == ()
    assert table.report.unsent_columns == list(table.rows[0].content.metadata) == list(record)[1:]
    assert "no column “contxt”" in refusal([record], ignore=("contxt",))
    assert "also has a role" in refusal([record], ignore=("context",), source="context")


@pytest.mark.parametrize(
    ("record", "options", "prompt"),
    [
        ({"instruction": "Add these.", "input": "4 9"}, {}, "Add these.\n\n4 9"),
        ({"instruction": "Name a prime.", "input": ""}, {}, "Name a prime."),
        ({"prompt": "Add these.", "input": "4 9"}, {}, "Add these.\n\nInput: 4 9"),
        ({"system": "Be brief.", "question": "Why?"}, {}, "Be brief.\n---\nWhy?"),
        (
            {"premise": "It rains.", "hypothesis": "It is wet.", "question": "True?"},
            {},
            "<source>\nIt rains.\n</source>\n\nTrue?\n\nHypothesis: It is wet.",
        ),
        (
            {"question": "Why?", "context": "Gold.", "notes": "Mine."},
            {"source": "notes"},
            "<source>\nMine.\n</source>\n\nWhy?",
        ),
        ({"question": "cat", "__prefix": "In German: ", "__suffix": "?"}, {}, "In German: cat?"),
        ({"prompt": "[{'role': 'user', 'content': 'Hi'}]"}, {}, "Hi"),
    ],
)
def test_instructions_and_inputs_are_joined_to_the_question(record, options, prompt):
    assert get_prompt(read([record], **options)) == prompt
    assert get_prompt(read(format_csv(record), **options)) == prompt


def test_an_instruction_does_not_stand_in_for_a_missing_question():
    assert "Line 2: The question is empty." in refusal("instruction,question\nPick one.,\n")


def test_a_derived_id_is_the_same_as_in_the_first_release():
    assert read([{"question": "Janet’s  cafe\u0301 – “ＡＢ”?"}]).rows[0].key == "b52e8952aa00"


def test_a_derived_id_depends_on_the_question_column_only():
    assert read("instruction,input\nAdd.,4 9\n").rows[0].key == read("input\n4 9\n").rows[0].key


@pytest.mark.parametrize(
    "context",
    [
        {"title": ["Oslo"], "sentences": [["A city.", " It is cold."]], "final_decision": "yes"},
        [["Oslo", ["A city.", " It is cold."]]],
        [{"title": "Oslo", "paragraph_text": "A city. It is cold.", "is_supporting": True}],
    ],
)
def test_only_the_text_of_passage_objects_is_sent(context):
    content = read([{"question": "Why?", "context": context}]).rows[0].content
    assert content.passages == ("Oslo\nA city. It is cold.",)
    assert content.metadata == {"context": context}


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"question": STEM | {"choices": CHOICES}, "answerKey": "2"}, {}),
        (
            {"question": STEM | {"choices": CHOICES}, "answerKey": "B"},
            {"question": "question.stem"},
        ),
        ({"question": "Which floats?", "ending0": "lead", "ending1": "cork", "answer": "B"}, {}),
        ({"question": "Which floats?", "opa": "lead", "opb": "cork", "cop": 2}, {}),
        ({"question": "Which floats?", "sol1": "lead", "sol2": "cork", "label": "B"}, {}),
        ({"question": "Which floats?", "answer1": "lead", "answer2": "cork", "correct": 2}, {}),
        ({"question": "Which floats?", "endings": ["lead", "cork"], "label": "B"}, {}),
        (
            {
                "question_stem": "Which floats?",
                "choices.text": ["lead", "cork"],
                "choices.label": ["X", "Y"],
                "answerKey": "Y",
            },
            {},
        ),
        (
            {
                "question": "Which floats?",
                "choices": "array(['lead', 'cork'], dtype='<U4')",
                "answer": "B",
            },
            {},
        ),
        (
            {
                "question": "Which floats?",
                "choices": f"[{CHOICES[0]}\n {CHOICES[1]}]",
                "answer": "2",
            },
            {},
        ),
        (
            {
                "question": "Which floats?",
                "choices": "{'text': array(['lead', 'cork'], dtype=object),\n"
                " 'label': array(['A', 'B'], dtype=object)}",
                "answer": "B",
            },
            {},
        ),
    ],
)
def test_options_are_sent_under_their_usual_names(record, options):
    for table in (read([record], **options), read(format_csv(record), **options)):
        assert (get_prompt(table), expected(table)) == (WITH_OPTIONS, ["B"])


def test_numbered_answers_that_are_accepted_answers_are_not_options():
    table = read("question,answer,answer1,answer2\nWhich city?,Mumbai,Mumbai,Bombay\n")
    assert get_prompt(table) == "Which city?"


def test_options_that_cannot_be_parsed_are_refused():
    assert "not valid JSON" in refusal([{"question": "Q", "choices": "{'text': ['a',\n ..."}])


@pytest.mark.parametrize("prefix", ["Incorrect Answer ", "distractor", "wrong_answer_"])
def test_wrong_options_are_shuffled_with_the_answer_by_question(prefix):
    records = [
        {"Question": f"Prime {n}?", "Correct Answer": "2", f"{prefix}1": "1", f"{prefix}2": "4"}
        for n in range(30)
    ]
    table = read(records)
    assert set(expected(table)) == set("ABC")
    for row, letter in zip(table.rows, expected(table), strict=True):
        assert sorted(row.content.options) == ["1", "2", "4"]
        assert row.content.lettered_options()[letter] == row.content.reference == "2"
    assert read(records[::-1]).rows == table.rows[::-1]
    padded = [record | {"Question": f" {record['Question']} "} for record in records]
    assert expected(read(padded)) == expected(table)
    for extension in ("jsonl", "csv", "xlsx"):
        assert exported(table, extension).rows == table.rows


def test_a_list_of_incorrect_answers_is_options_only_beside_one_correct_answer():
    record = {"question": "Which?", "correct_answer": "x", "incorrect_answers": ["y", "z"]}
    assert sorted(read([record]).rows[0].content.options) == ["x", "y", "z"]
    assert read([record | {"correct_answers": ["x", "w"]}]).rows[0].content.options == ()


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("image", IMAGE),
        ("Image_1", "iVBORw0KGgo="),
        ("audio", {"path": "1.wav", "bytes": None}),
        ("file_name", "clips/1.mp3"),
        ("chart", [IMAGE]),
    ],
)
def test_an_attachment_is_recorded_only_for_rows_that_have_one(column, value):
    table = read([{"question": "What?", column: value}, {"question": "Why?", column: None}])
    assert [row.content.unsent_attachments for row in table.rows] == [(column,), ()]
    assert table.rows[0].content.metadata == {column: value}
    assert "holds an attachment in 1 row (line 1)" in " ".join(table.warnings)
    assert table.report.sample_prompt == [{"role": "user", "content": "Why?"}]


def test_binary_data_and_message_parts_are_attachments():
    table = read(parquet([{"question": "What?", "scan": {"bytes": b"\x89PNG"}}]), "a.parquet")
    assert table.rows[0].content.unsent_attachments == ("scan",)
    parts = [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {"url": IMAGE}}]
    content = read([{"input": [{"role": "user", "content": parts}]}]).rows[0].content
    assert (content.text, content.unsent_attachments) == ("What?", ("input",))


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
@pytest.mark.parametrize("ignore", [(), ("context", "instruction", "distractor1"), ("chart",)])
def test_an_export_keeps_what_is_sent_and_what_is_ignored(extension, ignore):
    record = {"question": "What?", "answer": "x", "context": "C", "instruction": "I"}
    record |= {"distractor1": "y"} | ({} if "context" in ignore else {"chart": IMAGE})
    table = read([record], ignore=ignore)
    assert exported(table, extension).rows == table.rows
