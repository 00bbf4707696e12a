"""Tables, checkpoints and backups. Whatever is read must also be stored, run and exported."""

import csv
import gzip
import io
import json
import re
import zipfile
from contextlib import contextmanager
from functools import cache

import pytest
from django.db import transaction

from studio.actions.accounts import default_workspace
from studio.actions.checkpoint_exports import export_checkpoint, facts_of
from studio.actions.checkpoints import import_file
from studio.actions.example import create_example
from studio.backup import reading, writing
from studio.errors import InputError
from studio.formats.files import pasted
from studio.formats.karenina.document import Notes
from studio.formats.karenina.reading import Checkpoint
from studio.formats.karenina.writing import write_checkpoint
from studio.formats.rows import TableOptions
from studio.scoring.lint import lint
from studio.text import storable
from tests.checkpoints import files as checkpoints
from tests.formats import tables
from tests.fuzz import mutations
from tests.fuzz.test_templates import assert_storable
from tests.outside import shared
from tests.tables import trips

ROWS = [
    {"id": "a", "question": "How many?", "answer": "1,000", "tags": "x, y", "level": 1.5},
    {"id": "b", "question": "Which?", "answer": "B", "options": ["x", "y"], "aliases": ["b"]},
    {"input": [{"role": "user", "content": "Hi"}], "ideal": ["a", "b"], "metadata": {"k": [1]}},
    {"q": "Dose?", "expected:dose": "5", "setting:dose.tolerance": "1", "expected:oral": "yes"},
    {"question": "Why?", "answer": "So", "response:m": "So.", "label:m": "yes"},
    {"topic": "sums", "__expected": "icontains-all:{{topic}},b", "__expected2": "similar(0.5):a"},
]


@pytest.fixture
def workspace(db):
    return default_workspace()


@contextmanager
def imported(workspace, content, name):
    """In a file that was read, nothing more may be refused."""
    with transaction.atomic():
        try:
            yield import_file(workspace, io.BytesIO(content), name, TableOptions()).benchmark
        except InputError as error:
            raise AssertionError(f"It was refused late: {error}") from error
        transaction.set_rollback(True)


