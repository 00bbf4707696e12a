from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Exists, F, Min, OuterRef, Subquery
from django.utils import timezone

from studio.actions import activity
from studio.errors import InputError
from studio.models import (
    Benchmark,
    Errand,
    Question,
    RecordedResponse,
    Status,
    Template,
    TemplateRevision,
    User,
    Workspace,
)
from studio.scoring.question import QuestionContent
from studio.text import quoted

TEMPLATES_OFFERED = 30
TEMPLATES_LOOKED_AT = 200


@dataclass
class Progress:
    ready: int = 0
    total: int = 0

    @property
    def share(self) -> float:
        return self.ready / self.total if self.total else 0.0


def create_benchmark(
    workspace: Workspace, name: str, description: str = "", by: User | None = None
) -> Benchmark:
    benchmark = Benchmark.objects.create(
        workspace=workspace, name=name, description=description, created_by=by
    )
    activity.record(benchmark, activity.Kind.SETTINGS, "Created the benchmark.", by)
    return benchmark


def describe_benchmark(benchmark: Benchmark, name: str, description: str) -> None:
    if name != benchmark.name:
        said = f"Renamed the benchmark from {quoted(benchmark.name)} to {quoted(name)}."
        activity.record(benchmark, activity.Kind.SETTINGS, said)
    if description != benchmark.description:
        activity.record(benchmark, activity.Kind.SETTINGS, "Changed the description.")
    benchmark.name, benchmark.description = name, description
    benchmark.save(update_fields=["name", "description", "updated_at"])


def set_archived(benchmark: Benchmark, archived: bool) -> None:
    Benchmark.objects.filter(id=benchmark.id).update(archived=archived)
    said = "Archived the benchmark." if archived else "Brought the benchmark back."
    activity.record(benchmark, activity.Kind.SETTINGS, said)


def lock(benchmark: Benchmark) -> Benchmark:
    """Makes other changes wait for this transaction. Gives the benchmark as it now is."""
    return Benchmark.with_hidden.select_for_update(no_key=True).get(id=benchmark.id)


def for_errand(errand: Errand) -> Benchmark:
    if errand.benchmark is None or errand.benchmark.importing:
        raise InputError("The benchmark no longer exists.")
    return errand.benchmark


def mark_edited(benchmark: Benchmark) -> None:
    """From now on it is no longer the same as the file that it came from."""
    Benchmark.objects.filter(id=benchmark.id).update(source_digest="", updated_at=timezone.now())


def find_benchmark(workspace: Workspace, id_or_name: str) -> Benchmark:
    benchmarks = Benchmark.objects.filter(workspace=workspace)
    try:
        found = list(benchmarks.filter(id=UUID(id_or_name)))
    except ValueError:
        found = list(benchmarks.filter(name=id_or_name))
    if not found:
        raise InputError(f"There is no file or benchmark called {quoted(id_or_name, 200)}.")
    if len(found) > 1:
        ids = ", ".join(str(benchmark.id) for benchmark in found)
        raise InputError(f"Several benchmarks are called {quoted(id_or_name)}. Give an id: {ids}.")
    return found[0]


def progress_of(benchmarks: Iterable[Benchmark]) -> dict[UUID, Progress]:
    progress = {benchmark.id: Progress() for benchmark in benchmarks}
    questions = Question.objects.filter(benchmark__in=list(progress), deleted_at=None)
    for benchmark_id, status, count in questions.values_list("benchmark", "status").annotate(
        Count("id")
    ):
        progress[benchmark_id].total += count
        progress[benchmark_id].ready += count if status == Status.READY else 0
    return progress


def field_names(templates: Iterable[Template]) -> dict[int | None, list[str]]:
    latest = TemplateRevision.objects.filter(template__in=templates, number=F("template__version"))
    rows = latest.values_list("template", "stored")
    return {template: [field["name"] for field in stored["fields"]] for template, stored in rows}


def shared_templates(benchmark: Benchmark) -> list[tuple[int, str]]:
    """The id and label of templates in use that are named, or early and shared. None is counted."""
    users = Question.objects.filter(template=OuterRef("pk"), deleted_at=None).values("id")
    own = Template.objects.filter(benchmark=benchmark).order_by("id")
    early = own.filter(id__in=own.values("id")[:TEMPLATES_LOOKED_AT], name="")
    named = own.exclude(name="").filter(Exists(users))
    shared = early.alias(second=Subquery(users[1:2])).filter(second__isnull=False)
    templates = [*named[:TEMPLATES_OFFERED], *shared[:TEMPLATES_OFFERED]]
    names = field_names(templates)
    return [(t.pk, t.name or ", ".join(names[t.pk])) for t in templates]


def recorded_models(benchmark: Benchmark) -> list[str]:
    recorded = RecordedResponse.objects.filter(benchmark=benchmark)
    in_order = recorded.values_list("model").annotate(first=Min("id")).order_by("first")
    return [model for model, _ in in_order]


def contents(benchmark: Benchmark) -> Iterator[tuple[str, QuestionContent]]:
    """Each question's id and latest content, in order and at flat memory."""
    return benchmark.live_questions().contents("key")
