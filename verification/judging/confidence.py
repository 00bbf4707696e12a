"""Asks a model how sure it is, and reads what it says of that. Nothing is ever filled in."""

import re
from decimal import Decimal
from typing import NamedTuple

import orjson

from studio.text import storable
from verification.judging.prompts import TEXT, Prompt
from verification.judging.reasoning import split_reasoning
from verification.judging.replies import Placed, objects
from verification.judging.requests import InvalidReplyError

PROMPT = Prompt(
    'Reply as JSON. "explanation" is a short explanation of your answer, and "answer" is your '
    'final answer alone. "confidence" is how likely it is that your answer is right, as a whole '
    "percentage from 0 to 100.",
    {"explanation": TEXT, "answer": TEXT, "confidence": {"type": "integer"}},
)
_NUMBER = r"(\d{1,3}(?:[.,]\d{1,20})?|\.\d{1,20})\ ?(\\?[%％]|percent\b|/\ ?100\b)?"
_LINE = re.compile(
    r"""(?: ^[\W\d_]{0,9} | [.!?;,|]\ [*_]{0,3} ) (?:(?:final|overall|my)\ )?
    confidence (?:\ score|\ level)? (?:\ \((?:0(?:-|–|\ to\ )100%?|%)\))?
    [*_"\ ]{0,9} [:=] [*_"\s]{0,9} (.{0,200})""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A remark may follow, if it neither holds another number nor names a scale.
_ALONE = re.compile(
    rf"""(?:[~≈$]|(?:about|around|approximately)\ )? {_NUMBER}
    (?: [*_"$\ .,}}\r]* | [*_]{{0,3}} (?:[.,;]\ |\ [—–-]\ |\ \() (?!.*(?:out\ of|scale)) \D* )""",
    re.IGNORECASE | re.VERBOSE,
)
_FENCES = re.compile(r"```(?:json)?\s*\Z", re.IGNORECASE), re.compile(r"\A\s*```")
# How `in_parts` starts a response that no prompt asked to be structured.
_IN_PARTS = '{"in_parts":true,'


class Answer(NamedTuple):
    # What fields and traits read.
    text: str
    confidence: float | None


def read_confidence(stated: object) -> float | None:
    """As a share. Only a decimal up to 1.0 is a fraction: 1 is 1%, and 1.0 is 100%."""
    if not isinstance(stated, str | int | float | Decimal):
        return None
    if not (match := _ALONE.fullmatch(str(stated).strip())):
        return None
    number = Decimal(match[1].replace(",", "."))
    is_fraction = not match[2] and not match[1].isdecimal() and number <= 1
    return float(number if is_fraction else number / 100) if number <= 100 else None


def in_parts(answer: str, explanation: str, confidence: str | float | None) -> str:
    """A response from its parts, which `read` lays out whether or not a run asked for them."""
    parts = {"explanation": explanation, "answer": answer, "confidence": confidence}
    return orjson.dumps({"in_parts": True} | parts).decode()


def read(response: str, was_asked: bool) -> Answer:
    """Return the text that is scored, which is without reasoning, and the stated confidence.

    A structured reply that was asked for is laid out as prose, without its confidence.
    """
    response = split_reasoning(response).answer
    was_asked = was_asked or response.startswith(_IN_PARTS)
    if not was_asked and "onfidence" not in response and "ONFIDENCE" not in response:
        return Answer(response, None)
    if not (found := _structured(response)):
        return Answer(response, _in_a_line(response))
    parts = {name.lower(): value for name, value in found.value.items() if name != "in_parts"}
    opening, closing = _FENCES
    before = opening.sub("", response[: found.start]).strip()
    after = closing.sub("", response[found.end :]).strip()
    # In prose, JSON with no confidence is what the response is about, and not its form.
    is_the_form = "confidence" in parts or not (before or after)
    stated = read_confidence(parts.pop("confidence", None))
    stated = _in_a_line(f"{before}\n{after}") if stated is None else stated
    answer, reasons = parts.pop("answer"), [part for part in parts.values() if part is not None]
    is_prose = isinstance(answer, str | int | Decimal) and all(isinstance(r, str) for r in reasons)
    if was_asked and is_the_form and is_prose:
        paragraphs = filter(str.strip, [before, *reasons, f"Answer: {answer}", after])
        response = storable("\n\n".join(paragraphs).strip())
    return Answer(response, stated)


def _structured(response: str) -> Placed | None:
    """Its one object with an answer."""
    try:
        found = [each for each in objects(response) if "answer" in map(str.lower, each.value)]
    except InvalidReplyError:
        return None
    return found[-1] if found and all(each.value == found[0].value for each in found) else None


def _in_a_line(text: str) -> float | None:
    lines = _LINE.findall(text)
    return read_confidence(lines[-1]) if lines else None
