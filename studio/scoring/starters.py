"""Templates to start from."""

import re
from typing import Any

from studio.scoring.base import UnreadableError
from studio.scoring.checks.judged import AgreesWithReference, Faithful, Judged
from studio.scoring.template import MAX_FIELDS, TemplateContent, VerifiedField

KEY_POINTS = "key_points"

_LOOSELY = ["casefold", "remove_accents", "remove_articles", "collapse_whitespace"]
_MAKES_POINT = "True if the response makes this point, in any words: "
_WEIGHTED = re.compile(r"(.*\S)\s*\(weight (\d{1,4}(?:\.\d+)?)\)", re.IGNORECASE | re.DOTALL)


def _one_field(value_type: str, description: str, **check: Any) -> TemplateContent:
    field = {"id": "answer", "name": "answer", "type": value_type, "description": description}
    return TemplateContent.model_validate({"fields": [field | {"check": check}]})


def judged_field(check: Judged) -> VerifiedField:
    parts = {"id": "answer", "name": "answer", "type": check.types[0], "reader": check.reader}
    return VerifiedField.model_validate(parts | {"check": check})


def starters() -> dict[str, tuple[str, TemplateContent]]:
    """By key: a name, and the template. Key points are apart, as each question has its own."""
    final = "that the response gives as its final answer"
    return {
        "short_answer": (
            "Short answer",
            _one_field(
                "text",
                f"The name or phrase {final}, without the sentence around it.",
                kind="OneOf",
                normalize=_LOOSELY,
            ),
        ),
        "number": (
            "Number within 1%",
            _one_field(
                "number",
                f"The number {final}.",
                kind="NumericTolerance",
                tolerance="0.01",
                mode="relative",
            ),
        ),
        "choice": (
            "Multiple choice",
            _one_field("choice", f"The letter of the option {final}.", kind="LiteralMatch"),
        ),
        "list": (
            "List",
            _one_field(
                "list",
                f"The items {final}, each in a few words.",
                kind="SetContainment",
                ignore_case=True,
            ),
        ),
        "date": ("Date", _one_field("date", f"The date {final}.", kind="DateMatch")),
        **{
            check.reader: (check.label, TemplateContent(fields=(judged_field(check),)))
            for check in (AgreesWithReference(), Faithful())
        },
    }


def key_points(points: list[str]) -> TemplateContent:
    """A yes/no field for each point. One that ends in "(weight 2)" counts double."""
    if not 0 < len(points) <= MAX_FIELDS:
        raise UnreadableError(f"It takes from 1 to {MAX_FIELDS} key points.")
    fields = []
    for number, point in enumerate(points, 1):
        weighted = _WEIGHTED.fullmatch(point)
        fields.append(
            {
                **dict.fromkeys(("id", "name"), f"point_{number}"),
                "type": "boolean",
                "description": _MAKES_POINT + (weighted[1] if weighted else point),
                "check": {"kind": "BooleanMatch"},
                "weight": weighted[2] if weighted else 1,
            }
        )
    template = TemplateContent.model_validate({"fields": fields})
    if not template.attainable:
        raise UnreadableError("At least one key point needs a weight above 0.")
    return template
