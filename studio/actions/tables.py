"""Benchmarks from tables."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import batched, chain, count
from pathlib import PurePath
from typing import BinaryIO

from django.db import transaction

from studio import bulk
from studio.actions import activity, revisions
from studio.actions.revisions import Columns, NewQuestion
from studio.actions.statuses import status_for
from studio.formats.questions import read_questions
from studio.formats.rows import NamedTemplate, PromptReport, QuestionRow, TableOptions
from studio.models import (
    Benchmark,
    Label,
    Question,
    QuestionRevision,
    RecordedResponse,
    User,
    Workspace,
)
from studio.text import counted, digest, storable

# Short transactions, because SQLite has one writer.
BATCH_ROWS = 2000

OnProgress = Callable[[int, int], None]
# Runs in the transaction that publishes. None leaves the benchmark hidden, for `publish_or_reuse`.
OnPublish = Callable[[], None] | None
# Part of the source digest. Increment it when the same file is read as other questions.
READER_VERSION = 2


@dataclass
class Imported:
    benchmark: Benchmark
    questions: int
    warnings: list[str]
    report: PromptReport = field(default_factory=PromptReport)


def import_table(
    workspace: Workspace,
    stream: BinaryIO,
    filename: str,
    options: TableOptions,
    name: str = "",
    by: User | None = None,
    on_progress: OnProgress = lambda done, total: None,
    on_publish: OnPublish = lambda: None,
) -> Imported:
    """All or nothing: the benchmark stays hidden until its last row is written."""
    table = read_questions(stream, filename, options)
    name, done = name or PurePath(filename).stem, 0
    with unpublished(workspace, name, by, stream, options, on_publish) as benchmark:
        templates = Templates(benchmark, by)
        for rows in batched(table.rows, BATCH_ROWS):
            template_ids = templates.ids([(row.template, 0) for row in rows])
            statuses = [
                status_for(row.content, row.template.content if row.template else None).value
                for row in rows
            ]
            add_rows(benchmark, rows, template_ids, statuses, by, options.random_labels)
            on_progress(done := done + len(rows), table.count)
    return Imported(benchmark, table.count, table.warnings, table.report)


@contextmanager
def unpublished(
    workspace: Workspace,
    name: str,
    by: User | None,
    stream: BinaryIO,
    options: TableOptions,
    on_publish: OnPublish,
) -> Iterator[Benchmark]:
    """A benchmark to fill from a file. It is published at the end, or deleted on an error."""
    benchmark = Benchmark.with_hidden.create(
        workspace=workspace, name=storable(name)[:200], importing=True, created_by=by
    )
    try:
        yield benchmark
        benchmark.source_digest = _source_digest(stream, options)
        with transaction.atomic():
            benchmark.save()
            if on_publish:
                _publish(benchmark, by)
                on_publish()
    except BaseException:
        delete_unpublished(benchmark)
        raise


def _publish(benchmark: Benchmark, by: User | None) -> None:
    benchmark.importing = False
    benchmark.save()
    said = f"Imported the benchmark, with {counted(benchmark.questions.count(), 'question')}."
    activity.record(benchmark, activity.Kind.QUESTIONS, said, by)


@transaction.atomic
def publish_or_reuse(benchmark: Benchmark) -> Benchmark:
    """Publish the hidden `benchmark` under an unused name.

    If a concurrent command has published the same file, return that benchmark instead.
    """
    Workspace.objects.select_for_update(no_key=True).get(id=benchmark.workspace_id)
    published = Benchmark.objects.filter(workspace=benchmark.workspace_id)
    if (
        same := published.filter(source_digest=benchmark.source_digest)
        .order_by("created_at")
        .last()
    ):
        return same
    stem = benchmark.name[:190]
    taken = set(published.filter(name__startswith=stem).values_list("name", flat=True))
    names = chain([benchmark.name], (f"{stem} ({number})" for number in count(2)))
    benchmark.name = next(name for name in names if name not in taken)
    _publish(benchmark, None)
    return benchmark


class Templates:
    """Makes each distinct template once. A number beside one tells it from its twins."""

    def __init__(self, benchmark: Benchmark, by: User | None) -> None:
        self._benchmark, self._by = benchmark, by
        self._ids: dict[tuple[str, str, int], int] = {}

    def ids(self, wanted: Sequence[tuple[NamedTemplate | None, int]]) -> list[int | None]:
        new = {
            key: t for t, twin in wanted if t and (key := (t.digest, t.name, twin)) not in self._ids
        }
        made = revisions.add_templates(self._benchmark, list(new.values()), self._by)
        self._ids |= zip(new, made, strict=True)
        return [self._ids[t.digest, t.name, twin] if t else None for t, twin in wanted]


def delete_unpublished(benchmark: Benchmark) -> None:
    while ids := list(benchmark.questions.values_list("id", flat=True)[:BATCH_ROWS]):
        Question.objects.filter(id__in=ids).delete()
    benchmark.delete()


def imported_before(
    workspace: Workspace, stream: BinaryIO, options: TableOptions
) -> Benchmark | None:
    """An unedited benchmark that this file, read this way, has made already."""
    same = Benchmark.objects.filter(
        workspace=workspace, source_digest=_source_digest(stream, options)
    )
    return same.order_by("created_at").last()


def _source_digest(stream: BinaryIO, options: TableOptions) -> str:
    stream.seek(0)
    content = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    stream.seek(0)
    given = {name: value for name, value in asdict(options).items() if value or value == 0}
    return digest([content, given, READER_VERSION])


def add_rows(
    benchmark: Benchmark,
    rows: Sequence[QuestionRow],
    templates: list[int | None],
    statuses: list[str],
    by: User | None,
    random_labels: bool = False,
) -> list[int]:
    questions = [
        NewQuestion(row.key, status, template, Columns.of(row.content.stored()))
        for row, status, template in zip(rows, statuses, templates, strict=True)
    ]
    with transaction.atomic():
        ids = revisions.add_questions(benchmark, questions, by)
        recorded: list[bulk.Row] = [
            (question_id, model, text, row.labels.get(model))
            for question_id, row in zip(ids, rows, strict=True)
            for model, text in row.responses.items()
        ]
        bulk.insert(
            RecordedResponse, "question_id model text verdict", recorded, benchmark_id=benchmark.id
        )
        _add_labels(benchmark, [row for row in recorded if row[3] is not None], by, random_labels)
    return ids


def _add_labels(
    benchmark: Benchmark, labelled: list[bulk.Row], by: User | None, random: bool
) -> None:
    first = QuestionRevision.objects.filter(question__in={row[0] for row in labelled})
    revision_ids = dict(first.values_list("question", "id"))
    bulk.insert(
        Label,
        "revision_id question_id recorded_model recorded_text passed",
        [(revision_ids[row[0]], *row) for row in labelled],
        benchmark_id=benchmark.id,
        random=random,
        **revisions.made(by),
    )
