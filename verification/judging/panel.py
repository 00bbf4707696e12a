"""One verdict from those of several judges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from studio.scoring.score import Verdict, unscored
from verification.judging.reasons import FAULTS


def majority(verdicts: Sequence[Verdict]) -> Verdict:
    """That of the first judge on the larger side, unless judges that met a fault could undo it."""
    votes = Counter(verdict.outcome for verdict in verdicts)
    faults = [verdict for verdict in verdicts if verdict.reason in FAULTS]
    lead, voters = votes["passed"] - votes["failed"], votes["passed"] + votes["failed"]
    if abs(lead) > len(faults):
        won = next(v for v in verdicts if v.outcome == ("passed" if lead > 0 else "failed"))
        count = f"{votes[won.outcome]} of {len(verdicts)} judges."
        return replace(won, detail=f"{count} {won.detail}".strip())
    if faults or not voters:
        return replace((faults or verdicts)[0])
    return unscored("tie", f"{votes['passed']} for, and {votes['failed']} against.")
