"""Removes credentials from error messages before they are stored or shown."""

import base64
import html
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from studio.text import storable

MAX_MESSAGE_CHARACTERS = 600
# Shorter keys are placeholders such as "ollama", which are ordinary words in a response.
SECRET_LENGTH = 12
# In an error message, even a short key or password is replaced.
MIN_REDACTED_LENGTH = 4

_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_URL_VARIABLE = re.compile("_(PROXY|URL)$", re.IGNORECASE)
# Not urlsplit: the scheme may be absent, and the password may contain an unescaped "/" or "#".
_CONFIGURED_USERINFO = re.compile(r"(?:[\w+]+://)?(.+)@")
_URL_USERINFO = re.compile(r"(?<=://)[^/\s]{1,2000}@")
_URL_KEY_PARAMETER = re.compile(r"([?&][\w-]{0,20}(?:key|token)=)[^&\s'\"]+", re.IGNORECASE)


def redact_error(message: str, key: str = "") -> str:
    """Return `message` without `key` or the environment's credentials, shortened for storage."""
    secrets = {form for secret in (key, *_list_secrets()) for form in _list_encodings(secret)}
    # Redact before shortening, or a part of a secret could remain.
    message = _URL_KEY_PARAMETER.sub(r"\1[key]", _URL_USERINFO.sub("[credentials]@", message))
    for secret in sorted(secrets, key=len, reverse=True):
        message = message.replace(secret, "[key]")
    return storable(message)[:MAX_MESSAGE_CHARACTERS]


def _list_secrets() -> Iterator[str]:
    for name, value in os.environ.items():
        if _URL_VARIABLE.search(name):
            if match := _CONFIGURED_USERINFO.match(value):
                user, _, password = match[1].partition(":")
                for secret in (f"{user}:{password}", password or user):
                    yield from (secret, unquote(secret))
        elif name.endswith("_CUSTOM_HEADERS"):
            header_values = (line.partition(":")[2] for line in value.splitlines())
            yield from (w for v in header_values for w in v.split() if len(w) >= SECRET_LENGTH)
        elif _SECRET_VARIABLE.search(name) and len(value) >= SECRET_LENGTH:
            yield value


def _list_encodings(secret: str) -> Iterable[str]:
    if len(secret) < MIN_REDACTED_LENGTH:
        return ()
    encoded = [secret.encode(encoding, "replace") for encoding in ("utf-8", "latin-1")]
    return (
        *(secret, html.escape(secret), repr(secret)[1:-1]),
        *(quote(encoded[0]), quote(encoded[0], safe=""), quote_plus(encoded[0])),
        *(base64.b64encode(data).decode().rstrip("=") for data in encoded),
    )
