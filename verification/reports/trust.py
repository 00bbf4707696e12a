"""How far a run's judges can be trusted, and what its pass rates are once people have checked."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from studio.text import counted, percent
from verification.models import ReviewQueue, Run
from verification.reports import samples
from verification.reports.checking import PairingCheck, check
from verification.reports.standings import Standing, standings_of
from verification.review.frames import was_edited
from verification.stats.agreement import Confusion
from verification.stats.correction import Estimate

# With fewer answers than this, a model gets no corrected rate.
LEAST_SAMPLE = 10


@dataclass
class ModelTrust(PairingCheck):
    """One pairing's three rates. The judge's is `standing.pass_rate`."""

    standing: Standing

    @property
    def changed(self) -> int:
        return self.confusion.n - self.confusion.agreed

    @property
    def reviewed_rate(self) -> float | None:
        """People's verdict where there is one, and the judge's elsewhere."""
        gain = self.confusion.only_first - self.confusion.only_second
        return (self.standing.passed + gain) / self.standing.scored if self.confusion.n else None

    @property
    def lacking(self) -> int:
        """How many more answers a corrected rate needs."""
        return max(min(LEAST_SAMPLE, self.standing.scored) - int(self.audit.answered), 0)

    @cached_property
    def corrected(self) -> Estimate | None:
        return self.audit.estimate() if self.audit.answered and not self.lacking else None

    @cached_property
    def narrower(self) -> tuple[int, float] | None:
        return self.audit.narrower() if self.corrected else None

    def figures(self) -> dict[str, Any]:
        """What applies, as `--json` prints it."""
        found: dict[str, Any] = {}
        if self.confusion.n:
            found["agreement"] = _figures(self.confusion)
            found["reviewed_pass_rate"] = self.reviewed_rate
        if estimate := self.corrected:
            found["corrected"] = {
                "pass_rate": estimate.rate,
                "interval": (estimate.low, estimate.high),
                "n": self.audit.answered,
                "skipped": self.audit.skipped,
                "sources": self.sources,
            }
        return found


@dataclass
class JudgeTrust:
    """One judge, over all the answering models."""

    name: str
    confusion: Confusion
    sampled: Confusion
    # The fields whose value people have corrected, most often first.
    misread: list[tuple[str, int]]


class Trust:
    """The figures of one run. The work grows with the reviews, and not with the run."""

    def __init__(self, run: Run, standings: Sequence[Standing] | None = None) -> None:
        self.run, self._standings = run, standings_of(run) if standings is None else standings
        found = check(run, self._standings)
        self.counts, self.differences = found.counts, found.differences
        self.between_people, self.is_audited = found.between_people, found.is_audited
        # Whether people have said anything of it.
        self.people = bool(found.counts["any"])
        self.models = [
            ModelTrust(**vars(found.pairings[standing.pairing.pk]), standing=standing)
            for standing in self._standings
        ]

    @cached_property
    def judges(self) -> list[JudgeTrust]:
        """Those that have been checked."""
        groups = defaultdict(list)
        for model in self.models:
            if model.confusion.n:
                groups[model.standing.pairing.judge_name].append(model)
        return [
            JudgeTrust(
                name,
                sum((model.confusion for model in models), Confusion()),
                sum((model.sampled for model in models), Confusion()),
                sum((model.misread for model in models), Counter[str]()).most_common(),
            )
            for name, models in groups.items()
        ]

    @property
    def is_complete(self) -> bool:
        return all("complete" in model.sources for model in self.models)

    def spent_audit(self) -> ReviewQueue | None:
        """The latest audit up to this run, if none certifies it."""
        return None if self.is_audited else samples.spent_audit(self.run, self._standings)

    def is_overtaken(self) -> bool:
        """The run is audited, and the benchmark has since been edited."""
        return self.is_audited and was_edited(self.run.benchmark, self.run.created_at)


def trust_sentences(figures: dict[str, Any]) -> list[str]:
    """`ModelTrust.figures`, in words."""
    found = []
    if agreement := figures.get("agreement"):
        kappa = "no kappa" if agreement["kappa"] is None else f"kappa {agreement['kappa']:.4f}"
        found.append(
            f"Agreement with people: {percent(agreement['rate'])} of {agreement['n']:,}, {kappa}. "
            f"With reviews applied, {percent(figures['reviewed_pass_rate'])} pass."
        )
    if corrected := figures.get("corrected"):
        low, high = map(percent, corrected["interval"])
        chosen = "" if "complete" in corrected["sources"] else " drawn at random"
        found.append(
            f"Corrected for the judge's errors: {percent(corrected['pass_rate'])} (95% interval "
            f"{low} to {high}), from {counted(corrected['n'], 'response')}{chosen}."
        )
    return found


def _figures(confusion: Confusion) -> dict[str, Any]:
    names = ("both_pass", "only_people_pass", "only_judge_passes", "both_fail")
    return {
        "n": confusion.n,
        "kappa": confusion.kappa,
        "rate": confusion.agreement,
        "balanced_accuracy": confusion.balanced_accuracy,
        "confusion": dict(zip(names, asdict(confusion).values(), strict=True)),
    }
