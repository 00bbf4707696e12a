"""Checks on what the `reference` and `claims` readers find. Neither takes an expected value."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.question import QuestionContent
from studio.scoring.values import Value
from studio.text import counted

ClaimVerdict = Literal["supported", "unsupported", "uncheckable"]

# By placeholder, what takes its place. Prompts written for other tools use the last name.
PLACEHOLDERS = {
    "question": "question",
    "response": "response",
    "reference": "reference",
    "overlap": "overlap",
    "correct_answer": "reference",
}
PLACEHOLDER = re.compile(rf"\{{({'|'.join(PLACEHOLDERS)})\}}")
STANDARD_PROMPT = """The reference is right, whatever you believe. "correct" is true only if the \
two are the same answer, in any wording or with more detail. It is false if the response gives \
another name, date, number or thing, hedges between several, or gives no answer.

{question}

{reference}

{response}

{overlap}"""


@dataclass(slots=True)
class Claim:
    claim: str
    passage: str
    verdict: ClaimVerdict
    # Why code overruled the judge's "supported", if it did.
    overruled: str = ""


class Judged(Check):
    """Belongs to one reader, and rests on a part of the question."""

    expects = "none"
    reader: ClassVar[str]

    def require(self, question: QuestionContent) -> None:
        """Raises UnreadableError if the question lacks that part."""
        raise NotImplementedError

    def operand(self, value: Value) -> Any:
        return value


class AgreesWithReference(Judged):
    kind: Literal["AgreesWithReference"] = "AgreesWithReference"
    label = "Agrees with the reference"
    types = ("boolean",)
    reader = "reference"

    prompt: str = Field(STANDARD_PROMPT, max_length=20_000, title="What the judge is told")

    @field_validator("prompt")
    @classmethod
    def _shows_both(cls, prompt: str) -> str:
        shown = {PLACEHOLDERS[name] for name in PLACEHOLDER.findall(prompt)}
        if lacking := {"response", "reference"} - shown:
            raise ValueError(f"The prompt must hold {{{min(lacking)}}}.")
        return prompt

    def require(self, question: QuestionContent) -> None:
        if not question.accepted_answers():
            raise UnreadableError("The reference answer is missing.")

    def passes(self, value: bool, expected: None) -> bool:
        return value

    def accepts(self, expected: None) -> str:
        return "a response that agrees with the reference answer, or with another right answer"


class Faithful(Judged):
    kind: Literal["Faithful"] = "Faithful"
    label = "Is faithful to the sources"
    types = ("integer",)
    reader = "claims"

    unsupported: int = Field(0, ge=0, le=1000, title="Unsupported claims allowed")
    uncheckable: int = Field(0, ge=0, le=1000, title="Uncheckable claims allowed")

    def require(self, question: QuestionContent) -> None:
        if not any(passage.strip() for passage in question.passages):
            raise UnreadableError("The question has no source passage.")

    def passes(self, value: list[Claim], expected: None) -> bool:
        found = Counter(claim.verdict for claim in value)
        return found["unsupported"] <= self.unsupported and found["uncheckable"] <= self.uncheckable

    def accepts(self, expected: None) -> str:
        allowed = {"unsupported": self.unsupported, "uncheckable": self.uncheckable}
        but = " and ".join(counted(n, f"{name} claim") for name, n in allowed.items() if n)
        return "a response whose claims the sources support" + (but and f", but for up to {but}")
