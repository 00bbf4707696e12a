"""Everything about a question that a run depends on. One revision stores one of these."""

from collections.abc import Iterable
from string import ascii_uppercase
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from studio.scoring.base import Spec
from studio.scoring.traits import Traits
from studio.scoring.values import Expected
from studio.text import digest

_NOTES = ("tags", "metadata", "pins", "reference_pinned")
MAX_PINS = 50


class Message(Spec):
    role: Literal["system", "user", "assistant"]
    content: str


class Example(Spec):
    """A worked example that a run can show the answering model first."""

    question: str
    answer: str


class FieldOverride(Spec):
    """What one question changes in a field of a template that it shares."""

    description: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)


class Pin(Spec):
    """A response that the question's fields must pass, or must fail."""

    text: str
    must_pass: bool = True
    # The model that wrote it, if it came with a draft.
    drafted_by: str = ""

    @property
    def id(self) -> str:
        return digest(self.text)[:12]


class Unbuilt(Spec):
    """An imported template that could not be turned into fields."""

    source: str
    why: str


def lettered(options: Iterable[str]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, options, strict=False))


class QuestionContent(Spec):
    text: str
    # The conversation before `text`, which is its last user message.
    earlier_messages: tuple[Message, ...] = ()
    options: tuple[str, ...] = Field((), max_length=len(ascii_uppercase))
    reference: str = ""
    alternatives: tuple[str, ...] = ()
    passages: tuple[str, ...] = ()
    # The columns that held an image or another file. Runs send text only, so they skip it.
    unsent_attachments: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] = Field(default_factory=dict)
    # Both by field id, so that renaming a field loses nothing.
    expected: dict[str, Expected] = Field(default_factory=dict)
    overrides: dict[str, FieldOverride] = Field(default_factory=dict)
    # Beside those of the whole benchmark.
    traits: Traits = ()
    pins: tuple[Pin, ...] = ()
    reference_pinned: bool = True
    # The model that drafted the fields, until a person accepts them.
    drafted_by: str = ""
    # With this and no template, the question needs rebuilding.
    unbuilt: Unbuilt | None = None

    @field_validator("text")
    @classmethod
    def _not_blank(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("The question is empty.")
        return text

    def lettered_options(self) -> dict[str, str]:
        return lettered(self.options)

    def accepted_answers(self) -> list[str]:
        return [
            text for text in dict.fromkeys((self.reference, *self.alternatives)) if text.strip()
        ]

    def pinned(self) -> tuple[Pin, ...]:
        """The pins, after the reference answer if that is one."""
        texts = {pin.text for pin in self.pins}
        if self.reference_pinned and self.reference.strip() and self.reference not in texts:
            return (Pin(text=self.reference), *self.pins)
        return self.pins

    def with_pins(self, pins: Iterable[Pin]) -> Self:
        """Adds those that are new, as far as there is room."""
        texts = {pin.text for pin in self.pinned()}
        added = (pin for pin in pins if pin.text not in texts)
        return self.model_copy(update={"pins": (*self.pins, *added)[:MAX_PINS]})

    def differs_only_in_notes(self, other: Self) -> bool:
        """Whoever changes no more than these has not looked at the rest, and is not its author."""
        return all(
            vars(other)[part] == own for part, own in vars(self).items() if part not in _NOTES
        )

    def stored(self) -> dict[str, Any]:
        # Without defaults, so that a part added in a later release changes no hash.
        stored = self.model_dump(mode="json", exclude_defaults=True)
        if self.traits:
            stored["traits"] = [trait.model_dump(mode="json") for trait in self.traits]
        return stored
