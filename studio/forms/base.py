"""What forms share: plain labels, text as typed, and rows that can be added and moved."""

import re
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from django import forms
from django.http import QueryDict

from studio.errors import InputError
from studio.forms.widgets import Renderer
from studio.scoring.values import Expected
from studio.text import storable

MAX_ROWS = 500
_ID = re.compile("[0-9]{1,18}")


class Form(forms.Form):
    # The server says what is wrong beside the field, in the same way for every fault.
    use_required_attribute = False
    default_renderer = Renderer()

    def value_of(self, name: str) -> str:
        return str(self.data.get(self.add_prefix(name), ""))

    def require_valid(self) -> None:
        if not self.is_valid():
            raise InputError(*(f"{self[name].label}: {e[0]}" for name, e in self.errors.items()))

    def hide_errors(self) -> None:
        """Work in progress is not scolded until it is submitted."""
        self.errors.clear()


class Text(forms.CharField):
    """Several lines. Browsers send each line break as CRLF, whatever was typed."""

    def __init__(self, rows: int = 2, placeholder: str = "", **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "placeholder": placeholder})
        options.setdefault("required", False)
        super().__init__(widget=widget, **options)

    def to_python(self, value: Any) -> Any:
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def items_in(text: str, split: Callable[[str], list[str]], stored: Sequence[str]) -> list[str]:
    """A stored item that holds the separator stays one item for as long as it is not edited."""
    whole = {pieces: item for item in stored if (pieces := tuple(split(item)))}
    lengths, typed, items, start = sorted(set(map(len, whole))), split(text), [], 0
    # The items "a", "b" and "a, b" cannot be told apart by their pieces.
    if typed == [piece for item in stored for piece in split(item)]:
        return list(stored)
    while start < len(typed):
        runs = (tuple(typed[start : start + length]) for length in reversed(lengths))
        run = next((run for run in runs if run in whole), (typed[start],))
        items.append(whole.get(run, run[0]))
        start += len(run)
    return items


def unless_untouched(typed: str, stored: object) -> str:
    """An input of one line drops the line breaks of what it was given."""
    is_same = isinstance(stored, str) and typed == re.sub("[\r\n]", "", stored)
    return str(stored) if is_same else typed


def as_typed(value: Expected | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "\n".join(value) if isinstance(value, list) else value or ""


def typed(data: QueryDict, name: str) -> str:
    """A short value from an address or a post, safe to put in a query."""
    return storable(str(data.get(name, ""))).strip()[:500]


def id_in(data: QueryDict, name: str) -> int | None:
    return int(text) if _ID.fullmatch(text := typed(data, name)) else None


def ids_in(data: QueryDict, name: str) -> list[int]:
    return [int(text) for text in data.getlist(name) if _ID.fullmatch(text)]


class Rows:
    """Repeated parts of a form. The data lists their ids under `name`, in order."""

    def __init__(self, data: QueryDict, name: str) -> None:
        self.data, self.name = data, name

    @property
    def ids(self) -> list[str]:
        listed = dict.fromkeys(self.data.getlist(self.name)[:MAX_ROWS])
        return [row for row in listed if re.fullmatch(r"[\w-]{1,64}", row)]

    def prefix(self, row: str) -> str:
        return f"{self.name}-{row}"

    def add(self, values: dict[str, Any], row: str = "") -> str:
        row = row or uuid4().hex[:8]
        self.data.appendlist(self.name, row)
        self.fill(row, values)
        return row

    def fill(self, row: str, values: dict[str, Any]) -> None:
        fill(self.data, {f"{self.prefix(row)}-{name}": value for name, value in values.items()})

    def remove(self, row: str) -> None:
        self.data.setlist(self.name, [other for other in self.ids if other != row])

    def place(self, row: str, position: int) -> None:
        ids = [other for other in self.ids if other != row]
        ids.insert(max(position, 0), row)
        self.data.setlist(self.name, ids)


def fill(data: QueryDict, values: dict[str, Any]) -> None:
    """Writes values as a browser would send them."""
    for name, value in values.items():
        if isinstance(value, list | tuple):
            data.setlist(name, [str(item) for item in value])
        else:
            data[name] = "" if value is None or value is False else str(value)


class ExampleForm(Form):
    question = Text(required=True, label="Example question")
    answer = Text(required=True, label="Its answer")
