"""Short ways to score a value in a test."""

from studio.scoring.checks import CHECKS
from studio.scoring.checks.trace import Trace
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, score
from studio.scoring.template import TemplateContent, VerifiedField

# By check: settings, an expected value, a perfect answer, a wrong one, and what passes in words.
EXAMPLES = {
    "BooleanMatch": ({}, True, "Yes.", False, "a yes"),
    "ExactMatch": ({}, "mRNA", " MRNA", "DNA", "“mRNA”, ignoring case and outer spaces"),
    "OneOf": (
        {"normalize": ["lowercase"]},
        ["UK", "Britain"],
        "britain",
        "Wales",
        "“UK” or “Britain”, ignoring case",
    ),
    "LiteralMatch": ({}, "B", "(b)", "A", "“B” and nothing else"),
    "ContainsAny": (
        {"substrings": ["a", "b"]},
        None,
        "xb",
        "A",
        "text that contains “a” or “b”, exactly as written",
    ),
    "ContainsAll": (
        {"substrings": ["a", "b"], "normalize": [{"mapping": {"both": "ab"}}, "lowercase"]},
        None,
        "both",
        "a",
        "text that contains “a” and “b”, or a listed synonym, ignoring case",
    ),
    "RegexMatch": (
        {"pattern": "^a+$", "flags": ["IGNORECASE"]},
        None,
        "AA",
        "ab",
        "text that matches the pattern “^a+$” (ignorecase)",
    ),
    "SemanticMatch": ({}, "car", "auto", None, "text whose similarity to “car” is at least 0.85"),
    "NumericExact": ({}, "1,000", 1000.0, 1001, "exactly 1000"),
    "NumericTolerance": (
        {"tolerance": 0.05, "mode": "relative"},
        "-200",
        -210,
        -211,
        "a number within 5% of -200 (-210 to -190)",
    ),
    "NumericRange": (
        {"min": 0, "max": "1e3", "exclusive_min": True},
        None,
        1000,
        0,
        "a number above 0 and at most 1000",
    ),
    "NumericMinimum": ({}, "5", 5, 4.9, "a number of at least 5"),
    "NumericMaximum": ({"exclusive": True}, "5", 4.9, 5, "a number below 5"),
    "NumericGraded": (
        {"cutoff": 3, "full_credit": 1},
        "10",
        11,
        13,
        "a number within 1 of 10 (9 to 11); credit falls to 0 at 7 and 13",
    ),
    "NumericRangeGraded": (
        {"min": 1, "max": 2, "margin": 0.5},
        None,
        2,
        2.5,
        "a number of at least 1 and at most 2; credit falls to 0 at 0.5 and 2.5",
    ),
    "NumericThresholdGraded": (
        {"direction": "min", "margin": 2},
        "10",
        10,
        8,
        "a number of at least 10; credit falls to 0 at 8",
    ),
    "SetContainment": (
        {"ignore_case": True},
        ["a", "b"],
        "B; a",
        ["a"],
        "a list of “a” and “b” and nothing else, in any order, ignoring case",
    ),
    "OrderedMatch": (
        {"normalize": []},
        ["a", "b"],
        ["a", "b"],
        ["b", "a"],
        "“a”, then “b”, exactly as written",
    ),
    "DateMatch": (
        {"format": "%d/%m/%Y"},
        "03/04/2001",
        "3/4/2001",
        "04/03/2001",
        "the date 3 April 2001",
    ),
    "DateTolerance": (
        {"tolerance": 1},
        "1969-07-20",
        "July 21, 1969",
        "July 1969",
        "a date within 1 day of 20 July 1969",
    ),
    "DateRange": (
        {"min": "1928", "max": "May 1929"},
        None,
        "1929-05-31",
        "1929-06-01",
        "any date from 1928 up to and including May 1929",
    ),
    "TraceRegex": (
        {"pattern": r"\[\d\]", "count_min": 2},
        True,
        "[1] [2]",
        "[1]",
        r"a response that matches the pattern “\[\d\]” at least 2 times",
    ),
    "TraceContains": (
        {"substring": "sorry"},
        False,
        "Sorry",
        "I'm sorry",
        "a response that does not contain “sorry”",
    ),
    "TraceFinds": (
        {"pattern": r"in (\d+)", "substrings": ["1989"], "only": True},
        True,
        "It fell in 1989.",
        "Built in 1961, it fell in 1989.",
        "a response that has “1989” as all its matches of the pattern “in (\\d+)”",
    ),
    "TraceLength": (
        {"min": 1, "max": 2, "unit": "words"},
        True,
        "two words",
        "one more word",
        "a response that has 1 to 2 words",
    ),
}


def field(kind, settings=None, name="x", **parts):
    check = CHECKS[kind]
    defaults = {
        "type": check.types[0],
        "reader": "response" if issubclass(check, Trace) else "extract",
        "description": "The value.",
        "check": {"kind": kind, **(settings or {})},
    }
    return VerifiedField(id=name, name=name, **(defaults | parts))


def question(**expected):
    given = {name: value for name, value in expected.items() if value is not None}
    return QuestionContent(text="Q", options=("w", "x", "y", "z"), expected=given)


def verdict(one_field, expected, value, similarity=None):
    """`value` is what a judge read or, for the other readers, the response."""
    judged = one_field.reader == "extract"
    readings = {"x": Reading(value, similarity=similarity)} if judged else {}
    template = TemplateContent(fields=(one_field,))
    return score(template, question(x=expected), "" if judged else value, readings)
