"""Template source, hand-written methods, and the values and patterns that checks read."""

import ast
import random
from datetime import date
from decimal import Decimal
from functools import cache

import orjson
import pytest

from studio.formats.karenina.classic import translate
from studio.formats.karenina.source import write_template_source
from studio.scoring import patterns
from studio.scoring.base import UncheckableError, UnreadableError
from studio.scoring.choices import read_choice
from studio.scoring.dates import read_date
from studio.scoring.lint import lint
from studio.scoring.mentions import mentions
from studio.scoring.numbers import read_number, write_number
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, score
from studio.text import storable
from tests.checkpoints import test_classic as classic
from tests.formats.test_template_source import recorded_cases
from tests.fuzz import mutations
from tests.scoring.test_values import DATES, NOT_NUMBERS, NUMBERS, OPTIONS

PATTERNS = [r"(?i)answer:\s*(\w+)$", r"(?P<n>\d+(?:\.\d{1,3})?)(?!%)", r"[^\W\d]{2,}|(a)(?(1)b|c)"]
PATTERNS += [r"(?x) \b (?:yes|no){e<=1} # why", r"(?V1)[[a-z]--[aeiou]]\N{DIGIT ONE}\g<0>?\L<a>"]


@cache
def samples():
    return recorded_cases(classic=False) + recorded_cases(classic=True)


def assert_storable(content):
    assert b"\\u0000" not in orjson.dumps(content).replace(b"\\\\", b"")


def test_template_source(fuzz):
    def make(rng):
        sample, donor = rng.choices(samples(), k=2)
        source = mutations.source(rng, sample["template_source"], donor["template_source"])
        return source, sample["extracted"], sample["trace"]

    def check(case):
        source, values, trace = case
        parsed = translate(source)
        template, question = parsed.template, QuestionContent(text="?", expected=parsed.expected)
        assert_storable([template.stored(), question.stored(), parsed.warnings])
        list(lint(template, question))
        for field in template.fields:
            assert field.sentence(parsed.expected.get(field.id), question)
        judged = [field.id for field in template.fields if field.reader == "extract"]
        readings = {name: Reading((values or {}).get(name), similarity=1) for name in judged}
        assert 0 <= (score(template, question, trace, readings).score or 0) <= 1
        ast.parse(write_template_source(template, question))

    fuzz(make, check, 150)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_method_that_translates_gives_the_verdicts_of_python(fuzz):
    def make(rng):
        bodies = [
            rng.choice([*classic.BODIES, *["return {0}"] * 9]).format(
                *rng.choices(classic.SHAPES + classic.DOUBTFUL, k=3)
            )
            for _ in range(2)
        ]
        return mutations.source(rng, *bodies)

    fuzz(make, lambda body: classic.assert_python_agrees(body, random.Random(0)), 100)


def test_numbers(fuzz):
    texts = [
        text for texts in [*NUMBERS.values(), NOT_NUMBERS] for text in texts if type(text) is str
    ]

    def make(rng):
        if rng.random() < 0.8:
            return mutations.text(rng, rng.choice(texts) + rng.choice(["", *texts])), None
        number = Decimal(rng.randint(-(10**12), 10**12)).scaleb(-rng.choice([0, 1, 2, 4]))
        written = format(number, rng.choice([",f", "f", "e", "+,f"]))
        marks = rng.choice([",.", " .", "'.", " ,", ".,"] if abs(number) >= 10**6 else [",."])
        return written.translate(str.maketrans(",.", marks)) if "," in written else written, number

    def check(case):
        text, due = case
        assert all(0 <= m.start < m.end <= len(text) for m in mentions(text))
        try:
            number = read_number(text)
        except UnreadableError:
            assert due is None
            raise
        assert due in (None, number)
        assert read_number(write_number(number)) == number

    fuzz(make, check, 300, UnreadableError)


def test_dates(fuzz):
    texts = [text for texts in DATES.values() for text in texts]
    forms = ["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%m/%d/%Y", "%A, %d %B %Y", "%Y%m%d"]

    def make(rng):
        if rng.random() < 0.8:
            return mutations.text(rng, rng.choice(texts)), None
        day = date.fromordinal(rng.randint(365_000, 900_000))
        return day.strftime(rng.choice(forms)), day

    def check(case):
        text, due = case
        try:
            period = read_date(text)
        except UnreadableError:
            assert due is None
            raise
        assert period.start <= period.latest <= period.end
        assert due is None or period.start.date() == due == period.end.date()

    fuzz(make, check, 300, UnreadableError)


def test_choices(fuzz):
    def check(text):
        assert (label := read_choice(text, OPTIONS)) in OPTIONS
        assert label in text.upper() or OPTIONS[label][-1].lower() in text.lower()

    texts = ["The answer is (D).", "C) A. thaliana", r"\boxed{B}", "A or B", "vitamin c"]
    fuzz(lambda rng: mutations.text(rng, rng.choice(texts)), check, 300, UnreadableError)


def test_patterns(fuzz):
    def make(rng):
        first, second = rng.choices(PATTERNS, k=2)
        spliced = first[: rng.randrange(len(first))] + second[rng.randrange(len(second)) :]
        return storable(rng.choice([mutations.text(rng, first), spliced]))

    def check(pattern):
        try:
            patterns.compile_pattern(pattern)
        except ValueError as error:
            raise UnreadableError(str(error)) from None
        response = "Yes, 1.5 ab.\nAnswer: D"
        assert (patterns.last_match(pattern, response) or [""])[0] in response

    fuzz(make, check, 300, (UnreadableError, UncheckableError))
