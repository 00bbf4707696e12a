"""Checks on dates. A partial answer never matches a full date; a partial bound covers a period."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from studio.scoring.checks.base import Check
from studio.scoring.dates import Period, read_date
from studio.scoring.values import Value, read_text
from studio.text import counted, quoted


def _valid_format(date_format: str) -> str:
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(date_format), date_format)
    except ValueError, re.error:
        raise ValueError(f"{quoted(date_format)} is not a date format like %d/%m/%Y.") from None
    return date_format


DateFormat = Annotated[str, AfterValidator(_valid_format)]
Bound = Annotated[str, AfterValidator(lambda text: read_date(text).written)]


def _spelled(period: Period) -> str:
    """Unambiguous wording, so that a curator sees how 03/04/2001 was understood."""
    start = period.start
    return {
        "year": f"{start.year}",
        "month": f"{start:%B} {start.year}",
        "day": f"{start.day} {start:%B} {start.year}",
        "time": f"{start.day} {start:%B} {start.year}, {start:%H:%M %Z}",
    }[period.precision]


class _Date(Check):
    types = ("date",)

    def operand(self, value: Value) -> Period:
        return read_date(read_text(value))


class DateMatch(_Date):
    kind: Literal["DateMatch"] = "DateMatch"
    label = "Is the same date"

    format: DateFormat | None = Field(None, title="Fixed format, such as %d/%m/%Y")

    def operand(self, value: Value) -> Period:
        return read_date(read_text(value), self.format)

    def passes(self, value: Period, expected: Period) -> bool:
        return (
            expected.start.date() <= value.start.date() and value.end.date() <= expected.end.date()
        )

    def accepts(self, expected: Period) -> str:
        if expected.precision in ("year", "month"):
            return f"any date in {_spelled(expected)}"
        return f"the date {_spelled(expected).partition(',')[0]}"


class DateTolerance(_Date):
    kind: Literal["DateTolerance"] = "DateTolerance"
    label = "Is close to a date"

    tolerance: int = Field(ge=0, le=10**8, title="Allowed difference")
    unit: Literal["days", "hours", "minutes"] = Field("days", title="Unit")

    def passes(self, value: Period, expected: Period) -> bool:
        gap = max(expected.start - value.start, value.latest - expected.latest)
        return gap <= timedelta(**{self.unit: self.tolerance})

    def accepts(self, expected: Period) -> str:
        return f"a date within {counted(self.tolerance, self.unit[:-1])} of {_spelled(expected)}"


class DateRange(_Date):
    kind: Literal["DateRange"] = "DateRange"
    label = "Is between two dates"
    expects = "none"

    min: Bound | None = Field(None, title="Earliest")
    max: Bound | None = Field(None, title="Latest")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min and self.max and read_date(self.min).start > read_date(self.max).end:
            raise ValueError("The earliest date is after the latest.")
        return self

    def passes(self, value: Period, expected: None) -> bool:
        return (not self.min or value.start >= read_date(self.min).start) and (
            not self.max or value.latest <= read_date(self.max).end
        )

    def accepts(self, expected: None) -> str:
        start = f" from {_spelled(read_date(self.min))}" if self.min else ""
        end = f" up to and including {_spelled(read_date(self.max))}" if self.max else ""
        return f"any date{start}{end}"
