"""Traits as Karenina's Ratings. A trait keeps its Rating, with all that we have no use for."""

import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from studio.errors import problems_by_path
from studio.formats.karenina.document import (
    Json,
    Notes,
    Rating,
    checked,
    dumps,
    loads,
    properties_of,
    set_properties,
    unpacked,
)
from studio.formats.karenina.trace_header import HEADER_WARNING, depends_on_header
from studio.formats.limits import RowError
from studio.scoring import traits
from studio.scoring.traits import KINDS, NotRun, Trait
from studio.text import quoted

GLOBAL, OWN = "Global", "QuestionSpecific"
# Root properties of old files, each a list of traits.
OLD_LISTS = {f"global_{kind}_rubric_traits": kind for kind in ("regex", "callable", "metric")}

_SUFFIXES = {"regex": "RegexTrait", "callable": "CallableTrait", "metric": "MetricRubricTrait"}
_FAMILIES = {suffix: family for family, suffix in _SUFFIXES.items()}
_FAMILIES |= {"RubricTrait": "llm", "LLMRubricTrait": "llm", "AgenticRubricTrait": "agentic"}
_FAMILIES |= {"DynamicRubricTrait": "dynamic"}
_TYPE = re.compile(rf"(?:karenina:)?({GLOBAL}|{OWN})({'|'.join(_FAMILIES)})")
_NOT_RUN = {
    "callable": "It is Python code, and code from a file is never run.",
    "agentic": "It needs an agent with tools.",
}
_PART_TYPES = {"boolean": "boolean", "number": "number", "string": "text", "array": "list"}
# What a trait's own settings decide. Any other property outlives an edit.
_SETTINGS = {"kind", "classes", "min_score", "max_score", "pattern", "case_sensitive", "invert"}
_SETTINGS |= {"invert_result", "evaluation_mode", "tp_instructions", "tn_instructions"}
_SETTINGS |= {"dynamic_trait_type", "include_ground_truth"}


def scope_of(rating: Json) -> str:
    return _type(rating)[0]


def _type(rating: Json) -> tuple[str, str]:
    if not (found := _TYPE.fullmatch(rating["additionalType"])):
        kind = quoted(rating["additionalType"])
        raise RowError(f"The trait {quoted(rating['name'])} has the unknown type {kind}.")
    return found[1], _FAMILIES[found[2]]


def from_old_lists(root: Json) -> list[Json]:
    ratings = []
    for name, value in properties_of(root).items():
        listed = unpacked(value) or [] if name in OLD_LISTS else []
        if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
            raise RowError(f"{name}: This must be a list of traits.")
        for item in listed:
            settings = {"invert_result" if k == "invert" else k: v for k, v in item.items()}
            words = settings.pop("name", None), settings.pop("description", None)
            rating = _rating(*words, GLOBAL + _SUFFIXES[OLD_LISTS[name]], 0, 1)
            set_properties(rating, settings)
            checked(Rating, rating)
            ratings.append(rating)
    return ratings


def read_trait(rating: Json) -> Trait:
    """Without its `kept`. Raises RowError."""
    family, given = _type(rating)[1], properties_of(rating)
    common: Json = {"name": rating["name"], "description": rating.get("description") or ""}
    subject = ""
    if family == "dynamic":
        family = str(given.get("dynamic_trait_type") or "llm")
        subject = given.get("summary") or common["description"]
    better = given.get("higher_is_better", None if family == "metric" else True)
    more = {"subject": subject, "sees_reference": given.get("include_ground_truth") or False}
    try:
        settings = common | more | {"higher_is_better": better} | _settings(family, rating, given)
        if settings["kind"] in ("yes_no", "score") and not (common["description"] or subject):
            settings["description"] = given.get("summary") or rating["name"]
        return KINDS[str(settings["kind"])].model_validate(settings)
    except ValidationError as error:
        why = problems_by_path(error)[0]
    except RowError as error:
        why = str(error)
    try:
        return checked(NotRun, common | {"why": why})
    except RowError as error:
        raise RowError(f"The trait {quoted(rating['name'])}: {error}") from None


def _settings(family: str, rating: Json, given: Json) -> Json:
    def setting(name: str, default: Any) -> Any:
        return default if given.get(name) is None else given[name]

    span = rating.get("worstRating", 0), rating.get("bestRating", 1)
    match family, setting("kind", "boolean" if span == (0, 1) else "score"):
        case "regex", _:
            return {
                "kind": "regex",
                "pattern": setting("pattern", ""),
                "case_sensitive": setting("case_sensitive", True),
                "invert": setting("invert_result", setting("invert", False)),
            }
        case "metric", _:
            is_full = given.get("evaluation_mode") == "full_matrix"
            wanted, unwanted = (unpacked(setting(f"{c}_instructions", [])) for c in ("tp", "tn"))
            return {"kind": "checklist", "wanted": wanted, "unwanted": unwanted if is_full else []}
        case "llm", "boolean":
            return {"kind": "yes_no"}
        case "llm", "score":
            low, high = setting("min_score", span[0]), setting("max_score", span[1])
            return {"kind": "score", "min": low, "max": high}
        case "llm", "literal" if isinstance(classes := unpacked(given.get("classes")), dict):
            named = [{"name": name, "meaning": meaning} for name, meaning in classes.items()]
            return {"kind": "classes", "classes": named}
        case "llm", {"schema": {"properties": dict(parts)}}:
            return {"kind": "structured", "parts": [_part(*part) for part in parts.items()]}
    raise RowError(_NOT_RUN.get(family, "Its kind is unknown, or lacks its settings."))


