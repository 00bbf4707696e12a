"""An export survives a spreadsheet that opens and saves it."""

import csv
import io
import json
import subprocess

import pytest

from studio.actions.releases import hash_of
from studio.actions.tables import import_table
from studio.errors import InputError
from studio.formats.rows import TableOptions
from tests.builders import change, table
from tests.outside import find_soffice
from tests.tables.trips import copy, export, merge, rows

FRAGILE_VALUES = [
    *("90376e012777", "90376e012", "123456789012", "000012345678", "007", "7", "1.10", "1.1"),
    *("3-4", "3/4", "TRUE", "true", "12345678901234567891", "12345678901234567892", "1,000"),
    *("-1.50", "+5", "-0", ".5", "50%", "$5.50", "(5)", "2024-01-02", "12:30", "1e5", "=1+1"),
    *("0.1234567890123456789", "a\r\nb\nc", "a; b\tc", "水 é 🙂", "'7"),
]


def create_benchmark(workspace, values):
    records = (
        {"id": value, "question": value, "answer": f"{value} ", "tags": [value], "007": value}
        | {"note": value, "response:m": value, "label:m": True, "alternatives": [value + "0"]}
        for value in values
    )
    return table(workspace, "\n".join(map(json.dumps, records)), "a.jsonl")


@pytest.fixture(scope="module")
def save_in_calc(tmp_path_factory):
    soffice, directory = find_soffice(), tmp_path_factory.mktemp("calc")

    def save(data, extension):
        (source := directory / f"export.{extension}").write_bytes(data)
        profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
        arguments = ["--headless", "--convert-to", extension, "--outdir", directory / "saved"]
        subprocess.run([soffice, profile, *arguments, source], check=True, capture_output=True)
        return (directory / "saved" / source.name).read_bytes()

    return save


def edit_csv(data, **changes):
    [record] = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    writer = csv.DictWriter(file := io.StringIO(), list(record))
    writer.writeheader()
    writer.writerow(record | changes)
    return file.getvalue()


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_an_export_saved_in_calc_imports_with_no_change(workspace, save_in_calc, extension):
    benchmark = create_benchmark(workspace, FRAGILE_VALUES)
    saved = save_in_calc(export(benchmark, extension), extension)
    changes = merge(benchmark, saved, extension)
    assert (changes.added, changes.changed, changes.unchanged) == (0, 0, len(FRAGILE_VALUES))
    again = import_table(workspace, io.BytesIO(saved), f"a.{extension}", TableOptions()).benchmark
    assert rows(again) == rows(benchmark)
    assert list(rows(again)) == FRAGILE_VALUES


def test_a_cell_that_calc_cuts_does_not_replace_the_whole_text(workspace, save_in_calc):
    benchmark = table(workspace, f"question\n{'Why? ' * 14_000}\n")
    with pytest.raises(InputError, match="Line 2: A cell was cut"):
        merge(benchmark, save_in_calc(export(benchmark, "csv"), "csv"))


@pytest.mark.parametrize(
    ("answer", "cell", "probe", "expected"),
    [
        ("12345678901234567891", "1.23457E+19", "1", "12345678901234567891"),
        ("90376e012777", "1.79769313486232E+308", "1", "90376e012777"),
        ("3-4", "4-Mar", "1", "3-4"),
        ("2024-01-02", "1/2/2024", "1", "2024-01-02"),
        ("50%", "50.00%", "1", "50%"),
        ("1.10", "1.2", "1", "1.2"),
        ("1.10", "1", "1", "1"),
        ("2024-01-02", "2024-02-01", "1", "2024-02-01"),
        ("1.10", "1.1", "01", "1.1"),
    ],
)
def test_a_reformatted_cell_is_restored_and_an_edit_is_kept(
    workspace, answer, cell, probe, expected
):
    benchmark = table(workspace, f"id,question,answer\nq,Why?,{answer}\n", check="text")
    merge(benchmark, edit_csv(export(benchmark, "csv"), answer=cell, **{"studio:probe": probe}))
    assert rows(benchmark)["q"].content.reference == expected


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize(
    "parts",
    [
        {"expected": {"answer": "1", "removed_field": ["x"]}},
        {"alternatives": ("", "one"), "tags": ("a", "", "a"), "passages": (" ",)},
        {"options": ("x", "y", "")},
    ],
)
def test_the_content_hash_survives_an_export(workspace, extension, parts):
    benchmark = table(workspace, "id,question,answer\nq0,Why?,1\n")
    change(benchmark, **parts)
    assert rows(benchmark)["q0"].content.model_dump(include=set(parts)) == parts
    assert hash_of(copy(benchmark, extension)) == hash_of(benchmark)
