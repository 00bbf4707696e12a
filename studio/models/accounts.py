from functools import cached_property
from typing import ClassVar
from uuid import UUID, uuid4

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import models
from django.urls import reverse
from django.utils import timezone


class Role(models.IntegerChoices):
    """Each role can do all that the ones below it can."""

    VIEWER = 10
    REVIEWER = 20
    CURATOR = 30
    OWNER = 40


class Workspace(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    # A new benchmark is open to its maker alone, until others are named.
    restricts_new_benchmarks = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("workspace", args=[self.slug])


class User(AbstractBaseUser):
    # In lower case, and unique within a workspace only. Without a mail server nobody proves an
    # address, so an account that has one must not keep its true holder from having another.
    email = models.EmailField(db_index=True)
    name = models.CharField(max_length=150)
    is_operator = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[models.Manager[User]] = models.Manager()

    USERNAME_FIELD = "id"

    def __str__(self) -> str:
        return self.name

    @cached_property
    def places(self) -> list[Membership]:
        """Each request loads its user afresh, so a change takes effect at once."""
        return list(self.memberships.select_related("workspace").order_by("id"))

    @cached_property
    def roles(self) -> dict[UUID, int]:
        return {place.workspace_id: place.role for place in self.places}

    @property
    def may_create_workspaces(self) -> bool:
        """Whoever has a workspace can let people into the installation."""
        return self.is_operator or Role.OWNER in self.roles.values()


class Membership(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership")]


class Invitation(models.Model):
    """Deleted when it is used."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.PositiveSmallIntegerField(choices=Role)
    # Of the link's secret, which is not stored.
    digest = models.CharField(max_length=32, unique=True)
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "email"], name="one_invitation")
        ]

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()
