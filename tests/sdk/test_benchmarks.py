import dataclasses
import json
import pickle
from pathlib import Path

import pydantic
import pytest

from studio import sdk
from studio.formats.karenina.classic import translate
from studio.models import Question
from studio.sdk import (
    BaseAnswer,
    Benchmark,
    NumericExact,
    StudioError,
    StudioWarning,
    VerificationBatchError,
    VerificationConfig,
    VerifiedField,
)
from studio.sdk.answers import source_of
from tests.builders import sums_csv
from tests.engine.test_traits import with_traits
from tests.outside import shared
from tests.provider import Fails, add

CONFIG = VerificationConfig.from_overrides(answering_model="answerer", parsing_model="judge")


@pytest.fixture
def benchmark(operator):
    Path("sums.csv").write_text(sums_csv(3))
    return Benchmark.load("sums.csv")


def defined(source):
    """As in a REPL, where a class has no source."""
    names = {name: getattr(sdk, name) for name in sdk.__all__}
    exec(f"from typing import *\n{source}", names)  # noqa: S102
    return names["Answer"]


def test_a_class_with_no_source_is_the_template_that_its_source_is():
    lines = shared("karenina/verdicts.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if not case["id"].startswith("classic")]
    sources = {case["template_source"] for case in cases}
    plain = [s for s in sources if "import" not in s and "def " not in s and "class Answer(" in s]
    assert len(plain) > 50
    for source in plain:
        built, read = translate(source_of(defined(source))), translate(source)
        assert (built.template, built.expected) == (read.template, read.expected), source


def test_w1_a_percentage_is_saved_as_a_relative_tolerance(benchmark):
    class Answer(BaseAnswer):
        mass: float | None = VerifiedField(
            "It.", 50, sdk.NumericTolerance(tolerance=10, mode="percentage")
        )

    benchmark.update_template("q0", Answer)
    benchmark.save("b.jsonld")
    assert "percentage" not in Path("b.jsonld").read_text()
    check = Question.objects.get(key="q0").template.revision.content.fields[0].check
    assert (str(check.tolerance), check.mode) == ("0.1", "relative")


def test_a_hand_written_verify_is_translated_or_kept_or_refused_and_never_dropped(benchmark):
    class Classic(BaseAnswer):
        total: int = pydantic.Field(description="The sum.")

        def verify(self):
            return self.total >= 2

    class Odd(BaseAnswer):
        total: int = VerifiedField("The sum.", 3, NumericExact())

        def verify(self):
            return hash(self.total) % 2

    class Inherits(Odd): ...

    for key in ("q0", "q1"):
        benchmark.update_template(key, Classic)
    with pytest.warns(StudioWarning, match="needs rebuilding"):
        benchmark.update_template("q2", Inherits)
    with pytest.raises(StudioError, match="“verify” cannot be found"):
        benchmark.update_template("q0", defined("class Answer(BaseAnswer):\n def verify(s): pass"))
    found = [(r.outcome, r.reason) for r in benchmark.run_verification(CONFIG)]
    assert found == [("failed", None), ("passed", None), ("unscored", "needs_rebuilding")]


def test_field_takes_what_pydantics_does():
    class Classic(BaseAnswer):
        total: int = sdk.Field(..., description="The sum.", ge=0)
        parts: list[str] = sdk.Field(default_factory=list)

        def verify(self):
            return self.total >= 2 and "a" in self.parts

    assert [field.name for field in translate(source_of(Classic)).template.fields] == [
        "total",
        "parts",
    ]


def test_a_traits_fault_is_an_error_and_a_preset_may_be_a_file(benchmark, provider):
    models = {"answering_models": ["answerer"], "parsing_models": ["judge"]}
    config = {role: [{"model_name": name}] for role, [name] in models.items()}
    Path("p.json").write_text(json.dumps({"config": config}))
    with_traits(
        Question.objects.first().benchmark,
        {"kind": "yes_no", "name": "Kind", "description": "Is it?"},
    )
    with pytest.raises(VerificationBatchError) as raised:
        benchmark.run_verification("p.json", ["q0"])
    [result] = raised.value.results
    assert (result.outcome, result.metadata.completed_without_errors) == ("passed", False)
    assert result.metadata.error.startswith("Unreadable judge reply")


def test_bad_input_is_named_and_adds_nothing(benchmark):
    wrong = defined(
        "class Answer(BaseAnswer):\n n: int = VerifiedField('N', 'many', NumericExact())"
    )
    for arguments, cause in [
        (("Q?", "A", wrong), "many"),
        ((" ", "A"), "empty"),
        (("a\0b", "A"), "NUL"),
        (("Q?", "A", None, "q0"), "Another question"),
    ]:
        with pytest.raises(StudioError, match=cause):
            benchmark.add_question(*arguments)
    with pytest.raises(StudioError, match="'author' too"):
        benchmark.add_question("Q?", author={"name": "Ada"}, custom_metadata={"author": "Twain"})
    with pytest.raises(StudioError, match="empty"):
        benchmark.run_verification(CONFIG, question_ids=[])
    with pytest.raises(ValueError, match="embedding_check_enabled"):
        VerificationConfig.from_overrides(CONFIG, embedding_check=True)
    assert benchmark.question_count == 3


def test_w23_a_question_with_no_template_is_run_and_has_none(benchmark):
    keys = [benchmark.add_question("Why?", "Because") for _ in range(2)]
    benchmark.add_question("Later?", finished=False)
    assert (keys[1], benchmark.get_progress(), benchmark.is_complete) == (f"{keys[0]}-1", 50, False)
    with pytest.warns(StudioWarning, match="1 not ready"):
        results = benchmark.run_verification(CONFIG)
    assert (results[keys[0]].template, results.completed_without_errors) == (None, True)
    assert (len(results.filter(has_template=True)), results.get_summary()["pass_rate"]) == (3, 1)


def test_editing_a_loaded_file_changes_no_other_load_of_it(benchmark):
    again = Benchmark.load("sums.csv")
    assert again.id == benchmark.id
    benchmark.remove_question("q0")
    assert (len(benchmark), len(again), len(Benchmark.load("sums.csv"))) == (2, 3, 3)


def test_faults_raise_with_partial_results_and_wrong_answers_do_not(benchmark, provider):
    replies = {"What is 0 + 1?": Fails(400), "What is 1 + 1?": "Final answer: 9."}
    provider.answer = lambda asked: replies.get(asked.text) or add(asked)
    with pytest.raises(VerificationBatchError) as raised:
        benchmark.run_verification(CONFIG)
    error = pickle.loads(pickle.dumps(raised.value))  # noqa: S301
    assert [(key, "Request refused" in str(why)) for key, why in error.errors] == [("q0", True)]
    assert {key: r.outcome for key, r in dict(error.partial_results).items()} == {
        "q1": "failed",
        "q2": "passed",
    }
    assert [r.metadata.completed_without_errors for r in error.results] == [False, True, True]
    provider.answer = add
    assert benchmark.resume_verification(error.run_id).get_summary()["num_passed"] == 2
    provider.answer = Fails(401)
    with pytest.raises(VerificationBatchError, match=r"3 questions.*key was refused"):
        benchmark.run_verification(CONFIG)


def test_traits_of_each_kind_are_saved(benchmark):
    clear = sdk.LLMRubricTrait(name="clear", description="Is it?", kind="score", min_score=0)
    tone = sdk.LLMRubricTrait(name="tone", kind="literal", classes={"dry": "Dry", "warm": "Warm"})
    points = sdk.MetricRubricTrait(name="points", tp_instructions=["Gives the sum"])
    benchmark.set_question_rubric(
        "q0", sdk.Rubric(llm_traits=[clear, tone], metric_traits=[points])
    )
    traits = Question.objects.get(key="q0").revision.content.traits
    assert ([t.kind for t in traits], traits[0].min) == (["score", "classes", "checklist"], 0)
    with pytest.raises(StudioError, match="clear"):
        benchmark.set_global_rubric(
            sdk.Rubric(llm_traits=[dataclasses.replace(clear, max_score=0)])
        )
