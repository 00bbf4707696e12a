from django.db import models
from django.utils import timezone

from studio.models.accounts import Membership


class Token(models.Model):
    """Lets a program act as a member, in that one workspace. Deleted when it is revoked."""

    # Not the user, so that the tokens of someone who is removed never come back.
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    # Of the secret, which is not stored.
    digest = models.CharField(max_length=32, unique=True)
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    # Only the day, so that reading is not writing.
    used_on = models.DateField(null=True)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
