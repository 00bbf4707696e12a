"""Nothing that is dropped from a value can change its meaning, and typography changes nothing."""

import json

import pytest

from studio.scoring.base import UnreadableError
from studio.scoring.dates import read_date
from studio.scoring.lint import lint
from studio.scoring.numbers import read_number
from studio.scoring.question import QuestionContent
from studio.scoring.score import Reading, score
from studio.scoring.template import TemplateContent
from tests.scoring.cldr import iterate_scale_words
from tests.scoring.fields import field
from verification.judging import extract

BY_PATTERN = {"reader": "pattern", "pattern": "Answer: *(.*)"}
TEXT_CHECK = {"normalize": ["casefold", "collapse_whitespace"]}
PASSED, WRONG, NO_ANSWER = ("passed", ""), ("failed", ""), ("failed", "no_answer")


def score_value(expected, value, kind="NumericExact", settings=None, options=(), **parts):
    template = TemplateContent(fields=(field(kind, settings, **BY_PATTERN | parts),))
    question = QuestionContent(text="Q", options=options, expected={"x": expected})
    verdict = score(template, question, f"Answer: {value}", {})
    return verdict.outcome, verdict.reason


def score_judged_value(expected, response, quote, value):
    template = TemplateContent(fields=(field("NumericExact"),))
    question = QuestionContent(text="Q", expected={"x": expected})
    reply = json.dumps({"x": {"quote": quote, "value": value}})
    readings = extract.read(reply, template, question, response).readings
    return score(template, question, response, readings).outcome


@pytest.mark.parametrize(
    "suffix",
    [
        *[" миллионов", " 万", "万円", " miliardi", " juta", " milhões", " triệu", " млн", " тыс."],
        *["억 원", " ล้านบาท", " मिलियन", " مليون", " bin", " mil", " Tsd.", " milyonu", " lakh"],
        *[
            " grand",
            " mn",
            " B",
            " k",
            "百",
            " Dutzend",
            " centaines",
            "個半",
            "以上",
            " hundred k",
        ],
        *[" trn", " Mds", " TEUR", " kEUR", " MUSD", " கோடி", " లక్షలు", " Zehntel", "分之一"],
        *[" bajo cero", " unter null", " десятых"],
        *[" below zero", " is wrong", " oder mehr", " i", " π", "m", " y^2 z", " quarters"],
    ],
)
def test_a_word_that_changes_the_number_is_never_dropped(suffix):
    assert score_value("7", f"7{suffix}") == NO_ANSWER
    assert score_value(f"7{suffix}", "7") == ("unscored", "invalid_expected_value")


def test_no_scale_word_of_any_language_is_dropped():
    words = {word for word, _ in iterate_scale_words("long")}
    dropped = {word for word in words if score_value("7", f"7 {word}") == PASSED}
    assert len(words) > 400
    assert dropped == {"h", "m", "mile", "min", "t"}  # These are English units.


