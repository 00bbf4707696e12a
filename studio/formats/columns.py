"""The role of each column, and access to a cell by its path."""

from dataclasses import dataclass, field
from typing import Any

from studio.errors import InputError
from studio.formats.cells import unpacked
from studio.formats.column_names import QUALIFIED_ROLE, TEMPLATE_ROLES
from studio.formats.limits import MAX_MODEL_CHARACTERS
from studio.formats.records import Record
from studio.text import listed, quoted

# A column's name, then the keys that lead into the JSON in it.
Path = tuple[str, ...]

METADATA = "metadata"
_SINGLE_ROLES = {"question", "answer", "id", "alternatives", "earlier", "system", "prefix"}
_SINGLE_ROLES |= {"option_labels", "threshold", "packed", "revision", "unsent_attachments"}
_SINGLE_ROLES |= {"suffix", "unused_expected", *TEMPLATE_ROLES}
REPEATABLE_ROLES = {"source", "instruction", "input", "options", "distractors", "attachments"}
REPEATABLE_ROLES |= {"tags", "assertions", "assertion_settings", "ignored"}
# The roles whose cells reach the answering model.
SENT_ROLES = {"question", "earlier", "system", "prefix", "suffix", "source", "instruction", "input"}
SENT_ROLES |= {"options", "distractors"}


@dataclass
class Roles:
    question: Path | None = None
    answer: Path | None = None
    id: Path | None = None
    alternatives: Path | None = None
    earlier: Path | None = None
    system: Path | None = None
    # Joined to the question text with no separator.
    prefix: Path | None = None
    suffix: Path | None = None
    option_labels: Path | None = None
    # The share of a row's assertions that must pass.
    threshold: Path | None = None
    revision: Path | None = None
    unsent_attachments: Path | None = None
    unused_expected: Path | None = None
    examples: Path | None = None
    traits: Path | None = None
    overrides: Path | None = None
    bench: Path | None = None
    template: Path | None = None
    # Metadata that has no column of its own.
    packed: Path | None = None
    source: list[Path] = field(default_factory=list)
    # Paragraphs before the question text, and labelled paragraphs after it.
    instruction: list[Path] = field(default_factory=list)
    input: list[Path] = field(default_factory=list)
    distractors: list[Path] = field(default_factory=list)
    attachments: list[Path] = field(default_factory=list)
    assertion_settings: list[Path] = field(default_factory=list)
    # Columns that the user chose to keep as metadata.
    metadata: list[Path] = field(default_factory=list)
    tags: list[Path] = field(default_factory=list)
    options: list[Path] = field(default_factory=list)
    assertions: list[Path] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)
    # By model, by field, and by field and setting.
    responses: dict[str, Path] = field(default_factory=dict)
    labels: dict[str, Path] = field(default_factory=dict)
    expected: dict[str, Path] = field(default_factory=dict)
    settings: dict[tuple[str, str], Path] = field(default_factory=dict)
    # Whether every value is text, as in a spreadsheet.
    are_cells: bool = False
    given: list[tuple[Path, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def paths(self) -> list[Path]:
        return [path for path, _ in self.given]

    def add(self, path: Path, role: str) -> None:
        """A role is an attribute's name, or a column's own name such as `expected:dose`."""
        if role == METADATA:
            self.metadata.append(path)
            return
        kind, _, subject = role.partition(":")
        for other, taken in self.given:
            if taken == role and role not in REPEATABLE_ROLES:
                both = listed(quoted(".".join(p), 40) for p in (other, path))
                raise InputError(f"{both} have the same role, which only one column can have.")
        self.given.append((path, role))
        if role in _SINGLE_ROLES:
            setattr(self, role, path)
        elif role in REPEATABLE_ROLES:
            getattr(self, role).append(path)
        elif not QUALIFIED_ROLE.fullmatch(role):
            raise InputError(f"{quoted(role)} is not a role that a column can have.")
        elif len(subject) > MAX_MODEL_CHARACTERS:
            most = f"{MAX_MODEL_CHARACTERS} characters"
            raise InputError(f"The name in the column {quoted(role)} is longer than {most}.")
        elif kind == "setting":
            name, _, setting = subject.partition(".")
            self.settings[name, setting] = path
        else:
            by_kind = {"expected": self.expected, "response": self.responses, "label": self.labels}
            by_kind[kind][subject] = path


def cell_at(record: Record, path: Path) -> Any:
    cell = record.get(path[0])
    for key in path[1:]:
        cell = unpacked(cell)
        if isinstance(cell, list):
            cell = {str(index): item for index, item in enumerate(cell)}
        cell = cell.get(key) if isinstance(cell, dict) else None
    return cell


def without(record: Record, path: Path) -> Record:
    """A copy that lacks what the path leads to, but keeps what is beside it."""
    rest = dict(record)
    inner = unpacked(rest.pop(path[0], None)) if path[1:] else rest.pop(path[0], None)
    if path[1:] and isinstance(inner, dict) and (kept := without(inner, path[1:])):
        return record | {path[0]: kept}
    return rest
