"""Importing an export into a benchmark that has changed since."""

import pytest

from studio.actions.questions import delete_question
from studio.errors import InputError
from studio.formats.rows import TableOptions
from studio.models import Label
from tests.builders import change, table
from tests.tables.trips import copy, export, merge, rows

TEXT_FORMATS = pytest.mark.parametrize("extension", ["csv", "jsonl"])


@pytest.fixture
def benchmark(workspace):
    return table(
        workspace,
        "id,question,answer,response:m,label:m\nq0,First?,7,Seven,yes\nq1,Second?,8,Nine,no\n",
    )


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl"])
def test_unedited_rows_do_not_undo_later_changes(benchmark, extension):
    older = export(benchmark, extension)
    merge(benchmark, "id,answer,response:m,label:m\nq0,70,Seventy,no\n")
    change(benchmark, field={"weight": 2})
    delete_question(benchmark.questions.get(key="q1"))
    current = rows(benchmark)
    changes = merge(benchmark, older, extension)
    assert (changes.added, changes.changed, changes.unchanged) == (0, 0, 2)
    assert "2 rows" in changes.warnings[0]
    assert rows(benchmark) == current


@TEXT_FORMATS
def test_an_edited_row_is_applied_beside_later_changes(benchmark, extension):
    edited = export(benchmark, extension).replace(b"Second?", b"Other?")
    merge(benchmark, "id,answer\nq0,70\n")
    change(benchmark, field={"weight": 2})
    assert merge(benchmark, edited, extension).changed == 1
    first, second = rows(benchmark).values()
    assert (first.content.reference, second.content.text) == ("70", "Other?")
    assert second.template.content.fields[0].weight == 2
    assert merge(benchmark, edited, extension).changed == 0


@TEXT_FORMATS
@pytest.mark.parametrize(
    ("later", "cell"), [("id,answer\nq1,80\n", b"Second?"), ("id,response:m\nq1,Ten\n", b"Nine")]
)
def test_a_row_edited_on_both_sides_is_a_conflict(benchmark, extension, later, cell):
    edited = export(benchmark, extension).replace(cell, b"Edited")
    merge(benchmark, later)
    current = rows(benchmark)
    with pytest.raises(InputError, match=r"Line \d: Conflict: the question “q1”"):
        merge(benchmark, edited, extension)
    assert rows(benchmark) == current


def test_clearing_the_revision_cell_overwrites(benchmark):
    header, first, _ = export(benchmark, "csv").decode().splitlines()
    merge(benchmark, "id,answer\nq0,70\n")
    merge(benchmark, f"{header}\n{first.rpartition(',')[0]},\n")
    assert rows(benchmark)["q0"].content.reference == "7"


def test_the_export_of_an_edited_copy_changes_the_original(benchmark):
    other = copy(benchmark, "csv")
    merge(other, "id,answer\nq0,70\n")
    change(other, field={"weight": 2})
    merge(benchmark, export(other, "csv"))
    assert rows(benchmark) == rows(other)


def test_a_label_imported_again_counts_for_the_fixed_reference(benchmark):
    merge(benchmark, "id,answer\nq0,70\n")
    assert merge(benchmark, export(benchmark, "csv")).changed == 0
    labels = "id,label:m\nq0,yes\nq1,no\n"
    assert merge(benchmark, labels).changed == 1
    latest = Label.objects.latest("id")
    assert (latest.revision, latest.passed) == (benchmark.questions.get(key="q0").revision, True)
    assert merge(benchmark, labels).changed == 0


def test_an_export_with_roles_marked_as_in_the_browser_keeps_its_attachments(workspace):
    benchmark = table(workspace, "id,question,answer,image\nq,What?,1,a.png\n")
    roles = {name: name for name in ("id", "question", "answer")} | {"image": "metadata"}
    assert (
        merge(benchmark, export(benchmark, "csv"), options=TableOptions(roles=roles)).changed == 0
    )


def test_a_plain_jsonl_export_is_recognized_by_the_questions_history(workspace):
    benchmark = table(workspace, "id,question,answer\nq0,First?,7\nq1,Second?,8\n")
    older = export(benchmark, "jsonl")
    merge(benchmark, "id,answer\nq0,70\n")
    changes = merge(benchmark, older.replace(b"Second?", b"Other?"), "jsonl")
    assert (changes.changed, rows(benchmark)["q0"].content.reference) == (1, "70")
    assert "older version of the question in 1 row (line 1)" in changes.warnings[0]
    with pytest.raises(InputError, match="Line 1: Conflict: the question “q0”"):
        merge(benchmark, older.replace(b"First?", b"Edited?"), "jsonl")
    merge(benchmark, older.replace(b'"7"', b'"7","studio:revision":""'), "jsonl")
    assert rows(benchmark)["q0"].content.reference == "7"
