"""A request and its reply, in a form that belongs to no provider."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from studio.scoring.base import Spec
from studio.text import digest, storable

Json = dict[str, Any]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Ending = Literal["complete", "cut_off", "blocked"]


class ModelSettings(Spec):
    """None of these is sent unless it is set."""

    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    effort: Effort | None = None
    # Goes before all else that this model is told.
    system_prompt: str | None = None

    def stored(self) -> Json:
        return self.model_dump(exclude_none=True)


@dataclass(slots=True)
class Preamble:
    """The part that many requests share. It goes first, so that providers can cache it."""

    system: str = ""
    schema: Json | None = None
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        self.digest = digest([self.system, self.schema])


@dataclass(slots=True)
class Request:
    preamble: Preamble
    messages: list[dict[str, str]]
    # Asks for the similarity of each pair of messages, in place of a reply.
    embeds: bool = False

    def told(self, before: str | None = "", after: str = "") -> Request:
        """With more in its system prompt."""
        if not (before or after) or self.embeds:
            return self
        system = "\n\n".join(filter(None, [before, self.preamble.system, after]))
        return Request(Preamble(system, self.preamble.schema), self.messages)

    def corrected(self, complaint: str) -> Request:
        """For another try. At a low temperature, the same request would get the same reply."""
        *earlier, last = self.messages
        # Before the request, which must still end with the form of the reply.
        content = f"Your last reply could not be used. {complaint}\n\n{last['content']}"
        return Request(self.preamble, [*earlier, last | {"content": content}])

    def as_text(self) -> str:
        """For a model that takes one text."""
        messages = self.messages
        if self.preamble.system:
            messages = [{"role": "system", "content": self.preamble.system}, *messages]
        if len(messages) == 1:
            return messages[0]["content"]
        return "\n\n".join(f"{message['role']}: {message['content']}" for message in messages)

    def characters(self) -> int:
        return len(self.preamble.system) + sum(len(m["content"]) for m in self.messages)


@dataclass(slots=True)
class Usage:
    """`input` includes what was read from or written to a provider's cache."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_written: int = 0

    def add(self, other: Usage) -> None:
        self.input += other.input
        self.output += other.output
        self.cached += other.cached
        self.cache_written += other.cache_written


@dataclass(slots=True)
class Reply:
    text: str
    usage: Usage
    ending: Ending = "complete"
    # The provider's explanation of a blocked reply.
    detail: str = ""
    # What happened to the output limit that a spending cap added to the request.
    budget_limit: Literal["", "reached", "rejected"] = ""


class InvalidReplyError(ValueError):
    """A judge's reply cannot be read as a judgement. Asking again may help."""

    def __init__(self, message: str) -> None:
        super().__init__(storable(message))  # It may quote the reply, and it is stored.
