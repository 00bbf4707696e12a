"""Questions as a table that reads back as the same questions, with no options given."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import orjson

from studio.errors import InputError
from studio.formats import cells, revision_markers, verbatim
from studio.formats.answers import AnswerColumn
from studio.formats.attachments import contains_media
from studio.formats.column_names import has_any_role, has_primary_role
from studio.formats.drafts import BENCH_PARTS, TAG_SEPARATORS
from studio.formats.expectations import answer_of, write_expected, write_template
from studio.formats.inputs import CHAT_MESSAGES
from studio.formats.limits import Problems
from studio.formats.options import parse_selection
from studio.formats.records import TEMPLATE, Record
from studio.formats.rows import NamedTemplate, QuestionRow, TableOptions
from studio.scoring.question import QuestionContent

# Every call starts again from the top: the columns must be known before the first row.
Rows = Callable[[], Iterator[QuestionRow]]

_FIRST = ("id", "question", "answer", "alternatives", "options", "tags")
_PACKED = "studio:metadata"
_MAX_METADATA_COLUMNS = 500
_PART_COLUMNS = {name: name for name in ("options", "alternatives", "tags", "earlier_messages")}
_PART_COLUMNS |= {"passages": "studio:source"}
_PART_COLUMNS |= {
    n: f"studio:{n}" for n in ("examples", "overrides", "traits", "unsent_attachments")
}


def json_lines(rows: Rows) -> Iterator[bytes]:
    is_plain = _is_plain(rows())
    has_role = lru_cache(maxsize=4096)(has_any_role if is_plain else has_primary_role)
    for row in rows():
        record = _record(row, stored := row.content.stored())
        metadata = row.content.metadata
        # What would be mistaken for a part of the question goes one level down.
        nested = {name for name in metadata if name in record or has_role(name)}
        if "metadata" in metadata and (nested or isinstance(metadata["metadata"], dict)):
            nested.add("metadata")
        record |= {name: value for name, value in metadata.items() if name not in nested}
        if nested:
            record["metadata"] = {name: value for name, value in metadata.items() if name in nested}
        if not is_plain:
            record[TEMPLATE] = write_template(row.template)
        # Programs rely on the keys of a plain table, so its rows are recognized by their history.
        if not is_plain or row.responses:
            record[revision_markers.COLUMN] = revision_markers.format_marker(row, stored)
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def as_cells(rows: Rows, is_typed: bool = False) -> tuple[list[str], Iterator[list[str]]]:
    """A header and its rows. With `is_typed`, the file format marks text as text."""
    parts: Record = dict.fromkeys(_FIRST[:3])
    metadata: Record = {}
    packs = needs_verbatim = False
    for row in rows():
        parts |= (record := _record(row, row.content.stored()))
        if not needs_verbatim:
            texts = {f"metadata.{n}": v for n, v in row.content.metadata.items() if _is_text(v)}
            texts |= {name: _cell(name, value) for name, value in record.items()}
            needs_verbatim = bool(verbatim.describe_cells(texts, is_typed))
        for name, value in row.content.metadata.items():
            if name not in metadata and len(metadata) < _MAX_METADATA_COLUMNS and _is_text(value):
                metadata[name] = _can_head_a_column(name)
            packs = packs or not (metadata.get(name) and _is_text(value))
    named = [name for name, has_column in metadata.items() if has_column]
    header = [name for name in _FIRST if name in parts]
    header += [name for name in parts if name not in _FIRST and not name.startswith("studio:")]
    header += [*named, *(name for name in parts if name.startswith("studio:"))]
    header += [_PACKED, TEMPLATE] if packs else [TEMPLATE]
    columns = set(named)

    def format_row(row: QuestionRow) -> list[str]:
        values = _cells(row, stored := row.content.stored(), header, columns)
        extra = [revision_markers.format_marker(row, stored)]
        if needs_verbatim:
            description = verbatim.describe_cells(dict(zip(header, values, strict=True)), is_typed)
            extra += verbatim.format_description(description)
        return values + extra

    verbatim_columns = [verbatim.COLUMN, verbatim.PROBE_COLUMN] if needs_verbatim else []
    return [*header, revision_markers.COLUMN, *verbatim_columns], map(format_row, rows())


def _record(row: QuestionRow, stored: Record) -> Record:
    content = row.content
    record: Record = {"id": row.key, "question": content.text, "answer": content.reference}
    record |= {column: stored[part] for part, column in _PART_COLUMNS.items() if stored.get(part)}
    if bench := {part: stored[part] for part in BENCH_PARTS if part in stored}:
        record["studio:bench"] = bench
    if unused := _get_unused_expected(row):
        record["studio:unused_expected"] = unused
    if row.template:
        expected = write_expected(row.template.content, content)
        record |= {f"expected:{name}": cell for name, cell in expected.items()}
    for model, text in row.responses.items():
        record[f"response:{model}"] = text
        if model in row.labels:
            record[f"label:{model}"] = row.labels[model]
    return record


def _get_unused_expected(row: QuestionRow) -> Record:
    """Return the expected values of removed fields, which are part of the content hash."""
    field_ids = {field.id for field in row.template.content.fields} if row.template else set()
    return {key: value for key, value in row.content.expected.items() if key not in field_ids}


def _needs_verbatim_import(content: QuestionContent) -> bool:
    """Whether an import without a template column would reinterpret or clean up a cell."""
    lists = (content.tags, content.alternatives, content.passages, content.options)
    return bool(
        CHAT_MESSAGES.match(content.text)
        or content.unsent_attachments
        or contains_media(content.metadata)
        or isinstance(cells.unpacked(content.reference), list)
        or (content.options and parse_selection([content.reference], content.options))
        or any(not item.strip() for items in lists for item in items)
        or len(set(content.tags)) < len(content.tags)
    )


def _is_plain(rows: Iterator[QuestionRow]) -> bool:
    """Whether the answers alone would lead a reader to every template and expected value."""
    answers, templates = AnswerColumn(TableOptions()), set()
    for line, row in enumerate(rows, 1):
        content, answer = row.content, answer_of(row.content)
        word = write_template(row.template)
        if isinstance(word, dict) or (
            row.template and write_expected(row.template.content, content)
        ):
            return False
        accepted = [content.reference, *content.alternatives]
        if len(set(accepted)) < len(accepted) or (content.alternatives and not answer):
            return False
        if _needs_verbatim_import(content):
            return False
        templates.add(word)
        if answer:
            answers.see(line, answer)
    try:
        guessed = NamedTemplate(answers.settle(misfits := Problems())) if answers.count else None
    except InputError:
        return False
    return (
        templates <= {str(write_template(guessed))}
        and answers.is_literal
        and not (guessed and misfits)
    )


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != ""


def _can_head_a_column(name: str) -> bool:
    is_stable = name == name.strip() and "\r" not in name and not verbatim.is_convertible(name)
    is_reserved = name in (*_FIRST, verbatim.COLUMN, verbatim.PROBE_COLUMN)
    return bool(name) and is_stable and not is_reserved and not has_primary_role(name)


def _cells(
    row: QuestionRow, stored: Record, header: list[str], metadata_columns: set[str]
) -> list[str]:
    record, packed = _record(row, stored), Record()
    for name, value in row.content.metadata.items():
        (record if name in metadata_columns and _is_text(value) else packed)[name] = value
    record |= {_PACKED: packed or "", TEMPLATE: write_template(row.template)}
    return [_cell(name, record.get(name, "")) for name in header]


def _cell(column: str, value: Any) -> str:
    """As a person would type it, wherever that reads back the same. Otherwise as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    is_one_passage = column == "studio:source" and len(value) == 1 and value[0].strip()
    if is_one_passage and cells.unpacked_texts(value[0]) == value[0]:
        return str(value[0])
    if column in ("tags", "options", "alternatives"):
        joint, marks = (", ", [TAG_SEPARATORS]) if column == "tags" else (" | ", [])
        text = joint.join(value)
        is_clean = all(value) and (column != "tags" or len(set(value)) == len(value))
        if is_clean and cells.unpacked(text) == text and cells.split(text, column, *marks) == value:
            return text
    return orjson.dumps(value).decode()
