from studio.scoring.base import Spec
from studio.scoring.question import Pin, QuestionContent
from studio.scoring.template import TemplateContent
from studio.scoring.values import Expected


class Draft(Spec):
    """What a model proposes for a question: fields, their expected values, responses to pin."""

    by: str
    template: TemplateContent
    expected: dict[str, Expected]
    pins: tuple[Pin, ...]

    def applied_to(self, question: QuestionContent) -> QuestionContent:
        """For a question with no fields. The draft's template goes with the result."""
        changes = {"expected": self.expected, "overrides": {}, "drafted_by": self.by}
        return question.with_pins(self.pins).model_copy(update=changes)
