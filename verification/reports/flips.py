"""The two responses to each question on which a pair's outcomes differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from verification.models import Result
from verification.reports.comparison import Pair, Side


@dataclass
class Shown:
    side: Side
    # With replicates, one that passed on the better side and one that failed on the other.
    result: Result
    passed: int
    scored: int
    # The same on both sides: those that the worse one failed.
    fields: list[dict[str, object]] = field(default_factory=list)


def side_by_side(
    pair: Pair, sign: int, flips: Sequence[tuple[int, int]]
) -> list[tuple[Shown, Shown]]:
    a = _shown(pair.a, [a for a, _ in flips], sign > 0)
    b = _shown(pair.b, [b for _, b in flips], sign < 0)
    rows = [(a[id_a], b[id_b]) for id_a, id_b in flips if id_a in a and id_b in b]
    for better, worse in (row[::sign] for row in rows):
        worse.fields = worse.result.telling_fields
        names = [telling["name"] for telling in worse.fields]
        alike = [own for own in better.result.fields if own["name"] in names]
        better.fields = alike or better.result.telling_fields
    return rows


def _shown(side: Side, questions: list[int], is_better: bool) -> dict[int, Shown]:
    scored = Result.objects.filter(
        pairing=side.standing.pairing,
        outcome__in=("passed", "failed"),
        # With these, the index leads straight to a question.
        reason__in=["", *side.standing.guarded],
        question__in=questions,
    )
    ids = defaultdict(list)
    for question, outcome, id_ in scored.values_list("question", "outcome", "id"):
        ids[question, outcome == "passed"].append(id_)
    chosen = [min(own) for (_, passed), own in ids.items() if passed == is_better]
    detailed = Result.objects.select_related("trial__question_revision", "trial__response")
    found = {}
    for result in detailed.filter(id__in=chosen):
        passes, fails = (len(ids[result.question_id, passed]) for passed in (True, False))
        found[result.question_id] = Shown(side, result, passes, passes + fails)
    return found
