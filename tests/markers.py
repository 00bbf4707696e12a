"""Appends a marker to every stored text, found by introspection, so that none is forgotten.

A marker is MARK and the text's name: `Run_reason`, or `Run_judging_reading_instructions`.
"""

import re
from copy import deepcopy
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

import orjson
from django.apps import apps
from django.db import models
from pydantic import BaseModel, ValidationError

from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric
from verification.actions.selection import Selection
from verification.judging.answering import AnswerSettings
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.providers.layouts import Layout

# JSON columns that omit defaults. Their pydantic models name the texts that a row lacks.
SCHEMAS = {
    "Connection_layout": Layout,
    "QuestionRevision_stored": QuestionContent,
    "RubricRevision_stored": Rubric,
    "Run_judging": JudgeSettings,
    "Run_selection": Selection,
    "Run_settings": AnswerSettings,
    "RunModel_settings": ModelSettings,
    "TemplateRevision_stored": TemplateContent,
}
# Codes and keys that the studio writes and parses. Columns with choices need no entry.
CODE_NAMES = re.compile(
    r"""Connection_preset | ShareLink_digest | Run_left_out | RunModel_adaptations
    | Result_(reason|flags|marks) | Tally_reason | MarkTally_(key|measure|scale)
    | Result_(fields|traits)_(reason|verdict) | Roster_\w+ | Group_questions
    | (Response|Judgement)_(fault|preamble_digest) | Preamble_digest
    | (Trial|Review)_key | ReviewQueue_frame""",
    re.VERBOSE,
)
# Texts that join rows. `tests.marked.plant` gives them a marker, the same on both sides.
JOIN_NAMES = re.compile(
    r"""MarkTally_(name|label|part) | Group_column
    | (Rubric|Question)Revision_stored_traits_name
    | Run_judging_trait_names | TemplateRevision_stored_fields_(id|name) | Result_fields_name""",
    re.VERBOSE,
)


def find_markers(text):
    return set(re.findall(r"MARK([A-Za-z_]+)", text))


def mark_database():
    """Mark every row. Return the names that were marked, and those that validation refused."""
    marked_names, refused_names = set(), set()
    for model in apps.get_models():
        for row in model._base_manager.order_by("pk"):
            changes = {}
            for column in model._meta.concrete_fields:
                name, value = f"{model.__name__}_{column.name}", getattr(row, column.attname)
                if isinstance(column, models.JSONField):
                    changes[column.name] = _mark_json(value, name, refused_names)
                elif _is_free_text(column):
                    changes[column.name] = _mark_text(value or "", name, column.max_length)
            model._base_manager.filter(pk=row.pk).update(**changes)
            marked_names |= find_markers(orjson.dumps(changes).decode())
    return marked_names, refused_names - marked_names


def _is_free_text(column):
    is_text = isinstance(column, models.CharField | models.TextField)
    return is_text and not (column.choices or column.primary_key)


def _is_exempt(name):
    return CODE_NAMES.fullmatch(name) or JOIN_NAMES.fullmatch(name)


def _mark_text(text, name, max_length=None):
    if _is_exempt(name):
        return text
    marker = f"·MARK{name}"
    if max_length and len(text + marker) > max_length:
        return (text[: max(max_length - len(marker), 0)] + marker)[:max_length]
    return text + marker


def _mark_json(value, name, refused_names):
    if not (schema := SCHEMAS.get(name)):
        return _mark_strings(value, name)
    instance = schema.model_validate(value)
    document = instance.model_dump(mode="json")
    for path, text_name, marked in _list_edits(schema, instance, (), name):
        candidate = deepcopy(document)
        parent = candidate
        for step in path[:-1]:
            parent = parent[step]
        parent[path[-1]] = marked
        try:
            schema.model_validate(candidate)
            document = candidate
        except ValidationError:
            refused_names.add(text_name)
    return document


def _mark_strings(value, name):
    if _is_exempt(name):
        return value
    if isinstance(value, dict):
        return {key: _mark_strings(item, f"{name}_{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [_mark_strings(item, name) for item in value]
    return _mark_text(value, name) if isinstance(value, str) else value


def _list_edits(annotation, value, path, name):
    """Yield (path, name, new value) for each text that `annotation` allows, present or not."""
    if _is_exempt(name):
        return
    if isinstance(value, BaseModel):
        for field_name, field in type(value).model_fields.items():
            child = getattr(value, field_name)
            yield from _list_edits(
                field.annotation, child, (*path, field_name), f"{name}_{field_name}"
            )
    elif isinstance(value, tuple) and value:
        for index, item in enumerate(value):
            yield from _list_edits(
                get_args(_unwrap_annotation(annotation))[0], item, (*path, index), name
            )
    elif (
        isinstance(value, str)
        and value
        and get_origin(_unwrap_annotation(annotation)) is not Literal
    ):
        yield path, name, _mark_text(value, name)
    elif example := _build_example(annotation, name):
        if isinstance(value, dict):
            example |= orjson.loads(orjson.dumps(value, default=BaseModel.model_dump))
        yield path, name, example


def _unwrap_annotation(annotation):
    """Return the type without aliases and metadata. A union gives its first member."""
    if isinstance(annotation, TypeAliasType):
        return _unwrap_annotation(annotation.__value__)
    if get_origin(annotation) in (Annotated, Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return str if str in members else _unwrap_annotation(members[0])
    return annotation


def _build_example(annotation, name):
    """Return JSON of this type with a marker in each text, or None if the type has no text."""
    annotation = _unwrap_annotation(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in (str, Any):
        return f"MARK{name}"
    if origin in (tuple, list, frozenset):
        return [item] if (item := _build_example(arguments[0], name)) else None
    if origin is dict:
        return {f"MARK{name}_key": _build_example(arguments[1], name) or {}}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        example = {}
        for field_name, field in annotation.model_fields.items():
            if get_origin(inner := _unwrap_annotation(field.annotation)) is Literal:
                example[field_name] = get_args(inner)[0]
            elif child := _build_example(inner, f"{name}_{field_name}"):
                example[field_name] = child
        return example
    return None
