"""What the editor's buttons do to its posted data. Nothing is stored until the person saves."""

from itertools import count
from typing import Any

from django.http import QueryDict
from pydantic import ValidationError

from studio.errors import InputError
from studio.forms import field_card, pass_rule, pins, trait_card
from studio.forms.base import Rows
from studio.forms.editor import Editor
from studio.scoring.draft import Draft
from studio.scoring.rules import Rule
from studio.scoring.template import MAX_FIELDS
from studio.scoring.widening import widen

# These need the draft read first, and go to `revise`.
REVISIONS = ("accept", "share", "pin", "unpin", "pin-reference", "draft", "save-accept")


def apply(data: QueryDict, action: str) -> str:
    """Changes the data as a button asks, and gives the id of any field or trait that it added."""
    verb, _, subject = action.partition(":")
    fields = Rows(data, "field")
    if verb in ("add", "duplicate") and len(fields.ids) < MAX_FIELDS:
        return _add_field(fields, subject) if verb == "add" else _duplicate_field(fields, subject)
    if verb == "remove":
        fields.remove(subject)
    elif verb in ("up", "down") and subject in fields.ids:
        fields.place(subject, fields.ids.index(subject) + (1 if verb == "down" else -1))
    elif verb == "add-group":
        data.appendlist(
            f"rule-{subject}-groups", pass_rule.add_group(data, Rule(mode="any", members=()))
        )
    elif verb == "remove-group":
        for name in [
            name for name in data if name.startswith("rule-") and name.endswith("-groups")
        ]:
            Rows(data, name).remove(subject)
    elif verb == "add-example":
        Rows(data, "example").add({})
    elif verb == "remove-example":
        Rows(data, "example").remove(subject)
    return trait_card.apply(data, action)


def revise(editor: Editor, action: str, shared: bool) -> None:
    """Changes the editor's data, which must then be read again. Raises InputError."""
    verb, _, subject = action.partition(":")
    data, content = editor.data, editor.content
    card = next((card for card in editor.cards if card.field_id == subject), None)
    if verb == "accept" and card:
        _accept(card, data, shared and not data.get("detach"))
    elif verb == "share" and card and card.before:
        _use_shared(card, data)
    elif verb == "pin":
        pins.write(data, pins.pin(content, pins.response_in(data), subject == "pass"))
    elif verb == "unpin":
        pins.write(data, pins.unpin(content, subject))
    elif verb == "pin-reference":
        pins.write(data, pins.pin(content, content.reference, True))
    elif verb == "save-accept":
        pins.write(data, content.model_copy(update={"drafted_by": ""}))
    elif verb == "draft":
        _add_draft(editor, shared)


def _accept(card: field_card.FieldCard, data: QueryDict, shared: bool) -> None:
    field = card.field
    widened = field and widen(field, card.expected, data.get("value"), card.question)
    if not field or not widened:
        raise InputError("This field has changed, and cannot take that value as it stands.")
    values = field_card.values_of(*widened)
    if shared and card.before and widened[0].check != field.check:
        values["own"] = "on"
    Rows(data, "field").fill(card.field_id, values)


def _use_shared(card: field_card.FieldCard, data: QueryDict) -> None:
    assert card.before
    expected, one = card.expected, card.before.check.expects == "one"
    if isinstance(expected, list) and one and card.check_class.expects == "several":
        expected = expected[0]
    values = field_card.values_of(card.before, expected) | {"own": False}
    kept = ("name", "weight")
    Rows(data, "field").fill(card.field_id, {n: v for n, v in values.items() if n not in kept})


def _add_draft(editor: Editor, shared: bool) -> None:
    """After the fields that are there, and never in a template that other questions use."""
    data, fields = editor.data, Rows(editor.data, "field")
    try:
        draft = Draft.model_validate_json(data.get("draft", ""))
    except ValidationError:
        raise InputError("The draft cannot be read. Ask for it again.") from None
    if len(fields.ids) + len(draft.template.fields) > MAX_FIELDS:
        raise InputError(f"With the draft there would be over {MAX_FIELDS} fields.")
    for field in draft.template.fields:
        values = field_card.values_of(field, draft.expected.get(field.id))
        _append(fields, values | {"name": _free_name(fields, field.name)})
    pins.write(
        data, editor.content.with_pins(draft.pins).model_copy(update={"drafted_by": draft.by})
    )
    if shared:
        data["detach"] = "on"


def _free_name(fields: Rows, stem: str) -> str:
    taken = {fields.data.get(f"{fields.prefix(row)}-name") for row in fields.ids}
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)


def _add_field(fields: Rows, kind: str) -> str:
    return _append(fields, field_card.new_values(kind, _free_name(fields, "answer")))


def _append(fields: Rows, values: dict[str, Any]) -> str:
    added = fields.add(values)
    fields.data.appendlist(f"rule-{pass_rule.ROOT}-members", added)
    return added


def _duplicate_field(fields: Rows, original: str) -> str:
    if original not in fields.ids:
        return ""
    start = f"{fields.prefix(original)}-"
    values = {n.removeprefix(start): v for n, v in fields.data.lists() if n.startswith(start)}
    name = _free_name(fields, str(fields.data.get(f"{start}name")))
    added = _add_field(fields, "text")
    fields.fill(added, values | {"name": [name]})
    fields.place(added, fields.ids.index(original) + 1)
    return added
