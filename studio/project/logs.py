"""Log lines, plain or as JSON, with no key and no secret link in them."""

import json
import logging
import os
import re
import sys
from datetime import UTC, datetime
from typing import Any

# Every secret in an address is a part of its path with 32 or more characters that is not an id.
_SECRET_LINK = re.compile(r"(?:(?<=/)|(?<=%2F))(?![0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)[\w-]{32,}")
_URL_PASSWORD = re.compile(r"(?<=://)([^:/@\s]*):\S+@")
_SECRET_VARIABLE = re.compile(r"(STUDIO|OPENAI|ANTHROPIC)_\w*(KEYS?|SECRET|TOKEN)")
# Shorter keys are placeholders such as "ollama", which are ordinary words in a log.
_SECRET_LENGTH = 8


def redacted(text: str) -> str:
    known = [value for name, value in os.environ.items() if _SECRET_VARIABLE.fullmatch(name)]
    # Until that module is imported, no stored key has been read.
    known += list(getattr(sys.modules.get("studio.encryption"), "handled", ()))
    for secret in sorted(map(str.strip, known), key=len, reverse=True):
        if len(secret) >= _SECRET_LENGTH:
            text = text.replace(secret, "[key]")
    return _SECRET_LINK.sub("[secret]", _URL_PASSWORD.sub(r"\1:[secret]@", text))


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))


class Json(logging.Formatter):
    """`extra={"facts": {…}}` adds keys to a line."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        clean = {k: redacted(v) if isinstance(v, str) else v for k, v in line.items()}
        return json.dumps(clean, default=str)
