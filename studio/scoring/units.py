"""The unit that stands beside a number, and whether two units can be the same one."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
lazy from importlib.resources import files

import regex

# The symbols that one word can stand for: "pounds" is GBP or lb.
type Meanings = frozenset[str]

_WORD = regex.compile(r"[\p{L}\p{M}]+(?:\^-?\d)?|[\p{Sc}%‰°/]")
_CURRENCY_SIGN = regex.compile(r"\p{Sc}")
_PREFIXES = {"G": "giga", "M": "mega", "k": "kilo", "d": "deci", "c": "centi", "m": "milli"}
_PREFIXES |= {"μ": "micro", "u": "micro", "n": "nano", "p": "pico", "": ""}
# Of symbols that differ only in case, a miscased word stands for the one that is listed last.
_PREFIXED_UNITS = {"M": "molar", "m": "meter metre", "g": "gram gramme", "L": "liter litre"}
_PREFIXED_UNITS |= {"s": "second", "mol": "mole", "J": "joule", "W": "watt", "V": "volt"}
_PREFIXED_UNITS |= {"A": "amp ampere", "Hz": "hertz", "Pa": "pascal", "N": "newton"}
_PREFIXED_UNITS |= {"cal": "calorie", "eV": "electronvolt", "Da": "dalton", "Ω": "ohm"}
_PREFIXED_UNITS |= {"b": "bit", "B": "byte", "Gy": "", "Sv": "sievert", "Eq": "", "Wh": ""}
_OTHER_UNITS = {
    "USD": "$ dollar buck доллар доллара долларов dólar dólares 美元 ドル 달러 "
    "dolar dolary dolarów dollari دولار डॉलर",
    "CAD": "$ dollar",
    "AUD": "$ dollar",
    "BRL": "$ reais",
    "MXN": "$ peso",
    "EUR": "€ euro евро 欧元 ユーロ",
    "GBP": "£ pound sterling",
    "JPY": "¥ yen 円",
    "CNY": "¥ yuan RMB 元",
    "INR": "₹ rupee Rs",
    "RUB": "₽ ruble rouble руб рубль рубля рублей",
    "KRW": "₩ won 원",
    "CHF": "franc",
    "cent": "¢ ct penny pence",
    "%": "percent pct percentage prozent pourcent porciento процент процента процентов "
    "百分点 个百分点",
    "‰": "permille",
    "degree": "° deg 度",
    "C": "° deg degree celsius centigrade",
    "F": "° deg degree fahrenheit",
    "K": "kelvin",
    "rad": "radian",
    "μg": "mcg",
    "kg": "kilo kgs",
    "t": "ton tonne",
    "lb": "lbs pound",
    "oz": "ounce",
    "mL": "cc",
    "gal": "gallon",
    "in": "inch inches",
    "ft": "foot feet",
    "yd": "yard",
    "mi": "mile milla milha meilen miglia миля мили миль 英里 マイル",
    "nmi": "",
    "ly": "",
    "floz": "",
    # Their first character is also the scale word for a thousand.
    "km": "千米",
    "kW": "千瓦",
    "kWh": "千瓦时",
    "kcal": "千卡",
    "kJ": "千焦",
    "s": "sec",
    "min": "minute mins",
    "h": "hr hrs hour",
    "day": "d",
    "week": "wk",
    "month": "mo",
    "year": "y yr yrs",
    "millennium": "millennia",
    "IU": "",
    "mmHg": "",
}
_ABBREVIATIONS = {"mph": "mi / h", "kph": "km / h", "kmh": "km / h"}
# Names in which the first word selects another unit than the last word alone.
_COMPOUND_NAMES = {"us dollar": "USD", "canadian dollar": "CAD", "australian dollar": "AUD"}
_COMPOUND_NAMES |= {"fluid ounce": "floz", "fl oz": "floz", "light year": "ly"}
_COMPOUND_NAMES |= {"nautical mile": "nmi"}
_COMPOUND_NAME = regex.compile(rf"(?ai)\b({'|'.join(_COMPOUND_NAMES)})s?\b")
_DOLLAR_SIGNS = {"US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "R$": "BRL"}
_POWERS = {"square": "^2", "sq": "^2", "cubic": "^3"}
_DIVIDERS = {"/", "per", "a", "an", "each", "every", "par", "por", "pro"}
_FILLERS = {"of", "the", "in", "at", "on", "for", "all", "total", "altogether", "overall", "old"}
_FILLERS |= {"left", "remaining", "exactly", "only", "de"}
_CURRENCIES = {"USD", "CAD", "AUD", "BRL", "MXN", "EUR", "GBP", "JPY", "CNY", "INR", "RUB", "KRW"}
_CURRENCIES |= {"CHF", "cent"}
_IRREGULAR_PLURALS = {"people": "person", "children": "child", "men": "man", "women": "woman"}
_CALENDAR_PERIODS = {"day", "week", "month", "year"}


@dataclass(frozen=True, slots=True)
class Unit:
    text: str
    numerator: tuple[Meanings, ...] = ()
    denominator: tuple[Meanings, ...] = ()
    # What is counted, if no known unit is named: "apple" in "5 apples".
    nouns: frozenset[str] = frozenset()

    def conflicts_with(self, other: Unit) -> bool:
        if not (self.numerator or other.numerator):
            return not (self.nouns <= other.nouns or other.nouns <= self.nouns)
        if not _are_equivalent(self.numerator, other.numerator):
            return True
        if self.denominator and other.denominator:
            return not _are_equivalent(self.denominator, other.denominator)
        # "$8 per hour" and "5 mg a day" repeat the question's period. "5 mg/kg" is another unit.
        is_money = any(meanings & _CURRENCIES for meanings in self.numerator)
        divisors = self.denominator or other.denominator
        return not is_money and not all(meanings & _CALENDAR_PERIODS for meanings in divisors)


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def split_currency(text: str) -> list[str]:
    """Return the currency before a number as at most one word: "C$" is "CAD", "HK$" is "$"."""
    return split_words(_DOLLAR_SIGNS.get(text, text))[-1:]


def is_currency(word: str) -> bool:
    return bool(_CURRENCY_SIGN.fullmatch(word) or get_meanings(word) & _CURRENCIES)


def is_connective(word: str) -> bool:
    """Return whether `word` joins or pads the names of units without being one."""
    return (word := word.casefold()) in _DIVIDERS or word in _FILLERS or word in _POWERS


def get_meanings(word: str) -> Meanings:
    """Return the symbols that `word` can stand for. The set is empty if it is no known unit."""
    if word.casefold() in _ABBREVIATIONS:
        return frozenset([word.casefold()])
    name, caret, power = word.partition("^")
    exact, folded = _build_unit_tables()
    meanings = exact.get(name) or folded.get(name.casefold(), frozenset())
    if not meanings and _CURRENCY_SIGN.fullmatch(name):
        return frozenset([name])
    return frozenset(f"{symbol}^{power}" for symbol in meanings) if caret else meanings


def take_unit_words(words: list[str]) -> list[str]:
    """Return the known units at the start of `words`, which go on as prose."""
    count, words = 0, _replace_compound_names(words)
    for index, word in enumerate(words):
        if word.casefold() in ("/", "per", *_POWERS):
            continue
        if is_connective(word) or not get_meanings(word):
            break
        count = index + 1
    return words[:count]


def parse_unit(words: list[str]) -> Unit | None:
    """Return the unit that `words` name, or None if they name none."""
    text = " ".join(words).replace(" / ", "/").replace("° ", "°")
    words = _replace_compound_names(words)
    words = " ".join(_ABBREVIATIONS.get(word.casefold(), word) for word in words).split()
    numerator: list[Meanings] = []
    denominator: list[Meanings] = []
    nouns, side, power = set(), numerator, ""
    for index, word in enumerate(words):
        is_inch = word == "in" and words[index + 1 : index + 2] in ([], ["/"])
        if word.casefold() in _DIVIDERS and word != "A":
            side = denominator
        elif word.casefold() in _POWERS:
            power = _POWERS[word.casefold()]
        elif word == "US" or (word.casefold() in _FILLERS and not is_inch):
            continue
        elif meanings := get_meanings(word.removesuffix("^-1").replace("^-", "^") + power):
            _add_meanings(denominator if "^-" in word else side, meanings)
            power = ""
        elif side is numerator:
            nouns.add(_get_stem(word))
    if not (numerator or nouns):
        return None
    return Unit(text, tuple(numerator), tuple(denominator), frozenset(nouns))


def load_word_table(file_name: str) -> dict[str, set[str]]:
    """Return each word's values, from a file whose lines hold a value and then its words."""
    table = defaultdict(set)
    for line in files(__package__).joinpath(file_name).read_text("utf-8").splitlines()[1:]:
        value, *words = line.split(" ")
        for word in words:
            table[word].add(value)
    return table


