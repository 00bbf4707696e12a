"""Checks that can fail a response whatever its fields say. None needs a call of its own
where there is an extraction call to ride on.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from studio.scoring.score import Verdict
from studio.text import listed
from verification.judging.prompts import TEXT, YES_OR_NO
from verification.judging.replies import flag_in, text_in
from verification.judging.requests import Json
from verification.judging.settings import JudgeSettings


class Guard(NamedTuple):
    # As in verification.judging.reasons.
    reason: str
    key: str
    meaning: str
    trips_on: bool


class Tripped(NamedTuple):
    reason: str
    why: str


# Providers may refuse a request for the model's "reasoning", the key in replies stored by 0.1.0.
_WHY = "explanation"
_RELEASED_WHY = "reasoning"
ABSTENTION = Guard(
    "abstained",
    "abstention_detected",
    "the response declines to answer or says that it does not know, and false if it gives an "
    "answer, even a wrong or hesitant one",
    True,
)
SUFFICIENCY = Guard(
    "insufficient",
    "sufficient",
    "the response says enough to tell its answer and every field, right or wrong",
    False,
)
Guards = tuple[Guard, ...]


def chosen(settings: JudgeSettings) -> Guards:
    return (ABSTENTION,) * settings.abstention + (SUFFICIENCY,) * settings.sufficiency


def properties(guards: Guards, fields: Collection[str]) -> Json:
    flags = {_free(guard.key, fields): YES_OR_NO for guard in guards}
    return flags and {_free(_WHY, fields): TEXT} | flags


def instructions(guards: Guards, fields: Collection[str]) -> str:
    if not guards:
        return ""
    lines = [f'"{_free(guard.key, fields)}" is true if {guard.meaning}.' for guard in guards]
    why = f'"{_free(_WHY, fields)}" says in one sentence whether the response gives an answer.'
    return " ".join([why, *lines])


def read(judgement: Json, guards: Guards, fields: Collection[str]) -> Tripped | None:
    """The first that trips. Raises InvalidReplyError."""
    tripped = [g for g in guards if flag_in(judgement, _free(g.key, fields)) == g.trips_on]
    if not tripped:
        return None
    key = _free(_WHY if _free(_WHY, fields) in judgement else _RELEASED_WHY, fields)
    return Tripped(tripped[0].reason, text_in(judgement, key))


def requiring_quotes(verdict: Verdict) -> Verdict:
    """A pass that rests on a quote which is not in the response fails. Its score stays."""
    unbacked = [field.name for field in verdict.fields if not (field.quote_found or field.claims)]
    if verdict.outcome != "passed" or not unbacked:
        return verdict
    detail = f"The judge gave no real quote for {listed(unbacked)}."
    return replace(verdict, outcome="failed", reason="no_quote", detail=detail)


def _free(key: str, fields: Collection[str]) -> str:
    # No field's name has a hyphen.
    return f"response-{key}" if key in fields else key
