"""Templates, expected values and check settings as cells, in both directions."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, get_origin

import orjson
from pydantic import ValidationError

from studio.errors import problems_by_path
from studio.formats import cells
from studio.formats.answers import CHECK_NAMES, answer_field, read_option_letter
from studio.formats.limits import RowError
from studio.formats.rows import IMPORTED, Answer, Draft, NamedTemplate, lone_field
from studio.scoring.base import UnreadableError
from studio.scoring.choices import read_choice
from studio.scoring.question import FieldOverride, QuestionContent
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected, as_stored, read_boolean, read_list
from studio.text import listed, quoted

NO_TEMPLATE = "none"
FROM_ANSWER, MISSING, AS_JSON = "{answer}", "{none}", "{json}"
# How GSM8K, and the many sets made after it, end a worked solution.
_FINAL_LINE = "#### "


def final_value(reference: str) -> str:
    _, line_break, last = reference.rstrip().rpartition("\n")
    is_final = line_break and last.startswith(_FINAL_LINE)
    return (last.removeprefix(_FINAL_LINE) if is_final else reference).strip()


def answer_of(content: QuestionContent) -> Answer | None:
    value = final_value(content.reference)
    return Answer(value, list(content.alternatives), list(content.options)) if value else None


@lru_cache(maxsize=256)
def read_template(cell: str) -> NamedTemplate | None:
    if (word := cell.strip().lower()) == NO_TEMPLATE:
        return None
    if word in CHECK_NAMES:
        return NamedTemplate(TemplateContent(fields=(answer_field(word),)))
    if not isinstance(stored := cells.parse_json(cell) if word[:1] == "{" else None, dict):
        offered = listed([*CHECK_NAMES, NO_TEMPLATE, "a template as JSON"], "or")
        raise RowError(f"{quoted(cell)} is not a template. Use {offered}.")
    name = str(stored.pop("name", ""))[:200]
    try:
        return NamedTemplate(TemplateContent.model_validate(stored), name)
    except ValidationError as error:
        raise RowError(f"The template is not valid. {problems_by_path(error)[0]}") from None


def write_template(template: NamedTemplate | None) -> str | dict[str, Any]:
    if template is None:
        return NO_TEMPLATE
    if template.name == IMPORTED:
        for word in CHECK_NAMES:
            if template == read_template(word):
                return word
    return ({"name": template.name} if template.name else {}) | template.content.stored()


def from_answer(field: VerifiedField, answer: Answer | None) -> Expected | None:
    if answer is None:
        return None
    if field.check.expects == "several":
        return [answer.value, *answer.alternatives]
    with suppress(UnreadableError):
        if field.type == "choice":
            if not field.choices:
                return read_option_letter(answer)
            return read_choice(answer.value, dict.fromkeys(field.choices, ""))
        if field.type == "boolean":
            return read_boolean(answer.value)
    return read_list(answer.value) if field.type.endswith("list") else answer.value


def following_the_answer(
    before: QuestionContent | None, after: QuestionContent, template: TemplateContent | None
) -> QuestionContent:
    """For an edit in a form. An expected value that was the answer, and is untouched, stays so."""
    if not (before and template and (field := lone_field(template))):
        return after
    was, now = (from_answer(field, answer_of(content)) for content in (before, after))
    if now is None or not was == before.expected.get(field.id) == after.expected.get(field.id):
        return after
    try:
        field.read_expected(now, after)
    except UnreadableError:
        return after
    return after.model_copy(update={"expected": after.expected | {field.id: now}})


def read_expected(field: VerifiedField, cell: object, answer: Answer | None) -> Expected | None:
    try:
        if isinstance(cell, bool | list):
            return as_stored(cell)
        text = cells.as_text(cell, "expected value")
        if text in (FROM_ANSWER, MISSING):
            return from_answer(field, answer) if text == FROM_ANSWER else None
        if text.startswith(AS_JSON):
            return as_stored(cells.parse_json(text.removeprefix(AS_JSON)))
    except UnreadableError as error:
        raise RowError(f"{field.name}: {error}") from None
    if field.check.expects == "several":
        return cells.split(text, "expected value")
    if field.type.endswith("list"):
        return cells.split(text, "expected value", "\n|;,")
    with suppress(UnreadableError):
        return read_boolean(text) if field.type == "boolean" else text
    return text


def write_expected(template: TemplateContent, content: QuestionContent) -> dict[str, str]:
    """By field name. What the answer column says already is left out, so that it has the say."""
    written, lone, answer = {}, lone_field(template), answer_of(content)
    for field in template.fields:
        value, due = content.expected.get(field.id), from_answer(field, answer)
        if value == (due if field is lone else None):
            continue
        if value is None or (value == due and field.reader != "response"):
            written[field.name] = MISSING if value is None else FROM_ANSWER
            continue
        plain = ("yes" if value else "no") if isinstance(value, bool) else value
        plain = " | ".join(plain) if isinstance(plain, list) else plain
        is_clear = plain.strip()[:1] not in ("", "{", "[")
        if not is_clear or read_expected(field, plain, answer) != value:
            plain = AS_JSON + orjson.dumps(value).decode()
        written[field.name] = plain
    return written


def completed(
    draft: Draft, template: TemplateContent | None, before: QuestionContent | None = None
) -> QuestionContent:
    """The row's question. Of `before`, it keeps whatever the row has no cell for."""
    parts = draft.parts
    if before:
        kept = {n: v for n, v in before.metadata.items() if n not in draft.blank_metadata}
        given = {n: v for n, v in parts["metadata"].items() if v != "" or n in before.metadata}
        parts = dict(before) | parts | {"metadata": kept | given}
        if (count := draft.option_columns) and (later := before.options[count:]):
            parts["options"] = [*[*parts["options"], *[""] * count][:count], *later]
        if ignored := set(draft.ignored_columns).intersection(before.unsent_attachments):
            names = parts["unsent_attachments"]
            parts["unsent_attachments"] = [name for name in names if name not in ignored]
    elif "text" not in parts:
        raise RowError(f"No question has the id {quoted(draft.key)}, and the row has no text.")
    fields = {field.name: field for field in template.fields} if template else {}
    named = [*draft.expected.items(), *((name, c) for (name, _), c in draft.settings.items())]
    for name, cell in named:
        if name not in fields and not cells.is_blank(cell):
            raise RowError(f"This question's template has no field called {quoted(name)}.")
    try:
        content = QuestionContent.model_validate(parts | {"expected": draft.settled})
        if template and (before or not draft.settled):
            expected = _expected(draft, template, content, before) | draft.settled
            content = content.model_copy(update={"expected": expected})
        elif before:
            content = content.model_copy(update={"expected": before.expected})
        if draft.unused_expected:
            expected = content.expected | draft.unused_expected
            content = QuestionContent.model_validate(dict(content) | {"expected": expected})
        return _with_settings(draft, template, content) if template and draft.settings else content
    except ValidationError as error:
        raise RowError(problems_by_path(error)[0]) from None


