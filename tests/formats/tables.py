"""Short ways to read a table in a test."""

import io
import json

import openpyxl
import pyarrow.parquet
import pytest

from studio.actions.exports import spreadsheet
from studio.errors import InputError
from studio.formats.exporting import as_cells, json_lines
from studio.formats.questions import read_questions
from studio.formats.rows import TableOptions


def read(content, name="table.csv", **options):
    """The table, with its rows as a list. A list of objects stands for a JSONL file."""
    if isinstance(content, list):
        content, name = "".join(json.dumps(row) + "\n" for row in content), "table.jsonl"
    data = content.encode() if isinstance(content, str) else content
    table = read_questions(io.BytesIO(data), name, TableOptions(**options))
    table.rows = list(table.rows)
    assert table.count == len(table.rows)
    return table


def refusal(content, name="table.csv", **options):
    with pytest.raises(InputError) as caught:
        read(content, name, **options)
    return str(caught.value)


def exported(table, extension="jsonl"):
    """The table after a trip through a file."""
    if extension == "jsonl":
        return read(b"".join(json_lines(lambda: iter(table.rows))), "export.jsonl")
    data = b"".join(spreadsheet(extension, "Questions", *as_cells(lambda: iter(table.rows))))
    return read(data, f"export.{extension}")


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def pairs(table):
    return [(row.content.text, row.content.reference) for row in table.rows]


def expected(table):
    return [row.content.expected.get("answer") for row in table.rows]


def kind(table):
    [field] = table.template.fields
    return field.type
