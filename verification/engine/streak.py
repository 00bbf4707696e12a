"""Notices when nothing works any more, as opposed to some questions being bad."""

from collections import defaultdict

QUESTIONS_IN_A_ROW = 20


class Streaks:
    """Kept apart for each source of faults, so that a sound model cannot hide a broken one.

    Failing calls end late, after their retries, so a run's few bad questions do end in a row. Only
    work that began after the last success counts.
    """

    def __init__(self) -> None:
        self._successes: dict[object, int] = defaultdict(int)
        self._failing: dict[object, set[int]] = defaultdict(set)

    def begin(self, source: object) -> int:
        return self._successes[source]

    def is_broken(self, source: object, begun: int, question_id: int, failed: bool) -> bool:
        if not failed:
            self._successes[source] += 1
            self._failing[source].clear()
        elif begun == self._successes[source]:
            self._failing[source].add(question_id)
        return len(self._failing[source]) >= QUESTIONS_IN_A_ROW
