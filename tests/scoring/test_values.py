"""Numbers, dates and choices, however they are written."""

from decimal import Decimal

import pytest

from studio.scoring.base import UnreadableError
from studio.scoring.choices import read_choice
from studio.scoring.dates import read_date
from studio.scoring.normalizers import normalize
from studio.scoring.numbers import read_number, write_number
from studio.scoring.values import read_list

NUMBERS = {
    "1000": [
        "1,000",
        "1e3",
        "1E+3",
        "1 000",
        "1\u202f000",
        "1'000",
        "1000.",
        "1 thousand",
        "+1000",
    ],
    "-7": ["−7", "–7", "- 7", "-$7", "$-7", "**-7**", r"\boxed{-7}", "-7.0", "-7 °C", "-7°C"],
    "0.5": [".5", "0,5", "1/2", "½", r"\frac{1}{2}", r"$\dfrac{1}{2}$", "5e-1", "5 × 10⁻¹", 0.5],
    "1.5": ["1½", "1 1/2", "1,5", "1.50 kg", "1.5 m/s", "1.5 m²", r"1.5\%", "1.5%", "1.5 K"],
    "1234567.5": ["1,234,567.5", "1.234.567,5", "12,34,567.5", "1{,}234{,}567.5", "€1 234 567,50"],
    "6.02e+23": ["6.02e23", "6.02 x 10^23", r"6.02 \times 10^{23}", "6.02×10²³", "6.02*10^23"],
    "2500000": ["2.5 million", "$2.5 million dollars", "2,500,000"],
    "42": ["４２", "٤٢", "042", " 42\n", "`42`", "42 years old", 42, Decimal("42.00")],
    "0": ["-0", "0.0", -0.0],
}
NOT_NUMBERS = ["", "seven", "NaN", "inf", float("nan"), float("inf"), True, None, [1], "-", "1/0"]
NOT_NUMBERS += ["3-4", "3 or 4", "3 to 4", "3, 4", "3 4", "1,2,3", "1.2.3", "1/2/2020", "2+2"]
NOT_NUMBERS += ["5*3", "10²", "2x", "2 x", "2 pi", "5k", "5 k", "3rd", "<5", "about 5", "5 or more"]
NOT_NUMBERS += ["2 thirds", "5 thousandths", "1_000", "0x10", "12:30", "1e9999", "9" * 201]
NOT_NUMBERS += [
    "$5$3",
    "$5 $100",
    "{1}{2}",
    "2 hundred thousand",
    "5 quadrillion",
    "5 Mio",
    "2 Millionen",
]


@pytest.mark.parametrize(("due", "text"), [(d, t) for d, texts in NUMBERS.items() for t in texts])
def test_a_number_is_read_however_it_is_written(due, text):
    assert write_number(read_number(text)) == due


@pytest.mark.parametrize("text", NOT_NUMBERS)
def test_what_is_not_one_number_is_not_read_as_one(text):
    with pytest.raises(UnreadableError):
        read_number(text)


DATES = {
    ("1928-09-03", "day"): [
        *["1928-09-03", "3 September 1928", "Sept. 3rd, 1928", "9/3/1928", "19280903"],
        *["Monday, 3rd of September 1928", "**3 Sep 1928**", "September 3, 1928.", "1928/9/3"],
    ],
    ("1928-09-28", "day"): ["28/09/1928", "28.09.1928"],
    ("0079-08-24", "day"): ["24 August 79 AD", "August 24, A.D. 79"],
    ("0079-01-01", "year"): ["79 AD"],
    ("1969-07-20", "day"): ["7/20/69"],
    ("1928-09-01", "month"): ["September 1928", "1928-09", "09/1928"],
    ("1928-01-01", "year"): ["1928", "1928."],
    ("1928-09-03", "time"): ["1928-09-03T00:00", "3 Sep 1928, 11pm EST", "1928-09-03 01:00+02:00"],
}


@pytest.mark.parametrize(("due", "text"), [(d, t) for d, texts in DATES.items() for t in texts])
def test_a_date_is_read_as_far_as_it_is_written(due, text):
    period = read_date(text)
    assert (period.start.date().isoformat(), period.precision) == due


@pytest.mark.parametrize(
    "text",
    [
        *["", "today", "3 September", "Monday", "10:00", "1928-02-30", "9" * 20, "1920s"],
        *["1928 or 1929", "1928-1929", "before 1928", "1928 BC"],
    ],
)
def test_what_is_not_one_date_with_a_year_is_not_read_as_one(text):
    with pytest.raises(UnreadableError):
        read_date(text)


@pytest.mark.parametrize("zone", ["GMT+2", "UTC+02:00", "+0200", "CEST"])
def test_an_offset_is_ahead_of_utc(zone):
    assert read_date(f"1 May 2020 12:00 {zone}").start == read_date("1 May 2020 10:00").start


OPTIONS = {"A": "CO", "B": "Co", "C": "A. thaliana", "D": "Vitamin C"}


@pytest.mark.parametrize(
    "text",
    [
        *["D", "d", "D.", "(D)", "[D]", "**D**", r"\boxed{D}", "Option D", "The answer is D."],
        *["D) Vitamin C", "D. Vitamin C.", "D - it is a vitamin", "vitamin c", "Answer: (D)"],
    ],
)
def test_a_choice_is_read_from_its_letter_or_its_wording(text):
    assert read_choice(text, OPTIONS) == "D"


def test_wording_that_looks_like_another_choice():
    texts = ["CO", "Co", "A. thaliana", "C. A. thaliana"]
    assert [read_choice(text, OPTIONS) for text in texts] == ["A", "B", "C", "C"]


@pytest.mark.parametrize(
    "text",
    [
        *["", "E", "co", "Because", "A lot", "A or B", "A, B", "A) B) C)", "(A) or (B)", "a.m."],
        *["A. CO or B. Co", "A. CO, or B", "AB", "not A"],
    ],
)
def test_what_names_no_single_choice_is_not_read_as_one(text):
    with pytest.raises(UnreadableError):
        read_choice(text, OPTIONS)


def test_a_list_in_text_splits_on_its_strongest_separator():
    assert read_list("a, b") == read_list("a\nb\n") == ["a", "b"]
    assert read_list("Rome, Italy; Oslo") == ["Rome, Italy", "Oslo"]


@pytest.mark.parametrize(
    ("step", "text", "due"),
    [
        ("lowercase", "Straße É", "straße é"),
        ("strip", "\u00a0a b\n", "a b"),
        ("collapse_whitespace", " a \t b ", "a b"),
        ("remove_punctuation", "O+ “it's”", "O “its”"),
        ("remove_accents", "Łódź café हिन्दी", "Lodz cafe हिन्दी"),
        ("remove_articles", "The theory of a vitamin A", "theory of vitamin A"),
    ],
)
def test_normalisers(step, text, due):
    assert normalize(text, [step]) == due


def test_a_long_run_of_marks_is_composed_in_short_pieces():
    assert max(map(len, normalize("a" + "\u0301\u0323" * 500, []).split("\u034f"))) <= 31
