"""What the processes of an installation tell each other. Backups leave it out."""

from django.db import models


class Worker(models.Model):
    id = models.UUIDField(primary_key=True)
    seen_at = models.DateTimeField()


class CacheEntry(models.Model):
    """The table of Django's database cache, which holds the rate limits. A migration makes it."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
