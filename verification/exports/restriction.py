"""Read-only views of objects, through which a shared template gets only allowlisted text."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from functools import partial
from inspect import ismethod
from numbers import Number
from typing import Any
from uuid import UUID

from verification.exports.allowlist import LINK_PARTS, REQUIRED_LEVELS, Level

logger = logging.getLogger(__name__)

_UNLISTED = "%s is not in the share allowlist, so it is withheld."


class _WithheldError(AttributeError):
    """A template renders this as it does a missing attribute."""


class Restricted:
    """Expose the attributes of `target` that `level` allows. Nested objects are restricted too."""

    # Templates cannot look up names that start with an underscore.
    def __init__(self, target: object, level: Level) -> None:
        self._target, self._level = target, level

    def __getattr__(self, attribute: str) -> Any:
        name = f"{type(self._target).__name__}.{attribute}"
        if not _is_allowed(name, self._level):
            raise _WithheldError(name)
        value = getattr(self._target, attribute)
        is_method = ismethod(value) or isinstance(value, partial)  # As `get_role_display` is.
        if is_method and not getattr(value, "alters_data", False):
            value = value()
        return _restrict_value(value, name, self._level)

    def __bool__(self) -> bool:
        return bool(self._target)

    def __str__(self) -> str:
        name = f"{type(self._target).__name__}.__str__"
        if name not in REQUIRED_LEVELS:
            logger.warning(_UNLISTED, name)
        elif _is_allowed(name, self._level):
            return str(self._target)
        return ""


def _is_allowed(name: str, level: Level) -> bool:
    return name not in LINK_PARTS and REQUIRED_LEVELS.get(name, Level.TOTALS) <= level


def _restrict_value(value: Any, name: str, level: Level) -> Any:
    is_listed = name in REQUIRED_LEVELS
    if isinstance(value, str):
        if not is_listed:
            logger.warning(_UNLISTED, name)
            raise _WithheldError(name)
        return value
    if value is None or isinstance(value, Number | date | UUID):
        return value
    if isinstance(value, Mapping):
        return _restrict_mapping(value, name, level)
    if isinstance(value, list | set | Iterator) or type(value) is tuple:
        return [_restrict_value(item, name, level) for item in value]
    return Restricted(value, level)


def _restrict_mapping(mapping: Mapping[Any, Any], name: str, level: Level) -> dict[Any, Any]:
    """Keys can be users' text too, so each needs an entry unless the whole mapping has one."""
    entries = {}
    for key, value in mapping.items():
        if name in REQUIRED_LEVELS or isinstance(key, Number):
            entries[key] = _restrict_value(value, name, level)
        elif (key_name := f"{name}.{key}") in REQUIRED_LEVELS and _is_allowed(key_name, level):
            entries[key] = _restrict_value(value, key_name, level)
    # A Counter gives 0 for a missing key, which templates rely on.
    return Counter(entries) if isinstance(mapping, Counter) else entries
