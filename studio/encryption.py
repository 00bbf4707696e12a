"""Secrets at rest. The keys are kept out of the database, and so out of backups."""

import os
from collections.abc import Iterator
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db import models, transaction
lazy from filelock import FileLock

from studio.errors import InputError

# What this process has had in the clear, for its log to leave out.
handled: set[str] = set()


class EncryptedField(models.TextField):
    """Holds what `encrypt` gives. A rotation finds every such field."""


def encrypt(secret: str) -> str:
    handled.add(secret)
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str | None:
    """None if it was encrypted with a key that this installation does not have."""
    try:
        secret = _cipher().decrypt(stored).decode() if stored else ""
    except InvalidToken:
        return None
    handled.add(secret)
    return secret


def secrets() -> Iterator[tuple[models.QuerySet[Any], str, str]]:
    """Each one's row and field, and what is stored there."""
    for model in apps.get_models():
        for name in (f.name for f in model._meta.fields if isinstance(f, EncryptedField)):
            for pk, stored in model._base_manager.exclude(**{name: ""}).values_list("pk", name):
                yield model._base_manager.filter(pk=pk), name, stored


@transaction.atomic
def encrypt_again() -> tuple[int, int]:
    """With the newest key. Gives how many secrets were done, and how many cannot be read."""
    done = lost = 0
    for row, name, stored in secrets():
        if (secret := decrypt(stored)) is None:
            lost += 1
        else:  # Unless someone has just replaced it.
            done += row.filter(**{name: stored}).update(**{name: encrypt(secret)})
    return done, lost


def add_key() -> None:
    """The earlier ones stay below it, since earlier backups need them."""

    path = settings.STUDIO_ENCRYPTION_KEY_FILE
    with FileLock(settings.STUDIO_HOME / "rotate.lock"):
        _cipher()
        draft = path.with_suffix(".new")
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(Fernet.generate_key() + b"\n" + path.read_bytes())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _cipher() -> MultiFernet:
    """From the file at each use, so that a rotation needs no restart."""
    given = settings.STUDIO_ENCRYPTION_KEYS
    try:
        keys = given or settings.STUDIO_ENCRYPTION_KEY_FILE.read_text().split()
        return MultiFernet(map(Fernet, keys))
    except ValueError, OSError:
        where = "STUDIO_ENCRYPTION_KEYS" if given else settings.STUDIO_ENCRYPTION_KEY_FILE
        raise InputError(f"{where} must hold keys of 32 bytes each, in base64.") from None
