from django.db import models

from studio.models.benchmarks import Benchmark, Question


class Original(models.Model):
    """A question as its checkpoint had it, or with no question, the rest of that file.

    An export starts from this, so that it loses nothing that the studio has no use for.
    """

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)
    question = models.OneToOneField(Question, models.CASCADE, null=True, related_name="original")
    # Text, since PostgreSQL's JSON would reorder keys and round numbers.
    stored = models.TextField()
    # The template and expected values that its source was read as. See `Entry.state`.
    read_as = models.CharField(max_length=32, blank=True)

    class Meta:
        indexes = [models.Index(fields=["benchmark", "question"], name="originals")]
