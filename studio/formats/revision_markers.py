"""The `studio:revision` cell: digests of what a row held when it was exported."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from studio.formats.rows import NamedTemplate, QuestionRow
from studio.text import digest

COLUMN = "studio:revision"
DIGEST_LENGTH = 10
NO_TEMPLATE = "0" * DIGEST_LENGTH
# The leading letter keeps a spreadsheet from reading the cell as a number or a date.
_MARKER = re.compile("r" + "-".join([f"([0-9a-f]{{{DIGEST_LENGTH}}})"] * 3))


class RevisionMarker(NamedTuple):
    content: str
    template: str
    recordings: str


def hash_template(template: NamedTemplate | None) -> str:
    return template.digest[:DIGEST_LENGTH] if template else NO_TEMPLATE


def hash_recordings(responses: Mapping[str, str], labels: Mapping[str, bool | None]) -> str:
    return digest({model: [text, labels.get(model)] for model, text in responses.items()})[
        :DIGEST_LENGTH
    ]


def format_marker(row: QuestionRow, stored: dict[str, object]) -> str:
    """`stored` is `row.content.stored()`, which the caller has at hand."""
    content = digest(stored)[:DIGEST_LENGTH]
    return f"r{content}-{hash_template(row.template)}-{hash_recordings(row.responses, row.labels)}"


def parse_marker(cell: str | None) -> RevisionMarker | None:
    match = _MARKER.fullmatch((cell or "").strip())
    return RevisionMarker(*match.groups()) if match else None
