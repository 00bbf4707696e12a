"""Checkpoints in the browser: what an import would make, and what an export cannot carry."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studio import access
from studio.actions import checkpoint_exports, errands, previews, uploads
from studio.errors import InputError
from studio.formats.karenina.document import Notes
from studio.formats.rows import TableOptions
from studio.forms.base import typed
from studio.models import Role, Upload
from studio.views.benchmarks import benchmark_page
from studio.views.pages import is_partial, page

EXPORT = "checkpoints/export.html"


def review(request: HttpRequest, upload: Upload) -> HttpResponse:
    name, preview, problems = typed(request.POST, "name"), None, []
    try:
        if upload.benchmark:
            raise InputError("A checkpoint makes a new benchmark, and cannot go into another.")
        preview = previews.preview_checkpoint(upload)
        if request.POST.get("action") == "import":
            return redirect(_start(request, upload, name, preview.is_whole))
    except InputError as error:
        problems = error.problems
    context = {"upload": upload, "benchmark": upload.benchmark, "preview": preview, "name": name}
    return page(request, "checkpoints/review.html", upload.workspace, problems=problems, **context)


def _start(request: HttpRequest, upload: Upload, name: str, is_small: bool) -> str:
    if is_small:
        benchmark, sentence = uploads.confirm(upload, TableOptions(), name, uploads.WHOLE_FILE)
        messages.success(request, sentence)
        return benchmark.get_absolute_url()
    where = upload.workspace, access.member(request.user), upload.get_absolute_url()
    what: dict[str, Any] = {"upload_id": str(upload.id), "options": None, "name": name, "seen": ""}
    errand = errands.submit(uploads.confirm_later, f"Importing {upload.filename}", *where, **what)
    return errand.get_absolute_url()


def export(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.VIEWER)
    if is_partial(request):  # It reads every question, so the page does not wait for it.
        warnings = checkpoint_exports.export_warnings(benchmark)
        return page(request, f"{EXPORT}#warnings", benchmark.workspace, warnings=warnings)
    return benchmark_page(request, EXPORT, benchmark, facts=checkpoint_exports.facts_of(benchmark))


def source(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.VIEWER)
    notes = Notes()
    text = checkpoint_exports.template_source(question, notes)
    context = {"source": text, "warnings": notes.sentences()}
    return page(request, "checkpoints/source.html", question.benchmark.workspace, **context)
