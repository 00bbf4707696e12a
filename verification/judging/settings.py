"""What a run asks of its judges besides its templates."""

from collections.abc import Sequence
from typing import Literal

from pydantic import field_validator

from studio.scoring.base import Spec
from studio.scoring.checks.judged import AgreesWithReference
from studio.scoring.question import QuestionContent
from studio.scoring.traits import Trait

Mode = Literal["template_and_rubric", "template_only", "rubric_only"]


class JudgeSettings(Spec):
    mode: Mode = "template_and_rubric"
    # With none named, all of them.
    trait_names: tuple[str, ...] = ()
    call_per_trait: bool = False
    abstention: bool = False
    sufficiency: bool = False
    require_quotes: bool = False
    majority: bool = False
    # Added to what judges are told when they read fields, and when they rate traits.
    reading_instructions: str = ""
    rating_instructions: str = ""
    # In place of the prompt of each field that compares with the reference.
    reference_prompt: str = ""

    @field_validator("reference_prompt")
    @classmethod
    def _is_usable(cls, prompt: str) -> str:
        return prompt and AgreesWithReference(prompt=prompt).prompt

    def traits_for(self, shared: Sequence[Trait], question: QuestionContent) -> list[Trait]:
        if self.mode == "template_only" or not (shared or question.traits):
            return []
        by_name = {trait.name.casefold(): trait for trait in (*shared, *question.traits)}
        return [t for t in by_name.values() if not self.trait_names or t.name in self.trait_names]
