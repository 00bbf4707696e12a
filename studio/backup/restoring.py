from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from django.apps import apps
from django.apps.registry import Apps
from django.core.management import call_command
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from studio.actions.accounts import DEFAULT_SLUG
from studio.backup.reading import Header, Reader, damaged, too_new
from studio.backup.tables import Progress, all_models, backed_up
from studio.errors import InputError
from studio.models import Workspace

ROWS_BETWEEN_REPORTS = 5000
_MISFITS = (DataError, IntegrityError, ProgrammingError, ValueError, TypeError, LookupError)


def restore(file: BinaryIO, on_progress: Progress) -> int:
    """Gives the number of rows. It is one transaction, changes to the schema included."""
    try:
        reader = Reader(file)
        # SQLite can stop checking references only outside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _clear_if_empty()
            _fill(_build_schema(reader.header), reader, on_progress)
            connection.check_constraints()
            later = _executor()
            later.migrate(later.loader.graph.leaf_nodes())
            # With nothing left to apply, this makes the rows that follow from the models.
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except InputError as error:
        raise InputError(f"{error} Nothing was restored.") from None
    except IntegrityError:
        raise InputError("The backup refers to rows that it lacks. Nothing was restored.") from None
    with connection.cursor() as cursor:
        # Or SQLite keeps a log as large as the data, and PostgreSQL plans for empty tables.
        sqlite = connection.vendor == "sqlite"
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if sqlite else "ANALYZE")
    return reader.done


def _clear_if_empty() -> None:
    names = [model._meta.db_table for model in all_models(apps)] + ["django_migrations"]
    quoted = [connection.ops.quote_name(name) for name in names]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"LOCK TABLE {', '.join(quoted)} IN EXCLUSIVE MODE")
        for table in backed_up(apps):
            rows = table.model._base_manager.all()
            # Any command makes the first workspace.
            if (rows.exclude(slug=DEFAULT_SLUG) if table.model is Workspace else rows).exists():
                raise InputError(
                    "This installation is not empty. Restore into a new STUDIO_HOME or database."
                )
        for name in quoted:
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": name})


def _executor() -> MigrationExecutor:
    def settle(*_: Any) -> None:
        """As a commit would: PostgreSQL runs the checks that wait, and defers them all again."""
        if connection.vendor == "postgresql":
            connection.check_constraints()

    return MigrationExecutor(connection, settle)


def _build_schema(header: Header) -> Apps:
    """As it was when the backup was made."""
    executor, wanted = _executor(), set(header.migrations)
    graph = executor.loader.graph
    if wanted - set(graph.nodes):
        raise too_new()
    if any(parent.key not in wanted for key in wanted for parent in graph.node_map[key].parents):
        raise damaged()
    everything = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    plan = [(step, False) for step, _ in everything if (step.app_label, step.name) in wanted]
    return executor.migrate(None, plan=plan).apps


def _fill(registry: Apps, reader: Reader, on_progress: Progress) -> None:
    def reported(rows: Iterable[Any]) -> Iterator[Any]:
        for row in rows:
            if reader.done % ROWS_BETWEEN_REPORTS == 0:
                on_progress(reader.done, reader.header.rows)
            yield row

    due = {table.label: table for table in backed_up(registry)}
    for heading, rows in reader.tables():
        table = due.pop(heading.table, None)
        if not table or table.columns != heading.columns:
            raise InputError(
                f"The backup is damaged: {heading.table} is not as its release has it."
            )
        try:
            table.write(reported(rows))
            table.set_last_id(heading.last_id)
        except _MISFITS as error:
            why = str(error).splitlines()[0]
            raise InputError(
                f"The backup is damaged, or unfit for this database: {table.label}: {why}."
            ) from None
    if due:
        raise damaged()
    on_progress(reader.header.rows, reader.header.rows)
