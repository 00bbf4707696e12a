"""Builds an installation of a shape, and times a copy of it. Each gets a process of its own."""

import hashlib
import os
import shutil
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import harness
from benchmarks.timer import Timer

SERVER = os.environ.get("STUDIO_DATABASE_URL")
# Imported once, before the forks, rather than in each. None of these reads Django's settings.
for _module in ("django.test", "celery.app", "studio.scoring.template", "studio.formats.questions"):
    import_module(_module)


def time_shape(name, size, options):
    """By interface and step, its figures. What is built is kept in `options.keep`."""
    migrations = sorted(Path(__file__).parents[1].glob("*/migrations/0*.py"))
    # A kept installation serves until the schema or the server changes.
    mark = hashlib.sha256(b"".join([*map(Path.read_bytes, migrations), str(SERVER).encode()]))
    empty, built, used = (
        options.keep / f"{what}_{mark.hexdigest()[:8]}"
        for what in ("empty", f"{name}_{size}", f"used_{os.getpid()}")
    )
    if not (empty / "whole").exists():
        _apart(_build, _copy(None, empty))
    if not (built / "whole").exists():
        _apart(_build, _copy(empty, built), name, size)
    try:
        return _apart(_time, _copy(built, used), name, size, options)
    finally:
        remove(used)


def _apart(function, *arguments):
    """Django's settings are for life, and a builder's memory must not count."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def _on_the_server(statement):
    if SERVER:
        import psycopg

        with psycopg.connect(SERVER, autocommit=True) as server:
            server.execute(statement)


def remove(folder):
    shutil.rmtree(folder, ignore_errors=True)
    _on_the_server(f"DROP DATABASE IF EXISTS benchmark_{folder.name} WITH (FORCE)")


def _copy(original, folder):
    remove(folder)
    if original:
        shutil.copytree(original / "home", folder / "home")
    template = f"TEMPLATE benchmark_{original.name}" if original else ""
    _on_the_server(f"CREATE DATABASE benchmark_{folder.name} {template}")
    return folder


@contextmanager
def _opened(folder, name, size):
    if SERVER:
        url = urlsplit(SERVER)._replace(path=f"/benchmark_{folder.name}")
        os.environ["STUDIO_DATABASE_URL"] = url.geturl()
    harness.install(folder)
    from django.db import connection

    from benchmarks import shapes

    workspace = harness.owner().memberships.get().workspace
    with harness.provider():
        yield name and getattr(shapes, name.title())(workspace, folder, size)
    if SERVER:
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would, in time
    connection.close()


def _build(folder, name=None, size=0):
    with _opened(folder, name, size) as shape:
        if shape:
            shape.build()
    (folder / "whole").touch()


def _time(folder, name, size, options):
    warnings.simplefilter("ignore", UserWarning)
    with _opened(folder, name, size) as shape, harness.site("--no-worker") as (url, server):
        shape.time(timer := Timer(options, folder, url, server))
    return timer.figures
