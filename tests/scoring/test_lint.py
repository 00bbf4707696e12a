import pytest

from studio.scoring.lint import lint
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, score
from studio.scoring.template import TemplateContent
from studio.scoring.widening import widen

BARE = {"kind": "ExactMatch", "normalize": ["lowercase", "remove_punctuation"]}
NUMBER = {"type": "number", "check": "NumericExact"}
WHOLE = {"type": "boolean", "reader": "response"}
OPTIONS = {"type": "choice", "options": ("Basel", "Bern")}


def scene(expected, check="ExactMatch", text="Which is it?", options=(), rule=None, **field):
    check = {"kind": check} if isinstance(check, str) else check
    field = {"id": "f", "name": "f", "type": "text", "description": "It.", "check": check} | field
    template = TemplateContent.model_validate({"fields": [field], "rule": rule})
    values = {} if expected is None else {"f": expected}
    return template, QuestionContent(text=text, options=options, expected=values)


@pytest.mark.parametrize(
    ("kind", "expected", "parts"),
    [
        ("in_description", "mrna", {"description": "The carrier, such as 'mRNA'."}),
        ("in_description", "37", NUMBER | {"hint": "Usually 37."}),
        (
            "in_description",
            None,
            {"check": {"kind": "ContainsAny", "substrings": ["spike"]}, "description": "Spike?"},
        ),
        ("in_question", "Bern", {"text": "Which city does the canton of Bern govern from?"}),
        ("long_text", "It is the city where the federal government has its seat", {}),
        ("collision", "O+", {"check": BARE}),
        ("collision", "AB-", {"check": BARE}),
        ("collision", "1.5", {"check": BARE}),
        ("collision", "C++", {"check": BARE}),
        ("collision", "CO", {"options": ("CO", "Co")}),
        ("cannot_fail", None, {"type": "number", "check": "NumericRange"}),
        ("cannot_fail", None, {"check": {"kind": "RegexMatch", "pattern": "a|b*"}}),
        ("cannot_fail", True, WHOLE | {"check": {"kind": "TraceRegex", "pattern": ".+"}}),
        ("cannot_fail", True, WHOLE | {"check": {"kind": "TraceLength", "min": 0}}),
        ("cannot_fail", ["A", "B"], OPTIONS | {"check": "OneOf"}),
        ("cannot_fail", "Bern", {"check": {"kind": "SemanticMatch", "threshold": 0}}),
        ("cannot_fail", "Bern", {"rule": {"mode": "at_least", "n": 0, "members": ["f"]}}),
        ("missing", None, {}),
    ],
)
def test_a_mistake_is_found(kind, expected, parts):
    assert [problem.kind for problem in lint(*scene(expected, **parts))] == [kind]


@pytest.mark.parametrize(
    ("expected", "parts"),
    [
        (True, {"type": "boolean", "check": "BooleanMatch", "description": "True if it says so."}),
        ("yes", {"description": "Yes, if it agrees."}),
        ("A", {"description": "A letter.", "text": "A question?"}),
        ("B", OPTIONS | {"check": "LiteralMatch", "description": "A or B."}),
        ("3", NUMBER | {"description": "Not 37, 3.5, 0.3 or 3,000.", "text": "In 1930?"}),
        ("1", NUMBER | {"text": "What is 0 + 1?"}),
        ("Bern", {"description": "As Bernard says.", "text": "Is it Bern or Basel?"}),
        ("Bern", {"reader": "pattern", "pattern": "(.+)", "description": "Bern"}),
        (["Bern", "It is the city where the federal government sits"], {"check": "OneOf"}),
        ("O+", {}),
        ("St. Gallen", {"check": BARE}),
        ("COVID-19", {"check": BARE}),
        (None, {"check": {"kind": "RegexMatch", "pattern": "^[^!]*$"}}),
        (False, WHOLE | {"check": {"kind": "TraceLength", "min": 0}}),
    ],
)
def test_no_false_alarm(expected, parts):
    assert list(lint(*scene(expected, **parts))) == []


@pytest.mark.parametrize(
    ("expected", "parts", "right", "also", "wrong"),
    [
        ("mrna", {}, "mRNA", "messenger RNA", "DNA"),
        (["a"], {"check": "OneOf"}, "A", "b", "c"),
        ("1.50", NUMBER, 1.5, "2", 15),
        ("Co", {"check": "LiteralMatch"}, "Co", "cobalt", "CO"),
        (None, {"check": {"kind": "ContainsAny", "substrings": ["x"]}}, "axe", "blade", "saw"),
    ],
)
def test_a_widened_field_accepts_one_more_value(expected, parts, right, also, wrong):
    template, question = scene(expected, **parts)
    field, expected = widen(template.fields[0], expected, also, question)
    widened = (
        TemplateContent(fields=(field,)),
        question.model_copy(update={"expected": {"f": expected}}),
    )
    outcomes = [score(*widened, "", {"f": Reading(v)}).outcome for v in (right, also, wrong)]
    assert outcomes == ["passed", "passed", "failed"]


@pytest.mark.parametrize(
    ("expected", "parts", "value"),
    [("2", NUMBER, "many"), ("a", {}, None), ("a", {}, "b\nc"), ("a", {"check": BARE}, "?")],
)
def test_a_value_that_cannot_be_listed_is_not_offered(expected, parts, value):
    template, question = scene(expected, **parts)
    assert widen(template.fields[0], expected, value, question) is None


def test_a_pattern_that_never_ends_does_not_stop_lint(monkeypatch):
    monkeypatch.setattr("studio.scoring.patterns.TIMEOUT_SECONDS", 0.01)
    assert list(lint(*scene(None, {"kind": "RegexMatch", "pattern": "(?R)"}))) == []
