"""How many calls to keep in flight on a connection, learnt from how they end."""

from collections import defaultdict
from dataclasses import dataclass, field

START = 8
MOST = 1024
# Calls this slow are on their way to timing out, whatever the cause.
ALARMING_SECONDS = 150.0
# Calls this quick are not queueing. A busy machine's own delays can double their time.
HARMLESS_SECONDS = 0.3
SAMPLE = 8
# A call's fixed cost, as output tokens, so that long and short replies can be compared.
OVERHEAD_TOKENS = 100


@dataclass
class Window:
    limit: float = START
    # Growing latency alone never takes the limit below this.
    floor: float = START
    # Rises with each cut. Calls that started before a cut say nothing about the limit after it.
    generation: int = 0
    # Doubling stops here.
    _threshold: float = MOST
    _clean_rounds: float = 0.0
    _before_refusals: float = 0.0
    _overloaded_share: float = 0.0
    _slowdown: float = 1.0
    # The slowdown and mean seconds that led to the last cut, until its effect is known.
    _at_cut: tuple[float, float] | None = None
    # By model: the best seconds per token seen, and the seconds, tokens and calls of this sample.
    _best_pace: dict[str, float] = field(default_factory=dict)
    _sample: dict[str, list[float]] = field(default_factory=lambda: defaultdict(lambda: [0.0] * 3))

    @property
    def was_refused(self) -> bool:
        return bool(self._before_refusals)

    def succeeded(
        self, model: str, seconds: float, tokens: int, generation: int, queued: bool
    ) -> None:
        self._overloaded_share *= 0.95
        if queued:  # A limit that is not being used has not been tested.
            self.limit = min(self.limit + self._growth(), MOST)
        if generation != self.generation:
            return
        sums = self._sample[model]
        sums[0] += seconds
        sums[1] += tokens + OVERHEAD_TOKENS
        sums[2] += 1
        enough = max(SAMPLE * (3 if self._at_cut else 1), self.limit / 4)
        if sum(calls for _, _, calls in self._sample.values()) >= enough:
            self._weigh_latency()

    def refused(self, in_flight: int) -> None:
        """A 429, with `in_flight` other calls under way: that many is what the provider takes."""
        if self._clean_rounds >= 1 or not self._before_refusals:
            self._before_refusals = self.limit
        self.limit = max(min(self.limit, in_flight), 1)
        # With none taken, the limit was on the rate, and lifts after a wait.
        self._threshold = self.limit if in_flight else self._before_refusals / 2
        self._clean_rounds = 0

    def overloaded(self, generation: int) -> None:
        self._overloaded_share = 0.95 * self._overloaded_share + 0.05
        if self._overloaded_share > 0.15:  # One now and then is not our doing.
            self.choked(generation)

    def choked(self, generation: int) -> None:
        if generation == self.generation:
            self._halve(1)

    def restart(self) -> None:
        """Grow again as at the start: an outage's errors say nothing about the capacity."""
        self.limit, self._threshold = min(self.limit, self.floor), MOST
        self._overloaded_share = 0.0

    def _growth(self) -> float:
        """Per success. One would double the limit in each round of calls."""
        limit = max(self.limit, 2 * START)  # Or a small window would be probed every few calls.
        self._clean_rounds += 1 / limit
        if self._at_cut:
            return 0
        if self._slowdown >= 1.5:
            return 0.05
        if self.limit < self._threshold:
            return 1
        # Gently near a limit that was hit, and faster the longer it is not hit again.
        return min(1, 0.5 / limit + (self._clean_rounds / 12) ** 3)

    def _halve(self, least: float) -> None:
        self.limit = self._threshold = max(self.limit / 2, min(least, self.limit))
        self.generation += 1
        self._clean_rounds = 0
        self._sample.clear()

    def _weigh_latency(self) -> None:
        """A server that queues takes twice as long when given twice as much."""
        paces = {model: seconds / tokens for model, (seconds, tokens, _) in self._sample.items()}
        seconds, _, calls = map(sum, zip(*self._sample.values(), strict=True))
        at_best = 0.0
        for model, (_, tokens, count) in self._sample.items():
            if count >= SAMPLE / 2:
                self._best_pace[model] = min(self._best_pace.get(model, paces[model]), paces[model])
            at_best += tokens * self._best_pace.get(model, paces[model])
        self._sample.clear()
        self._slowdown = seconds / at_best if at_best else 1.0
        at_cut, self._at_cut, mean = self._at_cut, None, seconds / calls
        if at_cut and self._slowdown > 0.85 * at_cut[0] and mean > 0.75 * at_cut[1]:
            # Halving did not help, so the work itself is slower now. That is the new normal.
            self._best_pace, self._slowdown = paces, 1.0
            self._threshold = self.limit * 2
        elif mean > HARMLESS_SECONDS and self._slowdown >= (1.4 if mean > ALARMING_SECONDS else 2):
            self._at_cut = (self._slowdown, mean)
            self._halve(2 if mean > ALARMING_SECONDS else self.floor)
