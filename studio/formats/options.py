"""Parses the options of a multiple-choice row, and answers that select several of them."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from studio.formats import cells
from studio.formats.limits import RowError
from studio.scoring.question import lettered
from studio.text import digest, quoted

_TEXT_KEYS = ("text", "content", "option", "choice", "value")
_LABEL_KEYS = ("label", "key", "id", "letter")
_UNPARSED_OBJECT = re.compile(r"""\[?\s*\{\s*["']\w+["']\s*:|array\(""")
_NUMPY_NUMBERS = re.compile(r"\[\s*((?:-?[\d.]+\s+)+-?[\d.]+)\s*\]")
_SELECTION_SEPARATOR = re.compile(r"\s*(?:,?\s+and\s+|[,;|&\s])\s*")


def parse_options(values: Sequence[object], is_verbatim: bool) -> tuple[list[str], list[str]]:
    """Return the options and their labels, from one cell that lists them or from one cell each."""
    if len(values) > 1:
        options, labels = [cells.as_text(value, "option") for value in values], list[str]()
    else:
        options, labels = _parse_option_list(cells.unpacked(values[0]))
    # A blank between two options stays, or the letters after it would shift.
    while options and not options[-1].strip() and not is_verbatim:
        options.pop()
    return options, labels


def _parse_option_list(value: object) -> tuple[list[str], list[str]]:
    if isinstance(value, dict):
        if key := _find_key(value, _TEXT_KEYS):
            labels = value.get(_find_key(value, _LABEL_KEYS))
            return cells.split(value[key], "option"), cells.split(labels or [], "option label")
        return cells.split([value[key] for key in sorted(value)], "option"), []
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        texts = [item.get(_find_key(item, _TEXT_KEYS), item) for item in value]
        labels = [item.get(_find_key(item, _LABEL_KEYS)) for item in value]
        return cells.split(texts, "option"), cells.split(labels, "option label")
    if isinstance(value, str) and _UNPARSED_OBJECT.match(value):
        raise RowError(f"The options {quoted(value)} are not valid JSON or a Python literal.")
    if isinstance(value, str) and (numbers := _NUMPY_NUMBERS.fullmatch(value)):
        return numbers[1].split(), []
    return cells.split(value, "option"), []


def _find_key(value: dict[str, object], candidates: Sequence[str]) -> str:
    return next((key for key in value if key.lower() in candidates), "")


def shuffle_options(seed: str, answer: str, distractors: Sequence[str]) -> list[str]:
    """Order the options by a hash of `seed` and their text, so that position reveals nothing."""
    options = dict.fromkeys(filter(None, (text.strip() for text in (answer, *distractors))))
    return sorted(options, key=lambda option: digest(cells.canonicalize_text(f"{seed} {option}")))


def parse_selection(answers: Sequence[str], options: Sequence[str]) -> list[str]:
    """Return the items of `answers` if they select several of `options`, or else an empty list."""
    items, texts = [answer.strip() for answer in answers], {text.strip() for text in options}
    letters = lettered(options).keys()
    if len(items) == 1:
        if items[0].casefold() in map(str.casefold, texts):
            return []
        is_letter_run = letters >= set(items[0]) and list(items[0]) == sorted(set(items[0]))
        items = list(items[0]) if is_letter_run else _SELECTION_SEPARATOR.split(items[0])
        texts = set()
    elif all(item.isdecimal() for item in items):
        texts = set(items)
    items = list(dict.fromkeys(items))
    is_selection = texts >= set(items) or letters >= {item.upper() for item in items}
    return items if len(items) > 1 and is_selection else []


def label_to_letter(answer: str, labels: Sequence[str]) -> str:
    """Map a file's own option label, such as ARC's "1" to "4", to the option's letter."""
    return dict(zip(labels, ascii_uppercase, strict=False)).get(answer, answer)
