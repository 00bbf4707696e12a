"""Exports that Karenina loads, and runs with the same verdicts."""

import json
import re

import pytest

from studio.actions.questions import Edit, add_question
from studio.formats.karenina.classic import translate
from studio.formats.karenina.document import Notes
from studio.formats.karenina.source import write_template_source
from studio.formats.karenina.trace_header import HEADER, depends_on_header
from studio.scoring.question import QuestionContent
from tests.checkpoints.files import load, property_of, save
from tests.formats.tables import read
from tests.outside import shared


@pytest.mark.parametrize(
    ("assertion", "matching", "other"),
    [
        ("equals:Paris", "Paris", "In Paris"),
        ("starts-with:Yes", "Yes.", "No\nYes"),
        ("starts-with:-", "- a", "a"),
        ("regex:^[^a]b|^c", "c", "a\nc"),
        ("regex:(?m)^-", "a\n- b", "a"),
        ("contains:AI", "An AI", "A person"),
        ("icontains:message", "A MESSAGE", "A letter"),
        ("icontains-all:ai,sea", "Sail the sea", "The sea"),
        ("contains-any:--,x", "a--b", "ab"),
    ],
)
def test_an_exported_check_ignores_kareninas_header(assertion, matching, other):
    [row], warnings = read([{"question": "Q", "__expected": assertion}]).rows, []
    source = write_template_source(row.template.content, row.content, warnings.append)
    [field] = translate(source).template.fields
    for header in ("", HEADER):
        found = [bool(re.search(field.check.pattern, header + text)) for text in (matching, other)]
        assert found == [True, False]
    assert not [warning for warning in warnings if "AI Message" in warning]


def test_only_anchored_patterns_and_those_that_match_the_header_depend_on_it():
    assert all(map(depends_on_header, ["^Yes", r"\AYes", "(?i)message"]))
    assert not any(map(depends_on_header, ["Yes$", r"\^Yes", "(?m)^Yes", "Y[^e]s"]))


def test_scenarios_are_moved_out_of_a_file_that_has_questions(workspace):
    file = json.loads(shared("karenina/scenarios/scenarios.jsonld").read_bytes())
    benchmark = load(workspace, file).benchmark
    assert save(benchmark) == file
    add_question(benchmark, Edit(QuestionContent(text="Why?"), None), None, "added")
    output = save(benchmark, notes := Notes())
    assert ("hasPart" in output, property_of(output, "benchmark_type")) == (False, None)
    assert "both scenarios and questions" in notes.sentences()[0]
    again = load(workspace, output).benchmark
    again.questions.update(deleted_at=again.created_at)
    restored = save(again)
    assert restored["hasPart"] == file["hasPart"]
    assert property_of(restored, "benchmark_type")["value"] == "scenario"
