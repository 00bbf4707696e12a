"""Finds the judge's own JSON object in whatever it wrote. Nothing is ever repaired."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn

from studio.text import quoted, storable
from verification.judging.reasoning import CLOSING_MARKER, OPENING_MARKER
from verification.judging.requests import InvalidReplyError, Json

MAX_PIECES = 1000

_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_END_OF_REASONING = re.compile(CLOSING_MARKER, re.IGNORECASE | re.MULTILINE)
_PIECE = re.compile(
    rf'(?P<object>\{{\s*")|{OPENING_MARKER}|(?P<end>{CLOSING_MARKER})', re.IGNORECASE | re.MULTILINE
)
_FIRST_KEY = re.compile(r'\{(?=\s*"([^"\\]*)")')


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise InvalidReplyError("The reply gives one property twice.")
    return found


def _refuse(constant: str) -> NoReturn:
    raise InvalidReplyError(f"The reply holds {constant}, which is not a number.")


_DECODER = json.JSONDecoder(
    parse_float=Decimal, parse_constant=_refuse, object_pairs_hook=_without_repeats
)


class Placed(NamedTuple):
    value: Json
    start: int
    end: int


def own_object(reply: str, names: Collection[str], response: str) -> Json:
    """The one object with any of `names` that the judge wrote, rather than copied or mused on."""
    candidates = [found.value for found in objects(reply) if found.value.keys() & names]
    if not candidates:
        raise InvalidReplyError(
            "The reply must be one whole JSON object, with the fields asked for."
        )
    planted = []
    if any(f'"{name}"' in response for name in names):
        planted = list(_alike(response, set().union(*candidates), 2 * len(reply) + 1000))
    own = [found for found in candidates if found not in planted]
    if not own:
        raise InvalidReplyError("The reply only repeats JSON that is in the response.")
    if any(found != own[0] for found in own):
        raise InvalidReplyError("The reply holds several judgements that differ.")
    return own[0]


def object_in(parent: Json, name: str) -> Json:
    if not isinstance(found := parent.get(name), dict):
        raise InvalidReplyError(f"The reply gives no object for {quoted(name)}.")
    return found


def flag_in(parent: Json, name: str) -> bool:
    found = parent.get(name)
    flag = _FLAGS.get(found.strip().lower()) if isinstance(found, str) else found
    if not isinstance(flag, bool):
        raise InvalidReplyError(f"{quoted(name)} must be true or false.")
    return flag


def text_in(parent: Json, name: str) -> str:
    """Empty if it is not there."""
    if isinstance(found := parent.get(name), dict | list):
        raise InvalidReplyError(f"{quoted(name)} must be text.")
    return "" if found is None else storable(str(found))


def objects(reply: str) -> list[Placed]:
    """The outermost ones, but for those in the model's reasoning. Raises InvalidReplyError."""
    found: list[Placed] = []
    position = 0
    for _ in range(MAX_PIECES):
        if not (piece := _PIECE.search(reply, position)):
            return found
        position = piece.end()
        if piece["end"]:  # Some servers put the opening tag in the prompt.
            found.clear()
        elif not piece["object"]:
            end = _END_OF_REASONING.search(reply, position)
            position = end.end() if end else len(reply)
        else:
            try:
                value, position = _DECODER.raw_decode(reply, piece.start())
                found.append(Placed(value, piece.start(), position))
            except json.JSONDecodeError as error:  # What is inside a broken object is no verdict.
                end = _END_OF_REASONING.search(reply, position, error.pos)
                position = end.start() if end else max(error.pos, position)
            except InvalidReplyError:
                raise
            except ValueError, RecursionError, ArithmeticError:
                raise InvalidReplyError(
                    "The reply has too long a number, or nests too deeply."
                ) from None
    raise InvalidReplyError("The reply holds too many JSON objects.")


def _alike(response: str, keys: set[str], longest: int) -> Iterator[Json]:
    """Its objects that start with one of `keys`, however deep or far into it they are."""
    for start in _FIRST_KEY.finditer(response):
        if start[1] in keys:
            with suppress(ValueError, RecursionError, ArithmeticError):
                yield _DECODER.raw_decode(response[start.start() : start.start() + longest])[0]
