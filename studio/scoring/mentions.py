"""The numbers that running text mentions, in digits or in English words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from studio.scoring.base import UnreadableError
from studio.scoring.modifiers import SCALES
from studio.scoring.numbers import read_number
from studio.scoring.units import split_words, take_unit_words

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
_SMALL += "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())}
_CARDINALS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_ORDINALS = {re.sub("y$", "ie", word) + "th": n for word, n in _CARDINALS.items()}
_ORDINALS |= {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9}
_ORDINALS |= {"twelfth": 12}
_TIMES = {"once": 1, "twice": 2}
_WORDS = _CARDINALS | _ORDINALS | _TIMES
_PARTS = {f"{word}s": n for word, n in _ORDINALS.items() if 3 <= n <= 10}
_VALUES = {word: Decimal(n) for word, n in (_WORDS | SCALES | _PARTS).items()}
_VALUES["half"] = Decimal("0.5")
_SHORT_SCALES = {"k": 10**3, "b": 10**9, "bln": 10**9, "tn": 10**12}
_SHORT_SCALES |= dict.fromkeys(["m", "mm", "mn", "mln"], 10**6)
_YEAR = "January February March April May June July August September October November December"
_MONTHS = _YEAR.split()

_CURRENCY = "[$€£¥₹]"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_DIGITS = r"""
    (?:\d+\ ?)?[¼-¾⅐-⅞] | \d{1,3}/\d+(?![\d/]|\.\d) | \d{1,3}(?:\.\d{3}){1,8},\d+
    | (?: \d{1,3}(?:[,'’\ \u00a0\u2009\u202f]\d{3})+(?!\d) | \d\d?(?:,\d\d){1,8},\d{3}(?!\d)
        | \d+,\d\d?(?![.,]?\d) | \d+ | (?<![\w.])(?=\.\d) )
      (?:\.\d+)? (?:(?<=\d)e[-+]?\d\d?\b)?"""
# Numbers that point at a source, or at a place in a list.
_POINTER = rf"""
    \[\d{{1,3}}(?:\ ?[,–-]\ ?\d{{1,3}})+\]
    | \b(?:source|passage|doc|document) (?:s(?=:|\ \d\d?(?:,|\ and)\ \d))? :?\ \#?
      \d\d? (?:(?:,|\ and|,\ and)\ \d\d?){{0,9}} (?![.,]?\d|\ ?%)
    | ^[\ *\#]{{0,9}} (?: \d\d?[.)](?=[\ *]+[^\W\d]) | step\ \d\d?(?=[.:*]) )
    | ^(?a:{"|".join(_ORDINALS)})(?=,\ \D)"""
_TOKEN = re.compile(
    rf"""(?!(?<=[^\W\d])[^\W\d]) (?=\S|^)  # Nothing starts inside a word, or at a space.
    (?: (?P<citation> \[\^?\d{{1,3}}\] | 【[^【】]{{1,80}}】 ) | (?P<pointer> {_POINTER} )
    | (?P<date> (?:\d{{4}}[-/]\d\d?[-/]\d\d? | \d\d?[-/.]\d\d?[-/.]\d{{4}}) (?!\d) )
    | (?P<time> (?P<hour>\d\d?) (?::(?P<minute>\d\d)(?!\d) | (?=\ ?[ap]\.?m\b))
        (?=(?P<evening>\ ?p\.?m\b))? )
    | (?P<version> \d{{1,4}}(?:\.\d{{1,4}}){{2,}}(?!,?\d) | (?:(?<=\bversion\ )|(?<=\bv))\d+\.\d+ )
    | (?P<sign> (?:(?<![\w)%°.-])[-−–] | \b(?:minus|negative)\ ) {_CURRENCY}? )?
      (?: (?P<power> (?:(?P<factor>\d+(?:\.\d+)?)\ ?[x×*·]\ ?)? 10
                     (?P<exponent> \^[-−]?\d{{1,3}} | ⁻?[{_RAISED}]{{1,3}} ) )
        | (?P<digits> {_DIGITS} ) (?P<short> \ ?(?a:{"|".join(_SHORT_SCALES)})\b )?
        | (?<![^\W\d]) (?P<word> (?a:{"|".join(_VALUES)}) ) \b )
    | \b(?P<month> (?-i:{"|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)}) )\b)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_JOINT = re.compile(r"[\s*_-]*(and\s+)?(a\s+)?", re.I)
_RANGE = re.compile(rf"\s?(?:[-–/]|to|or|and)\s?{_CURRENCY}?", re.I)
_AS_PRONOUN = re.compile(r"\b(?:no|the|this|that|which|each|any|every)[\s-]one$", re.I)
_NAME = re.compile(r"\b(?:(?P<joined>[^\W\d]\w{0,19}-?)|[A-Z]\w{0,19} )$")
_BEFORE_AMOUNT = re.compile(
    r"(?:About|Around|Approximately|At|By|From|Just|Nearly|Of|Only|Over|Some|The|Under|pH|USD|EUR"
    r"|GBP|CHF|Rs) ?"
)
# Here a dash may be a bullet or a range, and "minus" a subtraction.
_NOT_A_SIGN = re.compile(r"(?:\d |^ *)\Z", re.M)
_IN_A_ROW_OF_CELLS = re.compile(r"\S,\Z"), re.compile(r",[^\s\"'”’]")

Meaning = Decimal | str


@dataclass
class Mention:
    start: int
    end: int
    # What it may stand for: "5m" is five metres or five million.
    meanings: set[Meaning] = field(default_factory=set)
    # Its numbers, if it may instead be several: "4/5", "12 500", or "45,120" in a row of cells.
    parts: set[Meaning] = field(default_factory=set)
    are_cells: bool = False
    # "amount", "rank" or "times". A "word", as are "March" and "source 1", can only back another.
    sort: str = "amount"
    # Such as "one" or the 2 in "CO2", which often stand for no number.
    is_doubtful: bool = False
    # The word before it, if the two may be a name: "COVID-" or "Apollo ".
    name: str = ""

    @property
    def is_firm(self) -> bool:
        return not self.is_doubtful and self.sort != "word"

    def is_among(self, meanings: set[Meaning]) -> bool:
        return bool(self.meanings & meanings or (self.parts and self.parts <= meanings))


def meanings_of(found: list[Mention], beside: Sequence[Mention] = ()) -> set[Meaning]:
    """With the parts of one whose parts are all `beside` it: 4/5 backs "4 of 5", but not "5"."""
    others = set().union(*(mention.meanings for mention in beside))
    parts = (m.parts for m in found if m.are_cells or m.parts <= others)
    return set().union(*(mention.meanings for mention in found), *parts)


def mentions(text: str) -> list[Mention]:
    phrases: list[_Phrase] = []
    found: list[Mention] = []
    for token in _TOKEN.finditer(text):
        with suppress(UnreadableError, ArithmeticError):
            if not (token["digits"] or token["power"] or token["word"]):
                found += _not_amounts(token)
            elif not (phrases and phrases[-1].takes(token)):
                phrases.append(_Phrase(token))
    for first, second in pairwise(phrases):
        if _RANGE.fullmatch(text, first.end, second.start):
            first.start_range_to(second)
    found += filter(None, (phrase.mention() for phrase in phrases))
    return sorted(found, key=lambda mention: mention.start)


def _not_amounts(token: re.Match[str]) -> Iterator[Mention]:
    if token["month"]:
        month = [name[:3] for name in _MONTHS].index(token[0][:3]) + 1
        yield Mention(*token.span(), {f"month {month}"}, sort="word")
    elif token["version"]:
        yield Mention(*token.span(), {token[0], *_as_thousands(token[0])})
    elif token["pointer"]:
        numbers = re.findall(r"\d+", token[0]) or [_ORDINALS[token[0].lower()]]
        yield Mention(*token.span(), parts=set(map(Decimal, numbers)), sort="word")
    elif token["time"]:
        hour, minute = int(token["hour"]), int(token["minute"] or 0)
        hours = {hour, hour % 12 + 12} if token["evening"] else {hour}
        meanings: set[Meaning] = {f"{each}:{minute}" for each in hours}
        meanings |= set() if minute else {Decimal(hour)}
        yield Mention(*token.span(), meanings, {Decimal(hour), Decimal(minute)})
    elif token["date"]:
        parts = list(re.compile(r"\d+").finditer(token.string, *token.span()))
        for place, part in enumerate(parts):
            both: set[Meaning] = {Decimal(part[0]), f"month {int(part[0])}"}
            # Only a date that starts with its year says which part is the month.
            sure: Meaning = f"month {int(part[0])}" if place == 1 else Decimal(part[0])
            yield Mention(*part.span(), {sure} if len(parts[0][0]) == 4 else both)


def _is_version(name: str, number: str, after: str) -> bool:
    """Return whether `number` is a product's version, as in "Python 3.10", and no amount."""
    is_amount = _BEFORE_AMOUNT.fullmatch(name) or any(take_unit_words(split_words(after)[:1]))
    return bool(re.fullmatch(r"\d+\.\d+", number)) and not is_amount


def _as_thousands(dotted: str) -> list[Decimal]:
    return [read_number(dotted)] if re.fullmatch(r"[1-9]\d?\d?(\.\d{3}){2,}", dotted) else []


class _Phrase:
    """Tokens that make one number: "two hundred and five", "1.5 million"."""

    def __init__(self, token: re.Match[str]) -> None:
        self.first, self.text, (self.start, self.end) = token, token.string, token.span()
        self.last, self.total, self.scale = (token["word"] or "").lower(), Decimal(0), 1
        self.others: set[Meaning] = set()
        if token["power"]:
            exponent = unicodedata.normalize("NFKC", token["exponent"]).lstrip("^")
            self.group = read_number(f"{token['factor'] or 1}e{exponent}")
        else:
            self.group = read_number(token["digits"] or _VALUES[self.last])
        is_money = token["short"] and re.fullmatch(_CURRENCY, self._before("digits")[-1:])
        if (short := token["short"]) and (is_money or short.strip() != "mm"):
            may_be_a_unit = len(short.strip()) == 1 and short not in "kKB"
            self.others |= {self.group} if may_be_a_unit and not is_money else set()
            self.scale = _SHORT_SCALES[short.strip().lower()]
            self.group *= self.scale

    def takes(self, token: re.Match[str]) -> bool:
        word = (token["word"] or "").lower()
        joint = _JOINT.fullmatch(self.text, self.end, token.start())
        if not (joint and word) or token["sign"] or self.last in _ORDINALS or self.last in _TIMES:
            return False
        if word in SCALES and not joint[1] and (self.last == "half" or not joint[2]):
            self.scale = SCALES[word]
            self.group = (self.group or Decimal(1)) * self.scale
            if self.scale >= 1000:
                self.total, self.group = self.total + self.group, Decimal(0)
        elif word == "half" and joint[1] and joint[2]:
            self.group += _VALUES[word] * (self.scale if self.last in SCALES else 1)
        elif word in _WORDS and not joint[2] and self._goes_on_with(word, joint[1]):
            self.group += _WORDS[word]
        else:
            return False
        self.last, self.end = word, token.end()
        return True

    def _goes_on_with(self, word: str, conjunction: str | None) -> bool:
        ends_tens = not conjunction and _WORDS.get(self.last, 0) >= 20 and _WORDS[word] < 10
        return self.last in SCALES or ends_tens

    def start_range_to(self, end: _Phrase) -> None:
        """As in "2 to 3 million" and "1914–18"."""
        if self.scale == 1:
            self.others.add(self.group * end.scale)
        years = f"{self.first['digits']} {end.first['digits']}"
        if re.fullmatch(r"\d{4} \d\d", years):
            end.others.add(self.group + int(end.group - self.group) % 100)

    def _before(self, group: int | str = 0) -> str:
        start = self.first.start(group)
        return self.text[max(start - 24, 0) : start]

    def mention(self) -> Mention | None:
        written, before = self.text[self.start : self.end].lower(), self._before()
        after, number = self.text[self.end : self.end + 10], self.total + self.group
        if written == "one" and (
            _AS_PRONOUN.search(before + written) or after.startswith(" another")
        ):
            return None
        opens, closes = _IN_A_ROW_OF_CELLS
        are_cells = bool(opens.search(before) or closes.match(after))
        found = Mention(self.start, self.end, {number, *self.others}, self._parts(), are_cells)
        if sign := self.first["sign"]:
            may_be_none = _NOT_A_SIGN.search(before) and not (sign[0] == "−" or after == "")
            found.meanings = {-number, *(found.meanings if may_be_none else ())}
        if re.fullmatch(r"\d+\.\d+", written):
            found.meanings.add(written)  # As a version, which 3.10 is and 3.1 is not.
        if re.fullmatch(r"\d{3}0", written) and re.match(r"['’]?s\b", after):
            found.meanings.add(number % 100)  # The '80s
        if written == "half" or (number == 50 and re.match(r" ?(%|per ?cent)", after)):
            found.meanings.add("half")
        if self.last in _ORDINALS or re.match(r"(st|nd|rd|th)\b", after):
            found.sort = "rank"
        elif self.last in _TIMES or after.startswith(" times"):
            found.sort = "times"
        found.is_doubtful = written in ("one", "half", "first", "second", "third", "once")
        if self.first["digits"] and not sign and (name := _NAME.search(before)):
            found.name, found.is_doubtful = name[0], bool(name["joined"])
            if _is_version(name[0], written, after):
                found.meanings = {written}
        return found

    def _parts(self) -> set[Meaning]:
        parts = re.split("[, /]", written := self.first["digits"] or "")
        if len(parts) == 1 or self.scale > 1 or not re.fullmatch(r"[\d, /]+(\.\d+)?", written):
            return set()
        return set(map(Decimal, parts))
