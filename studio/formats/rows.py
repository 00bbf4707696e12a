"""What reading a table takes and gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from studio.scoring.prompt import ChatMessage
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected
from studio.text import digest

IMPORTED = "Imported"


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. A column is a name, a 1-based number or a dotted path into JSON."""

    question: str | None = None
    answer: str | None = None
    id: str | None = None
    source: str | None = None
    # Columns that stay metadata, whatever their names suggest.
    ignore: tuple[str, ...] = ()
    answer_pattern: str | None = None
    check: str | None = None
    read_pattern: str | None = None
    responses: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    # For labels in words of their own: the one that means pass. All others mean fail.
    passing_label: str | None = None
    # The labelled responses were drawn at random, so they can correct a pass rate.
    random_labels: bool = False
    sheet: str | None = None
    # The line that holds the header, or 0 if none does.
    header_row: int | None = None
    # Roles by column, as a person marked them. They take the place of the columns above.
    roles: dict[str, str] | None = None


def lone_field(template: TemplateContent) -> VerifiedField | None:
    """The field that the answer column speaks for, if only one could take a value from it."""
    fields = [f for f in template.fields if f.check.expects != "none" and f.reader != "response"]
    return fields[0] if len(fields) == 1 else None


@dataclass(frozen=True)
class NamedTemplate:
    content: TemplateContent
    name: str = IMPORTED

    @cached_property
    def digest(self) -> str:
        return digest(self.content.stored())


@dataclass(slots=True)
class Answer:
    """What one row says is right."""

    value: str
    alternatives: list[str]
    options: list[str]
    # The right option's letter, where the import chose the order of the options.
    letter: str = ""
    # The items of an answer that selects several options.
    selection: tuple[str, ...] = ()


@dataclass(slots=True)
class Draft:
    """What one row says, before its template gives that a meaning."""

    line: int
    key: str
    # Those parts of a question's content that the row has cells for.
    parts: dict[str, Any]
    answer: Answer | None = None
    template: NamedTemplate | None = None
    # Whether the row itself chose its template, or chose to have none.
    names_template: bool = False
    # Expected values that are already known, by field id.
    settled: dict[str, Expected] = field(default_factory=dict)
    # Cells by field name, and by field name and setting.
    expected: dict[str, Any] = field(default_factory=dict)
    settings: dict[tuple[str, str], Any] = field(default_factory=dict)
    # How many columns the file has for options, if it has one for each.
    option_columns: int | None = None
    blank_metadata: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    responses: dict[str, str] = field(default_factory=dict)
    labels: dict[str, bool | None] = field(default_factory=dict)
    is_cut: bool = False
    # The text from which a missing id is derived.
    key_text: str = ""
    # Expected values of fields that the template no longer has, by field id.
    unused_expected: dict[str, Any] = field(default_factory=dict)
    # What an export recorded of the question's state, in `studio:revision`, if the row has that.
    revision_marker: str | None = None


@dataclass(slots=True)
class QuestionRow:
    key: str
    content: QuestionContent
    template: NamedTemplate | None = None
    # Recorded responses and people's verdicts on them, by the name of the model that gave them.
    responses: dict[str, str] = field(default_factory=dict)
    labels: dict[str, bool] = field(default_factory=dict)


@dataclass
class PromptReport:
    """Which columns reach the answering model, and in what form."""

    sent_columns: list[str] = field(default_factory=list)
    # Columns that are neither sent nor used for checking: metadata, and those left out.
    unsent_columns: list[str] = field(default_factory=list)
    # The messages of the first question that can be asked, without a run's own settings.
    sample_prompt: list[ChatMessage] = field(default_factory=list)


@dataclass
class QuestionTable:
    """A file in which no problem was found. `rows` streams, and can be read once."""

    # The template of every row that has none of its own.
    template: TemplateContent | None
    count: int
    warnings: list[str]
    rows: Iterator[QuestionRow]
    report: PromptReport = field(default_factory=PromptReport)
