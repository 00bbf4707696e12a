"""How to read an upload. As in the editor, the posted data is the whole state."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath
from typing import Any

import orjson
from django import forms

from studio.actions import previews, uploads
from studio.errors import InputError, replace_flags
from studio.formats.answers import FIELD
from studio.formats.cells import unpacked
from studio.formats.column_names import get_explicit_role
from studio.formats.columns import METADATA, Path, cell_at
from studio.formats.drafts import read_label
from studio.formats.expectations import settings_of
from studio.formats.fields import field_name
from studio.formats.files import TableFile
from studio.formats.guessing import guess_roles
from studio.formats.limits import Problems, RowError
from studio.formats.records import Record, Records
from studio.formats.rows import TableOptions
from studio.forms.base import Form
from studio.models import Upload
from studio.text import digest, storable

Choices = list[tuple[str, str]]

_COLUMNS_SHOWN = 200
_HEADER_ROWS_OFFERED = _LABELS_OFFERED = 30
_CHECKABLE = ("answer", "alternatives", "expected", "assertions", "template")
# Guessed only here, where a person sees the guess before it counts.
_RESPONSES = ("response", "completion", "prediction", "model_output", "model_response")
_PARTS = [
    ("question", "Question"),
    ("answer", "Answer"),
    ("alternatives", "Accepted alternatives"),
    ("options", "Options"),
    ("distractors", "Wrong options"),
    ("id", "Id"),
    ("tags", "Tags"),
    ("source", "Source passage"),
    ("instruction", "Instruction"),
    ("input", "Labelled input"),
    ("system", "System prompt"),
    ("attachments", "Attachment"),
    (METADATA, "Metadata"),
    ("ignored", "Leave out"),
]
# Offered only for the column that has them.
_RARE = {
    "earlier": "Earlier messages",
    "examples": "Examples",
    "traits": "Traits",
    "overrides": "Check settings",
    "bench": "Pins and drafts",
    "template": "Template",
    "packed": "More metadata",
    "assertions": "promptfoo assertion",
    "assertion_settings": "promptfoo assertion's threshold",
    "threshold": "Share of assertions that must pass",
    "prefix": "Prefix of the question",
    "suffix": "Suffix of the question",
    "option_labels": "Labels of the options",
    "revision": "Revision at export",
    "unsent_attachments": "Names of attachments",
    "unused_expected": "Expected values of removed fields",
}
_CHECKS = [
    ("reference", "A judge compares with the answer"),
    ("text", "Text, ignoring case and spacing"),
    ("number", "A number"),
    ("choice", "An option's letter"),
    ("faithful", "Faithfulness: a judge traces each claim to the source"),
]


@dataclass
class Column:
    name: str
    path: Path
    role: str
    cells: list[str]
    select: forms.BoundField


class ReviewForm(Form):
    """How to read an upload. `problems` or `preview` says what comes of that."""

    name = forms.CharField(max_length=200, required=False)
    sheet = forms.CharField(required=False, strip=False, widget=forms.Select)
    header_row = forms.IntegerField(
        required=False, min_value=0, widget=forms.Select, label="Header"
    )
    check = forms.CharField(required=False, widget=forms.Select, label="How to check")
    answer_pattern = forms.CharField(
        required=False,
        strip=False,
        label="Pattern for the expected value",
        help_text="Takes a part of the answer, as in Answer: (.+)",
    )
    read_pattern = forms.CharField(
        required=False,
        strip=False,
        label="Pattern for the response",
        help_text="Takes the value out of a response, so that no judge is needed.",
    )
    passing_label = forms.CharField(
        required=False,
        widget=forms.Select,
        label="The label that means pass",
        help_text="Every other label means fail.",
    )
    random_labels = forms.BooleanField(
        required=False,
        label="The labelled responses are a random sample",
        help_text="Labels on only some responses can correct a pass rate only if this is so.",
    )

    def __init__(self, upload: Upload, data: Mapping[str, Any]) -> None:
        self.values = {"name": PurePath(upload.filename).stem[:200]}
        self.values |= {storable(name): storable(str(data[name])) for name in data}
        self.values.pop("csrfmiddlewaretoken", None)
        super().__init__(self.values)
        self.upload, self.columns, self.lines = upload, list[Column](), list[int]()
        self.preview: previews.Preview | None = None
        self.file: TableFile | None = None
        self.problems: list[str] = []
        usual = "As each question does now" if upload.benchmark else "Decide from the columns"
        self.fields["check"].widget.choices = [("", usual), *_CHECKS]
        try:
            self._read()
        except InputError as error:
            self.problems = _without_flags(error.problems)

    @property
    def has_labels(self) -> bool:
        return any(column.role.startswith("label:") for column in self.columns)

    def _read(self) -> None:
        self.require_valid()
        given = {name: value for name, value in self.cleaned_data.items() if value != ""}
        self.benchmark_name = given.pop("name", "")
        self.options = TableOptions(**given)
        self.file = TableFile(uploads.opened(self.upload), self.upload.filename)
        self.fields["sheet"].widget.choices = [(name, name) for name in self.file.sheets]
        rows = [(n, f"Row {n}") for n in range(1, _HEADER_ROWS_OFFERED + 1)]
        self.fields["header_row"].widget.choices = [("", "Guess"), (0, "No header"), *rows]
        try:
            records = self.file.records(self.options, previews.ROWS_READ)
        finally:
            self.values["sheet"] = self.file.sheet or ""
        if self.options.header_row is None:
            guess = f"Row {records.header_row}" if records.header_row else "None"
            self.fields["header_row"].widget.choices[0] = ("", f"{guess} (guessed)")
        notes = self._add_columns(records)
        roles = {column.name: column.role for column in self.columns}
        passing, check = self._passing_label(records), self.options.check or self._usual_check()
        self.options = replace(self.options, roles=roles, passing_label=passing, check=check)
        self.preview = previews.preview(self.upload, records, self.options)
        self.preview.warnings = _without_flags(self.preview.warnings + notes)

    def _usual_check(self) -> str | None:
        """Sources are all that a table without answers can be checked against."""
        kinds = {column.role.partition(":")[0] for column in self.columns}
        only_sources = "source" in kinds and kinds.isdisjoint(_CHECKABLE)
        return "faithful" if only_sources and not self.upload.benchmark else None

    def _passing_label(self, records: Records) -> str | None:
        """Offers a choice among the labels, if some are neither yes nor no."""
        paths = [column.path for column in self.columns if column.role.startswith("label:")]
        rows = records.read(Problems()) if paths else ()
        labels = Counter(_shown(cell_at(row, path)).strip() for _, row in rows for path in paths)
        offered = [label for label, _ in labels.most_common(_LABELS_OFFERED) if label]
        if not (unclear := [label for label in offered if not _is_verdict(label)]):
            return None
        choices = [("", "Choose one"), *((label, label[:80]) for label in offered)]
        self.fields["passing_label"].widget.choices = choices
        if self.options.passing_label in offered:
            return self.options.passing_label
        if unclear == offered:
            raise InputError("Choose the label that means pass.")
        return None

    def _add_columns(self, records: Records) -> list[str]:
        """Gives what there is to say about the guesses, while they stand."""
        top: list[tuple[int, Record]] = []
        with suppress(InputError):  # The preview names each problem.
            top.extend(islice(records.read(Problems()), previews.ROWS_SHOWN))
        notes: list[str] = []
        guessed = dict(guess_roles(records, TableOptions(), notes))
        paths = _paths(records.columns, [record for _, record in top], guessed)[:_COLUMNS_SHOWN]
        recorded = {(c,): f"response:{c}" for c in records.columns if c.lower() in _RESPONSES}
        # In our own exports, such a column is metadata.
        guessed = guessed if "template" in guessed.values() else recorded | guessed
        roles = guesses = [guessed.get(path, METADATA) for path in paths]
        # Another sheet or header has other columns, and so starts from fresh guesses.
        if self.values.get("layout") == (layout := digest(paths)):
            roles = [self.values.get(f"role-{n}", role) for n, role in enumerate(guesses)]
        self.values["layout"], self.lines = layout, [line for line, _ in top]
        shared = self._shared_choices(roles)
        for number, (path, role) in enumerate(zip(paths, roles, strict=True)):
            name, key = ".".join(path), f"role-{number}"
            choices = self._choices(name, shared, {role, guesses[number]})
            widget = forms.Select({"aria-label": f"Role of {name}"}, choices)
            self.fields[key], self.values[key] = forms.CharField(widget=widget), role
            cells = [_shown(cell_at(record, path)) for _, record in top]
            self.columns.append(Column(name, path, role, cells, self[key]))
        return notes if roles == guesses else []

    def _shared_choices(self, roles: list[str]) -> dict[str, Choices]:
        marked = [role.partition(":") for role in roles]
        models = [subject for kind, _, subject in marked if kind == "response"]
        checks: Choices = []
        if self.upload.benchmark:
            for field in previews.fields_in(self.upload.benchmark):
                if field.check.expects != "none":
                    checks.append((f"expected:{field.name}", f"{field.name}: expected value"))
                checks += _setting_choices(field.name, settings_of(field))
        else:
            names = [FIELD] * ("answer" in roles) + [s for k, _, s in marked if k == "expected"]
            for name in dict.fromkeys(names):
                titles = {"tolerance": "Allowed difference", "description": "Description"}
                checks += _setting_choices(name, titles)
        return {
            "checks": checks,
            "labels": [(f"label:{m}", f"People's label for {m}") for m in models],
        }

    def _choices(self, name: str, shared: dict[str, Choices], needed: set[str]) -> list[Any]:
        own = [] if self.upload.benchmark else [f"expected:{field_name(name)}"]
        named = get_explicit_role(name) or ""
        response = named if named.startswith("response:") else f"response:{name}"
        groups = {
            "Question": _PARTS,
            "Fields": [(role, "Expected value of a new field") for role in own] + shared["checks"],
            "Recorded": [(response, "Recorded response"), *shared["labels"]],
        }
        missing = needed - {role for group in groups.values() for role, _ in group}
        groups["As in the file"] = [(role, _RARE.get(role, role)) for role in sorted(missing)]
        return [(title, group) for title, group in groups.items() if group]


def _is_verdict(label: str) -> bool:
    try:
        read_label(label)
    except RowError:
        return False
    return True


def _without_flags(sentences: list[str]) -> list[str]:
    """They point to the command line's flags, where this page has inputs."""
    return [replace_flags(sentence, with_parameters=False) for sentence in sentences]


def _setting_choices(field: str, titles: dict[str, str]) -> Choices:
    return [
        (f"setting:{field}.{name}", f"{field}: {title.lower()}") for name, title in titles.items()
    ]


def _paths(columns: list[str], top: list[Record], guessed: dict[Path, str]) -> list[Path]:
    """Each column, or each key in a column of objects, since any of those may have a role."""
    paths: list[Path] = []
    for column in columns:
        # A cell of text is expanded only where a key in it has a role.
        parse = unpacked if any(path[0] == column for path in guessed) else lambda cell: cell
        inner = [cell for record in top if isinstance(cell := parse(record.get(column)), dict)]
        keys = dict.fromkeys(
            key
            for cell in inner
            for key, value in cell.items()
            if "." not in key and value is not None
        )
        nested: list[Path] = [(column, key) for key in keys if (column,) not in guessed]
        paths += nested or [(column,)]
    return paths


def _shown(cell: object) -> str:
    if isinstance(cell, str) or cell is None:
        return cell or ""
    return orjson.dumps(cell).decode()
