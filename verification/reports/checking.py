"""Sets a run's results against people's verdicts. What comes of it is small enough to keep."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from verification.models import Run, Turn
from verification.reports.ledger import State, View, ledger_of
from verification.reports.memory import remembered
from verification.reports.samples import Samples
from verification.reports.standings import Standing
from verification.stats.agreement import Confusion
from verification.stats.correction import Audit


@dataclass
class PairingCheck:
    # People are the first rater. This takes every review, so it may be a biased sample.
    confusion: Confusion
    # The same on the random sample alone, which `audit` also rests on.
    sampled: Confusion
    audit: Audit
    # As in samples.Sample.
    sources: list[str]
    labels_spent: bool
    misread: Counter[str]


@dataclass
class RunCheck:
    pairings: dict[int, PairingCheck] = field(default_factory=dict)
    # The first two verdicts on each response that has two, before any adjudication.
    between_people: Confusion = field(default_factory=Confusion)
    # Responses: "any" with a history, "reviewed", "imported", "outdated" and "disputed". Audit
    # answers: "unblinded".
    counts: Counter[str] = field(default_factory=Counter)
    # In the run's order: a result's id, its `View.difference`, and people's verdict.
    differences: list[tuple[int, str, bool | None]] = field(default_factory=list)
    is_audited: bool = False


def check(run: Run, standings: Sequence[Standing]) -> RunCheck:
    reached = Turn.objects.filter(queue__run__benchmark=run.benchmark_id, reached=True).count()
    state = State.of(run)
    return remembered(["check", *state, reached], standings, lambda: _check(run, standings, state))


def _check(run: Run, standings: Sequence[Standing], state: State) -> RunCheck:
    ledger, samples, found = ledger_of(run, standings, state), Samples(run, standings), RunCheck()
    checked: dict[int, Counter[tuple[View, bool]]] = defaultdict(Counter)
    misread: dict[int, Counter[str]] = defaultdict(Counter)
    for (pairing, judge, view), count in (+ledger.results).items():
        checked[pairing][view, judge] = count
    for (pairing, name), count in sorted((+ledger.misread).items()):
        misread[pairing][name] = count
    for standing in standings:
        pairing = standing.pairing.pk
        sample = samples.of(standing, checked[pairing])
        questions = max(standing.scored / run.replicates, 1)
        found.pairings[pairing] = PairingCheck(
            _confusion(((view.verdict, judge), n) for (view, judge), n in checked[pairing].items()),
            _confusion(sample.verdicts.items()),
            Audit.of(standing.passed, standing.scored, questions, sample.verdicts),
            sample.sources,
            sample.labels_spent,
            misread[pairing],
        )
    responses = (+ledger.responses).items()
    found.between_people = _confusion(
        ((view.first_two[0], view.first_two[1]), n) for view, n in responses if view.first_two[1:]
    )
    found.counts = Counter(
        any=ledger.responses.total(),
        reviewed=sum(n for view, n in responses if view.is_current),
        imported=sum(n for view, n in responses if view.state == "imported"),
        outdated=sum(n for view, n in responses if view.state == "outdated"),
        disputed=sum(n for view, n in responses if view.is_current and view.verdict is None),
        unblinded=samples.count_unblinded(),
    )
    found.differences = [ledger.differences[place] for place in sorted(ledger.differences)]
    found.is_audited = bool(samples.used_audits)
    return found


def _confusion(counts: Iterable[tuple[tuple[float | None, bool], int]]) -> Confusion:
    """Leaves out the responses on which the first rater gives no pass or fail."""
    seen: Counter[tuple[bool, bool]] = Counter()
    for (first, second), count in counts:
        if first in (0, 1):
            seen[bool(first), second] += count
    return Confusion.of(seen)
