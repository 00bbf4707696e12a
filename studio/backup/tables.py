"""Rows in and out of either database, in a form that belongs to neither.

The database converts the values. Building a model for each row would take ten times as long, and
would run its `auto_now`.
"""

import base64
import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from django.apps.registry import Apps
from django.db import connection, models

Row = Any
Progress = Callable[[int, int], None]

LEFT_OUT = {
    # Migrating makes these.
    "contenttypes.contenttype",
    "auth.permission",
    # Whoever read a session's key would be signed in.
    "sessions.session",
    # These are about processes that will have gone.
    "studio.cacheentry",
    "studio.worker",
}

# By the end of a field's type: what to ask PostgreSQL for, and the type that this has. SQLite
# stores each value in the file's form already.
_KINDS = {
    ("IntegerField", "AutoField"): ("{}::int8", "int8"),
    ("BooleanField",): ("{}::int::int8", "int8"),
    ("FloatField",): ("{}", "float8"),
    ("BinaryField",): ("{}", "bytea"),
    ("UUIDField",): ("replace({}::text, '-', '')", "text"),
    ("DateTimeField",): (
        "replace(to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')",
        "text",
    ),
    ("DateField",): ("to_char({}, 'YYYY-MM-DD')", "text"),
    ("CharField", "TextField", "SlugField", "JSONField", "DecimalField"): ("{}::text", "text"),
}
# For what JSON cannot hold: how it is written, and how it is read.
_CODECS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float8": (lambda number: number if math.isfinite(number) else str(number), float),
    "bytea": (lambda data: base64.b64encode(data).decode(), base64.b64decode),
}


class Table:
    def __init__(self, model: type[models.Model]) -> None:
        self.model, self.label = model, model._meta.label_lower
        self.name = connection.ops.quote_name(model._meta.db_table)
        fields = [f for f in model._meta.local_concrete_fields if not getattr(f, "generated", 0)]
        self.fields = sorted(fields, key=lambda field: field.attname)
        self.columns = [field.attname for field in self.fields]
        self._quoted = [connection.ops.quote_name(str(field.column)) for field in self.fields]
        self._kinds = [_kind(field) for field in self.fields]

    def count(self) -> int:
        return self.model._base_manager.count()

    def read(self) -> Generator[Row]:
        order = ", ".join(
            connection.ops.quote_name(str(f.column)) for f in self.model._meta.pk_fields
        )
        source = f"FROM {self.name} ORDER BY {order}"
        with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
            if connection.vendor == "sqlite":
                # With the plus, the driver parses no dates.
                values = ", ".join(f"+{column}" for column in self._quoted)
                yield from self._coded(cursor.execute(f"SELECT {values} {source}"), 0)
                return
            values = ", ".join(
                k[0].format(c) for k, c in zip(self._kinds, self._quoted, strict=True)
            )
            with cursor.copy(f"COPY (SELECT {values} {source}) TO STDOUT (FORMAT BINARY)") as copy:
                copy.set_types([kind for _, kind in self._kinds])
                yield from self._coded(copy.rows(), 0)

    def write(self, rows: Iterable[Row]) -> None:
        target, rows = f"{self.name} ({', '.join(self._quoted)})", self._coded(rows, 1)
        with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
            cursor.execute(f"DELETE FROM {self.name}")  # A migration may have added rows.
            if connection.vendor == "sqlite":
                marks = ", ".join("?" * len(self.columns))
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
                return
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)

    def last_id(self) -> int | None:
        """The highest ever given out. A deleted row's id must not come back: others may hold it."""
        if not (field := self.model._meta.auto_field):
            return None
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                query = "SELECT seq FROM sqlite_sequence WHERE name = %s"
                cursor.execute(query, [self.model._meta.db_table])
            else:
                query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
                cursor.execute(query, [self.name, field.column])
            return (cursor.fetchone() or [None])[0] or None

    def set_last_id(self, last: int | None) -> None:
        if not (last and (field := self.model._meta.auto_field)):
            return
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                table = self.model._meta.db_table
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
            else:
                query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
                cursor.execute(query, [self.name, field.column, last])

    def _coded(self, rows: Iterable[Row], way: int) -> Iterator[Row]:
        codecs = [(n, _CODECS[k][way]) for n, (_, k) in enumerate(self._kinds) if k in _CODECS]
        for row in map(list, rows) if codecs else rows:
            for n, code in codecs:
                if row[n] is not None:
                    row[n] = code(row[n])
            yield row


def all_models(registry: Apps) -> list[type[models.Model]]:
    found = registry.get_models(include_auto_created=True)
    return [model for model in found if model._meta.managed and not model._meta.proxy]


def backed_up(registry: Apps) -> list[Table]:
    kept = (model for model in all_models(registry) if model._meta.label_lower not in LEFT_OUT)
    return sorted(map(Table, kept), key=lambda table: table.label)


def _kind(field: Any) -> tuple[str, str]:
    while field.is_relation:
        field = field.target_field
    for endings, kind in _KINDS.items():
        if field.get_internal_type().endswith(endings):
            return kind
    raise NotImplementedError(f"Backups do not know how to carry {field}.")
