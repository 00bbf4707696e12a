"""A benchmark's questions as a table, at flat memory."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import batched

from django.db.models import F

from studio.formats import exporting, spreadsheets
from studio.formats.rows import NamedTemplate, QuestionRow
from studio.models import RecordedResponse, Release, TemplateRevision
from studio.models.releases import Edition, questions_of

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
}
BATCH_ROWS = 1000

# By question and then by model: a response, and people's verdict on it.
Recordings = defaultdict[int, dict[str, tuple[str, bool | None]]]


def export(
    edition: Edition, extension: str, on_row: Callable[[], None] = lambda: None
) -> Iterator[bytes]:
    """The rows are gone through twice: once for the columns, and once to write them."""

    def rows() -> Iterator[QuestionRow]:
        for row in question_rows(edition):
            on_row()
            yield row

    if extension == "jsonl":
        return exporting.json_lines(rows)
    return spreadsheet(extension, "Questions", *exporting.as_cells(rows, extension == "xlsx"))


def spreadsheet(
    extension: str,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[spreadsheets.Cell]],
    *more: spreadsheets.Sheet,
) -> Iterator[bytes]:
    """Any table, as csv or xlsx. Only the latter has room for `more`."""
    if extension == "csv":
        yield from spreadsheets.csv_chunks(header, rows)
        return
    with tempfile.TemporaryFile() as file:
        spreadsheets.write_xlsx(file, title, header, rows, *more)
        file.seek(0)
        yield from iter(partial(file.read, 2**16), b"")


def question_rows(edition: Edition) -> Iterator[QuestionRow]:
    """A release has no recorded responses, since those can change."""
    frozen = isinstance(edition, Release)
    questions = questions_of(edition).contents("id", "key", "template")
    for batch in batched(questions, BATCH_ROWS):
        templates = named_templates((template for _, _, template, _ in batch), frozen)
        recorded = recordings(question_id for question_id, *_ in batch if not frozen)
        for question_id, key, template, content in batch:
            own = recorded[question_id].items()
            responses = {model: text for model, (text, _) in own}
            labels = {model: verdict for model, (_, verdict) in own if verdict is not None}
            yield QuestionRow(key, content, templates.get(template), responses, labels)


def named_templates(
    ids: Iterable[int | None], frozen: bool = False
) -> dict[int | None, NamedTemplate]:
    """By the `template` column of questions, which in a release holds a revision's id."""
    if frozen:
        found = TemplateRevision.objects.filter(id__in=set(filter(None, ids))).select_related(
            "template"
        )
        return {r.pk: NamedTemplate(r.content, r.template.name) for r in found}
    latest = TemplateRevision.objects.filter(
        template__in=set(ids) - {None}, number=F("template__version")
    )
    return {
        revision.template_id: NamedTemplate(revision.content, revision.template.name)
        for revision in latest.select_related("template")
    }


def recordings(question_ids: Iterable[int]) -> Recordings:
    found: Recordings = defaultdict(dict)
    rows = RecordedResponse.objects.filter(question__in=list(question_ids)).order_by("id")
    for question_id, model, text, verdict in rows.values_list(
        "question", "model", "text", "verdict"
    ):
        found[question_id][model] = text, verdict
    return found
