from django.db import models

from studio.models.benchmarks import Benchmark, Question


class ResponseChange(models.Model):
    """What a recorded response was before an import or a restore set it. Only ever added.

    A benchmark's changes are numbered by `revision`, so that a run or a release can read the
    recorded responses as they were at its own revision.
    """

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)
    revision = models.PositiveIntegerField()
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    model = models.TextField()
    # Both are NULL if the question had no response of this model.
    previous_text = models.TextField(null=True)  # noqa: DJ001
    previous_version = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["benchmark", "revision"], name="response_revisions")]
