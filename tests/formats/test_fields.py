"""Fields from columns of expected values, and from promptfoo's assertions."""

import pytest

from studio.scoring.score import Reading, score
from tests.formats.tables import read, refusal

DOSES = (
    "question,answer,expected:dose,setting:dose.tolerance,expected:drug,expected:safe\n"
    "How much?,Give 5 mg.,5,0.5,Aspirin,yes\nAnd now?,Give 7 mg.,7,,Insulin,No\n"
)


def test_each_column_of_expected_values_makes_a_field_with_its_settings():
    table = read(DOSES)
    types = {field.name: field.type for field in table.template.fields}
    assert types == {"dose": "number", "drug": "text", "safe": "boolean"}
    outcomes = [
        score(
            table.template.for_question(row.content),
            row.content,
            "",
            dict(zip(types, map(Reading, values), strict=True)),
        )
        for row, values in zip(
            table.rows, [("5.4", "aspirin", True), ("7.4", "insulin", False)], strict=True
        )
    ]
    assert [result.outcome for result in outcomes] == ["passed", "failed"]
    assert len(read(DOSES, check="text").template.fields) == 4


def test_a_setting_that_cannot_be_is_named_by_line():
    assert refusal(DOSES.replace("0.5", "-1")).startswith("Line 2: check.tolerance: ")
    assert "dose has no setting “slack”" in refusal(DOSES.replace("tolerance", "slack"))
    assert "no field called “dos”" in refusal(DOSES.replace("dose.tol", "dos.tol"))


def test_labels_go_with_the_responses_in_the_same_position():
    text = "question,a,b,a ok,b ok\nWhy?,x,y,Yes,0\nHow?,x,,,true\n"
    options = {"responses": ("a", "b"), "labels": ("a ok", "b ok")}
    table = read(text, **options)
    assert [row.labels for row in table.rows] == [{"a": True, "b": False}, {}]
    assert "A label has no response in 1 row (line 3)" in table.warnings[0]
    assert "Line 2: The label “So-so”" in refusal(text.replace("Yes", "So-so"), **options)


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ("Paris (FR)", "Paris (FR)\n", "In Paris (FR)"),
        ("equals: {{city}}", "Rome", "{{city}}"),
        ("contains: a.b", "xa.by", "aXb"),
        ("not-icontains: sorry", "Gladly", "SORRY"),
        (r"contains-any: a\,b, c", "a,b", "a b"),
        ("icontains-all: x,y", "Y\nX", "x"),
        ("starts-with: Yes", "Yes.", "No\nYes"),
        (r"regex: \d{3}", "a123", "12"),
    ],
)
def test_an_assertion_becomes_a_field(assertion, right, wrong):
    [row] = read([{"question": "Where?", "city": "Rome", "__expected": assertion}]).rows
    outcomes = [score(row.template.content, row.content, r, {}).outcome for r in (right, wrong)]
    assert outcomes == ["passed", "failed"]


def test_inspect_and_openai_evals_samples():
    sample = {
        "id": 1,
        "input": "Which?",
        "choices": ["x", "y"],
        "target": "B",
        "metadata": {"n": 1},
    }
    content = read([sample]).rows[0].content
    assert (content.expected, content.metadata) == ({"answer": "B"}, {"n": 1})
    [row] = read(
        [{"input": [{"role": "system", "content": "Say hi."}], "ideal": ["hi", "Hi!"]}]
    ).rows
    assert (row.content.text, row.content.accepted_answers()) == ("Say hi.", ["hi", "Hi!"])
