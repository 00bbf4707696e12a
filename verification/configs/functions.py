"""What a function model is, and what it returns."""

from collections.abc import Awaitable, Callable

from pydantic import BaseModel, ConfigDict

from studio.text import storable
from verification.judging.confidence import in_parts


class QAOutput(BaseModel):
    """A confidence is a percentage such as 85 or "85%", or a fraction such as 0.85."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    explanation: str = ""
    answer: str
    confidence: str | int | float | None = None

    def as_response(self) -> str:
        """Saying nothing is an empty response."""
        if not (self.answer + self.explanation).strip():
            return ""
        stated = storable(self.confidence) if isinstance(self.confidence, str) else self.confidence
        return in_parts(storable(self.answer), storable(self.explanation), stated)


Function = Callable[[str], Awaitable[QAOutput]]