def _part(name: str, schema: Any) -> Json:
    match schema:
        case {"anyOf": [dict(inner), {"type": "null"}], **rest}:
            return _part(name, inner | rest)
        case {"enum": list(choices)}:
            typed: Json = {"type": "choice", "choices": choices}
        case {"type": "array", "items": {"type": "string"}}:
            typed = {"type": "list"}
        case {"type": "boolean" | "number" | "integer" | "string" as kind}:
            typed = {"type": _PART_TYPES.get(kind, "number")}
        case _:
            raise RowError(f"Its part {quoted(name)} is not a single value or a list of texts.")
    return {"name": name, "description": schema.get("description") or ""} | typed


def keeping(trait: Trait, rating: Json) -> Trait:
    """With the Rating, unless that says nothing more."""
    if not isinstance(trait, NotRun) and _fresh(trait, scope_of(rating)) == rating:
        return trait
    return trait.model_copy(update={"kept": dumps(rating).decode()})


def bare(trait: Trait) -> Trait:
    return trait.model_copy(update={"kept": ""})


def write_rating(trait: Trait, scope: str, notes: Notes) -> Json | None:
    old, was = _kept(trait)
    if trait.sees_reference:
        notes.add("Karenina does not show a trait's judge the reference answer.")
    if trait.subject.strip() and scope == OWN:
        notes.add("Karenina skips a question's own trait that applies only to some responses.")
    if isinstance(trait, traits.Regex) and depends_on_header(
        "(?i)" * (not trait.case_sensitive) + trait.pattern
    ):
        notes.add(HEADER_WARNING.format(f"the trait {quoted(trait.name)}"), always=False)
    if old and scope_of(old) != scope:
        old["additionalType"] = old["additionalType"].replace(scope_of(old), scope)
    if was == bare(trait):
        return old
    if isinstance(trait, NotRun):
        return old and old | {"name": trait.name, "description": trait.description}
    rating = _fresh(trait, scope)
    if not old or not was:
        return rating
    settings, stale = properties_of(rating), _SETTINGS | ({"summary"} if was.subject else set())
    # These say more than a trait does, so they stay for as long as they are true.
    for part, name in (("unwanted", "metrics"), ("parts", "kind")):
        if getattr(was, part, 0) == getattr(trait, part, 1) and properties_of(old).get(name):
            settings[name] = properties_of(old)[name]
    set_properties(old, settings, stale)
    return old | {"description": ""} | rating | {"additionalProperty": old["additionalProperty"]}


def _kept(trait: Trait) -> tuple[Json | None, Trait | None]:
    with suppress(RowError):  # It has been through forms and tables.
        if trait.kept and checked(Rating, rating := loads(trait.kept)):
            return rating, read_trait(rating)
    return None, None


def _fresh(trait: Trait, scope: str) -> Json:
    suffix, span, description = "RubricTrait", (0, 1), trait.description
    settings: Json = {"higher_is_better": trait.higher_is_better}
    match trait:
        case traits.Score():
            span = trait.min, trait.max
            settings |= {"kind": "score", "min_score": trait.min, "max_score": trait.max}
            description += "".join(f"\n{level.score}: {level.meaning}" for level in trait.levels)
        case traits.Classes():
            suffix, span = "LLMRubricTrait", (0, len(trait.classes) - 1)
            classes = {c.name: c.meaning if c.meaning.strip() else c.name for c in trait.classes}
            settings |= {"kind": "literal", "classes": classes}
            settings |= {"min_score": 0, "max_score": span[1]}
        case traits.Structured():
            suffix, span = "LLMRubricTrait", (0, 0)
            parts = {part.name: _schema(part) for part in trait.parts}
            schema = {"title": "Rating", "type": "object", "properties": parts}
            kind = {"type": "template", "schema": schema | {"required": list(parts)}}
            settings = {"higher_is_better": None, "kind": kind}
        case traits.Regex():
            suffix = _SUFFIXES["regex"]
            settings |= {"pattern": trait.pattern, "case_sensitive": trait.case_sensitive}
            settings |= {"invert_result": trait.invert}
        case traits.Checklist():
            suffix, mode = _SUFFIXES["metric"], "full_matrix" if trait.unwanted else "tp_only"
            settings |= {"metrics": list(trait.measures(0, 0)), "evaluation_mode": mode}
            settings |= {"tp_instructions": list(trait.wanted)}
            settings |= {"tn_instructions": list(trait.unwanted)} if trait.unwanted else {}
    if trait.sees_reference:
        settings["include_ground_truth"] = True
    if trait.subject.strip():
        settings |= {"summary": trait.subject, "dynamic_trait_type": _FAMILIES[suffix]}
        suffix = "DynamicRubricTrait"
    rating = _rating(trait.name, description, scope + suffix, *span)
    set_properties(rating, settings)
    return rating


def _rating(name: object, description: object, kind: str, worst: int, best: int) -> Json:
    words = {"@type": "Rating", "name": name}
    words |= {"description": description} if description else {}
    span = {"bestRating": float(best), "worstRating": float(worst)}
    return words | span | {"additionalType": f"karenina:{kind}"}


def _schema(part: traits.Part) -> Json:
    kind = next((theirs for theirs, ours in _PART_TYPES.items() if ours == part.type), "string")
    schema: Json = {"type": kind, "description": part.description}
    schema |= {"items": {"type": "string"}} if kind == "array" else {}
    return schema | ({"enum": list(part.choices)} if part.choices else {})