@pytest.mark.parametrize("value", ["$7 m", "€7 M", "7 m euros", "$7 K", "~7", "($7)", "-$-7"])
def test_an_ambiguous_amount_is_not_parsed(value):
    with pytest.raises(UnreadableError):
        read_number(value)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *[("$8", "8 cents"), ("$8", "8¢"), ("€15", "$15"), ("6 kg", "6 g"), ("6 кг", "6 г")],
        *[("5 mg", "5 mg/kg"), ("5 mM", "5 mm"), ("5 mg", "5 µg"), ("5 MB", "5 Mb"), ("5%", "5‰")],
        *[("37 °C", "37 °F"), ("37 degrees Celsius", "37°F"), ("2 hours", "2 minutes")],
        *[("4 m²", "4 m"), ("60 km/h", "60 mph"), ("60 km/h", "60 km"), ("3 cats", "3 dogs")],
        *[("US$5", "C$5"), ("5 USD", "5 Canadian dollars"), ("5 US dollars", "5 AUD")],
        *[("5 oz", "5 fluid ounces"), ("5 years", "5 light-years"), ("5 mi", "5 nautical miles")],
        *[("5 cm", "5 cm2"), ("5 kg", "5 per cent")],
        *[("44 BC", "44 AD"), ("USD 8", "8 CAD"), ("₪8", "₺8"), ("6千克", "6克"), ("8 in", "8 ft")],
        *[(r"\$8", r"$8 \text{ cents}$"), ("5 mg/day", "5 mg per week"), ("3 Tage", "3 Stunden")],
    ],
)
def test_equal_digits_with_different_units_fail(first, second):
    assert (score_value(first, second), score_value(second, first)) == (WRONG, WRONG)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *[("$8", "8 dollars"), ("$8", "US$8"), ("$8", "8 USD"), ("$8", "8 US dollars")],
        *[("$8", "$8 per hour"), ("€15", "15 Euro"), ("£2", "2 pounds"), ("2 lbs", "2 pounds")],
        *[("6 kg", "6 kilograms"), ("6 kg", "6KG"), ("6 kg", "6 кг"), ("6 kg", "6公斤")],
        *[("5 µg", "5 mcg"), ("5 μg", r"5\,\mu\text{g}"), ("5 ml", "5 mL"), ("50%", "50 percent")],
        *[("37 °C", "37 degrees Celsius"), ("37℃", r"37^\circ\text{C}"), ("60°", "60 degrees")],
        *[("4 m²", "4 square metres"), ("3 m/s", "3 m s⁻¹"), ("60 mph", "60 miles per hour")],
        *[("5 apples", "5 red apples"), ("1 berry", "1 berries"), ("42 years", "42 years old")],
        *[("5 mg", "5 mg of aspirin"), ("5 mg", "5 mg a day"), ("5 kg", "5 in total")],
        *[("8", "8 cents"), ("8", "$8"), ("5", "5 яблок"), ("€8", "$8$"), ("5", "5 millimetres")],
        *[("5", "5千米"), ("5 kW", "5千瓦"), ("5 miles", "5 миль"), ("$5", "C$5")],
        *[("5%", "5 pour cent"), ("5%", "5 por ciento"), ("5 cm²", "5 cm2"), ("$5", "5 dollari")],
        *[("5 people", "5 persons"), ("1 child", "1 children")],
        *[("5 km/h", "5 Kilometer pro Stunde"), ("5 fl oz", "5 fluid ounces")],
        *[("2/3", r"\frac{2}{3}"), ("1 2/3", "5/3"), ("$2.5 million", "2,500,000 dollars")],
    ],
)
def test_the_same_unit_or_a_unit_on_one_side_passes(first, second):
    assert (score_value(first, second), score_value(second, first)) == (PASSED, PASSED)


def test_every_check_on_numbers_compares_units():
    assert score_value("6 kg", "6.1 g", "NumericTolerance", {"tolerance": 1}) == WRONG
    assert score_value("6 kg", "7 g", "NumericMinimum") == WRONG
    assert score_value(["6 kg", "6000 g"], "6 g", "OneOf", type="number") == WRONG
    assert score_value(["6 kg", "6000 g"], "6000 grams", "OneOf", type="number") == PASSED
    assert score_value(["1 g", "2 g"], "1 g, 2 mg", "OrderedMatch", type="number_list") == WRONG
    assert score_value(["1 g", "2 mg"], "1 g, 2 mg", "OrderedMatch", type="number_list") == PASSED


@pytest.mark.parametrize(
    ("expected", "value"),
    [
        *[
            ("60", r"60^{\circ}"),
            ("60", r"$60^\circ$"),
            ("0.75", r"\frac34"),
            ("0.75", r"\frac3{4}"),
        ],
        *[("12", v) for v in ["12。", "12個", "[12]", "(12)", "x = 12", "$x=12$.", "“12”", "12kg"]],
        *[("12", v) for v in ["**12**.", r"\(\boxed{12}\)", r"12\text{ cm}", "１２．", "12\u200b"]],
        *[("-0.5", r"-\frac{1}{2}"), ("-3", "‑3"), ("1.5", "١٫٥"), ("1000", r"1\,000")],
    ],
)
def test_a_number_is_read_in_ordinary_typography(expected, value):
    assert score_value(expected, value) == PASSED


