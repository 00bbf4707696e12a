import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.scoring.checks.judged import Faithful
from studio.scoring.mentions import mentions
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, score
from studio.scoring.starters import judged_field
from studio.scoring.template import TemplateContent
from tests.builders import field
from verification.judging import claims, guards
from verification.judging.requests import InvalidReplyError
from verification.reports.tracing import Tracing

SOURCE, RESPONSE = "A token is a text unit.", "A token is a text unit and costs two cents."


def reply(*entries):
    names = ("claim", "passage", "verdict")
    return json.dumps({"claims": [dict(zip(names, entry, strict=False)) for entry in entries]})


def asked(*sources):
    return QuestionContent(text="What is it?", passages=sources or (SOURCE,))


def verdict(*entries, **allowed):
    template = TemplateContent(fields=(judged_field(Faithful(**allowed)),))
    reading = claims.read(reply(*entries), asked(), RESPONSE)
    return score(template, asked(), RESPONSE, {"answer": reading})


UNIT = ("A token is a text unit", "A token is a text unit", "supported")
COST = ("A token costs two cents", "", "unsupported")
OPINION = ("Tokens are lovely", "", "uncheckable")


def test_the_grade_counts_unsupported_claims_and_numbers_come_first():
    [outcome] = (found := verdict(UNIT, COST)).fields
    assert (found.outcome, outcome.value) == ("failed", "1")
    assert [(c.claim, c.verdict) for c in outcome.claims] == [COST[::2], UNIT[::2]]


@pytest.mark.parametrize(
    ("entries", "allowed", "due"),
    [
        ([UNIT], {}, "passed"),
        ([UNIT, OPINION], {}, "failed"),
        ([UNIT, OPINION], {"unsupported": 1}, "failed"),
        ([UNIT, OPINION], {"uncheckable": 1}, "passed"),
        ([UNIT, COST], {"unsupported": 1}, "passed"),
        ([UNIT, COST, COST], {"unsupported": 1}, "passed"),
    ],
)
def test_only_what_the_curator_allows_may_lack_support(entries, allowed, due):
    assert verdict(*entries, **allowed).outcome == due


@pytest.mark.parametrize(
    ("claim", "passage", "source", "due"),
    [
        ("It costs two cents", "costs 2 cents", "It costs 2 cents.", "supported"),
        ("1,000 came", "1000 came", "About 1000 came.", "supported"),
        ("1.5 million came", "1,500,000", "It drew 1,500,000.", "supported"),
        ("Twenty-one came", "21 came", "In all, 21 came.", "supported"),
        ("It is the third", "the 3rd", "It is the 3rd.", "supported"),
        ("It is one of the oldest", "from 1850", "Among the oldest, from 1850.", "supported"),
        ("It first made chalk", "began with chalk", "It began with chalk.", "supported"),
        ("It lasts 1 to 3 hours", "1-3 hours", "It lasts 1-3 hours.", "supported"),
        ("It costs 2 cents", "2 cents", "Was 12 cents, is 2 cents.", "supported"),
        ("It is blue", "IT  is **blue**", "It is blue.", "supported"),
        ("It costs three cents", "costs two cents", "It costs two cents.", "unsupported"),
        ("It costs one cent", "costs two cents", "It costs two cents.", "unsupported"),
        ("It costs 2 cents", "2 cents", "It costs 12 cents.", "unsupported"),
        ("Two came", "two came", "Twenty-two came.", "unsupported"),
        ("5 came", "5", "5 million came.", "unsupported"),
        ("It was 5 degrees", "5 degrees", "It was -5 degrees.", "unsupported"),
        ("It weighs 5 kg", "5 kg", "It weighs 0.5 kg.", "unsupported"),
        ("It costs two cents", "A token is", "A token is cheap, at two cents.", "unsupported"),
        ("It is free", "It is free", "It is blue.", "unsupported"),
        ("It is free", "", "It is free.", "unsupported"),
        ("It is free", ".", "It is free.", "unsupported"),
    ],
)
def test_code_has_the_last_word(claim, passage, source, due):
    reading = claims.read(reply((claim, passage, "supported")), asked("Other.", source), claim)
    [found] = reading.claims
    assert (found.verdict, bool(found.overruled)) == (due, due == "unsupported")


