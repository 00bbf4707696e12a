"""One trait, for a benchmark's rubric or for one question."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from studio.errors import problems_by_name
from studio.forms.base import Form, Rows, Text, lines
from studio.scoring.starter_traits import starter_traits
from studio.scoring.traits import KINDS, MAX_TRAITS, NotRun, Trait
from studio.text import quoted

ROWS = "trait"
_DIRECTIONS = {"higher": True, "lower": False, "neither": None}
_DIRECTION_LABELS = {
    "yes_no": ("Yes", "No"),
    "regex": ("Yes", "No"),
    "classes": ("Later classes", "Earlier classes"),
}
_PART_TYPES = {"yes/no": "boolean", "number": "number", "text": "text", "list": "list"}
_LEVEL = re.compile(r"([-+]?[0-9]+)(?:\s*(?::|[-–—=.)](?!\d))\s*(.*))?")
_PART = re.compile(r"([^(]+)\((.+?)\)\s*(?::(.*))?")


def _pair(line: str, first: str) -> dict[str, str]:
    name, _, meaning = line.partition(":")
    return {first: name.strip(), "meaning": meaning.strip()}


def _parse_level(line: str) -> dict[str, str]:
    if not (match := _LEVEL.fullmatch(line)):
        raise forms.ValidationError(
            f"Write {quoted(line)} as a whole number and its meaning, such as “1: Muddled”."
        )
    return {"score": match[1], "meaning": match[2] or ""}


def _part(line: str) -> dict[str, Any]:
    found = _PART.fullmatch(line)
    kind = _PART_TYPES.get(found[2].strip().lower(), "choice") if found else ""
    if not found or (kind == "choice" and "|" not in found[2]):
        raise forms.ValidationError(f"{quoted(line)} needs its type in brackets after its name.")
    choices = found[2].split("|") if kind == "choice" else []
    parts = {"name": found[1], "type": kind, "description": (found[3] or "").strip()}
    return parts | {"choices": choices}


def _part_line(part: dict[str, Any]) -> str:
    names = {kind: name for name, kind in _PART_TYPES.items()}
    kind = names.get(part["type"]) or " | ".join(part["choices"])
    return f"{part['name']} ({kind}): {part['description']}"


# For each setting that is typed an item to a line: how a line is read, and how it is written.
_LINES: dict[str, tuple[Callable[[str], Any], Callable[[Any], str]]] = {
    "levels": (_parse_level, "{0[score]}: {0[meaning]}".format),
    "classes": (lambda line: _pair(line, "name"), "{0[name]}: {0[meaning]}".format),
    "parts": (_part, _part_line),
    "wanted": (str, str),
    "unwanted": (str, str),
}


def _inputs(kind: str) -> dict[str, forms.Field]:
    def listing(label: str, placeholder: str, help_text: str) -> Text:
        return Text(3, placeholder, label=label, help_text=help_text)

    match kind:
        case "score":
            return {
                "min": forms.IntegerField(label="Lowest"),
                "max": forms.IntegerField(label="Highest"),
                "levels": listing(
                    "Levels", "1: Muddled\n5: Clear", "One per line, for any scores."
                ),
            }
        case "classes":
            example = "calm: Plain wording\nalarming: Written to frighten"
            return {"classes": listing("Classes", example, "One per line, in order.")}
        case "structured":
            example = "warnings (number): How many it gives"
            types = "The type is yes/no, number, text, list, or choices such as low | high."
            return {"parts": listing("Parts", example, f"One per line. {types}")}
        case "checklist":
            others = "With none here, any other point counts against precision."
            return {
                "wanted": listing("Points it should make", "", "One per line."),
                "unwanted": listing("Points it should not make", "", others),
            }
        case "regex":
            return {
                "pattern": forms.CharField(strip=False, widget=forms.TextInput({"class": "code"})),
                "case_sensitive": forms.BooleanField(required=False, label="Case counts"),
                "invert": forms.BooleanField(required=False, label="Yes when it is absent"),
            }
    return {}


def values_of(trait: Trait) -> dict[str, Any]:
    values = trait.model_dump()
    for name in values.keys() & _LINES.keys():
        values[name] = "\n".join(map(_LINES[name][1], values[name]))
    better = next(word for word, value in _DIRECTIONS.items() if value is trait.higher_is_better)
    return values | {"higher_is_better": better}


class TraitCard(Form):
    """`before` is the trait as stored. What is not touched stays as it is there."""

    name = forms.CharField(max_length=100, label="Name")
    kind = forms.ChoiceField(choices=[(kind, cls.label) for kind, cls in KINDS.items()])
    description = Text(label="What it measures")
    subject = Text(
        rows=1,
        label="Only when this comes up",
        help_text="A judge decides. Other responses are left out of its figures.",
    )
    sees_reference = forms.BooleanField(required=False, label="Show the judge the reference answer")

    def __init__(self, data: QueryDict, row: str, before: Trait | None) -> None:
        super().__init__(data, prefix=f"{ROWS}-{row}")
        self.row, self.before = row, before
        self.trait: Trait | None = None
        kind = self.value_of("kind")
        # Such a trait comes only from a checkpoint, and has no other kind.
        self.is_not_run = kind == "not_run" and bool(self.value_of("kept"))
        self.why = self.value_of("why")
        if self.is_not_run:
            self.fields["kind"] = forms.ChoiceField(choices=[(kind, NotRun.label)])
        higher, lower = _DIRECTION_LABELS.get(kind, ("Higher", "Lower"))
        self.fields["higher_is_better"] = forms.ChoiceField(
            choices=list(zip(_DIRECTIONS, (higher, lower, "Neither"), strict=True)), label="Better"
        )
        self._own = _inputs(kind)
        self.fields |= self._own
        for name, value in (("min", "1"), ("max", "5")) if kind == "score" else ():
            data.setdefault(self.add_prefix(name), value)

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self._own]

    def hidden_texts(self) -> list[tuple[str, str]]:
        """What was typed for another kind, so that it is there when that kind returns."""
        settings = (*_LINES, "min", "max", "pattern", "case_sensitive", "invert", "kept", "why")
        names = [name for name in settings if name not in self.fields]
        return [(self.add_prefix(name), text) for name in names if (text := self.value_of(name))]

    def clean(self) -> None:
        if self.errors:
            return
        values, kind = dict(self.cleaned_data), self.cleaned_data["kind"]
        values["higher_is_better"] = _DIRECTIONS[values["higher_is_better"]]
        shown = values_of(self.before) if self.before and self.before.kind == kind else {}
        for name in values.keys() & {*_LINES, "description", "subject"}:
            if name in shown and values[name] == self.fields[name].to_python(shown[name]):
                values[name] = getattr(self.before, name)
            elif name in _LINES:
                try:
                    values[name] = list(map(_LINES[name][0], lines(values[name])))
                except forms.ValidationError as error:
                    raise forms.ValidationError({name: error}) from None
        values |= {"kept": self.value_of("kept")} | ({"why": self.why} if self.is_not_run else {})
        try:
            self.trait = KINDS.get(kind, NotRun).model_validate(values)
        except ValidationError as error:
            name, message = problems_by_name(error)[0]
            self.add_error(name if name in self.fields else None, message)


class TraitCards:
    """`taken` are traits, kept elsewhere, whose names these must not have."""

    def __init__(self, data: QueryDict, stored: Sequence[Trait], taken: Iterable[Trait] = ()):
        before = {str(number): trait for number, trait in enumerate(stored)}
        rows = Rows(data, ROWS).ids[:MAX_TRAITS]
        self.cards = [TraitCard(data, row, before.get(row)) for row in rows]
        names = {trait.name.casefold(): "The benchmark's rubric has" for trait in taken}
        for card in self.cards:
            if card.is_valid() and (name := card.cleaned_data["name"].casefold()) in names:
                card.add_error("name", f"{names[name]} a trait of this name.")
            elif card.is_valid():
                names[name] = "There is already"
        self.traits = tuple(card.trait for card in self.cards if card.trait and not card.errors)
        self.kinds = {kind: cls.label for kind, cls in KINDS.items()}
        self.starters = [name for name in starter_traits() if name.casefold() not in names]

    def is_valid(self) -> bool:
        return len(self.traits) == len(self.cards)


def write(data: QueryDict, traits: Sequence[Trait]) -> None:
    for number, trait in enumerate(traits):
        Rows(data, ROWS).add(values_of(trait), str(number))


def apply(data: QueryDict, action: str) -> str:
    """Changes the data as a button asks, and gives the row of any trait that it added."""
    verb, _, subject = action.partition(":")
    rows = Rows(data, ROWS)
    if verb == "remove-trait":
        rows.remove(subject)
    elif verb == "raise-trait" and subject in rows.ids:
        rows.place(subject, rows.ids.index(subject) - 1)
    elif verb == "add-trait" and len(rows.ids) < MAX_TRAITS:
        if starter := starter_traits().get(subject):
            return rows.add(values_of(starter))
        taken = {data.get(f"{rows.prefix(row)}-name") for row in rows.ids}
        name = next(name for n in count(1) if (name := f"Trait {n}") not in taken)
        better = "neither" if subject == "structured" else "higher"
        return rows.add({"name": name, "kind": subject, "higher_is_better": better})
    return ""
