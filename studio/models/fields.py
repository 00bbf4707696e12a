import json
from typing import Any

from django.db import models
from django.db.models.fields.json import HasKey


class OrderedJSONField(models.JSONField):
    """Keeps the order of keys, such as a table's columns, which PostgreSQL's `jsonb` would lose.

    There it has `has_key`, but no equality: compare `KT("field__key")`, and use no DISTINCT on it.
    """

    def db_type(self, connection: Any) -> str | None:
        return "json" if connection.vendor == "postgresql" else super().db_type(connection)

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        return json.dumps(value)

    def select_format(self, compiler: Any, sql: str, params: Any) -> Any:
        return f"CAST({sql} AS text)", params


@OrderedJSONField.register_lookup
class _HasKey(HasKey):
    postgres_operator = "::jsonb ?"
