from django.db import models

from studio.models import Question
from studio.models.routes import Route, route_to, url_of
from verification.judging import reasons
from verification.models.pointers import pointer
from verification.models.runs import Pairing, Run, Trial


class Result(models.Model):
    class Outcome(models.TextChoices):
        PASSED = "passed", "Passed"
        FAILED = "failed", "Failed"
        UNSCORED = "unscored", "Unscored"

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="results", db_index=False)
    pairing = models.ForeignKey(Pairing, models.CASCADE, related_name="results", db_index=False)
    # The trial's, so that figures by question come from one index.
    question: Question = pointer(Question)
    outcome = models.CharField(max_length=8, choices=Outcome)
    reason = models.CharField(max_length=40, blank=True)
    score = models.FloatField(null=True)
    # A hash of the wrong values that a failed response gave, to find models that agree on them.
    mistake = models.BigIntegerField(null=True)
    # For filters, as words with a space on each side. A missed field failed or lost weight.
    flags = models.TextField(blank=True)
    missed = models.TextField(blank=True)
    detail = models.TextField(blank=True)
    judgement_ids = models.JSONField(default=list)
    # A studio.scoring.score.FieldOutcome for each field.
    fields = models.JSONField(default=list)
    # A verification.judging.rubric.Rating for each trait. Those left by a fault are retried.
    traits = models.JSONField(default=list, db_default=[])
    # " key=number" for each MarkTally that counts it.
    marks = models.TextField(blank=True, db_default="")
    # As the answering model stated it, from 0 to 1.
    confidence = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "pairing"], name="one_result")]
        indexes = [
            models.Index(
                fields=[
                    "pairing",
                    "outcome",
                    "reason",
                    "question",
                    "trial",
                    "score",
                    "mistake",
                    "id",
                ],
                name="result_figures",
            ),
            models.Index(
                fields=["pairing", "confidence", "outcome"],
                condition=models.Q(confidence__isnull=False),
                name="result_confidences",
            ),
        ]

    def get_absolute_url(self) -> str:
        return url_of(self.route)

    @property
    def route(self) -> Route:
        return route_to("result", self.trial.run_id, self.pk)

    @property
    def reason_label(self) -> str:
        return reasons.LABELS.get(self.reason, self.reason)

    @property
    def telling_fields(self) -> list[dict[str, object]]:
        """A few that show why it came out as it did."""
        return ([field for field in self.fields if field["passed"] is False] or self.fields)[:3]

    @property
    def flag_labels(self) -> list[str]:
        return [reasons.FLAGS[flag] for flag in self.flags.split()]


class Tally(models.Model):
    """Sums over a pairing's results of one outcome and reason, written and withdrawn with them."""

    pairing = models.ForeignKey(Pairing, models.CASCADE, related_name="+", db_index=False)
    outcome = models.CharField(max_length=8, choices=Result.Outcome)
    reason = models.CharField(max_length=40, blank=True)
    results = models.BigIntegerField()
    score = models.FloatField()
    # Of the responses that came back, whichever run paid for them.
    responses = models.BigIntegerField()
    milliseconds = models.BigIntegerField()
    truncated = models.BigIntegerField(db_default=0)
    priced = models.BigIntegerField()
    cost = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["pairing", "outcome", "reason"], name="one_outcome_tally"
            )
        ]


class FieldTally(models.Model):
    """Sums over a pairing's scored results, written with them, so that no page scans those."""

    pairing = models.ForeignKey(Pairing, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=64)
    results = models.BigIntegerField()
    passed = models.BigIntegerField()
    earned = models.FloatField()
    lost = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pairing", "name"], name="one_tally")]


class Roster(models.Model):
    """A run's questions as they were at its launch. Each column is a JSON list, in their order."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    questions = models.TextField()
    # Hashes, which tell what two runs have in common.
    asked = models.TextField()
    expected = models.TextField()
    templates = models.TextField()


class Group(models.Model):
    """The questions of a run that had one tag, template or metadata value at its launch."""

    class Kind(models.TextChoices):
        TAG = "tag", "Tag"
        TEMPLATE = "template", "Template"
        METADATA = "metadata", "Metadata"

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=8, choices=Kind)
    column = models.CharField(max_length=200, blank=True)
    value = models.CharField(max_length=200)
    # Their ids, as a JSON list.
    questions = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "kind", "column", "value"], name="one_group")
        ]
