import json
from decimal import Decimal

import pytest

from studio.errors import InputError
from studio.formats.karenina.classic import translate
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, score
from tests.outside import shared


def source(check, truth="1", annotation="float", more="", above="", below=""):
    field = f'x: {annotation} = VerifiedField("The value.", {truth}, {check}{more})'
    return f"{above}\nclass Answer(BaseAnswer):\n    {field}\n{below}"


def strategy(rule):
    return f"    class VerificationStrategy:\n        verify_strategy = {rule}"


def verdict(parsed, extracted, trace=""):
    judged = [field.id for field in parsed.template.fields if field.reader == "extract"]
    readings = {name: Reading(extracted.get(name)) for name in judged}
    question = QuestionContent(text="Q", expected=parsed.expected)
    return score(parsed.template, question, trace, readings)


def recorded_cases(classic):
    lines = shared("karenina/verdicts.jsonl").read_text("utf-8").split("\n")
    cases = [json.loads(line) for line in lines if line]
    return [case for case in cases if case["id"].startswith("classic") == classic]


def test_every_recorded_case_gives_its_verdict_score_and_field_results():
    cases, wrong = recorded_cases(classic=False), {}
    for case in cases:
        try:
            parsed = translate(case["template_source"])
        except InputError as error:
            wrong[case["id"]] = str(error)
            continue
        result = verdict(parsed, case["extracted"], case["trace"])
        got = (result.outcome, result.score, {field.name: field.passed for field in result.fields})
        outcome = "passed" if case["passed"] else "failed"
        if got != (outcome, pytest.approx(case["score"], abs=1e-9), case["fields"]):
            wrong[case["id"]] = got
    assert len(cases) > 350
    assert wrong == {}


def test_every_verified_field_template_in_the_checkpoints_parses():
    sources = []

    def collect(node):
        if node.get("@type") == "SoftwareSourceCode":
            sources.append(node["text"])

    for path in shared("karenina/checkpoints").rglob("*.jsonld"):
        json.loads(path.read_bytes(), object_hook=collect)
    sources = [text for text in sources if "VerifiedField(" in text and "def verify" not in text]
    assert len(sources) == 48
    templates = [translate(text).template for text in sources]
    assert len({field.check.kind for t in templates for field in t.fields}) == 23


def test_a_percentage_becomes_a_relative_tolerance():
    parsed = translate(source('NumericTolerance(tolerance=5, mode="percentage")'))
    check = parsed.template.fields[0].check
    assert (check.mode, check.tolerance) == ("relative", Decimal("0.05"))


@pytest.mark.parametrize(
    ("truth", "expected"),
    [('"false"', False), ('"no"', False), ('"0"', False), ("None", False), ('"present"', True)],
)
def test_a_yes_or_no_ground_truth_is_read_for_what_it_says(truth, expected):
    assert translate(source("BooleanMatch()", truth, "bool")).expected == {"x": expected}


def test_constants_and_type_aliases_at_the_top_resolve():
    above = 'import re\nLIMIT = 7\nLOW = -LIMIT\nPhase = Literal["gas", "solid"]'
    assert translate(source("NumericExact()", "LOW", above=above)).expected["x"] == "-7"
    parsed = translate(source("LiteralMatch()", '"gas"', "Phase | None", above=above))
    assert parsed.template.fields[0].choices == ("gas", "solid")


def test_fields_are_inherited():
    below = 'class Leaf(Answer):\n    y: bool = VerifiedField("Why.", True, BooleanMatch())'
    parsed = translate(source("NumericExact()", below=below))
    assert parsed.expected == {"x": "1", "y": True}


def test_short_flag_names_work():
    parsed = translate(source('RegexMatch(pattern="^a", flags=["I"])', '""', "str"))
    assert verdict(parsed, {"x": "Abc"}).outcome == "passed"
    assert parsed.warnings == []


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (source('SetContainment(normalize=["strip"])', '["a"]', "list[str]"), "“normalize”"),
        (source('RegexMatch(pattern="a", flags=["LOUD"])', '""', "str"), "“LOUD”"),
        (source('TraceLength(max=3, unit="tokens")', "True", "bool"), "“tokens”"),
        (source("NumericExact()", more=", weight=0"), "Every weight is 0"),
        (source("NumericExact()", more=", wieght=2"), "“wieght”"),
        (source("NumericExact()", below='    y: int = Field(description="Y")'), "y: This is not"),
        (source("NumericExact()", below="    def tidy(self): pass"), "“tidy” is never run"),
    ],
)
def test_what_is_left_out_gives_a_warning(text, warning):
    [given] = translate(text).warnings
    assert warning in given


DOUBLING = "A0 = [1, 1]\n" + "".join(f"A{n + 1} = [A{n}, A{n}]\n" for n in range(22))
REFUSED = {
    "mode": source('NumericTolerance(tolerance=1, mode="roughly")'),
    "normalize": source('ExactMatch(normalize=["shout"])', '"a"', "str"),
    "not a valid pattern": source('RegexMatch(pattern="(")', '""', "str"),
    "“y”, which is not a field": source("NumericExact()", below=strategy('FieldCheck(field="y")')),
    "neither FieldCheck": source("NumericExact()", below=strategy("Most(conditions=[])")),
    "min_overlap": source('SetContainment(mode="overlap", min_overlap=0)', '["a"]', "list[str]"),
    "cannot check": source("SetContainment()", '"listen"', "str"),
    "Nothing is left": source('ContainsAny(substrings=[" "], normalize=["strip"])', '""', "str"),
    "weight": source("NumericExact()", more=", weight=-1"),
    "max: This must be less": source(f"TraceLength(max={10**30})", "True", "bool"),
    "n: This must be less": source(
        "NumericExact()", below=strategy(f"AtLeastN(n={10**30}, conditions=[])")
    ),
    "“many” is not a number": source("NumericExact()", '"many"'),
    "expected value is missing": source("NumericExact()", "None"),
    "not a known check": source("Vibes()"),
    "by name": source("NumericTolerance(0.1)"),
    "“dict” is not supported": source("NumericExact()", annotation="dict"),
    "needs a type": "class A(BaseAnswer):\n    x = VerifiedField('X', 1, NumericExact())",
    "needs “verify_with”": "class A(BaseAnswer):\n    x: int = VerifiedField('X', 1)",
    "not 0": "x = 1",
    "not 2": source("NumericExact()", below="class Other(BaseAnswer): pass"),
    "no VerifiedField": "class A(BaseAnswer): pass",
    "Line 1: The template is not valid Python": "class (",
    "at most 200,000": "#" * 200_001,
    "too deeply": source("NumericExact()", "[" * 60 + "]" * 60),
    "nested too": source("NumericExact()", "-" * 50_000 + "1"),
    "is nested": source("NumericExact()", "A", above="A = B\nB = A"),
    "values are too large": source("NumericExact()", "A22", above=DOUBLING),
    "number is too large": source("NumericExact()", "0x" + "f" * 5000),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_template_error_names_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        translate(REFUSED[cause])


def test_nothing_in_the_source_runs(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert translate(source("NumericExact()", above=touch)).expected == {"x": "1"}
    with pytest.raises(InputError, match="is not run"):
        translate(source("NumericExact()", touch))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "method", ["@field_validator('x')\n    def tidy(cls, v): return -v", "def __init__(self): pass"]
)
def test_a_method_that_could_change_a_value_is_not_passed_over(method):
    with pytest.raises(InputError, match="code that is never run"):
        translate(source("NumericExact()", below=f"    {method}"))
