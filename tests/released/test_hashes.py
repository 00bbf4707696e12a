"""Hashes as release 0.1.0 computed them.

A changed call key makes `--reuse` pay for the call again. A changed content hash makes an
unchanged benchmark differ from its release.
"""

import json
from pathlib import Path
from uuid import UUID

from studio.actions.releases import create_release
from studio.actions.rubrics import save_rubric
from studio.models import Question
from studio.scoring.question import Example
from studio.scoring.traits import Rubric
from tests.builders import connect, field, one_question, verify
from verification.actions.launch import ModelChoice
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Judgement, Response

EXPECTED = json.loads(Path(__file__).with_name("hashes.json").read_text())
SYNONYMS = {"mapping": {"deux": "two"}}
FIELDS = [
    field("number"),
    field("count", "integer", {"kind": "NumericTolerance", "tolerance": 1}),
    field("word", "text", {"kind": "ExactMatch", "normalize": ["lowercase", SYNONYMS]}),
    field("is_even", "boolean", "BooleanMatch"),
    field("day", "date", "DateMatch"),
    field("option", "choice", "LiteralMatch"),
    field("terms", "list", "SetContainment"),
    field("line", reader="pattern", pattern=r"answer: (\d+)"),
    field("agrees", "boolean", "AgreesWithReference", reader="reference"),
    field("faithful", "integer", "Faithful", reader="claims"),
]
EXPECTED_VALUES = {
    "number": "2",
    "count": "2",
    "word": "two",
    "is_even": "yes",
    "day": "1928-09-03",
    "option": "B",
    "terms": ["one", "one more"],
    "line": "2",
}
TRAITS = [
    {"kind": "score", "name": "depth", "description": "Explains the sum.", "min": 0, "max": 5},
    {"kind": "yes_no", "name": "plain", "description": "Uses plain words."},
    {"kind": "classes", "name": "tone", "classes": [{"name": "calm"}, {"name": "tense"}]},
    {"kind": "checklist", "name": "covers", "wanted": ["the sum"], "unwanted": ["a guess"]},
]


def create_benchmark_with_every_reader(workspace):
    benchmark = one_question(
        workspace,
        FIELDS,
        EXPECTED_VALUES,
        options=("1", "2"),
        reference="2",
        alternatives=("two",),
        passages=("One and one make two.",),
        earlier_messages=({"role": "system", "content": "Be brief."},),
        examples=({"question": "What is 3 + 4?", "answer": "7"},),
        tags=("sums",),
        metadata={"level": 1},
    )
    save_rubric(benchmark, Rubric.model_validate({"traits": TRAITS}), None)
    return benchmark


def get_call_keys(model):
    return sorted(set(model.objects.values_list("key", flat=True)))


def test_content_hashes_are_unchanged(workspace):
    benchmark = create_benchmark_with_every_reader(workspace)
    question = Question.objects.get()
    assert {
        "question": question.revision.digest,
        "template": question.template.revision.digest,
        "release": create_release(benchmark, "v1", "", None).digest,
    } == EXPECTED["content"]


def test_call_keys_are_unchanged(workspace, provider):
    benchmark = create_benchmark_with_every_reader(workspace)
    connection = connect(workspace, provider, id=UUID(int=1))
    provider.judge = "Not a judgement."
    verify(benchmark, connection)
    settings = ModelSettings(temperature=0.5, max_tokens=100, system_prompt="Think first.")
    verify(
        benchmark,
        connection,
        answering=[ModelChoice("answerer", connection, settings)],
        replicates=2,
        settings=AnswerSettings(
            system_prompt="Show your work.",
            own_examples=True,
            examples=(Example(question="What is 5 + 6?", answer="11"),),
        ),
        judging=JudgeSettings(reading_instructions="Read closely.", call_per_trait=True),
    )
    assert get_call_keys(Response) == EXPECTED["responses"]
    assert get_call_keys(Judgement) == EXPECTED["judgements"]
