"""One question's draft on the bench: the response at hand and the pins, scored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from studio.scoring.question import Pin, QuestionContent
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Trait
from studio.scoring.widening import widen
from verification.bench.desk import UNREAD, Desk, Sample
from verification.judging.reasons import LABELS
from verification.judging.settings import JudgeSettings
from verification.reports.explanation import FieldRow, Piece, field_rows, highlight
from verification.reports.ratings import RatingRow, rating_rows


@dataclass
class Tried:
    sample: Sample
    pin: Pin | None

    @property
    def waits(self) -> bool:
        """For a call that nobody has asked for yet, which is no fault."""
        return self.sample.verdict.reason in (UNREAD, "no_judge")

    @property
    def reason(self) -> str:
        """Return why the response is unscored, or "" if it has a score."""
        verdict = self.sample.verdict
        return LABELS.get(verdict.reason, "") if verdict.score is None else ""

    @property
    def breach(self) -> str:
        """How the outcome contradicts the pin, as the kind of a finding."""
        wrong = {(True, "failed"): "rejects_right", (False, "passed"): "accepts_wrong"}
        return wrong.get((self.pin.must_pass, self.sample.verdict.outcome), "") if self.pin else ""

    @property
    def is_reference(self) -> bool:
        return self.sample.text == self.sample.question.reference

    @cached_property
    def rows(self) -> list[FieldRow]:
        sample = self.sample
        if not sample.template or not sample.verdict.fields:
            return []
        template = sample.template.for_question(sample.question)
        rows = field_rows(template, sample.question, sample.verdict.fields, sample.text)
        return [row for row in rows if row.outcome.passed is not None or not self.waits]

    def ratings(self) -> list[RatingRow]:
        return rating_rows(self.sample.traits, self.sample.ratings)

    def pieces(self) -> list[Piece]:
        return highlight(self.sample.text, self.rows)

    def rows_with_fixes(self) -> list[tuple[FieldRow, str]]:
        """Each field, with what to post to the editor to accept the value that it rejected."""
        return [(row, self._fix(row)) for row in self.rows]

    def _fix(self, row: FieldRow) -> str:
        outcome, rightly = row.outcome, self.pin and not self.pin.must_pass
        if outcome.passed is not False or rightly:
            return ""
        if not widen(row.field, outcome.expected, outcome.value, self.sample.question):
            return ""
        return json.dumps({"action": f"accept:{row.field.id}", "value": outcome.value})


def pins_of(content: QuestionContent, template: TemplateContent | None) -> list[Tried]:
    return [Tried(Sample(content, template, pin.text), pin) for pin in content.pinned()]


class Bench:
    def __init__(
        self,
        content: QuestionContent,
        template: TemplateContent | None,
        text: str,
        shared_traits: Sequence[Trait],
    ):
        self.pins = pins_of(content, template)
        # A text area cannot tell one kind of line break from another.
        same = [t for t in self.pins if t.sample.text.splitlines() == text.splitlines()]
        self.current = same[0] if same else None
        if not same and text.strip():
            self.current = Tried(Sample(content, template, text), None)
        if self.current:
            self.current.sample.traits = JudgeSettings().traits_for(shared_traits, content)
        self.calls_needed = 0

    def score(self, desk: Desk, pay: bool = False) -> None:
        unpinned = [self.current] if self.current and not self.current.pin else []
        samples = [tried.sample for tried in self.pins + unpinned]
        desk.score(samples, pay)
        self.calls_needed = len({key for s in samples for key in s.calls_needed(desk.models)})

    def lacks_judge(self) -> bool:
        tried = [*self.pins, *filter(None, [self.current])]
        return any(t.sample.verdict.reason == "no_judge" for t in tried)

    def first_broken(self) -> Tried | None:
        return next((tried for tried in self.pins if tried.breach), None)
