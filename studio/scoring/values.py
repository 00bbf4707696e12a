"""The types that a field can have, and how loose input becomes a value of each."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from studio.scoring.base import UnreadableError
from studio.scoring.choices import read_choice
from studio.scoring.numbers import Quantity, parse_quantity, read_number, write_number
from studio.scoring.typography import fold_typography, list_unwrapped_forms
from studio.text import quoted

ValueType = Literal["boolean", "text", "number", "integer", "date", "choice", "list", "number_list"]
Value = bool | str | Decimal | list[str]
# An expected value is stored as it was typed: "1.10" stays "1.10".
Expected = bool | str | list[str]

TYPE_LABELS: dict[ValueType, str] = {
    "boolean": "Yes/no fact",
    "text": "Name or phrase",
    "number": "Number",
    "integer": "Whole number",
    "date": "Date",
    "choice": "One of several choices",
    "list": "List",
    "number_list": "List of numbers",
}

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_value(
    raw: object, value_type: ValueType, choices: Mapping[str, str], decimal_comma: bool = False
) -> Value:
    match value_type:
        case "boolean":
            return read_boolean(raw)
        case "number" | "integer":
            return parse_quantity(raw, decimal_comma).number
        case "choice":
            return read_choice(read_text(raw), choices)
        case "list":
            return read_list(raw)
        case "number_list":
            return [write_number(item.number) for item in parse_quantities(raw, decimal_comma)]
    return read_text(raw)


def parse_quantities(raw: object, decimal_comma: bool) -> list[Quantity]:
    """Parse a list of numbers. With `decimal_comma`, only a comma and a space separate items."""
    if decimal_comma and isinstance(raw, str):
        raw = raw.replace(", ", ";") + ";"
    return [
        parse_quantity(item, decimal_comma)
        for item in (raw if isinstance(raw, list | tuple) else read_list(raw))
    ]


def read_text(raw: object) -> str:
    if isinstance(raw, str):
        return raw
    if isinstance(raw, bool):
        return str(raw)
    if isinstance(raw, int | float | Decimal):
        return write_number(read_number(raw))
    raise UnreadableError(f"{quoted(raw)} is not a single piece of text.")


def read_boolean(raw: object) -> bool:
    try:
        return _BOOLEANS[
            fold_typography(list_unwrapped_forms(read_text(raw))[-1]).strip(" \t\r\n.,*").lower()
        ]
    except KeyError, UnreadableError:
        raise UnreadableError(f"{quoted(raw)} is neither yes nor no.") from None


def read_list(raw: object) -> list[str]:
    if isinstance(raw, list | tuple):
        return [read_text(item) for item in raw]
    text = read_text(raw)
    separator = next((mark for mark in "\n;；,，、" if mark in text.strip()), ",")
    return [item.strip() for item in text.split(separator) if item.strip()]


def as_stored(value: object) -> Expected:
    """Any JSON-like value in the form that questions and results store."""
    if isinstance(value, list | tuple):
        return read_list(value)
    return value if isinstance(value, bool) else read_text(value)
