"""Mistakes in a question or its fields that show without calling a model."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from studio.errors import problems_by_name
from studio.scoring import patterns
from studio.scoring.base import UncheckableError, UnreadableError
from studio.scoring.checks import dates, numeric, text, trace
from studio.scoring.choices import list_equal_choices
from studio.scoring.normalizers import STEPS, cased_plainly, normalize
from studio.scoring.question import QuestionContent
from studio.scoring.rules import Rule
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected
from studio.text import digest, listed, quoted

KINDS = {
    "missing": "Expected value missing",
    "cannot_fail": "Cannot fail",
    "collision": "Distinct answers made equal",
    "long_text": "Exact match on long text",
    "in_description": "Answer in the description",
    "in_question": "Answer in the question",
    "duplicate": "Duplicate question",
    "repeated_option": "Repeated option",
}
MOST_EXACT_WORDS = 7

_EXACT = (text.ExactMatch, text.LiteralMatch, text.OneOf)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# Marks that change an answer's meaning, each with what a different answer has there.
_MEANINGFUL = [
    (re.compile(r"(?<=\w)\+(?![\w+])"), "-"),
    (re.compile(r"(?<=\w)-(?![\w -])"), "+"),
    (re.compile(r"(?<=\w)(?:\+\+|#)|(?<!\w)-(?=\d)|(?<=\d)[./](?=\d)"), ""),
]
_ANY_TEXT = re.compile(r"\^?\(?\.[*+]\)?\$?|\.")
_ASSERTION = re.compile(r"[$^]|\\[AZzbB]|\(\?<?[=!]")


class Problem(NamedTuple):
    kind: str
    message: str

    @property
    def label(self) -> str:
        return KINDS[self.kind]


def lint(template: TemplateContent, question: QuestionContent) -> Iterator[Problem]:
    """Everything but duplicates, which takes the other questions."""
    try:
        fields = template.for_question(question).fields
    except ValidationError as error:
        why = problems_by_name(error)[0][1]
        yield Problem("missing", f"Its own check settings do not suit the template. {why}")
        return
    for field in fields:
        for kind, message in lint_field(field, question.expected.get(field.id), question):
            yield Problem(kind, f"{field.name}: {message}")
    yield from lint_rule(template.rule)


def lint_rule(rule: Rule | None) -> Iterator[Problem]:
    if rule and rule.holds(dict.fromkeys(rule.field_ids(), False)):
        yield Problem("cannot_fail", "The pass rule holds even if every field fails.")


def lint_field(
    field: VerifiedField, expected: Expected | None, question: QuestionContent
) -> Iterator[Problem]:
    try:
        due = field.read_expected(expected, question)
    except UnreadableError as error:
        yield Problem("missing", str(error))
        return
    if _cannot_fail(field, due, question):
        yield Problem("cannot_fail", "Any value passes this check.")
    if field.type == "boolean":
        return
    answers = _answers(field, expected)
    yield from _collisions(field, answers, question)
    if field.type == "choice":
        yield from _find_repeated_options(field.choices_for(question))
        return
    yield from _leaks(field, answers, question)
    if isinstance(field.check, _EXACT):
        words = min(len(answer.split()) for answer in answers)
        if words > MOST_EXACT_WORDS:
            advice = "Check a shorter phrase, or use a yes/no fact."
            yield Problem("long_text", f"Few right answers will match all {words} words. {advice}")


def fingerprint(question: QuestionContent) -> str:
    """The same for two questions that ask a model the same thing."""
    earlier = [message.content for message in question.earlier_messages]
    return digest([question.text.strip().lower(), question.options, question.passages, earlier])


def duplicate_of(key: str) -> Problem:
    return Problem("duplicate", f"The question {quoted(key)} asks the same.")


def _find_repeated_options(choices: dict[str, str]) -> Iterator[Problem]:
    if len({wording.strip() for wording in choices.values()}) == len(choices):
        return
    for label, wording in choices.items():
        if len(labels := list_equal_choices(label, choices)) > 1 and label == min(labels):
            message = f"Options {listed(labels)} are the same: {quoted(wording)}."
            yield Problem("repeated_option", f"{message} They count as one choice.")


def _answers(field: VerifiedField, expected: Expected | None) -> list[str]:
    if field.check.expects == "none":
        return list(getattr(field.check, "substrings", ()))
    return expected if isinstance(expected, list) else [str(expected)]


def _cannot_fail(field: VerifiedField, due: Any, question: QuestionContent) -> bool:
    match check := field.check:
        case numeric.NumericRange() | dates.DateRange():
            return check.min is None and check.max is None
        case trace.TraceLength():
            return due and (check.min or 0) <= 1 and check.max is None
        case trace.TraceRegex():
            return due and check.count_min == 1 and _matches_anything(check.pattern)
        case text.RegexMatch():
            return _matches_anything(check.pattern)
        case text.ContainsAll():
            return not check.substrings
        case text.SemanticMatch():
            return check.threshold == 0
    choices = field.choices_for(question) if isinstance(check, _EXACT) else {}
    return bool(choices) and all(check.passes(choice, due) for choice in choices)


@lru_cache(maxsize=256)
def _matches_anything(pattern: str) -> bool:
    """With nothing to tie it to a place, a pattern that matches no text matches in every text."""
    if _ANY_TEXT.fullmatch(pattern):
        return True
    try:
        return not _ASSERTION.search(pattern) and bool(patterns.find(pattern, "", most=1))
    except UncheckableError:
        return False


def _collisions(
    field: VerifiedField, answers: list[str], question: QuestionContent
) -> Iterator[Problem]:
    # Synonyms are made equal on purpose.
    field_steps = cased_plainly(getattr(field.check, "normalize", ()))
    steps = [step for step in STEPS if step in field_steps]
    rivals = field.choices if field.type == "choice" else question.options
    for answer in answers if steps else ():
        near = [mark.sub(other, answer) for mark, other in _MEANINGFUL]
        for rival in [*near, *(rivals if answer in rivals else ())]:
            if rival not in answers and normalize(rival, steps) == normalize(answer, steps):
                needed = [s for s in steps if normalize(rival, [s]) == normalize(answer, [s])]
                ignored = STEPS[(needed or steps)[0]][0]
                message = f"With {ignored} ignored, {quoted(rival)} passes as {quoted(answer)}."
                yield Problem("collision", message)
                return


def _leaks(
    field: VerifiedField, answers: list[str], question: QuestionContent
) -> Iterator[Problem]:
    # Option letters, and words as short and common as these, turn up by chance.
    telling = [
        a for a in map(str.strip, answers) if not re.fullmatch(r"(?i)[a-z]{0,2}|yes|true|false", a)
    ]
    seen = f"{field.description} {field.hint}" if field.reader == "extract" else ""
    if found := next((answer for answer in telling if _appears(answer, seen)), None):
        risk = "The judge may report it whatever the response says."
        yield Problem("in_description", f"The description holds {quoted(found)}. {risk}")
    if found := next((answer for answer in telling if _gives_away(answer, question.text)), None):
        risk = "A model can pass by repeating it."
        yield Problem("in_question", f"The question holds {quoted(found)}. {risk}")


def _gives_away(answer: str, asked: str) -> bool:
    if not _appears(answer, asked):
        return False
    # One of several numbers is there to be worked with, and one of "this or that" to be chosen.
    if _NUMBER.fullmatch(answer) and len(_NUMBER.findall(asked)) > 1:
        return False
    return not re.search(r"\bor\b|^[^\w\n]*[A-Da-d1-4][).] ", asked, re.MULTILINE)


def _appears(answer: str, within: str) -> bool:
    """As a whole: 3 is not in 37 or 3.5, nor "AB" in "AB+"."""
    answer, within = answer.lower(), within.lower()
    if answer not in within:  # Spares most questions the compiling of a pattern.
        return False
    whole = rf"(?<!\w)(?<!\d[.,]){re.escape(answer)}(?![\w+]|[.,]\d)"
    return bool(re.search(whole, within))
