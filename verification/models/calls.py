"""What was paid for. These rows are only ever added."""

from django.db import models

from verification.models.pointers import pointer
from verification.models.runs import RunModel


class Preamble(models.Model):
    """A system prompt and schema, stored once for all of a model's requests that share them."""

    model = models.ForeignKey(RunModel, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    system = models.TextField()
    schema = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "digest"], name="one_preamble")]


class Call(models.Model):
    # The model of the run that made the call. Other runs may reuse it.
    model: RunModel = pointer(RunModel, indexed=True)
    # The hash of the request, the connection and the replicate.
    key = models.CharField(max_length=32)
    # Why it cannot be used, as in verification.judging.reasons.
    fault = models.CharField(max_length=40, blank=True)
    cut_off = models.BooleanField()
    attempts = models.PositiveIntegerField()
    milliseconds = models.PositiveIntegerField()
    input_tokens = models.BigIntegerField()
    cached_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.FloatField(null=True)
    created_at = models.DateTimeField()
    preamble_digest = models.CharField(max_length=32)
    detail = models.TextField(blank=True)
    text = models.TextField(blank=True)
    messages = models.JSONField()

    class Meta:
        abstract = True

    def preamble(self) -> Preamble | None:
        return Preamble.objects.filter(model=self.model, digest=self.preamble_digest).first()


class Response(Call):
    pass


class Judgement(Call):
    response: Response = pointer(Response, indexed=True)