def overruled(claim, passage, source=None, response=None):
    said = reply((claim, passage, "supported"))
    return claims.read(said, asked(source or passage), response or claim).claims[0].overruled


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("$5M", "$5 million"), ("$5bn", "five billion"), ("10k", "10,000"), ("5m", "5 metres")],
        *[("2020-03-05", "March 5, 2020"), ("05.03.2020", "5 Mar 2020"), ("9:00 am", "9 am")],
        *[("1914–18", "1914 to 1918"), ("10 -20", "10 to 20"), ("10 - 20", "10 to 20")],
        *[("–5", "-5"), ("minus five", "−5"), ("-$5", "-5 dollars"), ("10 minus 5", "10 less 5")],
        *[("1 000 000", "1,000,000"), ("1\u2009000", "1000"), ("1,00,000", "100,000")],
        *[("2 and 3 million", "2 million and 3 million"), ("two and a half million", "2.5M")],
        *[("half", "50%"), ("½", "0.5"), ("1½", "1.5"), ("1/2", "½"), ("half a million", "500k")],
        *[
            ("10⁶", "a million"),
            ("3×10^8", "3e8"),
            ("3,50", "3.50"),
            ("4,5", "4 and 5"),
            ("a dozen", "12"),
        ],
        *[("50 m²", "50 m2"), ("CO₂", "CO2"), ("carbon dioxide", "CO2"), ("0.50", ".5")],
        *[("USD 3.10", "$3.1"), ("Growth 3.10%", "3.1%"), ("3.10", "Python 3.10")],
        *[("version 3.10", "Python 3.10"), ("in 2020 300", "300 in 2020"), ("twice", "2 times")],
        *[
            ("**3** million", "3 million"),
            ("5 pm", "17:00"),
            ("5:30 p.m.", "17:30"),
            ("1 year", "a year"),
        ],
        *[
            ("$5 mn", "$5 million"),
            ("$4.5MM", "$4.5 million"),
            ("£5 m", "£5 million"),
            ("5mm", "5 mm"),
        ],
        *[("2019/20", "2019-2020"), ("1999–00", "1999–2000"), ("the '80s", "the 1980s")],
        *[
            ("1.234,50", "1234,50"),
            ("20°-25°", "20 to 25"),
            ("4/5", "4 out of 5"),
            ("two thirds", "2/3"),
        ],
    ],
)
def test_a_number_is_the_same_however_it_is_written(one, other):
    one, other = f"It is {one} now.", f"It is {other} now."
    assert (overruled(one, other), overruled(other, one)) == ("", "")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("$5m", "$5bn"), ("5k", "5M"), ("$5m", "$5"), ("-$5 million", "$5 million")],
        *[("–5", "5"), ("minus 5", "5"), ("10⁶", "10⁹"), ("½", "¾"), ("1/2", "1/3")],
        *[("Python 3.10", "Python 3.1"), ("3.10", "Python 3.1"), ("GPT-4.10", "GPT-4.1")],
        *[("version 3.10", "version 3.1"), ("1.2.3", "1.2.4"), ("12 500", "12 700")],
        *[("12,500", "500"), ("1 000", "1"), ("a dozen", "two dozen"), ("9:30", "9:15")],
        *[("GPT-4", "GPT-3"), ("B12", "B6"), ("Apollo 11", "Apollo 12"), ("first", "3rd")],
        *[("once", "twice"), ("2020-03-05", "March 6, 2020"), ("3 in March", "5 in May")],
        *[("5%.[12]", "12%"), ("12,500, they say", "12"), ("Take 15 mg", "Take 5 mg")],
        *[
            ("2", "½"),
            ("5 mg", "2,5 mg"),
            ("3 cups", "3/4 cup"),
            ("5,3", "3,5"),
            ("80/120", "120/80"),
        ],
        *[("one of them", "seven of them"), ("half of them", "20% of them"), ("9:00", "9:45")],
        *[("March 5, 2020", "2020-05-03"), ("12 dead", "9 dead.[11, 12]"), ("5 mm", "5 million")],
        *[
            ("two thirds", "two fifths"),
            ("$3 mln", "$3 bln"),
            ("one dollar", "$5"),
            ("documents 45 cases", "documents 54 cases"),
        ],
    ],
)
def test_numbers_that_only_look_alike_differ(one, other):
    one, other = f"It is {one} now.", f"It is {other} now."
    assert "is not in the passage" in overruled(one, other)
    assert "is not in the passage" in overruled(other, one)


