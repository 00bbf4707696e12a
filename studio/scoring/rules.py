"""Pass rules: which fields must pass for the result to pass."""

from collections.abc import Iterator, Mapping, Sequence
from math import fsum
from typing import Literal

from pydantic import Field

from studio.scoring.base import Spec
from studio.text import listed


class Rule(Spec):
    """All, any or at least `n` of its members, which are field ids or further rules."""

    mode: Literal["all", "any", "at_least"] = "all"
    n: int = Field(1, ge=0, le=10**6)
    members: tuple[str | Rule, ...]

    def needed(self) -> int:
        return {"all": len(self.members), "any": 1, "at_least": self.n}[self.mode]

    def holds(self, passed: Mapping[str, bool]) -> bool:
        met = sum(passed[m] if isinstance(m, str) else m.holds(passed) for m in self.members)
        return met >= self.needed()

    def field_ids(self) -> Iterator[str]:
        for member in self.members:
            yield from [member] if isinstance(member, str) else member.field_ids()

    def describe(self, names: Mapping[str, str]) -> str:
        parts = [names[m] if isinstance(m, str) else f"({m.describe(names)})" for m in self.members]
        if self.mode == "at_least":
            return f"at least {self.n} of {listed(parts)}"
        return listed(parts, "and" if self.mode == "all" else "or")


def counted_fields(fields: int, rule: Rule | None) -> int:
    """How many of the best fields make up the score."""
    return fields if rule is None or rule.mode == "all" else rule.needed()


def attainable(weights: Sequence[float], rule: Rule | None) -> float:
    """The weight that a perfect response earns."""
    return fsum(sorted(weights, reverse=True)[: counted_fields(len(weights), rule)])


def rule_sentence(rule: Rule | None, names: Mapping[str, str]) -> str:
    return f"To pass, it takes {rule.describe(names)}." if rule else "Every field must pass."
