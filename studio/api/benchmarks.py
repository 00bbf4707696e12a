"""Benchmarks, their files and their releases."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from ninja import File, Form, Query, Router, UploadedFile
from pydantic import Field, StringConstraints

from studio import access
from studio.actions import benchmarks, checkpoints, merging, releases, restoring
from studio.api.base import Done, Name, Page, Paging, Request, Word, reply, rows_of
from studio.errors import flags_as_parameters, replace_flags
from studio.formats.files import check_file
from studio.formats.rows import PromptReport, TableOptions
from studio.models import Benchmark, Role
from studio.scoring.base import Spec
from studio.views.exports import file_of

router = Router(tags=["Benchmarks"])

ONE = "/benchmarks/{uuid:benchmark_id}"
_RELEASE = ONE + "/releases/{uuid:release_id}"
_RELEASES: Any = {"tags": ["Releases"]}
A_FILE: Any = {
    "openapi_extra": {"responses": {200: {"description": "The file", "content": {"*/*": {}}}}}
}

Description = Annotated[str, StringConstraints(max_length=10_000)]
Format = Literal["jsonl", "csv", "xlsx", "jsonld"]


class Caller(TypedDict):
    name: str
    workspace: str
    role: str
    read_only: bool


class BenchmarkFacts(TypedDict):
    id: UUID
    name: str
    description: str
    questions: int
    ready: int
    archived: bool
    restricted: bool
    requires_approval: bool
    created_at: datetime
    updated_at: datetime


class PromptFacts(TypedDict):
    sent_columns: list[str]
    unsent_columns: list[str]
    sample_prompt: list[dict[str, str]]


class ImportFacts(PromptFacts):
    benchmark: UUID
    questions: int
    warnings: list[str]


class MergeFacts(PromptFacts):
    added: int
    changed: int
    unchanged: int
    warnings: list[str]


class ReleaseFacts(TypedDict):
    id: UUID
    benchmark: UUID
    name: str
    hash: str
    notes: str
    questions: int
    ready: int
    created_at: datetime


class BenchmarkFilters(Paging):
    archived: bool = False


class NewBenchmark(Spec):
    name: Name
    description: Description = ""


class BenchmarkChanges(Spec):
    name: Name | None = None
    description: Description | None = None
    archived: bool | None = None


class Reading(Spec):
    """How to read a table, as the flags of `studio import` say it."""

    question: Word | None = None
    answer: Word | None = None
    id: Word | None = None
    source: Word | None = None
    ignore: list[Word] = []
    answer_pattern: str | None = None
    check: Literal["text", "number", "choice", "reference", "faithful"] | None = None
    read_pattern: str | None = None
    responses: list[Word] = []
    labels: list[Word] = []
    passing_label: Word | None = None
    random_labels: bool = False
    sheet: Word | None = None
    header_row: int | None = Field(None, ge=0, le=10**6)

    def of(self, file: UploadedFile) -> tuple[Any, str, TableOptions]:
        check_file(file.name or "", file.size or 0)
        given = {name: getattr(self, name) for name in Reading.model_fields}
        given |= {name: tuple(given[name]) for name in ("responses", "labels", "ignore")}
        return file.file, file.name or "", TableOptions(**given)


class NewImport(Reading):
    name: str = Field("", max_length=200, description="Default: the file's.")


class FurtherImport(Reading):
    dry_run: bool = Field(False, description="Say what would change, and save nothing.")


class NewRelease(Spec):
    name: Name
    notes: str = ""


def _facts(found: list[Benchmark]) -> list[dict[str, Any]]:
    progress = benchmarks.progress_of(found)
    own = [name for name in BenchmarkFacts.__annotations__ if name not in ("questions", "ready")]
    return [
        {name: getattr(benchmark, name) for name in own}
        | {"questions": progress[benchmark.id].total, "ready": progress[benchmark.id].ready}
        for benchmark in found
    ]


def _describe_reading(warnings: list[str], report: PromptReport) -> dict[str, Any]:
    return {"warnings": [replace_flags(warning, True) for warning in warnings]} | asdict(report)


@router.get("/me", response=Caller, tags=["Token"])
def who_am_i(request: Request) -> HttpResponse:
    role, slug = Role(request.auth.membership.role).name.lower(), request.workspace.slug
    return reply(
        Caller(name=request.user.name, workspace=slug, role=role, read_only=request.auth.read_only)
    )


@router.get("/benchmarks", response=Page[BenchmarkFacts])
def list_benchmarks(request: Request, filters: Query[BenchmarkFilters]) -> HttpResponse:
    """Newest first."""
    visible = access.benchmarks(request.user).filter(archived=filters.archived)
    found, cursor = rows_of(visible, filters, "-created_at", "id")
    return reply(Page(items=_facts(found), next=cursor))


@router.post("/benchmarks", response={201: BenchmarkFacts})
def create_benchmark(request: Request, body: NewBenchmark) -> HttpResponse:
    access.require(request.user, request.workspace, Role.CURATOR)
    made = benchmarks.create_benchmark(request.workspace, body.name, body.description, request.user)
    return reply(_facts([made])[0], 201)


@router.post("/imports", response={201: ImportFacts})
def import_benchmark(
    request: Request, file: File[UploadedFile], options: Form[NewImport]
) -> HttpResponse:
    """A new benchmark from a table or a checkpoint. The file's name tells its type."""
    access.require(request.user, request.workspace, Role.CURATOR)
    with flags_as_parameters():
        made = checkpoints.import_file(
            request.workspace, *options.of(file), options.name, request.user
        )
    facts = {"benchmark": made.benchmark.id, "questions": made.questions}
    return reply(facts | _describe_reading(made.warnings, made.report), 201)


