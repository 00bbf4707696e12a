"""From rows to questions: roles, keys, the shared template and export."""

import json

import pytest

from studio.formats.exporting import json_lines
from studio.scoring.numbers import read_number
from studio.scoring.score import Reading, score
from tests.formats.tables import expected, kind, pairs, read, refusal


def answers(*values, **options):
    return read([{"question": "Why?", "answer": value} for value in values], **options)


def test_roles_are_guessed_and_other_columns_are_metadata():
    [row] = read(
        "Question ID,Question_Text,Correct Answer,Aliases,TAGS,Source\n"
        '7,Which vaccine?,mRNA,messenger RNA; m-RNA,"bio, easy",Nature\n'
    ).rows
    content = row.content
    assert (row.key, content.text, content.tags) == ("7", "Which vaccine?", ("bio", "easy"))
    assert content.accepted_answers() == ["mRNA", "messenger RNA", "m-RNA"]
    assert (content.metadata, content.passages) == ({"Source": "Nature"}, ())


def test_a_column_is_a_name_a_number_or_a_path():
    table = read("Land,Stadt,Text\nFrance,Paris,Atlas\n", question="land", answer="2", source="3")
    assert pairs(table) == [("France", "Paris")]
    assert table.rows[0].content.passages == ("Atlas",)
    row = {"item": {"ask": "Why?", "level": 2}, "gold": ["So"], "gpt-4.1": {"text": "Because"}}
    table = read([row], question="item.ask", answer="gold.0", responses=("gpt-4.1.text",))
    assert pairs(table) == [("Why?", "So")]
    assert table.rows[0].responses == {"gpt-4.1.text": "Because"}
    assert table.rows[0].content.metadata == {"item": {"level": 2}}


def test_a_key_that_first_appears_late_still_has_its_role():
    table = read([{"question": "Why?"}] * 200 + [{"question": "How?", "answer": 1, "id": "z"}])
    assert (table.rows[-1].key, expected(table)[-1]) == ("z", "1")


def test_an_empty_or_missing_response_is_left_out():
    cells = [{"m": "Yes"}, {"m": " "}, {"m": None}, {}, {"m": ["First", "Second"]}]
    table = read([{"question": "Why?"} | cell for cell in cells], responses=("m",))
    assert [row.responses for row in table.rows] == [{"m": "Yes"}, {}, {}, {}, {"m": "First"}]
    assert not any(row.content.metadata for row in table.rows)


def test_a_key_comes_from_the_text_and_never_repeats():
    first, _, second, third = (r.key for r in read("question\nWhy?\nHow?\nWhy?\nWhy?\n").rows)
    assert (second, third) == (f"{first}-2", f"{first}-3")
    table = read([{"question": " Why?"}, {"question": "Who?", "id": second}, {"question": "Why?"}])
    assert [row.key for row in table.rows] == [first, second, third]


@pytest.mark.parametrize(
    "row",
    [
        {"A": "Rome", "B": "Paris", "answer": "b"},
        {"option_1": "Rome", "option_2": "Paris", "option_3": "", "answer": "Paris"},
        {"choices": ["Rome", "Paris"], "answer": "(B)"},
        {"choices": "['Rome', 'Paris']", "answer": 2},
        {"options": "Rome | Paris", "answer": "B"},
        {"options": {"B": "Paris", "A": "Rome"}, "answer": "B"},
        {"choices": {"text": ["Rome", "Paris"], "label": ["A", "B"]}, "answerKey": "B"},
    ],
)
def test_options_in_their_usual_shapes(row):
    table = read([{"question": "Which?"} | row])
    content = table.rows[0].content
    assert (content.options, content.metadata) == (("Rome", "Paris"), {})
    assert (kind(table), expected(table)) == ("choice", ["B"])


def test_positions_count_from_where_the_column_shows():
    def rows(*positions):
        return [{"question": "Q", "choices": ["x", "y", "z"], "answer": n} for n in positions]

    assert expected(read(rows(0, 2))) == ["A", "C"]
    assert expected(read(rows(2, 3))) == ["B", "C"]
    assert "from 0 or from 1" in refusal(rows(1, 2))


@pytest.mark.parametrize(
    ("options", "given", "due"),
    [
        (["10", "20", "30"], ["20", "30"], "BC"),
        (["1", "2", "3"], ["1", "3"], "AC"),
        (["O", "AB", "A", "B"], ["A", "AB", "O"], "CBA"),
        (["O", "AB", "A", "B"], ["A", "D"], "AD"),
        (["A) Paris", "B) Rome"], ["Rome", "A"], "BA"),
        ({"text": ["x", "y", "z"], "label": ["1", "2", "3"]}, ["2", "B"], "BB"),
    ],
)
def test_the_whole_column_says_what_names_an_option(options, given, due):
    table = read([{"question": "Q", "choices": options, "answer": each} for each in given])
    assert (kind(table), "".join(expected(table))) == ("choice", due)


def test_answers_that_could_be_options_or_their_positions_are_refused():
    rows = [{"question": "Q", "choices": ["2", "3", "4", "5"], "answer": 2}]
    assert "the options themselves, or their positions" in refusal(rows)
    assert expected(read(rows, check="number")) == ["2"]


def test_a_point_that_may_group_thousands_is_warned_of():
    assert "“1.500” on line 1 is 1.5." in answers("1.500", "250").warnings[0]
    assert not answers("1.500", "2.5").warnings


