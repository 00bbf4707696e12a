import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from studio.scoring.question import FieldOverride, QuestionContent
from studio.scoring.rules import Rule
from studio.scoring.score import Reading, score
from studio.scoring.template import TemplateContent
from tests.scoring.fields import EXAMPLES, field, question, verdict

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def graded(weights, values, rule=None, order=None):
    """Fields f0, f1… that expect 0, pass within 1, and have no credit left at 4."""
    band = {"cutoff": 4, "full_credit": 1}
    fields = [field("NumericGraded", band, f"f{n}", weight=w) for n, w in enumerate(weights)]
    template = TemplateContent(fields=[fields[n] for n in order or range(len(fields))], rule=rule)
    readings = {f"f{n}": Reading(value) for n, value in enumerate(values)}
    return score(template, question(**{f.id: "0" for f in fields}), "", readings)


def test_weights_share_out_the_score():
    result = graded([4, 1], [0, 9])
    assert (result.outcome, result.score) == ("failed", 0.8)
    assert [(f.earned, f.lost) for f in result.fields] == [(0.8, 0), (0, pytest.approx(0.2))]


def test_a_field_that_cannot_be_checked_leaves_no_score():
    result = graded([4, 1, 1], [0, 9])
    assert (result.outcome, result.score, result.reason) == ("unscored", None, "no_judge")
    assert [f.passed for f in result.fields] == [True, False, None]


def test_an_unusable_expected_value_is_not_the_models_fault():
    for expected in (None, "many"):
        assert verdict(field("NumericExact"), expected, 1).reason == "invalid_expected_value"


def test_all_weights_zero_score_zero():
    result = graded([0, 0], [0, 0])
    assert (result.outcome, result.score) == ("passed", 0)


def test_a_value_that_is_not_stated_fails():
    [outcome] = graded([1], [None]).fields
    assert (outcome.passed, outcome.note) == (False, "The response does not state this.")


def test_any_and_at_least_divide_by_the_best_attainable():
    members = ("f0", "f1", "f2")
    assert graded([4, 2, 1], [9, 0, 0], Rule(mode="any", members=members)).score == 0.5
    assert graded([4, 2, 1], [9, 0, 0], Rule(mode="at_least", n=2, members=members)).score == 0.5


def test_rules_nest():
    rule = Rule(members=("f0", Rule(mode="any", members=("f1", "f2"))))
    outcomes = [
        graded([1] * 3, values, rule).outcome for values in ([0, 9, 0], [0, 9, 9], [9, 0, 0])
    ]
    assert outcomes == ["passed", "failed", "failed"]
    assert rule.describe({"f0": "a", "f1": "b", "f2": "c"}) == "a and (b or c)"
    assert Rule.model_validate(rule.model_dump(mode="json")) == rule


def test_a_rule_cannot_name_a_missing_field():
    with pytest.raises(ValidationError, match="“f7”, which is not a field"):
        graded([1], [0], Rule(members=("f7",)))


def test_a_whole_response_check_needs_no_judge():
    trace = field("TraceContains", {"substring": "1928"}, "year")
    assert not TemplateContent(fields=(trace,)).needs_judge
    template = TemplateContent(fields=(trace, field("NumericExact")))
    result = score(template, question(year=True, x="1"), "In 1928", {"x": Reading(None)})
    assert [f.passed for f in result.fields] == [True, False]


def test_a_question_overrides_a_shared_check():
    template = TemplateContent(fields=(field("NumericTolerance", {"tolerance": 1}),))
    override = FieldOverride(settings={"tolerance": "5"})
    content = QuestionContent(text="Q", expected={"x": "10"}, overrides={"x": override})
    assert QuestionContent.model_validate(content.stored()) == content
    results = [
        score(t, content, "", {"x": Reading(14)})
        for t in (template, template.for_question(content))
    ]
    assert [result.outcome for result in results] == ["failed", "passed"]


WEIGHTS = st.floats(0.001, 1000)
VALUES = st.none() | st.floats(-5, 5)


@st.composite
def cases(draw):
    weights = draw(st.lists(WEIGHTS, min_size=1, max_size=6))
    ids = st.sampled_from([f"f{n}" for n in range(len(weights))])

    def rules(members):
        return st.lists(members, min_size=1, max_size=3).flatmap(
            lambda chosen: st.builds(
                Rule,
                mode=st.sampled_from(["all", "any", "at_least"]),
                n=st.integers(1, len(chosen)),
                members=st.just(chosen),
            )
        )

    return weights, [draw(VALUES) for _ in weights], draw(st.none() | rules(ids | rules(ids)))


@seeded
@given(cases())
def test_earned_adds_up_to_the_score_and_lost_to_the_rest(case):
    result = graded(*case)
    assert 0 <= result.score <= 1
    assert all(f.earned >= 0 and f.lost >= 0 for f in result.fields)
    assert sum(f.earned for f in result.fields) == pytest.approx(result.score, abs=1e-9)
    assert sum(f.lost for f in result.fields) == pytest.approx(1 - result.score, abs=1e-9)


@seeded
@given(cases(), st.data())
def test_weights_never_change_the_outcome(case, data):
    weights, values, rule = case
    others = [data.draw(st.just(0) | WEIGHTS) for _ in weights]
    assert graded(others, values, rule).outcome == graded(*case).outcome


@seeded
@given(cases(), st.data())
def test_the_order_of_fields_changes_nothing(case, data):
    order = data.draw(st.permutations(range(len(case[0]))))
    first, second = graded(*case), graded(*case, order)
    assert (first.outcome, first.score) == (second.outcome, second.score)
    assert {f.name: f.lost for f in first.fields} == {f.name: f.lost for f in second.fields}


@seeded
@given(cases())
def test_a_perfect_answer_scores_one(case):
    weights, _, rule = case
    result = graded(weights, [0] * len(weights), rule)
    assert (result.outcome, result.score) == ("passed", 1)


# Random characters seldom get far into a parser. Pieces of numbers and dates do.
PIECES = [
    *"0123456789.,:/-+ eTZ%²½٣()",
    "1928",
    "9999",
    "00",
    "Sep",
    "Mon",
    "am",
    "UTC",
    "h",
    "nan",
]
TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
EVERY_CHECK = [(field(kind, case[0]), case[1]) for kind, case in EXAMPLES.items()]


@settings(seeded, max_examples=300)
@given(TEXT)
def test_any_text_gets_a_verdict(text):
    for one_field, expected in EVERY_CHECK:
        assert verdict(one_field, expected, text, 0.5).outcome in ("passed", "failed")
        assert verdict(one_field, text, text, 0.5).outcome in ("passed", "failed", "unscored")
