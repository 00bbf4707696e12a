"""Rates a response on traits. One call can cover any number of those that need a judge."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from studio.scoring import traits
from studio.scoring.base import UncheckableError, UnreadableError
from studio.scoring.choices import read_choice
from studio.scoring.prompt import with_options
from studio.scoring.question import QuestionContent
from studio.scoring.traits import Trait
from studio.scoring.values import read_value
from studio.text import listed, quoted, storable
from verification.judging import quotes
from verification.judging.prompts import (
    TAGS_HOLD_DATA,
    TEXT,
    YES_OR_NO,
    Prompt,
    as_json,
    delimited,
    each_delimited,
    list_of,
    or_null,
    strict_object,
)
from verification.judging.replies import flag_in, object_in, own_object, text_in
from verification.judging.requests import InvalidReplyError, Json, Request

INSTRUCTIONS = f"""You rate a response to a question on the traits below, and reply as JSON. \
Rate each trait on its own, from what the response says. {TAGS_HOLD_DATA}

For each trait, "quote" is the few words of the response that matter most, copied exactly ("" if \
none), "reason" is one short sentence, and "value" is your rating."""
_PART_SCHEMAS = {"boolean": YES_OR_NO, "number": {"type": "number"}, "list": list_of(TEXT)}
_SAFE_KEY = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(slots=True)
class Rating:
    """A trait's value for one response."""

    name: str
    kind: str
    value: Any = None
    # Why there is no value, as in verification.judging.reasons.
    reason: str = ""
    # The judge's own sentence, or what went wrong.
    why: str = ""
    quote: str = ""
    quote_found: bool = True
    # For a checklist: the points in each cell of its matrix, by "tp", "fn", "fp" and "tn".
    lists: dict[str, list[str]] = field(default_factory=dict)


def unrated(trait: Trait, reason: str, why: str = "") -> Rating:
    return Rating(trait.name, trait.kind, reason=reason, why=why)


def batches(chosen: Sequence[Trait], call_per_trait: bool) -> Iterator[tuple[Trait, ...]]:
    """The traits of each call. Those that may see the reference are kept from the others."""
    for sees_reference in (False, True):
        batch = tuple(t for t in chosen if t.needs_judge and t.sees_reference == sees_reference)
        yield from zip(batch) if call_per_trait or not batch else [batch]


def request(batch: tuple[Trait, ...], question: QuestionContent, response: str) -> Request:
    references = question.accepted_answers() if batch[0].sees_reference else ()
    return _prompt(batch).about(
        delimited("question", with_options(question)),
        each_delimited("reference", references),
        delimited("response", response),
    )


def read(reply: str, batch: tuple[Trait, ...], response: str) -> list[Rating]:
    """Raises InvalidReplyError."""
    keyed = _keyed(batch)
    judgement = own_object(reply, keyed, response)
    return [_rating(trait, object_in(judgement, key), response) for key, trait in keyed.items()]


def by_pattern(trait: Trait, response: str) -> Rating:
    if isinstance(trait, traits.NotRun):
        return unrated(trait, "not_run", trait.why)
    assert isinstance(trait, traits.Regex)
    try:
        value, words = trait.find(response)
    except UncheckableError as error:
        return unrated(trait, error.reason, str(error))
    return Rating(trait.name, trait.kind, value, quote=words)


def _keyed(batch: tuple[Trait, ...]) -> dict[str, Trait]:
    """Some providers take only plain names in a schema."""
    keys = [re.sub(r"\s+", "_", trait.name) for trait in batch]
    if len(set(keys)) < len(keys) or not all(map(_SAFE_KEY.fullmatch, keys)):
        keys = [f"trait_{number}" for number, _ in enumerate(batch, 1)]
    return dict(zip(keys, batch, strict=True))


@lru_cache(maxsize=512)
def _prompt(batch: tuple[Trait, ...]) -> Prompt:
    paragraphs, properties = [INSTRUCTIONS], {}
    for key, trait in _keyed(batch).items():
        wording, value = _asked(trait)
        entry = {"quote": TEXT, "reason": TEXT}
        if trait.subject.strip():
            entry["applies"] = YES_OR_NO
            wording += f' "applies" is true if the response touches on this: {trait.subject}'
        if value:
            entry["value"] = or_null(value) if "applies" in entry else value
        title = f'"{key}"' + ("" if key == trait.name else f" ({trait.name})")
        paragraphs.append(f"{title}: {trait.description if value else ''}\n{wording.strip()}")
        properties[key] = strict_object(entry)
    return Prompt("\n\n".join(paragraphs), properties)


