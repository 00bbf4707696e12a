"""What the test bench and the Checks page keep. All of it goes with its benchmark."""

from django.db import models

from studio.models import Benchmark, Errand, User
from verification.models.runs import Run


class BenchCall(models.Model):
    """A call made outside a run, kept so that it is paid for once. A fault can be replaced."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32)
    # For a response: the hash of what was asked, whichever model answered.
    asked = models.CharField(max_length=32, blank=True)
    model = models.TextField()
    # A run's judgement is copied here, and goes when that run is purged.
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    fault = models.CharField(max_length=40, blank=True)
    cut_off = models.BooleanField(default=False)
    cost = models.FloatField(null=True)
    detail = models.TextField(blank=True)
    text = models.TextField(blank=True)
    created_by = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", db_index=False
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_bench_call")]
        indexes = [models.Index(fields=["benchmark", "asked"], name="bench_responses")]


class Checkup(models.Model):
    """A benchmark's models for testing, and the totals of the last pass over its questions."""

    benchmark = models.OneToOneField(Benchmark, models.CASCADE, primary_key=True, related_name="+")
    # The inputs of verification.forms.bench.BenchModels, as last used.
    chosen = models.JSONField(default=dict)
    # The benchmark's state and the models that the totals are for. Empty when they are out of date.
    basis = models.CharField(max_length=32, blank=True)
    totals = models.JSONField(default=dict)
    checked_at = models.DateTimeField(null=True)
    errand = models.ForeignKey(Errand, models.SET_NULL, null=True, related_name="+")
    # Someone has asked the errand to stop.
    stopping = models.BooleanField(default=False)

    @classmethod
    def outdate(cls, benchmark: Benchmark) -> None:
        cls.objects.filter(benchmark=benchmark).update(basis="")

    @property
    def is_under_way(self) -> bool:
        busy = (Errand.Status.QUEUED, Errand.Status.RUNNING)
        return self.errand is not None and self.errand.status in busy
