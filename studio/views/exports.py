import mimetypes
from collections.abc import Iterable
from uuid import UUID

from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from studio import access
from studio.actions.checkpoint_exports import EXTENSION, export_checkpoint
from studio.actions.exports import MEDIA_TYPES, export
from studio.formats.karenina.document import Notes
from studio.models import Release, Role
from studio.models.releases import Edition, benchmark_of

EXTENSIONS = (*MEDIA_TYPES, EXTENSION)


def download(chunks: Iterable[bytes], name: str, extension: str = "jsonl") -> StreamingHttpResponse:
    filename = f"{slugify(name, allow_unicode=True) or 'export'}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    media_type = (MEDIA_TYPES | {EXTENSION: "application/ld+json"}).get(
        extension
    ) or mimetypes.types_map[f".{extension}"]
    return StreamingHttpResponse(chunks, media_type, headers=headers)


def questions(request: HttpRequest, benchmark_id: UUID, extension: str) -> StreamingHttpResponse:
    return file_of(access.benchmark(request.user, benchmark_id, Role.VIEWER), extension)


def file_of(edition: Edition, extension: str) -> StreamingHttpResponse:
    if extension not in EXTENSIONS:
        raise Http404
    name = benchmark_of(edition).name + f" {edition.name}" * isinstance(edition, Release)
    if extension == EXTENSION:
        return download(export_checkpoint(edition, Notes()), name, extension)
    return download(export(edition, extension), name, extension)
