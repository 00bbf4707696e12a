"""The call that measures similarities for SemanticMatch fields."""

from collections.abc import Mapping
from math import hypot

from studio.scoring.checks.text import SemanticMatch
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, read_without_judge
from studio.scoring.template import TemplateContent
from verification.judging.requests import Preamble, Request


def pairs(
    template: TemplateContent,
    question: QuestionContent,
    response: str,
    readings: Mapping[str, Reading],
) -> dict[str, tuple[Reading, str]]:
    """By field id, each reading that needs a similarity, with the text to compare it with."""
    found = {}
    for field in template.fields:
        if isinstance(field.check, SemanticMatch):
            reading = readings.get(field.id) or read_without_judge(field, response)
            if reading.value is not None and (expected := question.expected.get(field.id)):
                found[field.id] = (reading, str(expected))
    return found


def request(compared: list[tuple[Reading, str]]) -> Request:
    texts = [text for reading, expected in compared for text in (str(reading.value), expected)]
    return Request(Preamble(), [{"role": "user", "content": text} for text in texts], embeds=True)


def cosine(a: list[float], b: list[float]) -> float:
    product = sum(x * y for x, y in zip(a, b, strict=True))
    # Rounded, so that identical texts reach a threshold of 1.
    return round(product / (hypot(*a) * hypot(*b)), 9)
