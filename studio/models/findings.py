from django.db import models

from studio.models.benchmarks import Benchmark, Question
from studio.scoring import lint

# Those that mark a question's template as broken.
PIN_KINDS = {"rejects_right": "Rejects a right answer", "accepts_wrong": "Accepts a wrong answer"}
KINDS = PIN_KINDS | {"unscored": "Pin unscored"} | lint.KINDS | {"drafted": "Model-drafted"}
RANKS = {kind: rank for rank, kind in enumerate(KINDS)}


class Finding(models.Model):
    """What the last pass over a benchmark found in a question."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="findings")
    # The question's and its template's versions at the time.
    state = models.CharField(max_length=64)
    kind = models.CharField(max_length=20)
    # The gravest kinds come first.
    rank = models.PositiveSmallIntegerField()
    message = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["benchmark", "rank", "id"], name="findings_by_kind")]

    @property
    def label(self) -> str:
        return KINDS[self.kind]

    @property
    def is_failing_pin(self) -> bool:
        return self.kind in PIN_KINDS