def _asked(trait: Trait) -> tuple[str, Json | None]:
    """How its value is asked for, in words and as a schema."""
    match trait:
        case traits.Score():
            scores = range(trait.min, trait.max + 1)
            levels = "".join(f" {level.score} means: {level.meaning}." for level in trait.levels)
            few = {"enum": list(scores)} if len(scores) <= traits.MOST_LEVELS else {}
            wording = f'"value" is a whole number from {trait.min} to {trait.max}.{levels}'
            return wording, {"type": "integer"} | few
        case traits.Classes():
            named = (as_json(c.name) + (c.meaning and f" ({c.meaning})") for c in trait.classes)
            return f'"value" is one of {listed(named, "or")}.', TEXT | {"enum": trait.names}
        case traits.Structured():
            said = " ".join(
                f"{as_json(p.name)} ({listed(p.choices, 'or') if p.choices else p.type}): "
                f"{p.description}"
                for p in trait.parts
            )
            parts = {part.name: or_null(_part_schema(part)) for part in trait.parts}
            return f'"value" has these parts, each null if unknown. {said}', strict_object(parts)
        case traits.Checklist():
            points = _points(trait)
            said = "".join(f'\n"{key}": {point}' for key, point in points.items())
            parts = dict.fromkeys(points, YES_OR_NO)
            if not trait.unwanted:
                parts["others"] = list_of(TEXT)
                said += '\n"others" lists its other points of this sort, each in a few words.'
            wording = f'In "value", a point is true if the response makes it, in any words.{said}'
            return wording, strict_object(parts)
        case traits.Regex():
            return "", None
    return '"value" is true or false.', YES_OR_NO


def _part_schema(part: traits.Part) -> Json:
    return _PART_SCHEMAS.get(part.type, TEXT) | (
        {"enum": list(part.choices)} if part.choices else {}
    )


def _points(trait: traits.Checklist) -> dict[str, str]:
    """The judge is not told which of them are wanted."""
    return {f"point_{n}": point for n, point in enumerate((*trait.wanted, *trait.unwanted), 1)}


def _rating(trait: Trait, entry: Json, response: str) -> Rating:
    why, quote = text_in(entry, "reason"), text_in(entry, "quote")
    if trait.subject.strip() and not flag_in(entry, "applies"):
        return unrated(trait, "does_not_apply", why)
    if isinstance(trait, traits.Regex):
        return by_pattern(trait, response)
    rating = Rating(trait.name, trait.kind, why=why, quote=quote)
    rating.quote_found = not quote or bool(quotes.locate(quote, response))
    try:
        if isinstance(trait, traits.Checklist):
            rating.lists = lists = _matrix(trait, object_in(entry, "value"))
            rating.value = trait.measures(len(lists["tp"]), len(lists["fp"]))
        else:
            rating.value = _value(trait, entry)
    except UnreadableError as error:
        raise InvalidReplyError(f"The value for {quoted(trait.name)} is wrong. {error}") from None
    return rating


def _value(trait: Trait, entry: Json) -> Any:
    given = entry.get("value")
    match trait:
        case traits.Score():
            score = read_value(given, "number", {})
            if not (isinstance(score, Decimal) and trait.min <= score <= trait.max) or score % 1:
                raise UnreadableError(f"It must be a whole number from {trait.min} to {trait.max}.")
            return int(score)
        case traits.Classes():
            return read_choice(text_in(entry, "value"), dict.fromkeys(trait.names, ""))
        case traits.Structured():
            return {part.name: _part(part, object_in(entry, "value")) for part in trait.parts}
    return flag_in(entry, "value")


def _part(part: traits.Part, parts: Json) -> object:
    if part.name not in parts:
        raise UnreadableError(f"It lacks {quoted(part.name)}.")
    if parts[part.name] is None:
        return None
    match value := read_value(parts[part.name], part.type, dict.fromkeys(part.choices, "")):
        case Decimal() if abs(value) > 10**15:
            raise UnreadableError(f"{quoted(part.name)} is too large.")
        case Decimal():
            return float(value) if value % 1 else int(value)
        case list():
            return list(map(storable, value))
    return storable(value) if isinstance(value, str) else value


def _matrix(trait: traits.Checklist, marks: Json) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {"tp": [], "fn": [], "fp": [], "tn": []}
    for number, (key, point) in enumerate(_points(trait).items()):
        if_made, if_not = ("tp", "fn") if number < len(trait.wanted) else ("fp", "tn")
        lists[if_made if flag_in(marks, key) else if_not].append(point)
    if not trait.unwanted:
        if not isinstance(others := marks.get("others"), list):
            raise UnreadableError("“others” must be a list.")
        texts = [storable(str(text)).strip() for text in others if text]
        listed_already = {"", *(point.casefold() for point in trait.wanted)}
        lists["fp"] = list(
            {t.casefold(): t for t in texts if t.casefold() not in listed_already}.values()
        )
    return lists