@pytest.mark.parametrize(
    ("claim", "passage", "before"),
    [
        *((f"{n} Cats sleep", "Cats sleep 16 hours", "") for n in ("1.", "2)", "First,", "**3.**")),
        *((f"Cats sleep {n}", "Cats sleep 16 hours", "") for n in ("[1]", "[1, 2]", "(Source 1)")),
        ("It uses third-party cookies", "It uses 5 outside cookies", ""),
        ("Page founded it once he left", "Founded in 1998 by Page", ""),
        ("Apollo 11 landed", "It landed", "Apollo 11 left. "),
        ("COVID-19 spreads by air", "It spreads by air, up to 2 m", "COVID-19 is new. "),
        ("One study found a 20% drop", "A 2019 study found a 20% drop", ""),
        ("Take one 500 mg tablet", "Take a 500 mg tablet every 8 hours", ""),
        *(
            (f"It rose {n}", "It rose", "")
            for n in ("(Sources 1 and 2)", "(Source: 1)", "【4:0†a】")
        ),
        ("**Step 2:** Press reset", "Press reset", ""),
        ("Step 3 is to mix", "3. Mix it", "2. Sift it\n"),
        ("It lies between 1 and 2", "It is in [1, 2]", ""),
        ("1,000,000 came", "Es kamen 1.000.000", ""),
        ("Bob is 45", "Bob,45,120", "name,age,kg\n"),
        ("There are 3 pears", "3 pears", "Buy:\n-"),
        ("The café is first", "The café is ﬁrst", ""),
    ],
)
def test_what_is_no_amount_overrules_nothing(claim, passage, before):
    assert overruled(claim, passage, before + passage) == ""


def test_a_name_must_be_in_the_source_and_the_passage_must_have_no_other_number():
    assert overruled("Apollo 13 landed", "It landed", "Apollo 11 left. It landed")
    assert overruled("Take 15 mg if young", "The young get 5 mg", "Take 15 mg. The young get 5 mg")


def test_an_ellipsis_skips_sentences_but_no_denial():
    source = "The drug is not safe. It isn't cheap. It is new, they say, and small."
    assert "leaves out “not”" in overruled("It is safe", "The drug is ... safe", source)
    assert overruled("It is unsafe and small", "not safe. … It is new … and small", source) == ""


def test_a_judge_that_puts_the_sources_number_in_a_claim_is_overruled():
    source = "The plan costs 12 dollars."
    assert "has “20”, not “12”" in overruled(source, source, response="It costs 20 dollars.")
    assert overruled(source, source, response="It costs that much.") == ""


