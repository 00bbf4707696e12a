"""Writes many rows in one statement, several times faster than building model instances."""

from collections.abc import Sequence
from datetime import datetime
from itertools import batched, chain
from typing import Any
from uuid import UUID

import orjson
from django.db import connection, models

Row = Sequence[Any]

# SQLite takes 32,766 values in a statement.
_MAX_VALUES = 30_000


def insert(
    model: type[models.Model], columns: str, rows: Sequence[Row], on_conflict: str = "", **same: Any
) -> None:
    """`columns` names each row's values, apart by spaces. `same` holds those that all share."""
    _insert(model, columns, rows, f"ON CONFLICT {on_conflict}" if on_conflict else "", same)


def insert_for_ids(
    model: type[models.Model], columns: str, rows: Sequence[Row], **same: Any
) -> list[int]:
    """As `insert`, and gives each row's id."""
    # Ids rise in the order of the rows, but are not promised to come back in it.
    return sorted(row[0] for row in _insert(model, columns, rows, "RETURNING id", same))


def adding(model: type[models.Model], keys: str, sums: str) -> str:
    """For `on_conflict`: adds to the `sums` of the row that has the same `keys`."""
    table = model._meta.db_table
    changes = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in sums.split())
    return f"({', '.join(keys.split())}) DO UPDATE SET {changes}"


def update(model: type[models.Model], columns: str, rows: Sequence[Row], add: bool = False) -> None:
    """Each row is an id, then a value to set or `add` for each of `columns`. None may be None."""
    table = model._meta.db_table
    changes = ", ".join(
        f'"{name}" = {f"{table}.{name} + " * add}v.column{n}'
        for n, name in enumerate(columns.split(), 2)
    )
    _execute(f"UPDATE {table} SET {changes} FROM (", rows, f") v WHERE {table}.id = v.column1")


def as_json(content: object) -> str:
    return orjson.dumps(content).decode()


def _insert(
    model: type[models.Model], columns: str, rows: Sequence[Row], tail: str, same: dict[str, Any]
) -> list[Row]:
    names = ", ".join(f'"{name}"' for name in [*columns.split(), *same])
    shared = tuple(map(_for_database, same.values()))
    head = f"INSERT INTO {model._meta.db_table} ({names})"
    return _execute(head, [(*row, *shared) for row in rows], tail)


def _execute(head: str, rows: Sequence[Row], tail: str) -> list[Row]:
    if not rows:
        return []
    returned: list[Row] = []
    # Django would rewrite every %s for SQLite, which costs more than the statement does.
    mark = "?" if connection.vendor == "sqlite" else "%s"
    marks = f"({','.join([mark] * len(rows[0]))})"
    connection.ensure_connection()
    with connection.wrap_database_errors:
        for batch in batched(rows, _MAX_VALUES // len(rows[0])):
            statement = f"{head} VALUES {','.join([marks] * len(batch))} {tail}"
            cursor = connection.connection.execute(statement, list(chain.from_iterable(batch)))
            returned += cursor.fetchall() if cursor.description else []
    return returned


def _for_database(value: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value
