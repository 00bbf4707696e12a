"""What a cell holds, be it text from a spreadsheet or a value from JSON."""

import json
from collections import Counter
from typing import Any, TypeGuard

from studio.formats.limits import MAX_CELL_CHARACTERS, MAX_NESTING, RowError
from studio.formats.python_literals import parse_python_literal
from studio.scoring.normalizers import normalize
from studio.text import quoted, storable

TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep."
TOO_LONG = "A cell holds more than 1 MB."


def _integer(typed: str) -> int | str:
    return int(typed) if len(typed) < 19 and typed != "-0" else typed


def _fraction(typed: str) -> float | str:
    return number if repr(number := float(typed)) == typed else typed


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RowError(f"The key {quoted(key)} is there twice.")
    return result


# A number stays one only if it would be written back as typed, which 1.10 would not.
_DECODER = json.JSONDecoder(
    parse_int=_integer, parse_float=_fraction, parse_constant=str, object_pairs_hook=_object
)
_PLAIN_DECODER = json.JSONDecoder(
    parse_int=lambda typed: int(typed) if len(typed) < 19 else float(typed),
    object_pairs_hook=_object,
)


def parse_json(text: str, as_typed: bool = True) -> Any:
    try:
        value = (_DECODER if as_typed else _PLAIN_DECODER).decode(text)
    except json.JSONDecodeError as error:
        if (
            sum(text.count(a, 0, error.pos) - text.count(b, 0, error.pos) for a, b in ("[]", "{}"))
            > MAX_NESTING
        ):
            raise RowError(TOO_DEEP) from None
        cause = error.msg.removesuffix(" at")
        place = f"line {error.lineno}, " * (error.lineno > 1) + f"character {error.colno}"
        raise RowError(f"This is not valid JSON: {cause} at {place}.") from None
    except RecursionError:
        raise RowError(TOO_DEEP) from None
    brackets = text.count("{") + text.count("[")
    if "\\u" in text or brackets > MAX_NESTING or len(text) > MAX_CELL_CHARACTERS:
        check_value(value)
    return value


def check_value(value: object, depth: int = 1) -> None:
    if isinstance(value, str):
        if len(value) > MAX_CELL_CHARACTERS:
            raise RowError(TOO_LONG)
        if storable(value) != value:
            raise RowError("The text holds a NUL character or half of a surrogate pair.")
    elif isinstance(value, list | dict):
        if depth > MAX_NESTING:
            raise RowError(TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check_value(part, depth + 1)


def unpacked(cell: object) -> Any:
    """The list or object that a cell spells out, as JSON or as pandas does. Else the cell."""
    if not isinstance(cell, str) or not cell.startswith(("[", "{", "array(", "('")):
        return cell
    try:
        return parse_json(cell)
    except RowError:
        return parse_python_literal(cell) or cell


def unpacked_texts(cell: object) -> object:
    """The list of texts that a cell spells out. Else the cell, for prose may start with "[1]"."""
    if isinstance(cell, str) and not cell.startswith(("[", "array(")):
        return cell
    return listing if is_text_list(listing := unpacked(cell)) else cell


def is_text_list(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def canonicalize_text(text: str) -> str:
    """Return `text` without what editors change unasked: spacing and the form of accents.

    Derived ids and option orders hash the result, so it must stay the same in every release.
    """
    return " ".join(normalize(text, ()).split())


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def as_text(cell: object, what: str) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict):
        raise RowError(f"The {what} is not text: {quoted(cell)}. Name a part of it by dotted path.")
    return "" if cell is None else str(cell).lower()  # JSON writes true, where Python has True.


def as_text_or_json(cell: object) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return as_text(cell, "cell")


def as_texts(cell: object, what: str) -> list[str]:
    """The items of a JSON list, or the whole cell. Blank ones are left out."""
    if isinstance(cell, list):
        return [text for item in cell if (text := as_text(item, what)).strip()]
    return [text] if (text := as_text(cell, what)).strip() else []


def split(cell: object, what: str, separators: str = "\n|;") -> list[str]:
    """The items of a list, however a single cell holds them."""
    cell = unpacked(cell)
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):  # As SQuAD's answers are.
        cell = cell["text"]
    if isinstance(cell, str):
        separator = next((mark for mark in separators if mark in cell.strip()), "\n")
        return [item.strip() for item in cell.split(separator)]
    return [as_text(item, what) for item in (cell if isinstance(cell, list) else [cell])]
