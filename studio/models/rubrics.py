from functools import cached_property

from django.db import models

from studio.models.benchmarks import Benchmark, Revision
from studio.scoring.traits import Rubric


class RubricRevision(Revision):
    """A benchmark's traits, as they were from one save to the next."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "number"], name="one_rubric_revision")
        ]

    @cached_property
    def content(self) -> Rubric:
        return Rubric.model_validate(self.stored)

    @classmethod
    def latest_of(cls, benchmark: Benchmark) -> RubricRevision | None:
        return cls.objects.filter(benchmark=benchmark).order_by("number").last()
