"""A team's own application as an answering model: JSON is posted, and JSON is read."""

import asyncio
import json
from collections.abc import Mapping
from itertools import islice

import httpx2
import orjson

from studio.text import listed, quoted, storable
from verification.judging import confidence
from verification.judging.requests import Json, Reply, Request, Usage
from verification.providers import client
from verification.providers.endpoints import Endpoint
from verification.providers.faults import Kind, ProviderError
from verification.providers.layouts import MISSING, at
from verification.providers.transport import Transport

_HEADERS = {"content-type": "application/json", "accept": "application/json"}


class ApplicationClient(client.Client):
    def __init__(self, endpoint: Endpoint) -> None:
        assert endpoint.layout
        self.endpoint, self.layout, self.http = endpoint, endpoint.layout, Transport(endpoint)

    async def model_names(self) -> list[str]:
        raise ProviderError(Kind.FATAL, "An application has no list of models.")

    async def complete(
        self, model: client.Model, request: Request, budget_limit: int | None = None
    ) -> tuple[Reply, Mapping[str, str]]:
        response = await self._post(self.layout.request(request.as_text(), model.name))
        body = _parsed(response.content)
        found = at(body, self.layout.answer_path)
        has_error = isinstance(body, dict) and body.get("error") and found in (MISSING, None, "")
        if not response.is_success or has_error or not isinstance(body, dict | list):
            status = 200 if response.is_success else response.status_code
            raise self._fault(status, body, response.headers)
        if found is MISSING or isinstance(found, dict):
            whole = body if found is MISSING else found
            there = listed(islice(whole, 20)) if isinstance(whole, dict) else "a list"
            said = f"The reply has no text at {quoted(self.layout.answer_path)}. It has {there}."
            raise ProviderError(Kind.REFUSED, self._presentable(said))
        parts = (_as_text(found), _as_text(at(body, self.layout.explanation_path)))
        answer, explanation = (storable(self._without_key(part)) for part in parts)
        sureness = self.layout.percentage(at(body, self.layout.confidence_path))
        if explanation.strip() or (answer.strip() and sureness):
            answer = confidence.in_parts(answer, explanation, sureness)
        return Reply(answer, Usage()), response.headers

    async def _post(self, body: Json) -> httpx2.Response:
        request = self.http.build_request(
            "POST", self.endpoint.base_url, headers=_HEADERS, content=orjson.dumps(body)
        )
        try:
            async with asyncio.timeout(client.CALL_SECONDS):
                return await self.http.send(request)
        except TimeoutError:
            raise client.build_timeout_error() from None
        except httpx2.TransportError as error:
            raise self._unreachable(error) from None


def _parsed(content: bytes) -> object:
    """Numbers stay as they were written."""
    text = content.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except ValueError, RecursionError:
        return f"The reply is not JSON: {text[:100_000]}"


def _as_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if value is MISSING or value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
