"""Parses an answer that selects several options, such as "B and C"."""

import re
from collections.abc import Mapping
from contextlib import suppress

from studio.scoring.base import UnreadableError
from studio.scoring.choices import read_choice

_SEPARATOR = re.compile(r"(?:^|\s)and\s|[&+|]")
_LETTER_RUN = re.compile(r"\W*((?:[A-Z]\W*)+)")


def parse_selected_choices(items: list[str], choices: Mapping[str, str]) -> list[str]:
    """Return the labels in `choices` that `items` name. Raise UnreadableError for anything else."""
    return [label for item in items for label in _parse_item(item, choices)]


def _parse_item(item: str, choices: Mapping[str, str]) -> list[str]:
    if item not in choices.values() and _LETTER_RUN.fullmatch(item):
        letters = re.findall("[A-Z]", item)
        if choices.keys() >= set(letters):
            return letters
    parts = [part.strip() for part in _SEPARATOR.split(item) if part.strip()]
    if item not in choices.values() and parts and parts != [item]:
        with suppress(UnreadableError):
            return [read_choice(part, choices) for part in parts]
    return [read_choice(item, choices)]
