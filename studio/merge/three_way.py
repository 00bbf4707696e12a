"""Merges and compares documents, which are JSON values.

A dict merges key by key, and any other value is atomic. An OrderedDict is a list of items with ids.
"""

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from studio.text import digest

type Path = tuple[str, ...]

# The value of a key that a dict lacks. None is a value of its own.
MISSING: Any = object()


class Variant(dict[str, Any]):
    """A dict whose values cannot be mixed with those of a dict that has another `tag`."""

    tag: object = None

    @classmethod
    def create(cls, values: Mapping[str, Any], tag: object) -> Variant:
        variant = cls(values)
        variant.tag = tag
        return variant


@dataclass(frozen=True)
class Conflict:
    path: Path
    theirs: Any
    mine: Any

    @property
    def id(self) -> str:
        """Include both values, so that a choice never applies to a value that was not shown."""
        return digest(ascii([self.path, *(v is MISSING or [v] for v in (self.theirs, self.mine))]))


def merge_documents(
    base: Any, theirs: Any, mine: Any, choices: Mapping[str, str], max_depth: int = 100
) -> tuple[Any, list[Conflict]]:
    """Return the merged document, and each part that both sides changed differently.

    `choices` maps a conflict's id to "theirs" or "mine". Without a choice, theirs stays.
    A value at `max_depth` is atomic.
    """
    conflicts = []

    def merge_part(path: Path, base: Any, theirs: Any, mine: Any) -> Any:
        if mine in (base, theirs):
            return theirs
        if theirs == base:
            return mine
        sides = base, theirs, mine
        is_divisible = len(path) < max_depth and _are_alike(*sides)
        if is_divisible and (keys := _merge_keys(base, theirs, mine)) is not None:
            values = (
                (key, merge_part((*path, key), *(side.get(key, MISSING) for side in sides)))
                for key in keys
            )
            return type(mine)((key, value) for key, value in values if value is not MISSING)
        conflicts.append(conflict := Conflict(path, theirs, mine))
        return mine if choices.get(conflict.id) == "mine" else theirs

    return merge_part((), base, theirs, mine), conflicts


def compare_documents(first: Any, second: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Yield (path, first value, second value) for each smallest part that differs."""
    if first == second:
        return
    if not _are_alike(first, second) or _is_reordered(first, second):
        yield path, first, second
        return
    for key in first | second:
        values = first.get(key, MISSING), second.get(key, MISSING)
        yield from compare_documents(*values, (*path, key))


def _are_alike(*values: Any) -> bool:
    tags = {getattr(value, "tag", None) for value in values}
    return len(tags) == 1 and all(isinstance(value, dict) for value in values)


def _is_reordered(before: dict[str, Any], after: dict[str, Any]) -> bool:
    if not isinstance(after, OrderedDict):
        return False
    return [key for key in before if key in after] != [key for key in after if key in before]


def _merge_keys(
    base: dict[str, Any], theirs: dict[str, Any], mine: dict[str, Any]
) -> list[str] | None:
    """Return both sides' keys in the order of the side that moved any, or None if both did."""
    leading, other = (mine, theirs) if _is_reordered(base, mine) else (theirs, mine)
    if _is_reordered(base, other) and _is_reordered(leading, other):
        return None
    keys, other_keys = list(leading), list(other)
    for index, key in enumerate(other_keys):
        if key not in leading:
            following = next((k for k in other_keys[index + 1 :] if k in leading), None)
            keys.insert(len(keys) if following is None else keys.index(following), key)
    return keys
