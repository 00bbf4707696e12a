"""Choices that are saved by name, and responses that are brought to a run."""

from django.db import models

from studio.models import Benchmark, Workspace


class Saved(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=100)
    # It points at connections, and holds no key, address or function.
    config = models.JSONField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_%(class)s")]


class RunPreset(Saved):
    """`config` is a VerificationConfig."""


class SavedModel(Saved):
    """`config` is a ModelConfig."""


class TraceFile(models.Model):
    """Manual traces. Unlike recorded responses, they are no part of the benchmark."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    # Empty until its last trace is written.
    digest = models.CharField(max_length=32, blank=True)


class Trace(models.Model):
    file = models.ForeignKey(TraceFile, models.CASCADE, related_name="traces", db_index=False)
    # Of the question's text.
    md5 = models.CharField(max_length=32)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "md5"], name="one_trace")]