def test_letters_without_options_do_not_give_the_answers_away():
    def choices(*letters):
        return "".join(answers(*letters, check="choice").template.fields[0].choices)

    assert choices("A", "B") == choices("J") == "ABCDEFGHIJ"
    assert len(choices("A", "K")) == 26


@pytest.mark.parametrize(
    ("values", "due"),
    [
        (["1", "-2.5", "$1,000", "1e3"], "number"),
        (["1", "x"], "reference"),
        (["12 Angry Men"], "reference"),
        (["3/4", "007"], "number"),
        (["3/4", "120/80"], "reference"),
    ],
)
def test_the_default_check(values, due):
    table = answers(*values)
    [field] = table.template.fields
    assert (field.reader if field.reader != "extract" else field.type) == due


def test_words_that_a_pattern_reads_are_checked_as_text_with_a_warning():
    table = answers("Paris", read_pattern="Answer: (.+)")
    assert kind(table) == "text"
    assert "must match exactly" in table.warnings[0]


def test_an_answer_pattern_narrows_what_the_judge_compares_with():
    [row] = answers("By rail. So: Oslo", answer_pattern="So: (.+)").rows
    assert (row.content.reference, row.content.expected) == ("Oslo", {})
    assert row.content.metadata == {"whole answer": "By rail. So: Oslo"}


def test_the_odd_one_out_among_numbers_is_named():
    assert "line 3: “n/a” is not a number" in answers("1", "2", "n/a").warnings[0]


def test_the_template_does_not_depend_on_the_answers():
    assert answers("1").template == answers("2", "3").template
    assert answers("Paris").template == answers("Rome").template


def test_text_ignores_case_and_spacing_only():
    table = answers(["New York", "NYC"], check="text")
    outcomes = [
        score(table.template, table.rows[0].content, "", {"answer": Reading(value)}).outcome
        for value in (" new  york", "nyc", "York")
    ]
    assert outcomes == ["passed", "passed", "failed"]


@pytest.mark.parametrize(
    ("values", "due"),
    [
        (["2,5", "1,234", "1.234"], ["2.5", "1.234", "1234"]),
        (["1.000.000", "1.234"], ["1000000", "1234"]),
        (["2.5", "1,234", "1.234"], ["2.5", "1234", "1.234"]),
        (["7", "1,234"], ["7", "1234"]),
    ],
)
def test_the_column_says_what_a_comma_means(values, due):
    table = answers(*values)
    assert list(map(read_number, expected(table))) == list(map(read_number, due))
    assert [answer for _, answer in pairs(table)] == values


def test_an_empty_answer_makes_a_draft_and_no_answers_no_template():
    table = answers("1", "", None)
    assert (kind(table), expected(table)) == ("number", ["1", None, None])
    assert "2 rows (the first on line 2)" in table.warnings[0]
    table = read([{"question": "Why?"}])
    assert (table.template, len(table.warnings)) == (None, 1)


def test_the_answer_pattern_takes_its_last_match_and_the_reference_stays_whole():
    table = answers("= 1\n= 2", answer_pattern=r"^= (\d)$", read_pattern=r"\d+")
    assert (expected(table), pairs(table)[0][1]) == (["2"], "= 1\n= 2")
    assert not table.template.needs_judge


REFUSED = {
    "Line 1: “over 1,234” is not a number": ([{"answer": "over 1,234"}], {"check": "number"}),
    "Line 2: “many” is not a number": ([{"answer": 1}, {"answer": "many"}], {"check": "number"}),
    "Line 3: “1,234” can be read in two": ([{"answer": a} for a in ("1,5", "1.5", "1,234")], {}),
    "Line 1: “C” is not one of the choices": ([{"answer": "C", "options": ["x", "y"]}], {}),
    "not an option's letter": ([{"answer": "Paris"}], {"check": "choice"}),
    "more than 26 options": ([{"options": list(range(27))}], {}),
    "“fuzzy” is not available": ([{"answer": 1}], {"check": "fuzzy"}),
    "takes no pattern": ([{"answer": 1}], {"check": "reference", "read_pattern": "x"}),
    "checked against a source": ([{"answer": 1}], {"check": "faithful"}),
    "Line 1: The answer pattern finds nothing": ([{"answer": "x"}], {"answer_pattern": r"\d"}),
    "--read-pattern: This is not a valid": ([{"answer": 1}], {"read_pattern": "("}),
    "no column “gold”. The file has “question”": ([{}], {"answer": "gold"}),
    "no column “m.txet”": ([{"m": {"text": "x"}}], {"responses": ("m.txet",)}),
    "The answer is not text": ([{"answer": {"text": "x"}}], {}),
    "must be the user's": ([{"question": [{"role": "assistant", "content": "Hi"}]}], {}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(cause):
    rows, options = REFUSED[cause]
    assert cause in refusal([{"question": "Why?"} | row for row in rows], **options)


def test_an_export_keeps_metadata_apart_from_the_question():
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Which?"}]
    row = {"ask": chat, "key": "B", "options": ["x", "y"], "tags": ["t"], "text": ["One", "Two"]}
    row["metadata"] = {"id": 9, "answer": "z", "keywords": "k", "source": "s", "level": 3}
    table = read([row], question="ask", answer="key", source="text")
    [exported] = map(json.loads, json_lines(lambda: iter(table.rows)))
    assert list(exported)[:3] == ["id", "question", "answer"]
    assert (exported["answer"], exported["level"]) == ("B", 3)
    assert read([exported]).rows == table.rows
