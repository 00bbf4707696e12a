"""The parts of an editor's draft that buttons set: pinned responses, and who drafted the fields."""

from typing import Any

from django.http import QueryDict
from pydantic import Field, ValidationError

from studio.errors import InputError
from studio.forms.base import Text
from studio.forms.question import MAX_CHARACTERS
from studio.scoring.base import Spec
from studio.scoring.question import MAX_PINS, Pin, QuestionContent
from studio.text import storable

# The bench's input. The editor reads it to pin it, and carries it over a save.
RESPONSE = "bench-response"


class _Marks(Spec):
    """In one input, as JSON, since a browser would change the line breaks of plain text."""

    pins: tuple[Pin, ...] = Field(max_length=MAX_PINS)
    reference_pinned: bool
    drafted_by: str


def write(data: QueryDict, content: QuestionContent) -> None:
    marks = _Marks(**{name: getattr(content, name) for name in _Marks.model_fields})
    data["marks"] = marks.model_dump_json()


def changes(data: QueryDict) -> dict[str, Any]:
    try:
        return dict(_Marks.model_validate_json(data.get("marks", "")))
    except ValidationError:  # What is stored stays.
        return {}


def response_in(data: QueryDict) -> str:
    return storable(Text(strip=False).to_python(data.get(RESPONSE, "")))


def pin(content: QuestionContent, text: str, must_pass: bool) -> QuestionContent:
    if not text.strip():
        raise InputError("Put a response on the bench first.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A pinned response can have at most {MAX_CHARACTERS:,} characters.")
    others = unpin(content, Pin(text=text).id)
    if must_pass and text == content.reference:
        return others.model_copy(update={"reference_pinned": True})
    if len(others.pins) >= MAX_PINS:
        raise InputError(f"A question can have at most {MAX_PINS} pins. Unpin one first.")
    return others.with_pins([Pin(text=text, must_pass=must_pass)])


def unpin(content: QuestionContent, pin_id: str) -> QuestionContent:
    kept = tuple(other for other in content.pins if other.id != pin_id)
    reference_stays = content.reference_pinned and Pin(text=content.reference).id != pin_id
    return content.model_copy(update={"pins": kept, "reference_pinned": reference_stays})
