"""Upload or paste, see what would come of it, and confirm."""

from dataclasses import asdict
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access
from studio.actions import errands, uploads
from studio.errors import InputError
from studio.formats.karenina.document import is_checkpoint
from studio.forms.imports import ReviewForm
from studio.forms.upload import UploadForm
from studio.models import Benchmark, Role, Upload, Workspace
from studio.views import checkpoints
from studio.views.pages import page


def new_benchmark(request: HttpRequest, slug: str) -> HttpResponse:
    return _choose(request, access.workspace(request.user, slug, Role.CURATOR), None)


def into_benchmark(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    return _choose(request, benchmark.workspace, benchmark)


def review(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = _upload(request, upload_id)
    if is_checkpoint(uploads.opened(upload), upload.filename):
        return checkpoints.review(request, upload)
    form = ReviewForm(upload, request.POST or upload.choices)
    action = form.values.pop("action", "")
    if request.method == "POST":
        Upload.objects.filter(id=upload.id).update(choices=form.values)
        upload.editors.add(access.member(request.user))
    if action in ("import", "compare") and form.preview:
        try:
            return redirect(_start(request, form, action))
        except InputError as error:
            form.problems = error.problems
    context = {"form": form, "upload": upload, "benchmark": upload.benchmark}
    return page(request, "imports/review.html", upload.workspace, preview=form.preview, **context)


@require_POST
def discard(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = _upload(request, upload_id)
    uploads.discard(upload)
    return redirect(upload.benchmark or upload.workspace)


def _upload(request: HttpRequest, upload_id: UUID) -> Upload:
    return access.load(request.user, Upload.objects.all(), "workspace", Role.CURATOR, id=upload_id)


def _choose(
    request: HttpRequest, workspace: Workspace, benchmark: Benchmark | None
) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        by = access.member(request.user)
        try:
            return redirect(uploads.keep(workspace, benchmark, *form.content(), by))
        except InputError as error:
            form.add_error("file", str(error))
    return page(request, "imports/choose.html", workspace, form=form, benchmark=benchmark)


def _start(request: HttpRequest, form: ReviewForm, action: str) -> str:
    """Gives the address to go to."""
    upload, name, seen = form.upload, form.benchmark_name, form.value_of("seen")
    if action == "import" and form.preview and not form.preview.needs_worker:
        benchmark, sentence = uploads.confirm(upload, form.options, name, seen)
        messages.success(request, sentence)
        return benchmark.get_absolute_url()
    # The roles go as pairs: PostgreSQL would reorder an object, and options go by their order.
    options = asdict(form.options) | {"roles": [(c.name, c.role) for c in form.columns]}
    work, verb, more = (
        (uploads.confirm_later, "Importing", {"name": name, "seen": seen})
        if action == "import"
        else (uploads.compare_later, "Comparing", {})
    )
    where = (
        upload.benchmark or upload.workspace,
        access.member(request.user),
        upload.get_absolute_url(),
    )
    title = f"{verb} {upload.filename}"
    errand = errands.submit(work, title, *where, upload_id=str(upload.id), options=options, **more)
    return errand.get_absolute_url()
