"""The examples in docs/templates.md."""

import re
from pathlib import Path

from studio.formats.karenina.classic import translate
from studio.scoring import patterns
from studio.scoring.checks import CHECKS
from studio.scoring.lint import lint
from studio.scoring.question import QuestionContent
from tests.formats.test_template_source import verdict
from tests.manual import examples

DOCS = Path(__file__).parents[2] / "docs"


def rows(heading):
    table = (DOCS / "templates.md").read_text("utf-8").split(f"| {heading} |")[1].split("\n\n")[0]
    return [
        [cell.replace("`", "") for cell in row[2:-2].split(" | ")] for row in table.split("\n")[2:]
    ]


def test_the_template_gives_the_outcomes_that_are_shown():
    parsed = translate(examples("templates.md", "python")[0])
    assert not list(lint(parsed.template, QuestionContent(text="Who?", expected=parsed.expected)))
    shown = rows("The judge reads")
    assert len(shown) == 4
    for values, outcome, score in shown:
        found = verdict(parsed, dict(zip(parsed.expected, values.split(", "), strict=True)))
        assert (found.outcome, found.score) == (outcome, float(score))


def test_the_patterns_take_what_is_shown():
    shown = rows("Pattern")
    assert len(shown) == 3
    for pattern, response, taken in shown:
        assert patterns.last_match(pattern, response, whole_words=True)[0] == taken


def test_the_reference_lists_every_check():
    text = (DOCS / "checks.md").read_text("utf-8")
    assert f"The {len(CHECKS)} checks" in text
    assert CHECKS.keys() <= set(re.findall(r"`(\w+)`", text))