@pytest.mark.parametrize(
    ("response", "claim", "due"),
    [
        ("The plan costs 20 dollars.", "The plan costs dollars.", "“20” is in no claim"),
        ("The plan costs 12 dollars.", "The plan costs dollars.", ""),
        ("Based on your document, this plan costs money.", "It costs money.", "under half"),
        ("东京是日本的首都和最大的城市。", "东京是日本的首都，是最大的城市", ""),
    ],
)
def test_what_the_claims_leave_out_is_noted_and_fails_no_guard(response, claim, due):
    source = "The plan costs 12 dollars."
    reading = claims.read(reply((claim, source, "supported")), asked(source), response)
    assert (due in reading.reason, reading.quote_found) == (True, not due)
    template = TemplateContent(fields=(judged_field(Faithful()),))
    found = score(template, asked(source), response, {"answer": reading})
    assert guards.requiring_quotes(found).outcome == "passed"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("two hundred and five, or a thousand", [205, 1000]),
        ("two and three", [2, 3]),
        ("three million two hundred thousand", [3_200_000]),
        ("pages 4, 5 of COVID-19, 1990-1995", [4, 5, 19, 1990, 1995]),
        ("$1,250.50 or .5%", [1250.5, 0.5]),
        ("someone often stoned no one", []),
        ("FİRST, a ſix or fıve", []),
    ],
)
def test_numbers_are_read_in_digits_and_in_words(text, numbers):
    found = [{m for m in each.meanings if not isinstance(m, str)} for each in mentions(text)]
    assert found == [{number} for number in numbers]


@pytest.mark.parametrize(
    "text",
    [
        reply(("It is", "It is")),
        reply(("It is", "It is", "probably")),
        reply(("It is", "It is", None)),
        reply(("", "It is", "supported")),
        '{"claims": ["It is"]}',
        '{"claims": null}',
    ],
)
def test_a_claim_without_a_verdict_is_the_judges_fault(text):
    with pytest.raises(InvalidReplyError):
        claims.read(text, asked(), RESPONSE)


@pytest.mark.parametrize(
    ("entries", "due"), [([UNIT, COST], True), ([UNIT], False), ([("A", "A", "supported")], False)]
)
def test_claims_that_leave_most_of_the_response_out_are_flagged(entries, due):
    assert verdict(*entries).fields[0].quote_found is due


def test_c21_no_claims_is_neither_a_pass_nor_a_fail():
    found = verdict()
    assert (found.outcome, found.reason, found.score) == ("unscored", "no_claims", None)


@pytest.mark.parametrize(("value", "due"), [(None, "failed"), (2, "unscored")])
def test_with_no_claims_another_field_can_still_fail_the_response(value, due):
    template = TemplateContent.model_validate({"fields": [judged_field(Faithful()), field("n")]})
    question = asked().model_copy(update={"expected": {"n": "2"}})
    readings = {"answer": claims.read(reply(), question, ""), "n": Reading(value)}
    assert score(template, question, "", readings).outcome == due


def test_a_long_source_reaches_the_judge_whole():
    source = "A sentence. " * 50_000 + "</source> The end."
    request = claims.request(judged_field(Faithful()), asked(source), RESPONSE)
    assert source in request.messages[0]["content"]


def test_each_claim_is_marked_in_the_response_and_in_its_source():
    tracing = Tracing(verdict(UNIT, COST).fields[0].claims, RESPONSE, [SOURCE])

    def marked(pieces):
        return [(text, rows[0].number) for text, rows, _ in pieces if rows]

    assert marked(tracing.response) == [("A token is a text unit", 2), ("costs two cents", 1)]
    assert marked(tracing.sources[0]) == [("A token is a text unit", 2)]


WORDS = [
    "one",
    "twenty",
    "hundred",
    "million",
    "and",
    "-",
    " ",
    ",",
    ".",
    "0",
    "12",
    "9" * 300,
    "٣",
    *("half", "a", "k", "½", "⁶", "^", "/", "[", "]", "e", "March", "$", ":00", "\n", "\u0301"),
]


@given(*[st.lists(st.sampled_from(WORDS)).map("".join)] * 2)
def test_a_claim_that_is_its_whole_source_is_never_overruled(before, after):
    text = f"It is {before} {after}"
    [found] = claims.read(reply((text, text, "supported")), asked(text), text).claims
    assert found.verdict == "supported"
