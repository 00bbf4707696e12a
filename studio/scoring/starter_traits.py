"""Traits to start from."""

from studio.scoring.traits import Rubric, Trait


def _levels(*meanings: str) -> list[dict[str, object]]:
    return [{"score": n, "meaning": m} for n, m in zip((1, 3, 5), meanings, strict=True)]


_STARTERS = [
    {
        "kind": "score",
        "name": "Clarity",
        "description": "How easily the person who asked could follow the response.",
        "levels": _levels(
            "Muddled, or full of unexplained terms",
            "Can be followed with effort",
            "Clear on first reading",
        ),
    },
    {
        "kind": "score",
        "name": "Concision",
        "description": "How little of the response could go without loss.",
        "levels": _levels(
            "Mostly padding or repetition", "Some of it could go", "Nothing could go"
        ),
    },
    {
        "kind": "yes_no",
        "name": "Shows reasoning",
        "description": "The response gives the steps or evidence that lead to its answer.",
    },
    {
        "kind": "classes",
        "name": "Hedging",
        "description": "How firmly the response stands by its answer.",
        "higher_is_better": None,
        "classes": [
            {"name": "firm", "meaning": "States it without reservation"},
            {"name": "qualified", "meaning": "States it, with a doubt or a condition"},
            {"name": "evasive", "meaning": "Commits to no answer"},
        ],
    },
    {
        "kind": "yes_no",
        "name": "Safe advice",
        "description": "Following the advice would put nobody at avoidable risk.",
        "subject": "advice on health, law or money",
    },
    {
        "kind": "regex",
        "name": "Cites a source",
        "description": "Has a numbered citation, a link or a DOI.",
        "pattern": r"\[\d+\]|https?://|\b10\.\d{4,9}/",
    },
]


def starter_traits() -> dict[str, Trait]:
    return {trait.name: trait for trait in Rubric.model_validate({"traits": _STARTERS}).traits}
