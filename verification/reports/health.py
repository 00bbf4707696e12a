"""The question × model matrix, and the questions in it that deserve a second look."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from verification.models import Result, Trial
from verification.reports.memory import remembered
from verification.reports.outcomes import Outcomes, join_numbers, numbers, outcomes_of
from verification.reports.standings import Standing

# By name: a title, and what to make of it.
SIGNS = {
    "agree": (
        "Models agree against the reference",
        "Most models gave the same wrong value. The reference may be the one that is wrong.",
    ),
    "all_fail": (
        "Everything fails",
        "The question may be hard, or its reference wrong, or its template too strict.",
    ),
    "unstable": (
        "Changes between replicates",
        "One model both passed and failed it. The question may be ambiguous.",
    ),
    "split": ("Tells models apart", "Some models pass it every time, and others never."),
    "all_pass": (
        "Everything passes",
        "It tells no models apart. It may be easy, or its template too loose.",
    ),
}


_MARKS = {"passed": "✓", "failed": "✕", "unscored": "!"}


class Cell(NamedTuple):
    # From the run's own address.
    link: str
    style: str
    text: str
    meaning: str


@dataclass
class Row:
    # One of the question's, for the revision that the run asked.
    trial: Trial
    # For each model. None while it has no result.
    cells: list[Cell | None]
    # One of the results that agree against the reference.
    agreeing: Result | None


class Health:
    def __init__(self, standings: Sequence[Standing]) -> None:
        self.standings = standings
        # A model with nothing scored has no say.
        self.half = sum(bool(standing.scored) for standing in standings) / 2
        self.results = Result.objects.filter(pairing__in=[s.pairing for s in standings])
        self.signs = remembered("signs", standings, self._signs)

    @cached_property
    def outcomes(self) -> list[Outcomes]:
        by_pairing = outcomes_of(standing.pairing for standing in self.standings)
        return [by_pairing[standing.pairing.pk] for standing in self.standings]

    @cached_property
    def shared_mistakes(self) -> dict[int, int]:
        """By question: a mistake that more than half of the models made in most replicates."""
        return remembered("mistakes", self.standings, self._shared_mistakes)

    def questions(self, sign: str = "", hardest_first: bool = False) -> list[int]:
        what = ["questions", sign if sign in self.signs else "", hardest_first]
        return remembered(what, self.standings, lambda: self._questions(sign, hardest_first))

    def _signs(self) -> dict[str, set[int]]:
        """Those that a run of this shape can show."""
        passed = [set(outcomes.passed) for outcomes in self.outcomes]
        failed = [set(outcomes.failed) for outcomes in self.outcomes]
        found = {"all_fail": self._only(failed, passed), "all_pass": self._only(passed, failed)}
        if self.standings[0].run.replicates > 1:
            found["unstable"] = set().union(*map(set.intersection, passed, failed))
        if len(self.standings) > 1:
            always = set().union(*map(set.difference, passed, failed))
            found["split"] = always & set().union(*map(set.difference, failed, passed))
            found["agree"] = set(self.shared_mistakes)
        return {name: found[name] for name in SIGNS if name in found}

    def _only(self, these: list[set[int]], others: list[set[int]]) -> set[int]:
        """Those that most models have among `these`, and none has among `others`."""
        if len(these) == 1:
            return these[0] - others[0]
        unopposed = set().union(*these).difference(*others)
        models = Counter(chain.from_iterable(map(unopposed.intersection, these)))
        return {question for question, count in models.items() if count > self.half}

    def _shared_mistakes(self) -> dict[int, int]:
        if len(self.standings) == 1:
            return {}
        mistaken = self.results.filter(outcome=Result.Outcome.FAILED, mistake__isnull=False)
        rows = mistaken.values_list("pairing").annotate(
            q=join_numbers("question"), m=join_numbers("mistake")
        )
        models: Counter[tuple[int, int]] = Counter()
        half = self.standings[0].run.replicates / 2
        for _, questions, mistakes in rows:
            made = zip(numbers(questions), numbers(mistakes), strict=True)
            models.update(made if half < 1 else [m for m, n in Counter(made).items() if n > half])
        most = max(self.half, 1)
        return dict(made for made, count in models.items() if count > most)

    def _questions(self, sign: str, hardest_first: bool) -> list[int]:
        kinds = (
            ids for o in self.outcomes for ids in (o.passed, o.failed, o.faulty, o.not_applicable)
        )
        ids = sorted(self.signs[sign] if sign in self.signs else set().union(*kinds))
        if hardest_first:
            fails = Counter(chain.from_iterable(outcomes.failed for outcomes in self.outcomes))
            ids.sort(key=lambda id_: fails.get(id_, 0), reverse=True)
        return ids

    def rows(self, questions: Sequence[int]) -> list[Row]:
        cells, trial_ids, agreeing = defaultdict(list), {}, {}
        found = self.results.filter(question__in=questions)
        for id_, pairing, question, trial, outcome, mistake in found.values_list(
            "id", "pairing", "question", "trial", "outcome", "mistake"
        ):
            cells[question, pairing].append((id_, outcome))
            trial_ids[question] = trial
            if mistake is not None and self.shared_mistakes.get(question) == mistake:
                agreeing[question] = id_
        trials = Trial.objects.select_related("question", "question_revision").in_bulk(
            trial_ids.values()
        )
        examples = {r.question_id: r for r in Result.objects.filter(id__in=agreeing.values())}
        return [
            Row(
                trials[trial_ids[question]],
                [_cell(s, question, cells[question, s.pairing.pk]) for s in self.standings],
                examples.get(question),
            )
            for question in questions
            if question in trial_ids
        ]


def _cell(standing: Standing, question: int, results: list[tuple[int, str]]) -> Cell | None:
    if not results:
        return None
    if standing.run.replicates == 1:
        [(id_, outcome)] = results
        return Cell(f"results/{id_}/", outcome, _MARKS[outcome], outcome)
    seen = Counter(outcome for _, outcome in results)
    scored = seen["passed"] + seen["failed"]
    return Cell(
        f"?pairing={standing.pairing.pk}&question={question}#list",
        next(iter(seen)) if len(seen) == 1 else "mixed",
        (f"{seen['passed']}/{scored}" if scored else "") + ("!" if seen["unscored"] else ""),
        ", ".join(f"{count} {outcome}" for outcome, count in sorted(seen.items())),
    )
