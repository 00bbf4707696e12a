"""Reads a number and its unit however they are written, and writes a number one way."""

import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import regex

from studio.scoring import units
from studio.scoring.base import UnreadableError
from studio.scoring.modifiers import SCALES, modifies_number
from studio.scoring.units import Unit
from studio.text import quoted

MAX_CHARACTERS = 200
MAX_EXPONENT = 1000
MAX_UNIT_WORDS = 5

_PLAIN = regex.compile(r"(-?[0-9]+(?:\.[0-9]+)?)\.?")
# Text without any of these holds bare numbers only.
_UNIT_OR_FRACTION = regex.compile(r"[\p{Sc}\p{No}/⁄\\]|[A-Z]{3}|Rs|\d(?!\d|\.?\Z)")
_SIGNS = str.maketrans("−–‒‐‑﹣’。٫٬٪º˚~", "------'..,%°° ")
_SUPERSCRIPT = regex.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_FRACTION_SIGN = regex.compile("([¼-¾⅐-⅞])")
_LATEX_FRACTION = regex.compile(r"\\[dt]?frac\s*(?|\{([^{}]+)\}|(\d))\s*(?|\{([^{}]+)\}|(\d))")
_LATEX_SYMBOLS = [
    (regex.compile(r"\^\s*\{?\s*\\circ\b|\\(?:text)?degree\b"), "°"),
    (regex.compile(r"\\mu\b\s*(?:\\(?:text|mathrm)\b)?"), "μ"),
    (
        regex.compile(r"\\(?:[;: ]|q?quad\b)|\\(?:text(?:bf|rm)?|math(?:bf|rm)|mbox)\b(?!\{\s*\d)"),
        " ",
    ),
]
_UNIT_SPELLINGS = [
    # Their last word is also a scale word or a currency.
    (regex.compile(r"(?i)\b(?:per cento?|pour cent|por ci?ento)\b"), "%"),
    (regex.compile(r"(?<=[\d ][kcdm]?m)(?=[23]\b)"), "^"),  # cm2
]
# A dollar sign with no partner is a currency.
_INLINE_MATH = regex.compile(r"(?<!\\)\$+((?:\\.|[^$\\])++)\$++(?!\d)")
_MARKUP = regex.compile(
    r"\\(?:boxed|text(?:bf|rm)?|math(?:bf|rm)|left|right|displaystyle)\b|\\[,!()\[\]]|\\(?=[$%])"
    r"|[{}`\p{Cf}]|^[*_\s]+|[*_]+(?![\s*]*\d)"
)
# Dropping these marks would join two numbers into one.
_BETWEEN_NUMBERS = regex.compile(r"(?<=\d)\s*[{}`\p{Sc}]+\s*(?=\d)")
_ASSIGNMENT = regex.compile(r"^\\?\p{L}\w{0,19} ?= ?")
# An amount of money in round brackets is negative in accounts, so those brackets stay.
_BRACKETED = regex.compile(r"""(?|\[(.*)\]|\(([^\p{Sc}]*)\)|["'“‘«「【](.*)["'”»」】])""")
_AMOUNT = rf"""(?P<sign>[-+]?)\ ?
    (?: (?P<currency> (?-i:[A-Z]{{0,2}})\p{{Sc}} | (?-i:\b[A-Z]{{3}}|\bRs\.?) )
        \ ?(?P<sign>[-+])? )?
    (?: (?:(?P<whole>\d+)\ )? (?P<numerator>\d+)\ ?[/⁄]\ ?(?P<denominator>\d+)
      | (?P<digits>\d+(?:[.,']\d+|\ \d{{3}}(?!\d))*|\.\d+)
        (?: (?:\.?e|\ ?(?:[x×*·]|\\times|\\cdot)\ ?10\^)(?P<exponent>[-+]?\d{{1,4}}) )? )
    (?:\ ?(?P<scale>{"|".join(SCALES)})s?\b)?
    (?P<unit> (?:[\ /·-]{{0,3}} (?:[\p{{Sc}}%‰°]|[\p{{L}}\p{{M}}]++(?:\^-?[123])?))
              {{0,{MAX_UNIT_WORDS}}} )"""
