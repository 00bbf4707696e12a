"""Benchmarks from Karenina's checkpoints, and templates from source."""

from collections.abc import Sequence
from itertools import batched
from typing import BinaryIO

from django.db import transaction

from studio import bulk
from studio.actions import activity, tables
from studio.actions.benchmarks import mark_edited
from studio.actions.checkpoint_exports import root_of
from studio.actions.questions import Edit, edit_question
from studio.actions.rubrics import save_rubric
from studio.actions.tables import Imported, OnProgress, OnPublish
from studio.errors import InputError
from studio.formats.karenina import document
from studio.formats.karenina.entries import Entry, read_source
from studio.formats.karenina.reading import Checkpoint
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Label, Original, Question, User, Workspace
from studio.text import storable


def import_file(
    workspace: Workspace,
    stream: BinaryIO,
    filename: str,
    options: TableOptions,
    name: str = "",
    by: User | None = None,
    on_progress: OnProgress = lambda done, total: None,
    on_publish: OnPublish = lambda: None,
) -> Imported:
    """A checkpoint or a table, whichever it is."""
    rest = name, by, on_progress, on_publish
    if not document.is_checkpoint(stream, filename):
        return tables.import_table(workspace, stream, filename, options, *rest)
    if options != TableOptions():
        raise InputError("This file is a checkpoint, so the options for tables do not apply.")
    return import_checkpoint(workspace, stream, *rest)


def import_checkpoint(
    workspace: Workspace,
    stream: BinaryIO,
    name: str = "",
    by: User | None = None,
    on_progress: OnProgress = lambda done, total: None,
    on_publish: OnPublish = lambda: None,
) -> Imported:
    """All or nothing: the benchmark stays hidden until its last question is written."""
    file, done = Checkpoint(stream), 0
    source = stream, TableOptions()
    with tables.unpublished(workspace, name or file.name, by, *source, on_publish) as benchmark:
        benchmark.description = file.description
        Original.objects.create(benchmark=benchmark, stored=document.dumps(file.root).decode())
        save_rubric(benchmark, file.rubric, by)
        templates = tables.Templates(benchmark, by)
        for batch in batched(file.questions(), tables.BATCH_ROWS):
            _add_entries(benchmark, templates, batch, by)
            on_progress(done := done + len(batch), file.count)
    return Imported(benchmark, file.count, file.notes.sentences())


def _add_entries(
    benchmark: Benchmark, templates: tables.Templates, batch: Sequence[Entry], by: User | None
) -> None:
    template_ids = templates.ids([(entry.template, entry.twin) for entry in batch])
    ids = tables.add_rows(benchmark, batch, template_ids, [entry.status for entry in batch], by)
    pairs = list(zip(ids, batch, strict=True))
    originals = [(id_, entry.original, entry.read_as) for id_, entry in pairs]
    bulk.insert(Original, "question_id stored read_as", originals, benchmark_id=benchmark.id)
    for model in {model for entry in batch for model in entry.sampled}:
        drawn = [id_ for id_, entry in pairs if model in entry.sampled]
        Label.objects.filter(question__in=drawn, recorded_model=model).update(random=True)


def set_details(benchmark: Benchmark, **details: object) -> None:
    """What only a checkpoint says of a benchmark, such as `version` and `creator`."""
    stored = document.dumps(root_of(benchmark) | details).decode()
    Original.objects.update_or_create({"stored": stored}, benchmark=benchmark, question=None)
    mark_edited(benchmark)
    activity.record(benchmark, activity.Kind.SETTINGS, "Changed the checkpoint's details.")


@transaction.atomic
def set_template_source(question: Question, source: str, by: User | None) -> list[str]:
    """Gives the question a template of its own, and gives warnings.

    Source that cannot be translated is kept, and the question then needs rebuilding.
    """
    source = storable(source)
    reading = read_source(source)
    content = reading.given_to(question.revision.content)
    template = reading.template.content if reading.template else None
    edit_question(question, Edit(content, template, question.state, detach=True), by)
    original = Original.objects.filter(question=question).first()
    element = document.loads(original.stored) if original else {}
    code = element.setdefault("item", {"@type": "Question"}).setdefault("hasPart", {})
    code |= {"@type": "SoftwareSourceCode", "text": source, "programmingLanguage": "Python"}
    kept = {"stored": document.dumps(element).decode()}
    kept["read_as"] = Entry(question.key, content, reading.template).state()
    Original.objects.update_or_create(kept, benchmark=question.benchmark, question=question)
    unbuilt = [f"The template needs rebuilding. {content.unbuilt.why}"] if content.unbuilt else []
    return [*unbuilt, *reading.warnings]
