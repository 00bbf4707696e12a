"""Single reviews, for a result's page and for exports."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from studio.models import Label
from verification.models import Review, Run, Trial
from verification.review.verdicts import IMPORTED, Reviewed, Said, bases, reviewed

VERDICTS = {True: "passed", False: "failed", None: None}


@dataclass
class Entry:
    row: Review | Label
    # "current", "outdated", "replaced" or "withdrawal".
    state: str

    @property
    def verdict(self) -> str | None:
        return VERDICTS[self.row.passed]

    @property
    def is_imported(self) -> bool:
        return isinstance(self.row, Label)

    @property
    def author(self) -> str:
        if self.is_imported:
            return "Imported label"
        return self.row.created_by.name if self.row.created_by else "A former member"

    @property
    def stands(self) -> bool:
        return self.state in ("current", "outdated")

    def exported(self) -> dict[str, Any]:
        row = self.row
        own = row if isinstance(row, Review) else Review(kind="imported")
        return {
            "verdict": self.verdict,
            "kind": own.kind,
            "reviewer": own.created_by.name if own.created_by else None,
            "cause": own.cause or None,
            "corrections": own.corrections,
            "note": own.note or None,
            "out_of_date": self.state == "outdated",
            "at": row.created_at.isoformat(),
        }


def entries(people: Collection[Reviewed]) -> list[list[Entry]]:
    """For each response, all that has been said of it, oldest first."""
    said = [said for each in people for said in each.history]
    labels, reviews = (
        model.objects.select_related("created_by")
        .defer("recorded_text")
        .in_bulk([s.id for s in said if (s.kind in IMPORTED) == (model is Label)])
        for model in (Label, Review)
    )
    return [
        [
            Entry((labels if s.kind in IMPORTED else reviews)[s.id], _state(s, each))
            for s in each.history
        ]
        for each in people
    ]


def _state(said: Said, people: Reviewed) -> str:
    if said.passed is None:
        return "withdrawal"
    if said in people.current:
        return "current"
    return "outdated" if said in people.outdated else "replaced"


def is_superseded(trial: Trial) -> bool:
    """Whether the question or its reference has changed since the trial's run."""
    if trial.question.version == trial.question_revision.number:
        return False
    return len(set(bases([trial.question_revision_id, trial.question.revision.pk]).values())) > 1


def exported_reviews(run: Run, trial_ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """By trial, for those with any: people's verdict as `review`, and the `reviews` behind it."""
    found = reviewed(run, trial_ids)
    return {
        trial: {
            "review": "disputed" if people.is_disputed else VERDICTS[people.verdict],
            "reviews": [entry.exported() for entry in listed if entry.stands],
        }
        for (trial, people), listed in zip(found.items(), entries(found.values()), strict=True)
    }
