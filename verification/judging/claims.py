"""The `claims` reader: a judge traces each claim to the sources, and code has the last word."""

from typing import get_args

from studio.scoring.checks.judged import Claim, ClaimVerdict
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading
from studio.scoring.template import VerifiedField
from studio.text import listed, quoted
from verification.judging.evidence import Evidence, firm_numbers
from verification.judging.prompts import (
    TAGS_HOLD_DATA,
    TEXT,
    Prompt,
    delimited,
    each_delimited,
    list_of,
    strict_object,
)
from verification.judging.replies import own_object, text_in
from verification.judging.requests import InvalidReplyError, Request

VERDICTS: tuple[ClaimVerdict, ...] = get_args(ClaimVerdict)
MAX_CLAIMS = 1000

_PROMPT = Prompt(
    f"""You check whether a response is faithful to its sources, and reply as JSON. Use the \
sources alone, not what you know. {TAGS_HOLD_DATA}

Split the response into single claims, leaving none out: a sentence that says two things is two \
claims. Greetings, questions and "I don't know" are not claims. For each, "claim" is what the \
response says, in its words. "passage" is the part of a source that backs it, numbers included, \
copied exactly ("" if none). "verdict" is "supported" if the passage says what the claim says, \
"unsupported" if the sources contradict it or do not say it, and "uncheckable" if no source \
could settle it, as with an opinion.""",
    {
        "claims": list_of(
            strict_object(
                {"claim": TEXT, "passage": TEXT, "verdict": TEXT | {"enum": list(VERDICTS)}}
            )
        )
    },
)


def request(field: VerifiedField, question: QuestionContent, response: str) -> Request:
    return _PROMPT.about(
        delimited("question", question.text),
        each_delimited("source", question.passages),
        delimited("response", response),
        "Take every claim from the response, and every passage from a source.",
    )


def read(reply: str, question: QuestionContent, response: str) -> Reading:
    """Its value is the count of unsupported claims. Raises InvalidReplyError."""
    entries = own_object(reply, ["claims"], response)["claims"]
    if not isinstance(entries, list) or len(entries) > MAX_CLAIMS:
        raise InvalidReplyError(f"The claims must be a list of at most {MAX_CLAIMS:,}.")
    listed_claims = [_claim(entry) for entry in entries]
    evidence = Evidence(question, response, [claim.claim for claim in listed_claims])
    for claim in listed_claims:
        if claim.verdict == "supported" and (objection := evidence.objection(claim)):
            claim.verdict, claim.overruled = "unsupported", objection
    # A claim that the judge lists twice counts once, unless its verdicts differ.
    claims = list({(claim.claim, claim.verdict): claim for claim in listed_claims}.values())
    claims.sort(key=lambda claim: not firm_numbers(claim.claim))
    reading = Reading(sum(claim.verdict == "unsupported" for claim in claims), claims=claims)
    if claims and (gap := evidence.left_out()):
        reading.quote_found, reading.reason = False, gap
    return reading


def _claim(entry: object) -> Claim:
    if not isinstance(entry, dict) or not (said := text_in(entry, "claim")).strip():
        raise InvalidReplyError("Each claim must be an object, with its words in “claim”.")
    if (verdict := text_in(entry, "verdict").strip().lower()) not in VERDICTS:
        due = listed(VERDICTS, "or")
        raise InvalidReplyError(f"The claim {quoted(said)} needs a verdict: {due}.")
    return Claim(said, text_in(entry, "passage"), verdict)
