from typing import Any, ClassVar

from studio.scoring.base import Spec
from studio.scoring.values import Value, ValueType, read_text


class Check(Spec):
    """Decides whether a value is right. Its form and its sentence derive from its class."""

    kind: str

    label: ClassVar[str]
    types: ClassVar[tuple[ValueType, ...]]
    # "one" value of the field's type, "several" of them, or "none" when the settings say it all.
    expects: ClassVar[str] = "one"

    def operand(self, value: Value) -> Any:
        """A value of the field's type in the form that this check compares."""
        return read_text(value)

    def check_expected(self, expected: Any) -> None:
        """Raises UnreadableError if no sensible comparison with `expected` exists."""

    def passes(self, value: Any, expected: Any) -> bool:
        raise NotImplementedError

    def credit(self, value: Any, expected: Any) -> float | None:
        """The share of the weight that is earned, or None when it is all or nothing."""
        return None

    def accepts(self, expected: Any) -> str:
        """What passes, as the end of a sentence that starts "Passes with"."""
        raise NotImplementedError
