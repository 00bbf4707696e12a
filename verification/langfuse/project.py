"""The Langfuse project that the operator's environment names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

lazy import httpx
lazy from langfuse.api import CreateScoreRequest, LangfuseAPI
lazy from langfuse.api.core import ApiError

from studio.errors import InputError, describe_installation
from studio.text import digest, storable

PAGE = 1000
USUAL_SECONDS = 10


class Project:
    """Through the SDK's API client, which says when a request fails. Its tracer only logs that.

    Making one checks the settings, and neither imports the SDK nor sends anything.
    """

    def __init__(self) -> None:
        if not find_spec("langfuse"):
            raise InputError(f"This needs Langfuse's SDK. {describe_installation('langfuse')}")
        self._public, self._secret = _setting("PUBLIC_KEY"), _setting("SECRET_KEY")
        if not (self._public and self._secret):
            raise InputError("Set LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY.")
        self.address = _setting("BASE_URL") or _setting("HOST") or "https://cloud.langfuse.com"
        self.environment = _setting("TRACING_ENVIRONMENT")
        self.identity = digest([self.address.rstrip("/"), self._public])
        if not (seconds := _setting("TIMEOUT") or str(USUAL_SECONDS)).isdecimal():
            raise InputError("LANGFUSE_TIMEOUT must be a whole number of seconds.")
        self._seconds = int(seconds) or USUAL_SECONDS
        self._client: Any = None

    @contextmanager
    def _api(self) -> Iterator[Any]:
        try:
            self._client = self._client or LangfuseAPI(
                base_url=self.address.rstrip("/"),
                username=self._public,
                password=self._secret,
                # As its documentation asks of whoever sends spans without the tracer.
                headers={"x-langfuse-ingestion-version": "4"},
                timeout=self._seconds,
                follow_redirects=False,
            )
            yield self._client
        except ApiError as error:
            raise self._failure(f"answered HTTP {error.status_code}: {error.body}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._failure(f"cannot be reached: {error}") from None
        except ValueError, AttributeError:
            raise self._failure("gave a reply that cannot be read.") from None

    def _failure(self, what: str) -> InputError:
        said = f"Langfuse at {self.address} {what}".replace(self._secret, "[key]")
        return InputError(storable(said)[:600])

    def observations(self, **query: Any) -> Iterator[Any]:
        """A page can be short, or empty, and still not be the last."""
        cursor, seen = None, set()
        while True:
            with self._api() as api:
                page = api.observations.get_many(limit=PAGE, cursor=cursor, **query)
                found, cursor = page.data, page.meta.cursor
            yield from found
            if not cursor:
                return
            if cursor in seen:
                raise self._failure("gave the same page twice.")
            seen.add(cursor)

    def add_spans(self, spans: list[dict[str, Any]]) -> None:
        """Tried once: Langfuse would keep a span that arrives twice as two."""
        scope = {"scope": {"name": "benchmark-studio"}, "spans": spans}
        # As they go on the wire, since the SDK takes milliseconds to convert each typed one.
        body = {"resourceSpans": [{"scopeSpans": [scope]}]}
        with self._api() as api:
            options = {"max_retries": 0, "additional_body_parameters": body}
            reply = api.opentelemetry.export_traces(resource_spans=[], request_options=options)
            refused = reply.model_extra.get("partialSuccess") or {}
        if str(refused.get("rejectedSpans", 0)) != "0":
            raise self._failure(f"refused some spans: {refused.get('errorMessage', '')}")

    def add_scores(self, scores: list[dict[str, Any]]) -> None:
        """One with the id and timestamp of another replaces it."""

        more = {"environment": self.environment} if self.environment else {}
        with self._api() as api:
            reply = api.scores.create(request=[CreateScoreRequest(**s, **more) for s in scores])
        if getattr(reply, "rejected", 0):
            causes = " ".join(error.message for error in reply.errors)
            raise self._failure(f"refused {reply.rejected} of the scores: {causes}")


def _setting(name: str) -> str:
    return os.environ.get(f"LANGFUSE_{name}", "").strip()
