from collections import Counter

from pydantic import BaseModel, ConfigDict

from studio.errors import PartError
from studio.text import quoted


class Spec(BaseModel):
    """Stored content: immutable, and strict about names so that a typo is never ignored."""

    # A command uses few of these classes, so each builds its validator on first use.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class UnreadableError(PartError):
    """A value is not of the kind that is due. In a response, this fails the field."""


class UncheckableError(Exception):
    """A check could not run. This leaves the result unscored."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def require_distinct(names: list[str], what: str) -> None:
    if len(set(names)) < len(names):
        raise PartError(f"Two {what} are called {quoted(Counter(names).most_common(1)[0][0])}.")
