"""Forms for stored values that have no version history."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from pydantic import TypeAdapter, ValidationError

from studio.forms.base import Form, fill
from studio.text import digest

_INPUT_NAME = "base_values"
_BASE_VALUES = TypeAdapter(dict[str, str | list[str]])


class SettingsForm(Form):
    """Changes only the values that its user edited, however stale the page is.

    `initial` holds the stored values, and the template must render `render_base_input`.
    """

    # The fields that the user did not edit, and that were saved after the page was rendered.
    stale_field_names: frozenset[str] = frozenset()

    # For each field that both sides changed differently: its base value.
    _conflicts: Mapping[str, str | list[str]] = {}

    def render_base_input(self) -> str:
        """Render the base values, and a choice for each conflict. A conflict keeps its base."""
        stored = dict(self._get_stored_values())
        conflicts = [
            (self[name].label, stored[name], _hash_conflict(name, stored[name]))
            for name in self._conflicts
        ]
        context = {"base_values": json.dumps({**stored, **self._conflicts}), "conflicts": conflicts}
        return render_to_string("parts/base_values.html", context)

    def full_clean(self) -> None:
        if self.is_bound:
            self._merge_stored_values()
        super().full_clean()
        for name in self._conflicts:
            self.add_error(name, "Someone else has changed this too. Nothing is saved.")

    def _get_stored_values(self) -> list[tuple[str, str | list[str]]]:
        return [
            (name, _format_value(value))
            for name, value in self.initial.items()
            if name in self.fields
        ]

    def _merge_stored_values(self) -> None:
        """Replace each value in `data` that equals its base value with the stored value."""
        try:
            base_values = _BASE_VALUES.validate_json(self.data.get(_INPUT_NAME, "{}"))
        except ValidationError:
            return
        merged = QueryDict(mutable=True)
        merged.update(self.data)
        for name, stored in self._get_stored_values():
            base, field = base_values.get(name, stored), self[name]
            if base == stored:
                continue
            if isinstance(stored, list):
                base_items, submitted_items = set(base), set(field.data)
                added, removed = submitted_items - base_items, base_items - submitted_items
                fill(merged, {name: sorted((set(stored) | added) - removed)})
            elif not _is_edited(field, base):
                merged[name] = stored
                self.stale_field_names |= {name}
            elif _is_edited(field, stored) and _hash_conflict(name, stored) not in merged.getlist(
                "replace_value"
            ):
                self._conflicts = {**self._conflicts, name: base}
        self.data = merged


def _hash_conflict(name: str, stored: object) -> str:
    """Include the value, so that a choice never replaces one that was not shown."""
    return digest([name, stored])


def _format_value(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return [str(item) for item in value]
    return "" if value is None or value is False else str(value)


def _is_edited(field: forms.BoundField, base: str | list[str]) -> bool:
    try:
        return field.field.has_changed(field.field.to_python(base), field.data)
    except forms.ValidationError:
        return True
