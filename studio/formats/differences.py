"""How a row of a table differs from the question with its id, in a curator's words."""

from typing import Any

from studio.formats.rows import lone_field
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent

# What changes, from what, and to what.
Difference = tuple[str, str, str]

_SHOWN_CHARACTERS = 160
_CONTEXT_CHARACTERS = 40
_PARTS = {
    "text": "Question",
    "reference": "Answer",
    "alternatives": "Alternatives",
    "options": "Options",
    "tags": "Tags",
    "passages": "Source passages",
    "earlier_messages": "Earlier messages",
    "unsent_attachments": "Attachments that cannot be sent",
    "examples": "Examples",
    "traits": "Traits",
    "pins": "Pinned responses",
    "reference_pinned": "Reference is pinned",
    "drafted_by": "Drafted by",
}


def differences(
    before: QuestionContent, after: QuestionContent, template: TemplateContent | None
) -> list[Difference]:
    old, new = before.stored(), after.stored()
    names = {field.id: field.name for field in template.fields} if template else {}
    pairs = [(label, old.get(part), new.get(part)) for part, label in _PARTS.items()]
    for part, label in (("expected", "Expected "), ("overrides", "Settings of "), ("metadata", "")):
        was, now = old.get(part, {}), new.get(part, {})
        for key in was | now:
            name = names.get(key, key) if label else key
            pairs.append((label + name, was.get(key), now.get(key)))
    return [difference(*pair) for pair in pairs if pair[1] != pair[2]]


def difference(label: str, old: object, new: object) -> Difference:
    was, now = _shown(old), _shown(new)
    # A long text is shown from just before the place where it changes.
    same = next(
        (n for n, (a, b) in enumerate(zip(was, now + "\0", strict=False)) if a != b), len(was)
    )
    start = max(same - _CONTEXT_CHARACTERS, 0) if max(len(was), len(now)) > _SHOWN_CHARACTERS else 0
    return label, _excerpt(was, start), _excerpt(now, start)


def template_summary(template: TemplateContent | None) -> str:
    fields = template.fields if template else ()
    return "; ".join(f"{f.name}: {f.check.label.lower()}, weight {f.weight:g}" for f in fields)


def keeps_old_value(
    before: QuestionContent, after: QuestionContent, template: TemplateContent | None
) -> bool:
    """Whether the answer changes while what a response is checked against does not."""
    if not template or before.reference.strip() == after.reference.strip():
        return False
    takes_values = lone_field(template) or len(template.fields) > 1
    return bool(takes_values and after.expected) and before.expected == after.expected


def _excerpt(text: str, start: int) -> str:
    end = start + _SHOWN_CHARACTERS
    return "…" * bool(start) + text[start:end] + "…" * (len(text) > end)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_shown(part)}" for name, part in value.items())
    if isinstance(value, list):
        return " · ".join(map(_shown, value))
    return "" if value is None else str(value)
