"""Questions and rubrics as documents for `three_way`, and their merge."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from studio.merge.three_way import Conflict, Variant, merge_documents
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.traits import Rubric, Trait

type Document = dict[str, Any]

SIDES = ("theirs", "mine")


class MergeConflictError(Exception):
    """At least one of `conflicts` has no choice. `documents` are theirs and mine."""

    def __init__(self, conflicts: list[Conflict], documents: tuple[Document, Document]) -> None:
        self.conflicts, self.documents = conflicts, documents


def merge_and_load[T](
    base: Document,
    theirs: Document,
    mine: Document,
    choices: Mapping[str, str],
    load: Callable[[Document], T],
) -> T:
    """Return the merged document as `load` validates it, or raise MergeConflictError.

    Edits that are valid only apart, such as two new fields with one name, conflict as a whole.
    """

    def is_resolved(conflicts: list[Conflict]) -> bool:
        return all(choices.get(conflict.id) in SIDES for conflict in conflicts)

    merged, whole_conflicts = merge_documents(base, theirs, mine, choices, max_depth=1)
    if is_resolved(whole_conflicts):
        return load(merged)
    merged, conflicts = merge_documents(base, theirs, mine, choices)
    try:
        if is_resolved(conflicts):
            return load(merged)
    except ValidationError:
        conflicts = whole_conflicts
    raise MergeConflictError(conflicts, (theirs, mine))


def dump_rubric(rubric: Rubric) -> Document:
    return {"traits": _dump_traits(rubric.traits)}


def load_rubric(document: Document) -> Rubric:
    return Rubric.model_validate({"traits": list(document["traits"].values())})


def dump_question(
    content: QuestionContent, template: TemplateContent | None, template_id: int | None = None
) -> Document:
    """Edits to templates that differ in `template_id` never mix."""
    fields = template.fields if template else ()
    parts = {
        "id": template_id,
        "fields": OrderedDict((field.id, _dump_field(field)) for field in fields),
        # In a list, which is atomic.
        "rule": [template.rule.model_dump(mode="json")] if template and template.rule else [],
    }
    document = content.model_dump(mode="json", exclude={"traits"})
    return document | {
        "tags": OrderedDict((tag, tag) for tag in content.tags),
        "pins": OrderedDict((pin.id, pin.model_dump()) for pin in content.pins),
        "traits": _dump_traits(content.traits),
        "template": Variant.create(parts, template_id),
    }


def load_question(document: Document) -> tuple[QuestionContent, TemplateContent | None, int | None]:
    """Return the arguments of `dump_question`. Raise ValidationError."""
    values = document | {name: list(document[name].values()) for name in ("tags", "pins", "traits")}
    del values["template"]
    parts, template = document["template"], None
    if fields := list(parts["fields"].values()):
        rule = next(iter(parts["rule"]), None)
        template = TemplateContent.model_validate({"fields": fields, "rule": rule})
    return QuestionContent.model_validate(values), template, parts["id"]


def _dump_field(field: VerifiedField) -> Variant:
    values = field.model_dump(mode="json")
    check = values["check"]
    # The mode gives a tolerance its unit.
    values["check"] = Variant.create(check, (check["kind"], check.get("mode")))
    return Variant.create(values, (field.type, field.reader))


def _dump_traits(traits: Iterable[Trait]) -> OrderedDict[str, Variant]:
    return OrderedDict(
        (trait.name, Variant.create(trait.model_dump(mode="json"), trait.kind)) for trait in traits
    )