@pytest.mark.parametrize(
    "value", ["[12, 13]", "x = 12 = y", "2x = 12", "x < 12", "12 13", "", "many"]
)
def test_a_value_that_is_not_parsed_is_no_answer(value):
    assert score_value("12", value) == NO_ANSWER


def test_a_result_is_no_answer_only_if_no_failed_field_has_a_value():
    template = TemplateContent(fields=tuple(field("NumericExact", name=name) for name in "ab"))
    question = QuestionContent(text="Q", expected={"a": "1", "b": "2"})
    verdicts = [
        score(template, question, "", {"a": Reading(value), "b": Reading(None)}) for value in (1, 5)
    ]
    assert [verdict.reason for verdict in verdicts] == ["no_answer", ""]
    assert [outcome.no_answer for outcome in verdicts[1].fields] == [False, True]


@pytest.mark.parametrize(
    ("expected", "value", "result"),
    [
        *[("1,5", "1,5", PASSED), ("2,375", "2,375", PASSED), ("4500", "4.500", PASSED)],
        *[("2375", "2,375", WRONG), ("1,5", "1.5", PASSED), ("0,125", "0.125", PASSED)],
    ],
)
def test_a_field_with_decimal_commas_reads_both_sides_alike(expected, value, result):
    assert score_value(expected, value, decimal_comma=True) == result


@pytest.mark.parametrize(
    ("expected", "response", "quote", "value", "outcome"),
    [
        ("2/3", "It is 2/3.", "2/3", 0.6666666667, "passed"),
        ("2/3", r"It is $\frac{2}{3}$.", r"\frac{2}{3}", 0.667, "passed"),
        ("2/3", "It is 2/3.", "It is 2/3.", 0.6666666666666666, "passed"),
        ("2/3", "It is 0.667.", "0.667", 0.667, "failed"),
        ("2/3", "Not 2/3, but 0.9.", "Not 2/3, but 0.9", 0.9, "failed"),
        ("1", "Of 2/3, take 1.", "Of 2/3, take 1", 1, "passed"),
        ("$8", "It costs 8 cents now.", "8 cents", 8, "failed"),
        ("$8", "It costs **8** cents.", "8", 8, "failed"),
        ("€8", "It costs $8.", "8", 8, "failed"),
        ("$8", "8 kg cost $8 in all.", "8 kg cost $8", 8, "passed"),
        ("6 kg", "It is 6 kg in weight.", "6", 6, "passed"),
        ("6 kg", "It is 6, as I said.", "6", 6, "passed"),
        ("1500 mg", "Take 1.5 g.", "1.5 g", 1500, "passed"),
    ],
)
def test_a_judged_number_keeps_the_unit_and_fraction_of_its_quote(
    expected, response, quote, value, outcome
):
    assert score_judged_value(expected, response, quote, value) == outcome


@pytest.mark.parametrize(
    ("value", "result"),
    [
        *[(v, PASSED) for v in [r"\(C\)", "C (whale)", "C(whale)", "Ｃ", "C。", "（C）", "【C】"]],
        *[(v, PASSED) for v in ["C whale", "C, whale", r"$\mathrm{C}$", "'C'", "C—whale", "C,"]],
        *[
            (v, NO_ANSWER)
            for v in ["C (trout)", "C. newt", "C (or A)", "C, A", "C is wrong", "Cod"]
        ],
        ("B (newt)", WRONG),
        ("C. No wait, it is B", NO_ANSWER),
    ],
)
def test_a_choice_is_read_in_ordinary_typography(value, result):
    assert score_value("C", value, "LiteralMatch", options=("trout", "newt", "whale")) == result


