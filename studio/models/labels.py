"""People's verdicts on responses. These rows are only ever added."""

from django.db import models
from django.utils import timezone

from studio.models.accounts import User
from studio.models.benchmarks import Benchmark, Question, QuestionRevision


class Opinion(models.Model):
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    # The question as it was when the verdict was given.
    revision = models.ForeignKey(
        QuestionRevision, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    # For a recorded response: its model and its text, by which any run's copy of it is known.
    recorded_model = models.TextField(blank=True)
    recorded_text = models.TextField(blank=True)
    # None withdraws an earlier verdict.
    passed = models.BooleanField(null=True)
    created_by = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Label(Opinion):
    """An imported verdict. `RecordedResponse.verdict` holds the latest, for exports."""

    # Whoever imported it declared that the labelled responses were drawn at random.
    random = models.BooleanField(default=False)
