import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from typing import Any

import orjson
from django.apps import apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from studio.backup import FORMAT, VERSION
from studio.backup.tables import Progress, backed_up

CHUNK_BYTES = 2**20


def chunks(on_progress: Progress) -> Iterator[bytes]:
    """The file. The lightest packing keeps up with the database, and still saves the most."""
    packer, waiting = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS), bytearray()
    with _one_moment():
        tables = backed_up(apps)
        done, total = 0, sum(table.count() for table in tables)
        waiting += _line(
            {
                "format": FORMAT,
                "version": VERSION,
                "release": version("benchmark-studio"),
                "made_at": timezone.now(),
                "rows": total,
                "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
            }
        )
        for table in tables:
            heading = {"table": table.label, "columns": table.columns, "last_id": table.last_id()}
            waiting += _line(heading)
            with closing(table.read()) as rows:
                for row in rows:
                    waiting += _line(row)
                    done += 1
                    if len(waiting) > CHUNK_BYTES:
                        yield packer.compress(waiting)
                        waiting.clear()
                        on_progress(done, total)
    on_progress(total, total)
    yield packer.compress(waiting + _line({"end": done})) + packer.flush()


def _line(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


@contextmanager
def _one_moment() -> Iterator[None]:
    """A snapshot that holds up no writer. Django's own transaction would take SQLite's lock."""
    how = (
        "DEFERRED" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
    )
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {how}")
    try:
        yield
    finally:
        connection.close()  # This ends it, even halfway through a table.