def _replace_compound_names(words: list[str]) -> list[str]:
    text = _COMPOUND_NAME.sub(lambda name: _COMPOUND_NAMES[name[1].lower()], " ".join(words))
    return text.split()


def _add_meanings(side: list[Meanings], meanings: Meanings) -> None:
    """Narrow the previous unit if `meanings` overlaps it, as in "degrees Celsius" and "$8 CAD"."""
    if side and side[-1] & meanings:
        side[-1] &= meanings
    else:
        side.append(meanings)


def _are_equivalent(first: tuple[Meanings, ...], second: tuple[Meanings, ...]) -> bool:
    return len(first) == len(second) and all(any(a & b for b in second) for a in first)


def _get_stem(noun: str) -> str:
    """Return a form that an English singular and its plural share."""
    noun = _IRREGULAR_PLURALS.get(noun.casefold(), noun.casefold())
    return regex.sub(r"(?<=\p{L}{2})(?:ies|y|ie|es|e|s)$", "", noun)


@cache
def _build_unit_tables() -> tuple[dict[str, Meanings], dict[str, Meanings]]:
    """Return the meanings of words as written, and of casefolded words."""
    exact: dict[str, set[str]] = defaultdict(set)
    for base, names in _PREFIXED_UNITS.items():
        for prefix, prefix_name in _PREFIXES.items():
            symbol = prefix.replace("u", "μ") + base
            exact[prefix + base].add(symbol)
            for name in names.split():
                exact[prefix_name + name].add(symbol)
    for symbol, names in _OTHER_UNITS.items():
        for name in (symbol, *names.split()):
            exact[name].add(symbol)
    for name in [name for name in exact if len(name) > 2 and name.islower()]:
        exact.setdefault(f"{name}s", exact[name])
    english = {name: frozenset(symbols) for name, symbols in exact.items()}
    translated = {
        name: frozenset().union(*(english[symbol] for symbol in symbols))
        for name, symbols in load_word_table("unit_names.txt").items()
    }
    return english, translated | {name.casefold(): value for name, value in english.items()}
