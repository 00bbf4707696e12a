"""Stored values side by side, with labels: the differences between versions, and conflicts."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.http import QueryDict

from studio.merge.documents import SIDES, Document, MergeConflictError, dump_question, dump_rubric
from studio.merge.three_way import MISSING, Path, compare_documents
from studio.scoring.question import QuestionContent
from studio.scoring.rules import Rule, rule_sentence
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric

Version = tuple[QuestionContent, TemplateContent | None]

CHOICE_PREFIX = "choice-"
# A stored name that is not here is shown with spaces for its underscores.
_LABELS = {
    "text": "Question",
    "reference": "Reference answer",
    "alternatives": "Other right answers",
    "passages": "Source passages",
    "reference_pinned": "Reference answer is pinned",
    "unbuilt": "Imported source",
    "template": "Fields",
}
_SETTING_LABELS = {
    "expected": "expected value",
    "overrides": "for this question only",
    "normalize": "normalization and synonyms",
    "mapping": "synonyms",
}


class ConflictRow(NamedTuple):
    label: str
    theirs: str
    mine: str
    input_name: str
    choice: str


def differences(first: Version, second: Version) -> list[tuple[str, str, str]]:
    """Return (label, first value, second value) for each stored value that differs."""
    return _compare(dump_question(*first), dump_question(*second))


def rubric_differences(first: Rubric, second: Rubric) -> list[tuple[str, str, str]]:
    return _compare(dump_rubric(first), dump_rubric(second))


def get_choices(data: QueryDict) -> dict[str, str]:
    """Return the side that the user chose for each conflict id."""
    return {
        name.removeprefix(CHOICE_PREFIX): str(side)
        for name, side in data.items()
        if name.startswith(CHOICE_PREFIX) and side in SIDES
    }


def describe_conflicts(error: MergeConflictError, data: QueryDict) -> list[ConflictRow]:
    names, choices = _get_field_names(error.documents), get_choices(data)
    return [
        ConflictRow(
            *_describe(conflict.path, conflict.theirs, conflict.mine, names),
            CHOICE_PREFIX + conflict.id,
            choices.get(conflict.id, ""),
        )
        for conflict in error.conflicts
    ]


def _compare(first: Document, second: Document) -> list[tuple[str, str, str]]:
    names = _get_field_names([first, second])
    return [_describe(*difference, names) for difference in compare_documents(first, second)]


def _get_field_names(documents: Iterable[Document]) -> dict[str, str]:
    templates = [document["template"] for document in documents if "template" in document]
    return {id_: field["name"] for parts in templates for id_, field in parts["fields"].items()}


def _describe(path: Path, first: Any, second: Any, names: dict[str, str]) -> tuple[str, str, str]:
    texts = [_format_part(path, value, names) for value in (first, second)]
    if texts[0] == texts[1]:  # As for the items "a" and "b", and the one item "a\nb".
        texts = ["" if v is MISSING else json.dumps(v, ensure_ascii=False) for v in (first, second)]
    return _get_label(path, names), texts[0], texts[1]


def _get_label(path: Path, names: dict[str, str]) -> str:
    match path:
        case ("template", "rule"):
            return "Pass rule"
        case ("template", "fields"):
            return "Fields"
        case ("template", "fields", field_id):
            return f"Field {names[field_id]}"
        case ("template", "fields", field_id, *_, setting):
            return f"{names[field_id]}: {_get_setting_label(setting)}"
        case ("expected" | "overrides" as part, field_id, *settings):
            labels = map(_get_setting_label, [*settings[-1:], part])
            return f"{names.get(field_id, field_id)}: {', '.join(labels)}"
        case ("traits", name, *settings):
            return ": ".join([f"Trait {name}", *map(_get_setting_label, settings)])
        case ("tags" | "pins" as part, *_):
            return part.capitalize()
    return ": ".join([_LABELS.get(path[0], path[0].replace("_", " ").capitalize()), *path[1:]])


def _get_setting_label(name: str) -> str:
    return _SETTING_LABELS.get(name, name.replace("_", " "))


def _format_part(path: Path, value: Any, names: dict[str, str]) -> str:
    match path:
        case ("template",):
            parts = (_format_part((*path, key), value[key], names) for key in ("fields", "rule"))
            return "\n\n".join(parts)
        case ("template", "rule"):
            return rule_sentence(Rule.model_validate(value[0]) if value else None, names)
        case ("template", "fields") | ("traits",) | ("pins",):
            return "\n\n".join(map(_format_value, value.values()))
        case ("tags",):
            return ", ".join(value)
        case ("metadata", *_) if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
    return _format_value(value)


def _format_value(value: Any) -> str:
    """Return the whole value as text, an item or a setting on each line."""
    match value:
        case bool():
            return "Yes" if value else "No"
        case float():
            return f"{value:.15g}"
        case list():
            return "\n".join(map(_format_value, value))
        case {"mapping": dict(synonyms)}:
            return "\n".join(f"{term} = {canonical}" for term, canonical in synonyms.items())
        case dict():
            texts = ((key, _format_value(item)) for key, item in value.items() if key != "id")
            return "\n".join(
                f"{_get_setting_label(key)}: {text.replace('\n', '\n    ')}"
                for key, text in texts
                if text
            )
    return "" if value is None or value is MISSING else str(value)