def as_csv(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return mutations.encoded(file.getvalue())


def as_grid(records):
    records = [record for record in records if isinstance(record, dict)]
    header = list({name: None for record in records for name in record})
    cells = [[record.get(name, "") for name in header] for record in records]
    return [header, *([c if type(c) is str else json.dumps(c) for c in row] for row in cells)]


def check_table(workspace, name, content):
    table = tables.read(content, name)
    assert_storable([table.warnings, [[row.key, row.content.stored()] for row in table.rows]])
    for extension in ("jsonl", "csv"):
        try:
            assert tables.exported(table, extension).rows == table.rows
        except InputError as error:
            raise AssertionError(f"Its own export was refused: {error}") from error
    if len(content) % 5 == 0:  # Storing takes longest by far.
        with imported(workspace, content, name) as benchmark:
            assert list(trips.rows(benchmark)) == [row.key for row in table.rows]


def test_tables_of_text(fuzz, workspace):
    ours = trips.export(create_example(workspace, None), "jsonl").splitlines()
    real = ["inspect_biology_qa.jsonl", "gsm8k_test.first660.jsonl"]
    lines = [shared(f"data/questions/{name}").read_bytes().splitlines()[0] for name in real]
    samples = [*ROWS, *ROWS, *map(json.loads, [*ours, *lines])]

    def make(rng):
        sample = rng.choice(samples)
        records = [mutations.tree(rng, sample), *[sample | {"id": "z"}] * rng.randint(0, 1)]
        name, content = rng.choice(
            [
                ("a.jsonl", "\n".join(map(mutations.as_json, records)).encode()),
                ("a.json", mutations.as_json(records).encode()),
                ("a.json", mutations.as_json({rng.choice(mutations.WORDS): records}).encode()),
                *[("a.csv", as_csv(as_grid(records), delimiter=rng.choice(",,;\t")))] * 3,
            ]
        )
        if rng.random() < 0.1:
            suffix, content = pasted(storable(content.decode(errors="replace")))
            name = f"a{suffix}"
        return name, mutations.data(rng, content) if rng.random() < 0.2 else content

    fuzz(make, lambda case: check_table(workspace, *case), 60)


def test_each_cell_of_a_sound_table_is_read_as_it_was_written(fuzz):
    def make(rng):
        rows = [
            [f"Why {storable(mutations.text(rng, 'so'))[:400]}?", f"é{rng.choice(mutations.WORDS)}"]
            for _ in range(rng.randint(1, 4))
        ]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        return [tuple(map(storable, row)) for row in rows], rng.choice(",;\t"), quoting

    def check(case):
        rows, separator, quoting = case
        content = as_csv([("question", "answer"), *rows], delimiter=separator, quoting=quoting)
        try:
            assert tables.pairs(tables.read(content)) == rows
        except InputError as error:
            raise AssertionError(str(error)) from error

    fuzz(make, check, 100)


def test_workbooks_and_parquet(fuzz, workspace):
    books = [shared("data/questions/kania_questions_pl.xlsx").read_bytes()]
    books += [tables.workbook(S=[["question", "answer"], ["Why?", 0.5], ["How?", "=1"]])]
    parquet = tables.parquet([ROWS[1], ROWS[1] | {"id": "c"}])

    def make(rng):
        if rng.random() < 0.3:
            return "a.parquet", mutations.data(rng, parquet)
        if rng.random() < 0.1:
            return "a.xlsx", mutations.data(rng, books[0])
        with zipfile.ZipFile(io.BytesIO(rng.choice(books))) as book:
            parts = {name: book.read(name).decode(errors="replace") for name in book.namelist()}
        name = rng.choice([n for n in parts if re.fullmatch(r"xl/(?!theme).*\.(xml|rels)", n)])
        parts[name] = mutations.markup(rng, parts[name])
        with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
            for name, part in parts.items():
                book.writestr(name, mutations.encoded(part))
        return "a.xlsx", file.getvalue()

    fuzz(make, lambda case: check_table(workspace, *case), 40)


@cache
def checkpoint_samples():
    paths = sorted(shared("karenina/checkpoints").rglob("*.jsonld"))
    return [json.loads(path.read_bytes()) for path in paths]


def test_checkpoints(fuzz, workspace):
    ours = [checkpoints.save(create_example(workspace, None))]
    ours += [checkpoints.save(trips.copy(create_example(workspace, None), "csv"))]

    def make(rng):
        file = dict(rng.choice([*checkpoint_samples(), *ours * 2]))
        for part in ("dataFeedElement", "rating"):
            file[part] = rng.choices(file[part]) if file.get(part) else []
        content = mutations.as_json(mutations.tree(rng, file | {"@context": {}})).encode()
        return mutations.data(rng, content) if rng.random() < 0.05 else content

    def check(content):
        file = Checkpoint(io.BytesIO(content))
        entries = list(file.questions())
        assert_storable([file.notes.sentences(), file.rubric.stored(), file.name, file.description])
        for entry in entries:
            assert_storable([entry.state(), entry.content.stored(), entry.responses])
            if entry.template:
                list(lint(entry.template.content, entry.content))
        written = b"".join(write_checkpoint(file.root, file.rubric.traits, entries, Notes(), "now"))
        try:
            again = Checkpoint(io.BytesIO(written))
            assert [e.content for e in again.questions()] == [e.content for e in entries]
            assert again.rubric == file.rubric
        except InputError as error:
            raise AssertionError(f"Its own export was refused: {error}") from error
        if len(content) % 5 == 0:
            with imported(workspace, content, "a.jsonld") as benchmark:
                saved = b"".join(export_checkpoint(benchmark, Notes()))
                assert Checkpoint(io.BytesIO(saved)).count == len(entries)
                assert_storable([facts_of(benchmark), trips.export(benchmark, "csv").decode()])

    fuzz(make, check, 60)


@pytest.mark.django_db(transaction=True)
def test_backups(fuzz):
    default_workspace()
    whole = b"".join(writing.chunks(lambda *_: None))
    lines = list(map(json.loads, gzip.decompress(whole).splitlines()))

    def make(rng):
        if rng.random() < 0.2:
            return mutations.data(rng, whole)
        changed = map(mutations.as_json, mutations.tree(rng, lines))
        return gzip.compress("\n".join(changed).encode(), 1)

    def check(content):
        for _, rows in reading.Reader(io.BytesIO(content)).tables():
            list(rows)

    # `restore` reports a row that is not JSON along with the table that it is in.
    fuzz(make, check, 30, (InputError, json.JSONDecodeError))
