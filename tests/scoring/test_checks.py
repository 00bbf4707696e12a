import json
import time

import pytest
from pydantic import ValidationError

from studio.scoring import patterns
from studio.scoring.checks import CHECKS
from studio.scoring.checks.judged import Judged
from studio.scoring.template import TemplateContent
from tests.scoring.fields import EXAMPLES, field, question, verdict

# The others are tested with their readers.
ON_VALUES = [kind for kind, check in CHECKS.items() if not issubclass(check, Judged)]


@pytest.mark.parametrize("kind", ON_VALUES)
def test_a_check_passes_a_right_answer_and_fails_a_wrong_one(kind):
    settings, expected, right, wrong, _ = EXAMPLES[kind]
    results = [verdict(field(kind, settings), expected, value, 0.85) for value in (right, wrong)]
    assert [(r.outcome, r.score) for r in results] == [("passed", 1), ("failed", 0)]


@pytest.mark.parametrize("kind", ON_VALUES)
def test_a_check_says_what_passes(kind):
    settings, expected, *_, words = EXAMPLES[kind]
    assert field(kind, settings).sentence(expected, question()) == f"Passes with {words}."


@pytest.mark.parametrize("kind", ON_VALUES)
def test_a_check_is_the_same_after_being_stored(kind):
    template = TemplateContent(fields=(field(kind, EXAMPLES[kind][0]),))
    again = TemplateContent.model_validate(json.loads(json.dumps(template.stored())))
    assert (again, again.stored()) == (template, template.stored())


# Check, settings, expected value, value read, whether it passes.
EDGES = [
    ("NumericTolerance", {"tolerance": 0.2}, "37.0", 37.2, True),
    ("NumericTolerance", {"tolerance": 0.1}, "1.0", 1.1, True),
    ("NumericTolerance", {"tolerance": 0.1}, "1.0", 1.1000001, False),
    ("NumericTolerance", {"tolerance": 5, "mode": "relative"}, "0", 1e-9, False),
    ("NumericRange", {}, None, float("nan"), False),
    ("NumericRangeGraded", {"min": 0, "max": 1, "margin": 1}, None, float("nan"), False),
    ("NumericExact", {}, "9007199254740992", 9007199254740993, False),
    ("NumericExact", {}, "7", "47", False),
    ("NumericExact", {}, "-7", "7", False),
    ("NumericExact", {}, "-7", "\u22127", True),
    ("NumericExact", {}, "1000", "1,000", True),
    ("NumericExact", {}, "1000", "1e3", True),
    ("NumericExact", {}, "7", "7.", True),
    ("NumericExact", {}, "7", "several", False),
    *[("BooleanMatch", {}, no, False, True) for no in ("false", "no", "0")],
    ("BooleanMatch", {}, False, None, False),
    ("ExactMatch", {}, "5", 5.0, True),
    ("ExactMatch", {"normalize": []}, "caf\u00e9", "cafe\u0301", True),
    ("ExactMatch", {}, "a", {"text": "a"}, False),
    ("DateMatch", {}, "1928-09-28", "1928", False),
    ("DateMatch", {}, "1928-01-01", "1928", False),
    ("DateMatch", {}, "1928", "28 September 1928", True),
    ("DateMatch", {}, "1928-09-28", "1928-09-28T23:00-08:00", True),
    ("DateMatch", {}, "1928-09-28", "9" * 20, False),
    ("DateRange", {"min": "1928", "max": "1928"}, None, "28 September 1928", True),
    ("DateRange", {"max": "1928-09-28"}, None, "1928-09-28 10:00", True),
    ("DateRange", {"max": "1928-09-28"}, None, "1928", False),
    ("DateTolerance", {"tolerance": 0}, "2020-01-01 10:00", "2020-01-01T12:00+02:00", True),
    ("TraceRegex", {"pattern": "^Fleming"}, True, "Fleming found it.", True),
    ("TraceLength", {"max": 3}, True, "abc", True),
]


@pytest.mark.parametrize(("kind", "settings", "expected", "value", "passes"), EDGES)
def test_edges(kind, settings, expected, value, passes):
    result = verdict(field(kind, settings), expected, value)
    assert result.outcome == ("passed" if passes else "failed")