def _expected(
    draft: Draft, template: TemplateContent, now: QuestionContent, before: QuestionContent | None
) -> dict[str, Expected]:
    expected, lone = dict(before.expected) if before else {}, lone_field(template)
    answer, earlier = answer_of(now), answer_of(before) if before else None
    # A pattern, or the way that the whole column is written, may have changed the row's value.
    is_reread = False
    if answer and draft.answer:
        is_reread = draft.answer.value != answer.value or bool(draft.answer.letter)
        answer.value, answer.letter = draft.answer.value, draft.answer.letter
    for field in template.fields:
        old = expected.pop(field.id, None)
        if not cells.is_blank(cell := draft.expected.get(field.name)):
            value = read_expected(field, cell, answer)
        elif old is None or field.name in draft.expected:
            value = from_answer(field, answer) if field is lone else None
        else:
            follows = field.reader != "response" and old == from_answer(field, earlier)
            value = from_answer(field, answer) if follows or (is_reread and field is lone) else old
        if value is not None:
            expected[field.id] = value
    return expected


def settings_of(field: VerifiedField) -> dict[str, str]:
    """What a question can set for itself, and the title of each."""
    known = type(field.check).model_fields
    titles = {name: info.title or name for name, info in known.items() if name != "kind"}
    return titles | ({"description": "Description"} if field.reader == "extract" else {})


def _with_settings(
    draft: Draft, template: TemplateContent, content: QuestionContent
) -> QuestionContent:
    overrides = dict(content.overrides)
    for field in template.fields:
        given = {name: cell for (of, name), cell in draft.settings.items() if of == field.name}
        old = overrides.pop(field.id, None) if given else None
        values = old.settings | {"description": old.description} if old else {}
        for name, cell in given.items():
            values.pop(name, None)
            if not cells.is_blank(cell):
                values[name] = _setting(field.overridden(old), name, cell)
        description = values.pop("description", None)
        if values or description:
            check = field.overridden(FieldOverride(settings=values)).check
            checked = check.model_dump(mode="json", include=set(values))
            overrides[field.id] = FieldOverride(description=description, settings=checked)
    return content.model_copy(update={"overrides": overrides})


def _setting(field: VerifiedField, name: str, cell: object) -> object:
    if name not in settings_of(field):
        offered = listed(settings_of(field))
        raise RowError(f"{field.name} has no setting {quoted(name)}. It has {offered}.")
    info = type(field.check).model_fields.get(name)
    if info and get_origin(info.annotation) is tuple:
        return cells.split(cell, "setting")
    return cells.as_text(cell, "setting").strip()