@pytest.mark.parametrize(
    "value",
    ["C. whale and newt", "C (whale) or newt", "C) whale; A", "C) oder B", "C. Actually B"],
)
def test_a_letter_followed_by_another_choice_is_not_parsed(value):
    assert score_value("C", value, "LiteralMatch", options=("trout", "newt", "whale")) == NO_ANSWER


def test_a_paraphrased_option_may_contain_other_options():
    options = ("1", "2", "1 and 2")
    assert score_value("C", "C) 1 & 2", "LiteralMatch", options=options) == PASSED


def test_repeated_options_are_one_choice_and_lint_names_them():
    options = ("Rome", "Milan", "Rome")
    results = [
        score_value("C", v, "LiteralMatch", options=options) for v in ("A", "C", "Rome", "B")
    ]
    assert results == [PASSED, PASSED, PASSED, WRONG]
    question = QuestionContent(text="Q", options=options, expected={"x": "C"})
    [problem] = lint(TemplateContent(fields=(field("LiteralMatch"),)), question)
    assert problem.message.startswith("x: Options A and C are the same: “Rome”.")


@pytest.mark.parametrize(
    ("expected", "value", "result"),
    [
        *[("Gießen", "GIESSEN", PASSED), ("Diyarbakır", "DİYARBAKIR", PASSED)],
        *[("Côte d'Ivoire", "Côte d’Ivoire", PASSED), ("DNA", "ＤＮＡ", PASSED)],
        *[("Αθήνας", "ΑΘΗΝΑΣ", PASSED), ("IL-6", "IL‑6", PASSED), ("yes", "Yes.", PASSED)],
        *[("Paris", "**Paris**.", PASSED), ("Paris", "“Paris”", PASSED), ("U.S.", "U.S.", PASSED)],
        *[
            ("東京", "東京。", PASSED),
            ("102", "10²", WRONG),
            ("O+", "O-", WRONG),
            ("A", "A*", WRONG),
        ],
        *[("yes", "yes?", WRONG), ("Paris", "Paris...", WRONG), ("resume", "résumé", WRONG)],
    ],
)
def test_text_ignores_case_and_typography_and_nothing_else(expected, value, result):
    assert score_value([expected], value, "OneOf", TEXT_CHECK) == result


def test_a_synonym_outside_ascii_gets_the_same_folding_as_the_value():
    settings = {"normalize": ["casefold", {"mapping": {"l’homme": "straße"}}]}
    assert score_value("STRASSE", "L'homme", "ExactMatch", settings) == PASSED


@pytest.mark.parametrize("value", ["yes.", "**Yes**.", "“Yes”", "Yes!", "ＹＥＳ。"])
def test_a_yes_is_read_in_ordinary_typography(value):
    assert score_value(True, value, "BooleanMatch") == PASSED


@pytest.mark.parametrize(
    "time",
    [
        *["10:00 AEST", "10:00 UTC +10", "10am GMT+10", "10:00 AEST+10", "10:00 +10:00 (UTC)"],
        *["10:00 a.m. UTC+10", "10 a.m. GMT+10", "10:00, UTC+10", "10:00Z+10"],
    ],
)
def test_a_time_zone_is_applied(time):
    assert read_date(f"1 May 2020 {time}").start == read_date("2020-05-01T00:00Z").start


@pytest.mark.parametrize("zone", ["IST", "AST", "XYZ", "Europe/Paris", "local time"])
def test_an_unknown_time_zone_is_never_taken_as_utc(zone):
    settings = {"tolerance": 0, "unit": "minutes"}
    value = f"2020-05-01 10:00 {zone}"
    assert score_value("2020-05-01T10:00Z", value, "DateTolerance", settings) != PASSED


@pytest.mark.parametrize("value", ["1928年9月3日", "１９２８‑０９‑０３。", "“3 September 1928”."])
def test_a_date_is_read_in_ordinary_typography(value):
    assert score_value("1928-09-03", value, "DateMatch") == PASSED
