"""What importing an upload would do, worked out quickly enough to follow each choice."""

from dataclasses import dataclass, field
from itertools import islice

from django.db.models import Count

from studio.actions import merging, uploads
from studio.actions.exports import named_templates
from studio.formats.karenina.entries import Entry
from studio.formats.karenina.reading import Checkpoint
from studio.formats.questions import Table, shortfall
from studio.formats.records import Records
from studio.formats.rows import PromptReport, QuestionRow, TableOptions
from studio.models import Benchmark, Upload
from studio.scoring.template import VerifiedField

# Of a longer file, only the top is read while a page waits.
ROWS_READ = 2000
ROWS_SHOWN = 5
_LARGE_BYTES = 5 * 2**20
_TEMPLATES_OFFERED = 50


@dataclass
class Sample:
    row: QuestionRow
    # For each field, its name and what passes. Or else why the question will be a draft.
    checks: list[tuple[str, str]]
    lack: str


@dataclass
class Preview:
    count: int
    is_whole: bool
    needs_worker: bool
    warnings: list[str]
    samples: list[Sample] = field(default_factory=list)
    changes: merging.Changes | None = None
    report: PromptReport = field(default_factory=PromptReport)

    @property
    def fingerprint(self) -> str:
        """What the curator has seen, for `uploads.confirm`."""
        if not self.is_whole:
            return ""
        return self.changes.fingerprint if self.changes else uploads.WHOLE_FILE


def preview(upload: Upload, records: Records, options: TableOptions) -> Preview:
    """`records` holds at most ROWS_READ. Raises InputError with the problems in them."""
    table = Table(records, options, updates=upload.benchmark is not None)
    is_whole = table.count < ROWS_READ
    needs_worker = not is_whole or upload.size > _LARGE_BYTES
    if upload.benchmark is None:
        questions = table.questions()
        samples = [_sample(row) for row in islice(questions.rows, ROWS_SHOWN)]
        return Preview(
            table.count, is_whole, needs_worker, table.warnings, samples, None, questions.report
        )
    found = None if is_whole else uploads.comparison(upload, options)
    changes = found or merging.compare(upload.benchmark, table)
    count = changes.added + changes.changed + changes.unchanged
    return Preview(
        count, is_whole or bool(found), needs_worker, changes.warnings, [], changes, changes.report
    )


@dataclass
class CheckpointPreview:
    # Its `notes` say what will not run.
    file: Checkpoint
    samples: list[tuple[Entry, Sample]]
    read: int

    @property
    def is_whole(self) -> bool:
        return self.read == self.file.count


def preview_checkpoint(upload: Upload) -> CheckpointPreview:
    file = Checkpoint(uploads.opened(upload))
    read = list(file.questions(ROWS_READ // 2))
    return CheckpointPreview(file, [(e, _sample(e)) for e in read[: 4 * ROWS_SHOWN]], len(read))


def fields_in(benchmark: Benchmark) -> list[VerifiedField]:
    """Those of its commonest templates, one for each name."""
    used = benchmark.live_questions().values_list("template").annotate(count=Count("id"))
    ids = [template for template, _ in used.order_by("-count", "template")[:_TEMPLATES_OFFERED]]
    templates = named_templates(ids)
    fields: dict[str, VerifiedField] = {}
    for template_id in filter(None, ids):
        for each in templates[template_id].content.fields:
            fields.setdefault(each.name, each)
    return list(fields.values())


def _sample(row: QuestionRow) -> Sample:
    content, template = row.content, row.template.content if row.template else None
    lack = shortfall(content, template) or "A person must accept this draft." * bool(
        content.drafted_by
    )
    if lack or template is None:
        return Sample(row, [], lack)
    fields = template.for_question(content).fields
    return Sample(
        row, [(f.name, f.sentence(content.expected.get(f.id), content)) for f in fields], ""
    )
