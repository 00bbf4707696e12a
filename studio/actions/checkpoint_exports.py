"""A benchmark as a Karenina checkpoint, at flat memory."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import batched

from django.db.models import OuterRef, Subquery

from studio.actions.exports import BATCH_ROWS, named_templates, recordings
from studio.formats.karenina import document, writing
from studio.formats.karenina.document import Json, Notes
from studio.formats.karenina.entries import OURS, Entry
from studio.formats.karenina.ratings import OLD_LISTS
from studio.formats.karenina.reading import MAX_NAME
from studio.models import Benchmark, Label, Original, Question, QuestionRevision, Release
from studio.models.benchmarks import QuestionSet
from studio.models.releases import Edition, ReleasedSet, benchmark_of, questions_of, rubric_in

EXTENSION = "jsonld"


def export_checkpoint(edition: Edition, notes: Notes) -> Iterator[bytes]:
    """After the last chunk, `notes.sentences()` says what Karenina cannot run as we do."""
    benchmark = Benchmark.objects.get(id=benchmark_of(edition).id)
    changed_at = edition.created_at if isinstance(edition, Release) else benchmark.updated_at
    root, edited = root_of(benchmark), _written(changed_at)
    given = {"name": root["name"][:MAX_NAME], "description": root.get("description") or ""}
    changes = {
        key: getattr(benchmark, key) for key in given if getattr(benchmark, key) != given[key]
    }
    if changes or not benchmark.source_digest:
        root |= changes | {"dateModified": edited}
    questions = entries_of(questions_of(edition))
    return writing.write_checkpoint(root, rubric_in(edition).traits, questions, notes, edited)


def export_warnings(benchmark: Benchmark) -> list[str]:
    for _ in export_checkpoint(benchmark, notes := Notes()):
        pass
    return notes.sentences()


def root_of(benchmark: Benchmark) -> Json:
    """All that its checkpoint says besides the questions: `version`, `creator` and so on."""
    if original := Original.objects.filter(benchmark=benchmark, question=None).first():
        root: Json = document.loads(original.stored)
        return root
    creator = benchmark.created_by.name if benchmark.created_by else ""
    created = _written(benchmark.created_at)
    return writing.new_root(str(benchmark.id), creator or "Benchmark Studio", created)


def facts_of(benchmark: Benchmark) -> list[tuple[str, str]]:
    """What its checkpoint says that no other page shows."""
    root = root_of(benchmark)
    creator = root.get("creator")
    scenarios = ", ".join(str(part.get("name")) for part in root.get("hasPart") or ())
    facts = [
        ("Version", root.get("version")),
        ("Creator", creator.get("name") if isinstance(creator, dict) else creator),
        ("Scenarios, kept and not run", scenarios),
    ]
    hidden = (OURS, "benchmark_format_version", *OLD_LISTS)
    facts += [pair for pair in document.properties_of(root).items() if pair[0] not in hidden]
    return [
        (name, value if isinstance(value, str) else document.dumps(value).decode())
        for name, value in facts
        if value not in (None, "")
    ]


def template_source(question: Question, notes: Notes) -> str:
    """As an export would write it."""
    [entry] = entries_of(QuestionSet(Question).filter(id=question.pk))
    return writing.source_of(entry, notes.add)[0]


def entries_of(questions: QuestionSet) -> Iterator[Entry]:
    dates = QuestionRevision.objects.filter(question=OuterRef("pk")).values("created_at")
    frozen = isinstance(questions, ReleasedSet)
    dated = questions.annotate(number=questions.column("version")).annotate(
        created=Subquery(dates.filter(number=1)),
        modified=Subquery(dates.filter(number=OuterRef("number"), number__gt=1)),
    )
    columns = "id template key status original__stored original__read_as created modified"
    twins: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for batch in batched(dated.contents(*columns.split()), BATCH_ROWS):
        templates = named_templates((row[1] for row in batch), frozen)
        recorded = recordings(row[0] for row in batch if not frozen)
        labels = Label.objects.filter(question__in=list(recorded)).order_by("id")
        drawn = {
            row[:2]: row[2] for row in labels.values_list("question", "recorded_model", "random")
        }
        for id_, template_id, key, status, original, read_as, created, modified, content in batch:
            entry = Entry(key, content, templates.get(template_id), status=status)
            entry.original, entry.read_as = original or "", read_as or ""
            entry.created, entry.modified = _written(created), _written(modified)
            if entry.template:
                alike = twins[entry.template.digest, entry.template.name]
                entry.twin = alike.setdefault(template_id, len(alike))
            for model, (text, verdict) in recorded.get(id_, {}).items():
                entry.responses[model] = text
                if verdict is not None:
                    entry.labels[model] = verdict
                    entry.sampled += [model] * drawn.get((id_, model), False)
            yield entry


def _written(moment: datetime | None) -> str:
    """In UTC, and with no zone, as Karenina writes its own."""
    return moment.replace(tzinfo=None).isoformat() if moment else ""
