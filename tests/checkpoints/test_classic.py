import random
from types import SimpleNamespace

import pytest

from studio.errors import InputError
from studio.formats.karenina.classic import translate
from tests.formats.test_template_source import recorded_cases, verdict

TEXTS = ["ab", "AB", " ab ", "a-b", "a  b", "a b", "cab", "ß", "ss", "x", " ", "\x1c"]
VALUES = {
    "s: str": TEXTS,
    "t: str": TEXTS,
    "o: str | None": [*TEXTS, None, None],
    "n: int": range(-1, 6),
    "m: Optional[float]": [None, 1.5, 2.0, 2.5, 4.0],
    "b: bool": [True, False],
    "c: bool | None": [True, False, None],
    "xs: list[str]": [[], ["a"], ["A ", "b"], ["a", "b"], ["b", "a", "a"], ["a", "b", "c"]],
}
SHAPES = [
    "self.s == 'ab'",
    "self.s.strip().lower() == self.correct['s'].lower()",
    "self.s.upper().replace('-', '') == 'AB'",
    "self.t.upper() == 'SS'",
    "self.t.casefold() in ('ss', 'ab')",
    "' '.join(self.t.split()) == 'a b'",
    "self.t.replace('-', ' ') == 'a b'",
    "'ab' in self.s.lower()",
    "any(k in self.t for k in ['c', 'x'])",
    "all(k in self.t for k in ['a', 'b'])",
    "len(self.s.strip()) > 1",
    "bool(self.t.strip())",
    "len(self.t) >= 3",
    "bool(self.o and self.o.lower() == 'ab')",
    "self.o == 'ab'",
    "(self.o or '').lower() == 'ab'",
    "(self.o is not None and self.o.lower() == 'ab')",
    "1 < self.n <= 3",
    "self.n in {0, 4}",
    "not self.n < 2",
    "abs(self.n - 2) < 2",
    "abs(2 - self.m) <= 0.5",
    "abs(self.m - 2) / 2 <= 0.25",
    "self.m >= 2",
    "self.b",
    "not self.b",
    "self.c is False",
    "self.xs == ['a', 'b']",
    "{x.strip().lower() for x in self.xs} == {'a', 'b'}",
    "set(self.xs) <= {'a', 'b'}",
    "{'a', 'b'}.issubset(self.xs)",
    "len(set(self.xs) & {'a', 'b', 'c'}) >= 2",
    "'a' in self.xs",
]
# Right to refuse, or else to translate exactly.
DOUBTFUL = ["self.s.lower() == 'AB'", "self.o != 'ab'", "not self.c", "self.o is None", "self.n"]
DOUBTFUL += ["self.xs == ('a', 'b')", "self.s in 'cab'", "self.s == self.t", "len(self.s) < 2"]
DOUBTFUL += ["abs(self.n - 2) < 1e-99"]
DOUBTFUL += ["self.n - 2 <= 1", "sorted(self.xs) == ['a', 'b']", "self.s == ('ab' or 'x')"]
BODIES = [
    "return {0} and {1}",
    "return {0} or {1}",
    "return ({0} or {1}) and {2}",
    "return not ({0}) or {1}",
    "return sum([bool({0}), bool({1}), bool({2})]) >= 2",
    "first = {0}\nif not ({1}):\n    return False\nreturn first",
    "if {0}:\n    return True\nelif {1}:\n    return {2}\nreturn False",
    "hits = 0\nif {0}:\n    hits += 1\nif {1}:\n    hits += 1\nreturn hits == 2",
    "for held in ({0}, {1}):\n    if not held:\n        return False\nreturn True",
]


def methods(body):
    setup = "    def ground_truth(self):\n        self.correct = {'s': 'Ab'}\n"
    return f"{setup}    def verify(self):\n" + "".join(f"        {x}\n" for x in body.split("\n"))


def classic(body, more=""):
    fields = "".join(f"    {field} = Field(description='D')\n" for field in VALUES)
    return f"class Answer(BaseAnswer):\n{fields}{methods(body)}{more}"


def assert_python_agrees(body, rng):
    """Python itself runs the method, which is this file's own text."""
    parsed, scope = translate(classic(body)), {}
    exec("class Answer:\n" + methods(body), scope)  # noqa: S102
    for _ in range(60):
        values = {field.partition(":")[0]: rng.choice(some) for field, some in VALUES.items()}
        try:
            passes = scope["Answer"].verify(SimpleNamespace(correct={"s": "Ab"}, **values))
        except AttributeError, TypeError:
            passes = False
        assert (verdict(parsed, values).outcome == "passed") == bool(passes), (body, values)


def test_every_recorded_classic_case_translates_and_gives_its_verdict():
    cases = recorded_cases(classic=True)
    assert len(cases) > 40
    for case in cases:
        result = verdict(translate(case["template_source"]), case["extracted"], case["trace"])
        assert (result.outcome == "passed") == case["passed"], case["id"]
        assert case["score"] in (None, result.score), case["id"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_common_shape_translates(shape):
    assert_python_agrees(f"return {shape}", random.Random(1))


def test_whatever_translates_gives_the_verdicts_of_python():
    rng, translated = random.Random(2), 0
    for _ in range(400):
        body = rng.choice(BODIES).format(*rng.choices(SHAPES + DOUBTFUL, k=3))
        try:
            assert_python_agrees(body, rng)
        except InputError:
            continue
        translated += 1
    assert translated > 80


DOUBLING = "a = self.b or self.n == 1\n" + "a = (a and self.c) or (a and self.n > 2)\n" * 60
REFUSED = {
    "Line 13: No check is certain to do the same as “self.n % 2”": classic(
        "return self.n % 2 == 0"
    ),
    "is not something": classic("return self.s != 'a'"),
    "No one check": classic("return 'a' in self.s and len(self.s) > 3"),
    "when “o” is None": classic("return self.o.lower() == 'a' or self.b"),
    "passes every response": classic("return True"),
    "never run": classic("return self.b", "    @field_validator('b')\n    def f(cls, v): return 1"),
    "not a choice": classic("return self.s == 'a'").replace("s: str", "s: Literal['A', 'B']"),
    "too deeply": classic("return self.verify()"),
    "too large": classic(DOUBLING + "return a"),
    "the pattern “y”": classic(
        "self.regex = {'y': {'pattern': '(a)(b)', 'expected': 'a'}}\nreturn True"
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_translated_says_why(cause):
    with pytest.raises(InputError, match=cause):
        translate(REFUSED[cause])
