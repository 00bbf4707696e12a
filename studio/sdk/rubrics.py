"""Traits, under Karenina's names."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from studio.sdk.errors import StudioError
from studio.sdk.primitives import Written
lazy from studio.formats.karenina import document, ratings
lazy from studio.formats.limits import RowError
lazy from studio.scoring.traits import NotRun, Trait


class RubricTrait(Written):
    name: str
    description: str = ""
    higher_is_better: bool | None = True


class LLMRubricTrait(RubricTrait):
    kind: Literal["boolean", "score", "literal"] = "boolean"
    min_score: int = 1
    max_score: int = 5
    # Each class with its meaning, in order.
    classes: Mapping[str, str] | None = None
    include_ground_truth: bool = False


class RegexRubricTrait(RubricTrait):
    pattern: str
    case_sensitive: bool = True
    invert_result: bool = False


class MetricRubricTrait(RubricTrait):
    tp_instructions: Sequence[str]
    tn_instructions: Sequence[str] = ()
    evaluation_mode: Literal["tp_only", "full_matrix"] = "tp_only"
    # All that apply are worked out, whichever are named.
    metrics: Sequence[str] = ()
    higher_is_better: bool | None = None


class Rubric(Written):
    llm_traits: Sequence[LLMRubricTrait] = ()
    regex_traits: Sequence[RegexRubricTrait] = ()
    metric_traits: Sequence[MetricRubricTrait] = ()


def traits_in(rubric: Rubric) -> list[Trait]:
    """Read as a checkpoint's ratings are."""

    traits = []
    for given in (*rubric.llm_traits, *rubric.regex_traits, *rubric.metric_traits):
        suffix = {RegexRubricTrait: "RegexTrait", MetricRubricTrait: "MetricRubricTrait"}
        rating: dict[str, Any] = {"name": given.name, "description": given.description}
        rating["additionalType"] = ratings.GLOBAL + suffix.get(type(given), "RubricTrait")
        document.set_properties(rating, vars(given))
        try:
            traits.append(trait := ratings.read_trait(rating))
        except RowError as error:
            raise StudioError(str(error)) from None
        if isinstance(trait, NotRun):
            raise StudioError(f"{trait.name}: {trait.why}")
    return traits