@router.get(ONE, response=BenchmarkFacts)
def get_benchmark(request: Request, benchmark_id: UUID) -> HttpResponse:
    return reply(_facts([access.benchmark(request.user, benchmark_id, Role.VIEWER)])[0])


@router.patch(ONE, response=BenchmarkFacts)
def change_benchmark(request: Request, benchmark_id: UUID, body: BenchmarkChanges) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    description = benchmark.description if body.description is None else body.description
    benchmarks.describe_benchmark(benchmark, body.name or benchmark.name, description)
    if body.archived not in (None, benchmark.archived):
        benchmarks.set_archived(benchmark, bool(body.archived))
    return get_benchmark(request, benchmark_id)


@router.post(ONE + "/imports", response=MergeFacts)
def import_questions(
    request: Request, benchmark_id: UUID, file: File[UploadedFile], options: Form[FurtherImport]
) -> HttpResponse:
    """Adds a table's rows, and changes the questions that have their ids. All or nothing."""
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    with flags_as_parameters():
        changes = (
            merging.compare_file(benchmark, *options.of(file))
            if options.dry_run
            else merging.merge(benchmark, *options.of(file), request.user)
        )
    counts = changes.model_dump(include={"added", "changed", "unchanged"})
    return reply(counts | _describe_reading(changes.warnings, changes.report))


@router.get(ONE + "/export", **A_FILE)
def export_benchmark(
    request: Request, benchmark_id: UUID, format: Format = "jsonl"
) -> StreamingHttpResponse:
    return file_of(access.benchmark(request.user, benchmark_id, Role.VIEWER), format)


@router.get(ONE + "/releases", response=Page[ReleaseFacts], **_RELEASES)
def list_releases(request: Request, benchmark_id: UUID, paging: Query[Paging]) -> HttpResponse:
    """Newest first."""
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    found, cursor = rows_of(benchmark.releases.all(), paging, "-created_at", "id")
    return reply(Page(items=list(map(releases.facts_of, found)), next=cursor))


@router.post(ONE + "/releases", response={201: ReleaseFacts}, **_RELEASES)
def create_release(request: Request, benchmark_id: UUID, body: NewRelease) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    made = releases.create_release(benchmark, body.name, body.notes, request.user)
    return reply(releases.facts_of(made), 201)


@router.get(_RELEASE, response=ReleaseFacts, **_RELEASES)
def get_release(request: Request, benchmark_id: UUID, release_id: UUID) -> HttpResponse:
    found = access.release(request.user, benchmark_id, release_id, Role.VIEWER)
    return reply(releases.facts_of(found))


@router.get(_RELEASE + "/export", **A_FILE, **_RELEASES)
def export_release(
    request: Request, benchmark_id: UUID, release_id: UUID, format: Format = "jsonl"
) -> StreamingHttpResponse:
    return file_of(access.release(request.user, benchmark_id, release_id, Role.VIEWER), format)


@router.post(_RELEASE + "/restore", response=Done, **_RELEASES)
def restore_release(request: Request, benchmark_id: UUID, release_id: UUID) -> HttpResponse:
    """Takes the benchmark back to it. What was there is first kept as a release."""
    found = access.release(request.user, benchmark_id, release_id, Role.CURATOR)
    return reply(Done(message=restoring.restore_release(found, request.user)))
