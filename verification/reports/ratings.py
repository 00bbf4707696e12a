"""One response's ratings, for a reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from studio.scoring import traits
from studio.scoring.traits import Trait
from studio.templatetags.pages import shown
from studio.text import percent
from verification.judging import reasons
from verification.judging.rubric import Rating

_LISTS = {"tp": "Made", "fn": "Missed", "fp": "Should not be there", "tn": "Rightly left out"}


def tone(
    number: float, low: float | None, high: float | None, higher_is_better: bool | None
) -> str:
    """Good, bad or middling, by thirds of the scale. Empty if neither direction is better."""
    if higher_is_better is None or low is None or high is None or low == high:
        return ""
    share = (number - low if higher_is_better else high - number) / (high - low)
    return "good" if share > 2 / 3 else "bad" if share < 1 / 3 else "middling"


def part_label(part: str) -> str:
    return "F1" if part == "f1" else part


@dataclass
class RatingRow:
    trait: Trait
    rating: Rating

    @property
    def is_fault(self) -> bool:
        return self.rating.reason in reasons.FAULTS

    @property
    def lack(self) -> str:
        """Why it has no value. A reason with no label waits for a call on the bench."""
        return reasons.LABELS.get(self.rating.reason, "Not rated yet") if self.rating.reason else ""

    def values(self) -> list[tuple[str, str, str]]:
        """Each part's name, value and tone. A trait with one value has no name for it."""
        trait, value = self.trait, self.rating.value
        tones = {
            point.part: tone(point.number, point.low, point.high, trait.higher_is_better)
            for point in trait.points(value)
        }
        if isinstance(trait, traits.Checklist):
            return [(part_label(part), percent(value[part]), tones[part]) for part in tones]
        if isinstance(trait, traits.Structured):
            found = [(part.name, value[part.name]) for part in trait.parts]
            return [
                (name, "–" if v is None else shown(v), tones.get(name, "")) for name, v in found
            ]
        out_of = f" of {trait.max}" if isinstance(trait, traits.Score) else ""
        return [("", shown(value) + out_of, tones[""])]

    def lists(self) -> list[tuple[str, list[str]]]:
        found = self.rating.lists
        return [(label, found[cell]) for cell, label in _LISTS.items() if found.get(cell)]


def rating_rows(chosen: Sequence[Trait], ratings: Sequence[Rating]) -> list[RatingRow]:
    by_name = {trait.name: trait for trait in chosen}
    return [RatingRow(by_name[rating.name], rating) for rating in ratings]