_QUANTITY = regex.compile(_AMOUNT, regex.VERBOSE | regex.IGNORECASE)
# These attached letters are units. Others may be a scale ("5k") or a variable ("2x").
_ATTACHED_LETTERS = {"g", "h", "L", "V", "W"}
_WHOLE_AND_FRACTION = {
    "point": [
        regex.compile(r"(\d*)(?:\.(\d+))?"),
        regex.compile(r"([1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ],
    "comma": [regex.compile(r"(\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?")],
}


class Quantity(NamedTuple):
    number: Decimal
    unit: Unit | None = None


def read_number(value: object) -> Decimal:
    return parse_quantity(value).number


def parse_quantity(value: object, decimal_comma: bool = False) -> Quantity:
    """Parse one number with its optional unit. Raise UnreadableError for anything else.

    `decimal_comma` decides only the forms that have two readings, such as 1,234 and 1.234.
    """
    quantity = None
    if isinstance(value, Quantity):
        quantity = value
    elif isinstance(value, str):
        quantity = _parse_text(value, decimal_comma) if len(value) <= MAX_CHARACTERS else None
    elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        # Through str, so that the float 0.1 is the decimal 0.1.
        quantity = Quantity(Decimal(str(value) if isinstance(value, float) else value))
    number = quantity.number if quantity else Decimal("NaN")
    if not quantity or not number.is_finite() or abs(number.adjusted()) > MAX_EXPONENT:
        raise UnreadableError(f"{quoted(value)} is not a number.")
    return quantity


def find_stated_quantities(text: str, number: Decimal) -> Iterator[Quantity]:
    """Yield each quantity in the prose `text` that a judge may have reported as `number`.

    A JSON number loses the unit, and rounds a fraction. Both are restored from `text`.
    """
    if not _UNIT_OR_FRACTION.search(text):
        return
    last_digit = Decimal(1).scaleb(max(int(number.as_tuple().exponent), -14))
    for match in _QUANTITY.finditer(_remove_markup(text)):
        readings = {_compute_number(match, decimal_comma) for decimal_comma in (False, True)}
        for stated in (reading for reading in readings if reading is not None):
            is_rounded = (
                match["denominator"] and last_digit < 1 and abs(stated - number) < last_digit
            )
            if stated == number or is_rounded:
                currency = units.split_currency(match["currency"] or "")
                words = units.take_unit_words(currency + units.split_words(match["unit"]))
                yield Quantity(stated, units.parse_unit(words))


def write_number(number: Decimal) -> str:
    """The same text for equal numbers: 5, 5.0 and 0.5e1 are all "5"."""
    if not number:
        return "0"
    style = "f" if -9 < number.adjusted() < 21 else "e"
    digits, mark, exponent = format(number, style).partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent


def _parse_text(text: str, decimal_comma: bool) -> Quantity | None:
    if not decimal_comma and (plain := _PLAIN.fullmatch(text)):
        return Quantity(Decimal(plain[1]))
    if text.lstrip("*_` ").startswith(("~", "～")):  # An approximation, unlike LaTeX's space.
        return None
    text = _remove_markup(text).removesuffix("!").rstrip(" .,;")
    if bracketed := _BRACKETED.fullmatch(text):
        text = bracketed[1].strip().removesuffix(".")
    match = _QUANTITY.fullmatch(_ASSIGNMENT.sub("", text))
    if not match or (number := _compute_number(match, decimal_comma)) is None:
        return None
    currency = units.split_currency(match["currency"] or "")
    words = units.split_words(match["unit"])
    if not all(units.is_currency(word) for word in currency):
        return None
    is_money = any(map(units.is_currency, currency + words))
    if any(modifies_number(word, is_money and not index) for index, word in enumerate(words)):
        return None
    if regex.match(r"-?[a-zA-Z]", match["unit"]) and not _is_attached_unit(words[0]):
        return None
    return Quantity(number, units.parse_unit(currency + words))


def _is_attached_unit(word: str) -> bool:
    has_unit_length = len(word) > 1 or word in _ATTACHED_LETTERS
    return has_unit_length and bool(units.get_meanings(word))


def _compute_number(match: regex.Match[str], decimal_comma: bool) -> Decimal | None:
    if match["digits"]:
        order = ("comma", "point") if decimal_comma else ("point", "comma")
        forms = (form for mark in order for form in _WHOLE_AND_FRACTION[mark])
        if not (parts := next(filter(None, (f.fullmatch(match["digits"]) for f in forms)), None)):
            return None
        whole = regex.sub(r"\D", "", parts[1])
        number = Decimal(f"{whole}.{parts[2] or 0}e{match['exponent'] or 0}")
    elif denominator := Decimal(match["denominator"]):
        # One division, so that 1 2/3 and 5/3 round alike.
        number = (
            Decimal(match["whole"] or 0) * denominator + Decimal(match["numerator"])
        ) / denominator
    else:
        return None
    if match["scale"]:
        number *= SCALES[match["scale"].lower()]
    signs = "".join(match.captures("sign"))
    return None if len(signs) > 1 else number.copy_negate() if signs == "-" else number


def _remove_markup(text: str) -> str:
    # Marked first, or normalising would turn 10² into 102 and 1½ into 11/2.
    text = _FRACTION_SIGN.sub(r" \1", _SUPERSCRIPT.sub(r"^\g<0>", text.translate(_SIGNS)))
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = _BETWEEN_NUMBERS.sub(" and ", _LATEX_FRACTION.sub(r" \1/\2", text))
    text = _INLINE_MATH.sub(r"\1", text)
    for pattern, replacement in _LATEX_SYMBOLS + _UNIT_SPELLINGS:
        text = pattern.sub(replacement, text)
    return " ".join(_MARKUP.sub("", text).split())
