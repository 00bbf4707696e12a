"""Reads dates without ever consulting the clock or the machine's time zone."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Literal

from dateutil import parser

from studio.scoring.base import UnreadableError
from studio.scoring.typography import fold_typography, list_unwrapped_forms
from studio.text import quoted

MAX_CHARACTERS = 100

# Abbreviations that name several zones, such as IST and AST, are left out and so not parsed.
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "BRT": -3, "WET": 0, "WEST": 1}
_ZONE_HOURS |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "SAST": 2}
_ZONE_HOURS |= {"EAT": 3, "PKT": 5, "WIB": 7, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8}
_ZONE_HOURS |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "UT": 0}
_ZONE_OFFSETS = {name: 3600 * hours for name, hours in _ZONE_HOURS.items()}
_ZONE_OFFSETS |= {"ACST": 34_200, "ACDT": 37_800}
# dateutil takes GMT+2 for two hours behind, as POSIX does, and ignores the offset in "UTC +2".
_NAME_BESIDE_OFFSET = re.compile(
    r"(?:(?<=[\dMm])|(?<=[Mm]\.)),? ?\(?(?![AP]M)(?:[A-Z]{3,4}|Z) ?(?P<offset>[+-]\d[\d:]*+)\)?"
    r"|(?P<offset_first>[+-]\d\d:?\d\d) \(?[A-Z]{3,4}\)?$"
)
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(?:(\d\d?) ?[月월] ?(?:(\d\d?) ?[日일])?)?")
# dateutil takes 79 AD for 1979.
_EARLY_YEAR = re.compile(r"\b(\d{1,3}) ?A\.?D\b\.?|\bA\.?D\.? ?(\d{1,3})\b")
# A part that differs between readings with these two defaults was not written.
_EARLY, _LATE = datetime(2000, 1, 1), datetime(2004, 3, 28, 1)

Precision = Literal["year", "month", "day", "time"]


@dataclass(frozen=True)
class Period:
    """A date as far as it was written: "1928" is the whole of that year."""

    start: datetime
    precision: Precision
    written: str

    @property
    def end(self) -> datetime:
        """The last instant that is covered."""
        if self.precision == "time":
            return self.start
        day = self.start.date()
        if self.precision == "year":
            day = day.replace(month=12)
        if self.precision != "day":
            day = day.replace(day=calendar.monthrange(day.year, day.month)[1])
        return datetime.combine(day, time.max, self.start.tzinfo)

    @property
    def latest(self) -> datetime:
        """The last instant that may be meant, taking a bare day as its midnight."""
        return self.start if self.precision == "day" else self.end


class _FixedCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if year >= 100 or century_specified:
            return year
        return year + (1900 if year >= 69 else 2000)  # as strptime does


_PARSER = parser.parser(_FixedCentury())


@lru_cache(maxsize=4096)
def read_date(text: str, date_format: str | None = None) -> Period:
    written = text.strip(" \t\r\n*`")
    try:
        if len(written) > MAX_CHARACTERS:
            raise ValueError
        start, precision = _by_format(written, date_format) if date_format else _guessed(written)
    except UnreadableError:
        raise
    except ValueError, ArithmeticError:
        due = f"a date in the form {date_format}" if date_format else "a date with a year"
        raise UnreadableError(f"{quoted(text)} is not {due}.") from None
    return Period(start.replace(tzinfo=start.tzinfo or UTC), precision, written)


def _by_format(text: str, date_format: str) -> tuple[datetime, Precision]:
    def has(letters: str) -> bool:
        return any(f"%{letter}" in date_format for letter in letters)

    precision: Precision = "day" if has("djcxuwaA") else "month" if has("mbB") else "year"
    return datetime.strptime(text, date_format), precision


def _guessed(text: str) -> tuple[datetime, Precision]:
    text = fold_typography(list_unwrapped_forms(text)[-1]).replace("−", "-").strip("*` ")
    if ":" in text or re.search(r"(?i)\d ?[ap]\.?m\b", text):  # Or 3 SEP-1928 would be an offset.
        text = _NAME_BESIDE_OFFSET.sub(r" \g<offset>\g<offset_first>", text)
    text = _CJK_DATE.sub(lambda date: "-".join(filter(None, date.groups())) + " ", text)
    era = _EARLY_YEAR.search(text)
    text = _EARLY_YEAR.sub(str(_EARLY.year), text)
    early, late = (_PARSER.parse(text, default=d, tzinfos=_zone) for d in (_EARLY, _LATE))
    if early.year != late.year:
        raise ValueError
    early = early.replace(year=int(era[1] or era[2])) if era else early
    if early.month != late.month:
        return early, "year"
    if early.day != late.day:
        return early, "month"
    return early, "time" if early.hour == late.hour else "day"


def _zone(name: str | None, offset: int | None) -> timezone:
    if offset is None:
        if name and name not in _ZONE_OFFSETS:
            raise UnreadableError(f"The time zone {quoted(name)} is unknown or ambiguous.")
        offset = _ZONE_OFFSETS[name] if name else 0
    return timezone(timedelta(seconds=offset))
