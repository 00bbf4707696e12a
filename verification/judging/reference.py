"""The `reference` reader: a call of its own, in which a judge compares with the reference."""

import re
from functools import lru_cache

from studio.scoring.checks.judged import PLACEHOLDER, PLACEHOLDERS, AgreesWithReference
from studio.scoring.normalizers import normalize, remove_accents
from studio.scoring.prompt import with_options
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading
from studio.scoring.template import VerifiedField
from verification.judging import quotes
from verification.judging.prompts import (
    TAGS_HOLD_DATA,
    TEXT,
    YES_OR_NO,
    Prompt,
    as_json,
    delimited,
    each_delimited,
)
from verification.judging.replies import flag_in, own_object, text_in
from verification.judging.requests import Request

# A small judge needs both answers written out before its grade. With the reason there too, it
# answers the question itself and then passes everything.
INSTRUCTIONS = f"""You grade a response against a reference answer, and reply as JSON. \
{TAGS_HOLD_DATA}

"response_answer" is the answer that the response gives, in a few of its words. \
"reference_answer" is the reference closest to it. "reason" is one short sentence."""
# With its sign, so that O+ is not O-, nor 7 the same as -7 or 7.5.
_WORD = re.compile(r"(?:(?<!\w)-(?=\d))?\w+(?:\.\d+)?(?:[+#-]+(?!\w))?")
_COMMON = {"a", "an", "and", "at", "in", "of", "on", "the", "to"}
_REPLY = {"response_answer": TEXT, "reference_answer": TEXT, "correct": YES_OR_NO, "reason": TEXT}


def request(field: VerifiedField, question: QuestionContent, response: str) -> Request:
    assert isinstance(field.check, AgreesWithReference)
    prompt, layout = _split(field.check.prompt)
    parts = {
        "question": delimited("question", with_options(question)),
        "response": delimited("response", response),
        "reference": each_delimited("reference", question.accepted_answers()),
        "overlap": _overlap(question, response) if "{overlap}" in layout else "",
    }
    # In one pass, so that a placeholder in a question or response stays text.
    return prompt.about(
        PLACEHOLDER.sub(lambda found: parts[PLACEHOLDERS[found[1]]], layout).strip()
    )


def _overlap(question: QuestionContent, response: str) -> str:
    """What a search for the references' words finds. A small judge errs far more without it."""
    said, references = _words(response), {a: _words(a) for a in question.accepted_answers()}
    # Such as "A" or "∞". An "A" is surely an answer only where it ends the response.
    wordless = {a: rf"(?<!\w){re.escape(a.strip())}(?!\w)" for a in references if not references[a]}
    whole = [a for a, words in references.items() if words and words <= said]
    whole += [a for a, alone in wordless.items() if re.search(rf"{alone}\W{{0,9}}\Z", response)]
    if found := next(iter(whole), None):
        return (
            f"The response contains the words of the reference {as_json(found)}, so it is correct "
            "unless it denies or changes that answer, or hedges."
        )
    telling = set().union(*references.values()) - _words(question.text)
    if any(re.search(alone, response, re.IGNORECASE) for alone in wordless.values()):
        return ""
    # Some scripts put no space between words.
    if telling & said or any(not word.isascii() and word in response for word in telling):
        return ""
    return (
        "The response contains no word of any reference, so it is not correct unless it means "
        "the same."
    )


def _words(text: str) -> set[str]:
    # Not the "lowercase" step: its rules may change, and the hint is part of the call key.
    return set(_WORD.findall(remove_accents(normalize(text, []).lower()))) - _COMMON


@lru_cache(maxsize=256)
def _split(text: str) -> tuple[Prompt, str]:
    """The paragraphs before the first placeholder join the part that providers can cache."""
    shared = PLACEHOLDER.split(text, 1)[0].rpartition("\n\n")[0]
    return Prompt(f"{INSTRUCTIONS}\n\n{shared}".strip(), _REPLY), text[len(shared) :].lstrip()


def read(reply: str, question: QuestionContent, response: str) -> Reading:
    """Raises InvalidReplyError."""
    judgement = own_object(reply, ["correct"], response)
    # The judge may put the answer in its own words, so one that is not there is no misquote.
    answer = text_in(judgement, "response_answer")
    quote = answer if quotes.locate(answer, response) else ""
    reason = text_in(judgement, "reason")
    return Reading(flag_in(judgement, "correct"), quote, reason=reason, stated_answer=answer)
