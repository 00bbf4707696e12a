"""Fits a reply schema into Anthropic's limits. Only the request body changes, not the call key."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from verification.judging.requests import Json

MAX_UNION_PROPERTIES = 16
MAX_OPTIONAL_PROPERTIES = 24
OMIT_NULL_INSTRUCTION = "Where the schema does not allow null, omit the property in place of null."


def fit_schema(schema: Json) -> Json | None:
    """Return `schema` with its excess nullable properties made optional, or None if too many."""
    excess_count = len(list(_find_nullable_properties(schema))) - MAX_UNION_PROPERTIES
    if excess_count <= 0:
        return schema
    if excess_count > MAX_OPTIONAL_PROPERTIES:
        return None
    # Through JSON, because deepcopy would keep sub-schemas shared between properties.
    fitted: Json = orjson.loads(orjson.dumps(schema))
    for parent, name in list(_find_nullable_properties(fitted))[MAX_UNION_PROPERTIES:]:
        parent["properties"][name] = parent["properties"][name]["anyOf"][0]
        parent["required"].remove(name)
    return fitted


def restore_nulls(text: str, schema: Json) -> str:
    """Return the JSON reply `text` with null for each omitted nullable property of `schema`."""
    try:
        reply = json.loads(
            text,
            parse_float=orjson.Fragment,
            parse_int=orjson.Fragment,
            parse_constant=orjson.Fragment,
            object_pairs_hook=_reject_duplicate_keys,
        )
        _insert_nulls(reply, schema)
        return orjson.dumps(reply).decode()
    except ValueError, TypeError, RecursionError:
        return text  # The judge's reader reports what is wrong with it.


def _find_nullable_properties(schema: Json) -> Iterator[tuple[Json, str]]:
    for name, child in schema.get("properties", {}).items():
        if "anyOf" in child:
            yield schema, name
        yield from _find_nullable_properties(child)


def _insert_nulls(value: object, schema: Json) -> None:
    if isinstance(value, dict):
        for name, child in schema.get("properties", {}).items():
            if "anyOf" in child:
                value.setdefault(name, None)
            _insert_nulls(value.get(name), child)


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Json:
    if len(result := dict(pairs)) < len(pairs):
        raise ValueError("The object has a duplicate key.")
    return result
