"""Judges' replies of every kind, and responses."""

import json
import random

from studio.scoring.question import QuestionContent
from studio.scoring.score import score
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric
from studio.text import storable
from tests import builders
from tests.engine.test_traits import TRAITS, VALUES, with_traits
from tests.fuzz import mutations
from tests.fuzz.test_templates import assert_storable
from tests.scoring.fields import EXAMPLES, field
from verification.exports.files import export
from verification.judging import (
    claims,
    confidence,
    drafting,
    extract,
    guards,
    marks,
    reference,
    rubric,
)
from verification.judging.answering import AnswerSettings
from verification.judging.reasons import FAULTS
from verification.judging.requests import InvalidReplyError

RESPONSE = "The **two** towers are 1,000 m high.\nConfidence: 85%"
READ = {k: v for k, v in EXAMPLES.items() if not k.startswith(("Trace", "Semantic"))}
FIELDS = [field(kind, example[0], kind) for kind, example in READ.items()]
EXPECTED = {kind: example[1] for kind, example in READ.items() if example[1] is not None}
PARTS = {"options": ("w", "x"), "reference": "Two", "passages": ("Two towers of 1000 m.",)}
QUESTION = QuestionContent(text="How high?", expected=EXPECTED, **PARTS)
RATED = tuple(t for t in Rubric.model_validate({"traits": TRAITS}).traits if t.needs_judge)
GUARDS = (guards.ABSTENTION, guards.SUFFICIENCY)

CLAIM = {"claim": "Two are 1,000 m high", "passage": "two towers … 1000 m", "verdict": "supported"}
DRAFTED = {"name": "m", "type": "number", "description": "M", "expected": ["1"], "tolerance": 1}
REPLIES = {
    "extract": {kind: {"quote": "two towers", "value": e[2]} for kind, e in READ.items()},
    "guards": {"reasoning": "It answers.", "abstention_detected": False, "sufficient": False},
    "reference": {"response_answer": "two", "correct": True, "reason": "Same."},
    "claims": {"claims": [CLAIM]},
    "rubric": {
        name: {"quote": "two", "reason": "So.", "applies": value is not None, "value": value}
        for name, value in VALUES.items()
    },
    "confidence": {"explanation": RESPONSE, "answer": "2", "confidence": 85},
    "draft": {"fields": [DRAFTED | {"weight": 1}], "right_response": "1", "wrong_response": "3"},
}


def reply(rng, kind):
    text = mutations.as_json(mutations.tree(rng, REPLIES[kind]))
    if rng.random() < 0.3:
        text = rng.choice(["```json\n{}\n```", "<think>{0}</think>{0}", "So: {}"]).format(text)
    return mutations.text(rng, text) if rng.random() < 0.2 else text


def read(kind, text):
    match kind:
        case "extract":
            template = TemplateContent(fields=tuple(FIELDS))
            readings = extract.read(text, template, QUESTION, RESPONSE).readings
            return score(template, QUESTION, RESPONSE, readings)
        case "guards":
            template = TemplateContent(fields=(FIELDS[0],))
            return list(extract.read(text, template, QUESTION, RESPONSE, GUARDS).tripped or ())
        case "rubric":
            ratings = rubric.read(text, RATED, RESPONSE)
            return [ratings, [mark.number for mark in marks.of_ratings(RATED, ratings)]]
        case "confidence":
            answer = confidence.read(text, True)
            assert 0 <= (answer.confidence or 0) <= 1
            return answer.text
        case "draft":
            return drafting.read(text, QUESTION, "model").model_dump(mode="json")
    return {"claims": claims, "reference": reference}[kind].read(text, QUESTION, RESPONSE)


def test_replies(fuzz):
    def make(rng):
        return (kind := rng.choice(list(REPLIES))), storable(reply(rng, kind))

    fuzz(make, lambda case: assert_storable(read(*case)), 500, InvalidReplyError)


def test_replies_on_their_way_into_the_database(fuzz, workspace, provider, connection):
    fields = [part.model_dump() for part in FIELDS]
    fields += [builders.field("same", "boolean", "AgreesWithReference", reader="reference")]
    fields += [builders.field("true", "integer", "Faithful", reader="claims")]
    benchmark = with_traits(builders.one_question(workspace, fields, EXPECTED, **PARTS), *TRAITS)
    kinds = {next(iter(sample)): kind for kind, sample in REPLIES.items()}

    def check(seed):
        rng = random.Random(seed)
        provider.answer = lambda asked: reply(rng, "confidence")
        provider.judge = lambda asked: reply(rng, kinds[next(iter(asked.schema["properties"]))])
        settings = AnswerSettings(confidence=True)
        run = builders.verify(
            benchmark, connection, replicates=10, settings=settings, concurrency=1
        )
        provider.requests.clear()
        rows = list(map(json.loads, export(run, "jsonl")))
        assert len(rows) == 10, run.reason
        faults = {row["reason"] for row in rows} & FAULTS.keys()
        assert faults <= {"invalid_judge_reply", "empty_response"}

    fuzz(lambda rng: rng.random(), check, 1)
