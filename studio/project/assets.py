import zlib
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage


class Assets(StaticFilesStorage):
    """Addresses change with the content, so that no browser keeps old scripts after an upgrade."""

    def url(self, name: str | None) -> str:
        return super().url(name) + _version(name)


@cache
def _version(name: str) -> str:
    path = finders.find(name)  # WhiteNoise also asks about names that no file has.
    return f"?v={zlib.crc32(Path(path).read_bytes()):x}" if path else ""
