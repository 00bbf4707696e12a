"""A benchmark's way out to a file and back."""

import io

from studio.actions import exports, merging
from studio.actions.tables import import_table
from studio.formats.rows import TableOptions


def export(benchmark, extension):
    return b"".join(exports.export(benchmark, extension))


def copy(benchmark, extension):
    file = io.BytesIO(export(benchmark, extension))
    return import_table(benchmark.workspace, file, f"a.{extension}", TableOptions()).benchmark


def merge(benchmark, data, extension="csv", options=None, **more):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return merging.merge(benchmark, file, f"a.{extension}", options or TableOptions(), **more)


def rows(benchmark):
    return {row.key: row for row in exports.question_rows(benchmark)}
