from django.db import models
from django.utils import timezone

from studio.models import Benchmark, Membership, Release
from verification.models.runs import Run


class ShareLink(models.Model):
    """Shows one release or one run's report to whoever has its secret. Deleted when revoked."""

    class Level(models.TextChoices):
        TOTALS = "totals", "Totals only"
        QUESTIONS = "questions", "With questions"
        ANSWERS = "answers", "With questions and answers"

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="links")
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    level = models.CharField(max_length=12, choices=Level, default=Level.TOTALS)
    # Who it is for, so that the right one can be revoked.
    label = models.CharField(max_length=200, blank=True)
    # Of the link's secret, which is not stored.
    digest = models.CharField(max_length=32, unique=True)
    # Not the user, so that the links of someone who is removed never come back.
    maker = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def title(self) -> str:
        return self.run.title if self.run else f"Release {self.release and self.release.name}"
