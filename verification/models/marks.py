from django.db import models

from verification.models.runs import Pairing


class MarkTally(models.Model):
    """How many of a pairing's results have one mark, as in verification.judging.marks."""

    pairing = models.ForeignKey(Pairing, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=12)
    measure = models.CharField(max_length=12)
    name = models.TextField()
    label = models.TextField()
    part = models.TextField()
    scale = models.CharField(max_length=12)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    higher_is_better = models.BooleanField(null=True)
    results = models.BigIntegerField()
    # The sum of the marks' numbers.
    total = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pairing", "key"], name="one_mark_tally")]
