import os
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from studio import encryption
from studio.errors import InputError
from studio.models import Workspace
from studio.text import digest
from verification.providers.endpoints import APPLICATION, FUNCTION, PRESETS, Endpoint, Preset
from verification.providers.layouts import Layout


class Connection(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="connections")
    name = models.CharField(max_length=100)
    preset = models.CharField(max_length=30)
    base_url = models.CharField(max_length=500, blank=True)
    encrypted_key = encryption.EncryptedField(blank=True)
    # Its key and address are read from the environment at each use, and never stored.
    from_environment = models.BooleanField(default=False)
    # The operator named its address in a file or in Python. It works without being offered.
    from_config = models.BooleanField(default=False)
    allows_private = models.BooleanField(default=False)
    # Members can choose it. A removed one stays, without its key, for the runs that used it.
    offered = models.BooleanField(default=True)
    max_concurrency = models.PositiveIntegerField(null=True)
    model_names = models.JSONField(default=list)
    # By model: US dollars per million tokens in and out, in place of the published price.
    prices = models.JSONField(default=dict)
    # Of an application: its verification.providers.layouts.Layout.
    layout = models.JSONField(default=dict)
    # Of an application whose URL or layout has been edited: their hash before the first edit.
    original_endpoint_hash = models.CharField(max_length=32, blank=True, db_default="")
    last_test = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "preset"],
                condition=Q(from_environment=True),
                name="one_environment_connection",
            )
        ]

    def save(self, **options: Any) -> None:
        if self.is_application and not self.original_endpoint_hash:
            stored = Connection.objects.filter(id=self.id).first()
            if stored and stored._hash_endpoint() != self._hash_endpoint():
                self.original_endpoint_hash = (
                    stored.original_endpoint_hash or stored._hash_endpoint()
                )
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("connection", args=[self.id])

    @property
    def service(self) -> Preset:
        return FUNCTION if self.preset == FUNCTION.api else PRESETS[self.preset]

    @property
    def is_application(self) -> bool:
        return self.preset == APPLICATION.api

    @property
    def is_removed(self) -> bool:
        return not (self.offered or self.from_config or self.from_environment)

    def get_application_version(self) -> str:
        """Return what tells an application's call keys from those of its first URL and layout."""
        is_original = self.original_endpoint_hash in ("", current := self._hash_endpoint())
        return "" if is_original else current

    def _hash_endpoint(self) -> str:
        return digest([self.base_url, self.layout])

    def set_key(self, key: str) -> None:
        self.encrypted_key = encryption.encrypt(key)

    @property
    def key_is_lost(self) -> bool:
        """As after a restore without the encryption key."""
        return encryption.decrypt(self.encrypted_key) is None

    def endpoint(self) -> Endpoint:
        if self.service is FUNCTION:
            return Endpoint(FUNCTION, "", "")
        if self.from_environment:
            if endpoint := environment_endpoint(self.preset):
                return endpoint
            raise InputError(f"{self.preset.upper()}_API_KEY is not set.")
        if self.is_removed:
            raise InputError(f"The connection “{self.name}” has been removed.")
        if (key := encryption.decrypt(self.encrypted_key)) is None:
            raise InputError(f"The key of “{self.name}” cannot be read. Enter it again.")
        allows_private = self.allows_private or _is_allowed_host(self.base_url)
        layout = Layout(**self.layout) if self.is_application else None
        return Endpoint(self.service, self.base_url, key, allows_private, layout=layout)


class Throttle(models.Model):
    """How many calls a connection takes at once, as all drains that use it have found."""

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True)
    state = models.JSONField(default=dict)


def environment_endpoint(api: str) -> Endpoint | None:
    key = os.environ.get(f"{api.upper()}_API_KEY", "").strip()
    base_url = os.environ.get(f"{api.upper()}_BASE_URL", "").strip()
    if not key and not base_url:
        return None
    preset = PRESETS[api]
    return Endpoint(
        preset, base_url or preset.base_url, key, allows_private=True, from_environment=True
    )


def _is_allowed_host(base_url: str) -> bool:
    url = urlsplit(base_url)
    ports = (None, url.port or (443 if url.scheme == "https" else 80))
    return any((url.hostname, port) in settings.STUDIO_PRIVATE_HOSTS for port in ports)
