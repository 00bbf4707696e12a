"""Reading and changing for `Benchmark`. This is imported only once the database is ready."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.db import transaction

from studio.actions import checkpoints, questions
from studio.actions.benchmarks import lock
from studio.actions.checkpoint_exports import entries_of, export_checkpoint
from studio.actions.statuses import permitted
from studio.actions.tables import imported_before
from studio.cli.common import open_input
from studio.errors import InputError, flags_as_parameters, replace_flags, reported
from studio.formats.cells import check_value
from studio.formats.karenina.classic import translate
from studio.formats.karenina.document import Notes
from studio.formats.karenina.entries import derived_id
from studio.formats.karenina.source import is_placeholder
from studio.formats.karenina.verified import HAND_WRITTEN
from studio.formats.karenina.writing import source_of
from studio.formats.limits import MAX_ID_CHARACTERS
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Question, Status, Workspace
from studio.models.benchmarks import QuestionSet
from studio.scoring.question import QuestionContent
from studio.sdk import answers
from studio.sdk.answers import BaseAnswer
from studio.sdk.calling import note
from studio.text import quoted, storable

_HAND_WRITTEN = re.compile(rf"^\s+def ({'|'.join(HAND_WRITTEN)})\(", re.MULTILINE)
# By benchmark: how many have it because they loaded its file. An earlier program counts as one.
_loaders: Counter[object] = Counter()


def load(workspace: Workspace, path: Path, options: TableOptions) -> Benchmark:
    with open_input(path) as stream, flags_as_parameters():
        if same := imported_before(workspace, stream, options):
            _loaders[same.id] = max(_loaders[same.id], 1) + 1
            return same
        imported = checkpoints.import_file(workspace, stream, path.name, options)
    note([replace_flags(warning, True) for warning in imported.warnings])
    return imported.benchmark


def unshared(benchmark: Benchmark) -> Benchmark:
    """One file, loaded twice, is one benchmark until it is edited. The editor then gets a copy."""
    if _loaders[benchmark.id] < 2:
        return benchmark
    with TemporaryFile() as file:
        file.writelines(export_checkpoint(benchmark, Notes()))
        file.seek(0)
        return checkpoints.import_checkpoint(benchmark.workspace, file).benchmark


def find(benchmark: Benchmark, key: str) -> Question:
    if found := benchmark.live_questions().filter(key=storable(str(key))).first():
        return found
    raise InputError(f"No question has the id {quoted(key, 120)}.")


@transaction.atomic
def add(
    benchmark: Benchmark,
    parts: dict[str, Any],
    template: type[BaseAnswer] | str | None,
    key: str | None,
    finished: bool,
) -> str:
    content, taken = checked(parts), lock(benchmark).live_questions()
    if key is None:
        first = derived_id(content.text)
        copies = (f"{first}-{number}" if number else first for number in count())
        key = next(copy for copy in copies if not taken.filter(key=copy).exists())
    elif not (isinstance(key, str) and 0 < len(key) <= MAX_ID_CHARACTERS and storable(key) == key):
        raise InputError(f"A question's id is text of up to {MAX_ID_CHARACTERS} characters.")
    elif taken.filter(key=key).exists():
        raise InputError(f"Another question has the id {quoted(key, 120)}.")
    question = questions.add_question(benchmark, questions.Edit(content, None), None, key)
    if template is not None:
        set_template(question, template)
    set_finished(question, finished)
    return key


def checked(parts: dict[str, Any]) -> QuestionContent:
    with reported():
        content = QuestionContent.model_validate({k: v for k, v in parts.items() if v is not None})
    try:
        check_value(content.stored())
    except ValueError as error:
        raise InputError(f"The question cannot be stored. {error}") from None
    return content


@transaction.atomic
def set_template(question: Question, template: type[BaseAnswer] | str) -> None:
    source = template if isinstance(template, str) else answers.source_of(template)
    try:
        if not is_placeholder(source):
            translate(source)
    except InputError:
        # Hand-written code is kept for rebuilding. Any other fault is for the caller to mend.
        if not _HAND_WRITTEN.search(source):
            raise
    note(checkpoints.set_template_source(question, source, None))
    set_finished(question, True)


@transaction.atomic
def set_traits(question: Question, traits: Sequence[Any]) -> None:
    content = question.revision.content
    changed = checked(dict(content) | {"traits": traits})
    template = question.template.revision.content if question.template else None
    edit = questions.Edit(changed, template, question.state)
    questions.edit_question(question, edit, None)
    set_finished(question, question.status != Status.DRAFT)


def set_finished(question: Question, finished: bool) -> None:
    """As in a checkpoint, a question with no template can be finished. It is then unscored."""
    status = permitted(lock(question.benchmark), Status.READY if finished else Status.DRAFT)
    own = Question.objects.filter(id=question.pk)
    if finished:
        own.exclude(status=Status.READY).update(status=status, held=False)
    else:
        own.update(status=status)


def described(some: QuestionSet) -> list[dict[str, Any]]:
    return [
        {
            "id": entry.key,
            "question": entry.content.text,
            "raw_answer": entry.content.reference,
            "answer_template": source_of(entry)[0]
            if entry.template or entry.content.unbuilt
            else None,
            "finished": entry.status == Status.READY,
            "keywords": list(entry.content.tags),
            "few_shot_examples": [example.model_dump() for example in entry.content.examples],
            "custom_metadata": entry.content.metadata,
        }
        for entry in entries_of(some)
    ]
