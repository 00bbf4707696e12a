from uuid import uuid4

from django.db import models
from django.urls import reverse

from studio.models.accounts import User, Workspace
from studio.models.benchmarks import Benchmark


class Errand(models.Model):
    """Long work other than a run, such as a large import, done by a worker while a page waits."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    # Those who can see this can see the errand. Without one, only its maker and owners can.
    benchmark = models.ForeignKey(Benchmark, models.SET_NULL, null=True, related_name="+")
    title = models.TextField()
    # The import path of the function that does it. Only code ever writes this.
    function = models.CharField(max_length=200)
    arguments = models.JSONField()
    # Where the person goes when it is over.
    next_url = models.TextField()
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED, db_index=True)
    message = models.TextField(blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    renewed_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("errand", args=[self.id])

    @property
    def share_done(self) -> float:
        return self.done / self.total if self.total else 0.0

    def advance(self, done: int, total: int) -> None:
        Errand.objects.filter(id=self.id).update(done=done, total=total)
