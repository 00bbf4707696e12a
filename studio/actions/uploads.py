"""Files that wait for a curator to confirm how they are read."""

import io
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any, BinaryIO

from django.utils import timezone

from studio.actions import authorship, merging
from studio.actions.checkpoints import import_file
from studio.actions.tables import OnProgress, delete_unpublished
from studio.errors import InputError
from studio.formats.files import check_file
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Errand, Merge, Upload, UploadPiece, User, Workspace
from studio.text import counted, digest, storable

PIECE_BYTES = 2**20
KEPT_FOR = timedelta(days=1)
WHOLE_FILE = "all"
_GONE = "This upload has been imported or discarded already."


def keep(
    workspace: Workspace, benchmark: Benchmark | None, stream: Any, filename: str, by: User | None
) -> Upload:
    check_file(filename, size := stream.seek(0, io.SEEK_END))
    stream.seek(0)
    upload = Upload.objects.create(
        workspace=workspace,
        benchmark=benchmark,
        filename=storable(filename),
        size=size,
        created_by=by,
    )
    for number, data in enumerate(iter(partial(stream.read, PIECE_BYTES), b"")):
        UploadPiece.objects.create(upload=upload, number=number, data=data)
    return upload


def opened(upload: Upload) -> BinaryIO:
    return io.BufferedReader(_Pieces(upload), PIECE_BYTES)


def discard(upload: Upload) -> bool:
    return bool(Upload.objects.filter(id=upload.id).delete()[0])


def forget_abandoned() -> None:
    """What was never confirmed, and what a crash left half written."""
    old = {"created_at__lt": timezone.now() - KEPT_FOR}
    Upload.objects.filter(**old).delete()
    Merge.objects.filter(**old).delete()
    # A purge hides its benchmark in the same way, and deletes it by itself.
    purges = Errand.objects.filter(arguments__has_key="benchmark_id")
    purged = [arguments["benchmark_id"] for arguments in purges.values_list("arguments", flat=True)]
    for benchmark in Benchmark.with_hidden.filter(importing=True, **old).exclude(id__in=purged):
        delete_unpublished(benchmark)


def confirm(
    upload: Upload,
    options: TableOptions,
    name: str,
    seen: str,
    on_progress: OnProgress = lambda done, total: None,
) -> tuple[Benchmark, str]:
    """`seen` is the fingerprint of the changes that were shown. Gives a sentence on the outcome."""

    def use_up() -> None:  # Along with publishing, so that a second click imports nothing.
        if not discard(upload):
            raise InputError(_GONE)

    file, by = (opened(upload), upload.filename, options), upload.created_by
    authors = authorship.ImportAuthors(upload)
    if benchmark := upload.benchmark:

        def on_publish() -> None:
            use_up()
            authors.record_coauthors(benchmark)

        changes = merging.merge(benchmark, *file, by, seen, on_progress, on_publish)
        return benchmark, changes.sentence()
    imported = import_file(upload.workspace, *file, name, by, on_progress, use_up)
    authors.record_coauthors(imported.benchmark)
    sentence = f"Imported {counted(imported.questions, 'question')}."
    # Only the top of a large file was shown, so its warnings may be news.
    return imported.benchmark, " ".join([sentence, *imported.warnings * (seen != WHOLE_FILE)])


def confirm_later(errand: Errand, upload_id: str, options: Any, name: str, seen: str) -> str:
    upload = _find(upload_id)
    benchmark, sentence = confirm(upload, _options(options), name, seen, errand.advance)
    errand.next_url = benchmark.get_absolute_url()
    return sentence


def compare_later(errand: Errand, upload_id: str, options: Any) -> str:
    upload, chosen = _find(upload_id), _options(options)
    assert upload.benchmark
    file = opened(upload), upload.filename, chosen
    changes = merging.compare_file(upload.benchmark, *file, errand.advance)
    comparison = {"options": digest(chosen), "changes": changes.model_dump()}
    Upload.objects.filter(id=upload.id).update(comparison=comparison)
    return "The whole file has been compared. Nothing is saved until you confirm."


def comparison(upload: Upload, options: TableOptions) -> merging.Changes | None:
    """What `compare_later` found, if it read the file in this way."""
    if upload.comparison.get("options") != digest(options):
        return None
    return merging.Changes.model_validate(upload.comparison["changes"])


def _options(stored: dict[str, Any]) -> TableOptions:
    return (
        replace(TableOptions(**stored), roles=dict(stored["roles"])) if stored else TableOptions()
    )


def _find(upload_id: str) -> Upload:
    if not (upload := Upload.objects.filter(id=upload_id).first()):
        raise InputError(_GONE)
    return upload


class _Pieces(io.RawIOBase):
    """An upload as a file, of which only the part that is read is fetched."""

    def __init__(self, upload: Upload) -> None:
        self._upload, self._at = upload, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._at, self._upload.size)[whence]) < 0:
            raise OSError("This is before the start of the file.")
        self._at = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._upload.size:
            return 0
        number, start = divmod(self._at, PIECE_BYTES)
        if not (piece := self._upload.pieces.filter(number=number).first()):
            raise InputError(_GONE)
        data = bytes(piece.data)[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
