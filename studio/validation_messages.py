"""Pydantic's errors in plain words. No message quotes the input, which may be a key."""

from collections.abc import Mapping
from typing import Any

_OBJECT, _LIST = "This must be an object.", "This must be a list."
_WHOLE_NUMBER, _NUMBER = "This must be a whole number.", "This must be a number."

# By error type. A placeholder names an entry of the error's context.
_MESSAGES = {
    "extra_forbidden": "This is not a known setting.",
    "missing": "This is missing.",
    **dict.fromkeys(["model_type", "model_attributes_type", "dict_type"], _OBJECT),
    **dict.fromkeys(["list_type", "tuple_type", "set_type", "frozen_set_type"], _LIST),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], _WHOLE_NUMBER),
    **dict.fromkeys(["float_type", "float_parsing", "decimal_type", "decimal_parsing"], _NUMBER),
    **dict.fromkeys(["bool_type", "bool_parsing"], "This must be true or false."),
    **dict.fromkeys(["string_type", "string_unicode"], "This must be text."),
    **dict.fromkeys(["uuid_type", "uuid_parsing"], "This must be an id in the form of a UUID."),
    "int_parsing_size": "This number is too large.",
    "string_pattern_mismatch": "This must match the pattern {pattern}.",
    "union_tag_invalid": "The {discriminator} must be one of {expected_tags}.",
    "union_tag_not_found": "The {discriminator} is missing.",
    "recursion_loop": "This is nested too deeply.",
}
# By error type: the limit's name in the context, its wording, and what it counts.
_LIMITS = {
    "too_long": ("max_length", "can have at most", "item"),
    "too_short": ("min_length", "needs at least", "item"),
    "string_too_long": ("max_length", "can have at most", "character"),
    "string_too_short": ("min_length", "needs at least", "character"),
    "decimal_max_digits": ("max_digits", "can have at most", "digit"),
    "decimal_max_places": ("decimal_places", "can have at most", "decimal place"),
}


def describe_error(detail: Mapping[str, Any]) -> str:
    """Return a sentence for one item of `ValidationError.errors()`."""
    error_type, context = detail["type"], detail.get("ctx", {})
    if error_type in _LIMITS:
        name, wording, unit = _LIMITS[error_type]
        if (limit := context[name]) == 1 and name == "min_length":
            return "This cannot be empty."
        return f"This {wording} {limit:,} {unit}{'s' * (limit != 1)}."
    if error_type in _MESSAGES:
        return _MESSAGES[error_type].format_map(context)
    message = str(detail["msg"]).removeprefix("Value error, ").replace("Input should", "This must")
    return message if message.endswith((".", "?")) else f"{message}."
