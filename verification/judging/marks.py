"""What dashboards count in a result besides its outcome: traits' values, claims, judges' votes."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from studio.scoring.score import Verdict
from studio.scoring.traits import Trait
from studio.text import digest
from verification.judging.rubric import Rating

TRAIT, UNRATED, CLAIMS, JUDGES = "trait", "unrated", "claims", "judges"
OF_TRAITS = (TRAIT, UNRATED)


class Bar(NamedTuple):
    """One value of one measure. Traits of one name on different scales share none."""

    measure: str
    name: str
    label: str
    part: str = ""
    scale: str = ""
    low: float | None = None
    high: float | None = None
    higher_is_better: bool | None = None


class Mark(NamedTuple):
    bar: Bar
    number: float = 0


@lru_cache(maxsize=4096)
def key_of(bar: Bar) -> str:
    """Starts with the measure's initial."""
    return bar.measure[0] + digest([float(p) if type(p) is int else p for p in bar])[:11]


def of_ratings(traits: Sequence[Trait], ratings: Sequence[Rating]) -> list[Mark]:
    found = []
    for trait, rating in zip(traits, ratings, strict=True):
        if rating.reason:
            found.append(Mark(Bar(UNRATED, trait.name, rating.reason)))
            continue
        for scale, label, number, low, high, part in trait.points(rating.value):
            bar = Bar(TRAIT, trait.name, label, part, scale, low, high, trait.higher_is_better)
            found.append(Mark(bar, number))
    return found


def of_claims(verdict: Verdict) -> list[Mark]:
    fields = verdict.fields if verdict.score is not None else ()
    counts = Counter((f.name, claim.verdict) for f in fields if f.claims for claim in f.claims)
    return [Mark(Bar(CLAIMS, *which), count) for which, count in counts.items()]


def of_judges(outcomes: dict[int, str]) -> Mark:
    """`outcomes` holds two, by pairing."""
    return Mark(Bar(JUDGES, " ".join(map(str, outcomes)), " ".join(outcomes.values())))
