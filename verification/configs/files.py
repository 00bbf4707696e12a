"""Reading presets, manual traces and prompts."""

import json
import re
from pathlib import Path
from typing import Any

from studio.errors import InputError, PartError, reported
from studio.formats.cells import parse_json
from studio.formats.limits import MAX_BYTES
from studio.text import quoted, storable


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**20} MB.")
    content = path.read_bytes()
    try:
        # The standard library tells Unicode's forms apart.
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if storable(text) != text:
        raise InputError(f"{path} holds a NUL character.")
    return re.sub(r"\r\n?", "\n", text)


def read_object(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with reported(path):
        content = parse_json(text, as_typed=False)
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold one JSON object.")
    return content


def checked_traces(given: dict[str, Any]) -> dict[str, str]:
    """Responses by the MD5 of their question's text. Raises PartError."""
    traces = {}
    for key, text in given.items():
        if not re.fullmatch("[0-9a-f]{32}", md5 := key.strip().lower()):
            raise PartError(f"{quoted(key)} is not the 32-digit MD5 of a question's text.")
        if not isinstance(text, str) or not text.strip():
            raise PartError(f"The trace for {key} must be text, and not blank.")
        if md5 in traces:
            raise PartError(f"{key} is there twice.")
        traces[md5] = storable(text)
    if not traces:
        raise PartError("There is no trace.")
    return traces


def read_traces(path: Path) -> dict[str, str]:
    given = read_object(path)
    with reported(path):
        return checked_traces(given)
