"""Gets a process ready to use the database, creating or migrating it if need be."""

import os
import pkgutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.db import connection
lazy from django.core.management import call_command
lazy from django.db.migrations.exceptions import MigrationSchemaMissing
lazy from filelock import FileLock

from studio.errors import InputError
from studio.project.home import private_file
lazy from studio.project import settings as ours

Migrations = set[tuple[str, str]]

_POSTGRESQL_LOCK = 0x53545544


def start() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.project.settings")
    django.setup()
    _migrate()


def start_as_a_guest() -> None:
    """In someone else's program. Django would set its time zone and its logging, if it could."""
    if not (settings.configured or os.environ.get("DJANGO_SETTINGS_MODULE")):
        values = {name: getattr(ours, name) for name in dir(ours) if name.isupper()}
        settings.configure(**values | {"LOGGING_CONFIG": None})
    if not hasattr(settings, "STUDIO_HOME"):
        raise InputError(
            "This program is another Django project, and a process can hold only one. "
            "Use the `studio` command or the REST API from here."
        )
    if not apps.ready:
        django.setup()
    _migrate()


def _migrate() -> None:
    # Compares names only. Asking Django would load every migration at every command.
    known = {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    }
    applied = _applied()
    if any(app in ("studio", "verification") for app, _ in applied - known):
        raise InputError("A later release has upgraded this database. Install that release.")
    if known - applied:
        with _alone():
            applied = _applied()
            if known - applied:
                if applied and connection.vendor == "sqlite":
                    _copy_aside(len(applied))
                try:
                    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
                except MigrationSchemaMissing as error:
                    said = " ".join(str(error.__context__).splitlines()[:1])
                    raise InputError(f"No table can be made in the database: {said}.") from None


def _applied() -> Migrations:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


@contextmanager
def _alone() -> Iterator[None]:
    """The site and its workers start together after an upgrade, on one machine or on several."""

    with FileLock(settings.STUDIO_HOME / "migrate.lock"):
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_POSTGRESQL_LOCK])
        try:
            yield
        finally:
            if connection.vendor == "postgresql":
                connection.close()


def _copy_aside(applied: int) -> None:
    """One copy for each schema, so that a migration that fails again and again fills no disk."""
    copy = Path(f"{connection.settings_dict['NAME']}.before-upgrade-{applied}")
    draft = Path(f"{copy}.part")
    try:
        with (
            connection.wrap_database_errors,
            closing(sqlite3.connect(private_file(draft))) as aside,
        ):
            connection.connection.backup(aside)
        draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)
    print(f"Upgrading the database. A copy of it as it was is in {copy}.", file=sys.stderr)