@pytest.mark.parametrize(("decay", "credit"), [("linear", 0.75), ("quadratic", 0.9375)])
def test_a_near_miss_fails_with_partial_credit(decay, credit):
    graded = field("NumericGraded", {"cutoff": 5, "full_credit": 1, "decay": decay})
    result = verdict(graded, "10", 12)
    assert (result.outcome, result.score) == ("failed", credit)


def test_similarity_decides_and_without_it_nothing_does():
    semantic = field("SemanticMatch")
    assert verdict(semantic, "car", "cat", 0.84).outcome == "failed"
    result = verdict(semantic, "car", "car")
    assert (result.outcome, result.reason, result.score) == ("unscored", "no_embeddings", None)


@pytest.mark.parametrize(
    ("kind", "settings", "parts", "cause"),
    [
        ("NumericTolerance", {"tolerance": 1, "mode": "roughly"}, {}, "mode"),
        ("NumericTolerance", {"tolerance": -1}, {}, "greater than or equal to 0"),
        ("NumericGraded", {"cutoff": 1, "full_credit": -1}, {}, "greater than or equal to 0"),
        ("NumericGraded", {"cutoff": 1, "full_credit": 1}, {}, "must end before"),
        ("NumericRange", {"min": 2, "max": 1}, {}, "above the highest"),
        ("NumericExact", {}, {"weight": -1}, "weight"),
        ("NumericExact", {"kind": ["x"]}, {}, "no check called"),
        ("ExactMatch", {"normalize": ["shout"]}, {}, "normalize"),
        ("ContainsAny", {"substrings": ["?"], "normalize": ["remove_punctuation"]}, {}, "Nothing"),
        ("RegexMatch", {"pattern": "("}, {}, "not a valid pattern"),
        ("RegexMatch", {"pattern": "a", "flags": ["LOUD"]}, {}, "flags"),
        ("SetContainment", {"mode": "most"}, {}, "mode"),
        ("SetContainment", {"normalize": []}, {}, "normalize"),
        ("SetContainment", {"min_overlap": 0}, {}, "min_overlap"),
        ("SetContainment", {}, {"type": "text"}, "cannot check"),
        ("DateRange", {"min": "1930", "max": "1929"}, {}, "after the latest"),
        ("DateMatch", {"format": "%Q"}, {}, "not a date format"),
        ("DateMatch", {"format": "%d/%d"}, {}, "not a date format"),
        ("TraceLength", {"unit": "tokens"}, {}, "unit"),
    ],
)
def test_a_bad_setting_is_refused_before_any_run(kind, settings, parts, cause):
    with pytest.raises(ValidationError, match=cause):
        field(kind, settings, **parts)


@pytest.mark.parametrize("pattern", [r"Answer:\W*([A-D])", r"Answer: *(.+)"])
@pytest.mark.parametrize(
    "reply", ["Answer: Because of drag, it slows.\nAnswer: D", "Answer: **D**"]
)
def test_c27_a_choice_is_read_by_pattern(pattern, reply):
    choice = field("LiteralMatch", reader="pattern", pattern=pattern)
    assert verdict(choice, "D", reply).outcome == "passed"
    assert verdict(choice, "B", "Answer: Because of drag.").outcome == "failed"


def test_a_pattern_takes_its_last_match_and_the_group_that_took_part():
    assert patterns.last_match(r"^A: (\d)|^B: (\d)", "A: 1\nB: 2\n") == ("2", "B: 2")
    assert patterns.last_match(r"\d+", "1 and 23") == ("23", "23")


def test_a_slow_pattern_leaves_the_result_unscored(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_SECONDS", 0.05)
    started = time.monotonic()
    result = verdict(field("TraceRegex", {"pattern": "(a|aa)+$"}), True, "a" * 80 + "!")
    assert (result.outcome, result.reason) == ("unscored", "pattern_timeout")
    assert time.monotonic() - started < 5


@pytest.mark.parametrize(
    "pattern",
    [
        "a" * 2001,
        "a{60000}",
        "(?:a{300}){300}",
        "(a{300})(?#note){300}",
        "(?x)(a{300}) {300}",
        "(?x)(a{300} # :)\n){300}",
    ],
)
def test_a_pattern_that_is_too_large_is_refused(pattern):
    with pytest.raises(ValueError, match=r"too large|at most 2,000"):
        patterns.compile_pattern(pattern)


def test_ordinary_counts_are_not_too_large():
    assert patterns.find(r"#[0-9a-f]{8}(-[0-9a-f]{4}){3}.{0,100000}", "#0123abcd" + "-0a0a" * 3)
