"""What an import keeps until it is confirmed. Nothing here lives longer than a day."""

from uuid import uuid4

from django.db import models
from django.urls import reverse

from studio.models.accounts import User, Workspace
from studio.models.benchmarks import Benchmark
from studio.models.fields import OrderedJSONField


class Upload(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    # The benchmark that it goes into. None makes a new one.
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, null=True, related_name="+")
    filename = models.TextField()
    size = models.PositiveBigIntegerField()
    # The form as the curator left it, and what a worker found when it compared the whole file.
    choices = models.JSONField(default=dict)
    comparison = models.JSONField(default=dict)
    # Users who changed `choices`. Each is an author of the imported revisions.
    editors = models.ManyToManyField(User, related_name="+")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("review-import", args=[self.id])


class UploadPiece(models.Model):
    """In the database, so that workers on other machines can read it."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="one_piece")]


class Merge(models.Model):
    """Changes to a benchmark, written in short transactions and then published in one."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class StagedQuestion(models.Model):
    merge = models.ForeignKey(Merge, models.CASCADE, related_name="questions", db_index=False)
    key = models.TextField()
    # What the change was worked out from. For a new question, each is 0.
    question_pk = models.BigIntegerField()
    old_version = models.PositiveIntegerField()
    old_template = models.BigIntegerField()
    # As in `QuestionContent.differs_only_in_notes`.
    only_notes = models.BooleanField()
    # A template's id, or 0 for none. Below 0, it is the place of one that is still to be made.
    template = models.BigIntegerField()
    version = models.PositiveIntegerField()
    status = models.CharField(max_length=12)
    text = models.TextField()
    reference = models.TextField()
    tags = models.TextField()
    digest = models.CharField(max_length=32)
    stored = OrderedJSONField()

    class Meta:
        indexes = [models.Index(fields=["merge", "template"], name="staged_templates")]


class StagedResponse(models.Model):
    merge = models.ForeignKey(Merge, models.CASCADE, related_name="+")
    key = models.TextField()
    model = models.TextField()
    text = models.TextField()
    verdict = models.BooleanField(null=True)
