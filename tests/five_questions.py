"""Karenina's five tutorial questions, read where they are kept."""

import json

from studio.formats.karenina.classic import translate
from tests.outside import shared


def five_questions():
    """Each question's text, reference answer and parsed template."""
    checkpoint = json.loads(shared("karenina/checkpoints/factual_qa.jsonld").read_text("utf-8"))
    items = [element["item"] for element in checkpoint["dataFeedElement"]]
    return [
        (i["text"], i["acceptedAnswer"]["text"], translate(i["hasPart"]["text"])) for i in items
    ]
