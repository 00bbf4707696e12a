"""Recognizes images, audio and other files that a question depends on. Runs send text only."""

import re

# Stands in for bytes, which JSON metadata cannot hold.
BINARY_PLACEHOLDER = "[binary data]"

_MEDIA = "image|img|picture|photo|figure|diagram|screenshot|audio|video|attachment"
_COLUMN = re.compile(
    rf"(?:question|input|decoded)?(?:{_MEDIA})s?\d*"
    r"(?:(?:path|url|uri|link|file|filename|name|id|base64|b64|data|bytes)s?)?\d*"
)
_DATA_URI = re.compile(r"data:(?:image|audio|video|application)/[\w.+-]+[;,]", re.IGNORECASE)
_MEDIA_FILE = re.compile(
    r"\S{1,2000}\.(?:png|jpe?g|gif|webp|bmp|tiff?|svg|wav|mp3|flac|ogg|m4a|mp4|mov|webm)(?:\?\S*)?",
    re.IGNORECASE,
)
_ABSENT = {"", "none", "null", "nan", "n/a", "na", "no", "false", "-", "[]", "{}"}


def is_attachment_column(folded_name: str) -> bool:
    return bool(_COLUMN.fullmatch(folded_name))


def contains_media(value: object) -> bool:
    """Whether `value` holds a data URI, binary data, or the path or URL of a media file."""
    if isinstance(value, list | dict):
        return any(map(contains_media, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(
        value == BINARY_PLACEHOLDER
        or _DATA_URI.match(value)
        or ("." in value and _MEDIA_FILE.fullmatch(value))
    )


def has_attachment(value: object) -> bool:
    """Whether a cell of an attachment column is filled."""
    if isinstance(value, list | dict):
        return any(map(has_attachment, value.values() if isinstance(value, dict) else value))
    return str(value).strip().lower() not in _ABSENT
