"""One endpoint, through its official SDK. Retries belong to the engine, where they can be seen."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, ClassVar

import httpx2
import orjson

from studio.text import storable
from verification.judging.requests import Json, ModelSettings, Reply, Request, Usage
from verification.providers import faults
from verification.providers.adaptations import OMIT_BUDGET_LIMIT, select_adaptation
from verification.providers.endpoints import FUNCTION, Endpoint
from verification.providers.faults import Kind, ProviderError
from verification.providers.finish_reasons import AbnormalFinishError
from verification.providers.network import ConfigurationError
from verification.providers.redaction import SECRET_LENGTH, redact_error
from verification.providers.transport import ReplyTooLargeError, Transport
lazy from verification.providers.anthropic_api import AnthropicClient
lazy from verification.providers.applications import ApplicationClient
lazy from verification.providers.functions import FunctionClient
lazy from verification.providers.openai_api import OpenAIClient

CALL_SECONDS = 600.0
# A reply that is cut off below this share of its output limit met another limit of the server's.
LIMIT_REACHED_SHARE = 0.9
MAX_TOKEN_COUNT = 10**10
# The SDKs' own defaults, spelt out because they would copy or generate each one for every call.
# Neither sends the idempotency key.
_OPTIONS = {"headers": {}, "params": {}, "max_retries": 0, "timeout": None, "idempotency_key": "-"}


@dataclass
class Model:
    name: str
    settings: ModelSettings = field(default_factory=ModelSettings)
    # Those of ADAPTATIONS that this model has been found to need.
    adaptations: frozenset[str] = frozenset()
    # The preamble digests of the requests that the "schema" adaptation applies to.
    refused_schemas: set[str] = field(default_factory=set)


class Client:
    sdk: ModuleType
    models_path: ClassVar[str]
    chat_path: ClassVar[str]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.http = Transport(endpoint)
        # Always explicit: given none, the SDKs would send the operator's key to this address.
        self.api = self._open(
            api_key=endpoint.key or "none",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=None,
            http_client=self.http,
        )

    def _open(self, **options: Any) -> Any:
        raise NotImplementedError

    def _body(
        self, model: Model, request: Request, adapted: frozenset[str], output_limit: int | None
    ) -> Json:
        raise NotImplementedError

    def _reply(self, body: Json, request: Request) -> Reply:
        """Raises LookupError, TypeError or AttributeError if the body is not a completion."""
        raise NotImplementedError

    def _read_usage(self, body: object) -> Usage:
        return Usage()

    def get_output_limit(self, model: Model, adapted: frozenset[str]) -> int | None:
        """Return the output limit that `model` is sent in a run without a spending cap."""
        return model.settings.max_tokens

    async def embed(self, model: Model, request: Request) -> tuple[Reply, Mapping[str, str]]:
        raise ProviderError(Kind.FATAL, "This kind of connection has no embedding models.")

    async def complete(
        self, model: Model, request: Request, budget_limit: int | None = None
    ) -> tuple[Reply, Mapping[str, str]]:
        """Return the reply and its headers, or raise ProviderError.

        `budget_limit` is the number of output tokens that a spending cap has reserved.
        """
        if request.embeds:
            return await self.embed(model, request)
        adapted, first_refusal = model.adaptations, None
        if request.preamble.digest not in model.refused_schemas:
            adapted -= {"schema"}
        while True:
            own_limit = self.get_output_limit(model, adapted)
            added_limit = None if OMIT_BUDGET_LIMIT in adapted else budget_limit
            limit = min(filter(None, (own_limit, added_limit)), default=None)
            try:
                payload = self._body(model, request, adapted, limit)
                body, headers = await self._send(self.chat_path, payload)
                break
            except ProviderError as error:
                if error.kind is not Kind.REFUSED or error.may_be_billed:
                    raise
                first_refusal = first_refusal or error
                can_omit_limit = bool(budget_limit and not own_limit)
                change = select_adaptation(
                    str(error), model.settings, request, adapted, can_omit_limit
                )
                if not change:
                    raise first_refusal from None
                adapted |= {change}
        # Remembered only now that it has helped: one overlong question must not drop the schema.
        model.adaptations |= adapted - {OMIT_BUDGET_LIMIT}
        if "schema" in adapted:
            model.refused_schemas.add(request.preamble.digest)
        reply = self._parse_reply(body, headers, request)
        if OMIT_BUDGET_LIMIT in adapted:
            reply.budget_limit = "rejected"
        elif limit and limit != own_limit and _has_reached_limit(reply, limit):
            reply.budget_limit = "reached"
        return reply, headers

    def _parse_reply(self, body: Json, headers: Mapping[str, str], request: Request) -> Reply:
        try:
            reply = self._reply(body, request)
        except AbnormalFinishError as error:
            message, usage = self._presentable(str(error)), self._read_usage(body)
            raise ProviderError(Kind.TRANSIENT, message, may_be_billed=True, usage=usage) from None
        except LookupError, TypeError, AttributeError:
            raise self._fault(200, body, headers) from None
        reply.text = self._without_key(storable(reply.text))
        reply.detail = reply.detail and self._presentable(reply.detail)
        return reply

    def _without_key(self, text: str) -> str:
        key = self.endpoint.key
        return text.replace(key, "[key]") if len(key) >= SECRET_LENGTH else text

    async def model_names(self) -> list[str]:
        body, headers = await self._send(self.models_path)
        try:
            names = {storable(model["id"]) for model in body["data"]}
            key = self.endpoint.key
            return sorted(n for n in names if len(key) < SECRET_LENGTH or key not in n)
        except LookupError, TypeError:
            raise self._fault(200, body, headers) from None

    async def _send(self, path: str, body: Json | None = None) -> tuple[Json, Mapping[str, str]]:
        address = self.endpoint.base_url.rstrip("/") + path  # Whole, or the SDK joins it slowly.
        try:
            # Around the whole call, since a reply that drips in outlives any read timeout.
            async with asyncio.timeout(CALL_SECONDS):
                if body is None:
                    response = await self.api.get(address, cast_to=httpx2.Response)
                else:
                    response = await self.api.post(
                        address,
                        content=orjson.dumps(body),
                        cast_to=httpx2.Response,
                        options=_OPTIONS,
                    )
        except TimeoutError:
            raise build_timeout_error() from None
        except self.sdk.APIStatusError as error:
            raise self._fault(error.status_code, error.body, error.response.headers) from None
        except self.sdk.APIConnectionError as error:
            raise self._unreachable(error) from None
        parsed = _parsed(response.content)
        if not isinstance(parsed, dict) or parsed.get("error"):
            raise self._fault(200, parsed, response.headers)
        return parsed, response.headers

    def _fault(self, status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
        error = faults.from_reply(status, body, headers)
        error.message, usage = self._presentable(error.message), self._read_usage(body)
        if usage.input or usage.output:
            return replace(error, may_be_billed=True, may_be_outage=False, usage=usage)
        return error

    def _unreachable(self, error: BaseException) -> ProviderError:
        causes = [error]
        while causes[-1].__cause__:
            causes.append(causes[-1].__cause__)
        for cause in causes:
            if isinstance(cause, ConfigurationError):
                return ProviderError(Kind.FATAL, self._presentable(str(cause)))
            if isinstance(cause, ReplyTooLargeError):
                return ProviderError(Kind.TRANSIENT, str(cause), may_be_billed=True)
        was_sent = not any(isinstance(cause, httpx2.ConnectError) for cause in causes)
        return ProviderError(
            Kind.TRANSIENT if was_sent else Kind.UNREACHABLE,
            self._presentable(f"The connection failed: {error.__cause__ or error}"),
            may_be_outage=True,
            may_be_billed=was_sent,
        )

    def _presentable(self, message: str) -> str:
        return redact_error(message, self.endpoint.key)


def _has_reached_limit(reply: Reply, limit: int) -> bool:
    output_tokens = reply.usage.output
    if reply.ending == "cut_off":
        return not output_tokens or output_tokens >= LIMIT_REACHED_SHARE * limit
    # Some servers report a normal stop at the limit. Above it, the server ignored the limit.
    return reply.ending == "complete" and output_tokens == limit


@asynccontextmanager
async def connect(endpoint: Endpoint) -> AsyncIterator[Client]:
    if endpoint.preset is FUNCTION:
        yield FunctionClient(endpoint)
        return
    # Each SDK takes most of a second to import, so only the one in use is.
    kind: type[Client]
    if endpoint.preset.api == "anthropic":
        kind = AnthropicClient
    elif endpoint.layout:
        kind = ApplicationClient
    else:
        kind = OpenAIClient
    client = kind(endpoint)
    try:
        yield client
    finally:
        await client.http.aclose()


def _parsed(content: bytes) -> object:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        text = content.decode(errors="replace")
    try:
        return json.loads(text)  # Unlike orjson, this takes the half of an emoji that a cut leaves.
    except ValueError, RecursionError:
        return f"The reply is not JSON: {text[:100_000]}"


def build_timeout_error() -> ProviderError:
    return ProviderError(Kind.TIMEOUT, f"No reply within {CALL_SECONDS:g} s.", may_be_billed=True)


def get_token_count(container: object, *path: str) -> int:
    """Return the count at `path` in a usage object, or 0 if it is absent or invalid."""
    for key in path:
        container = container.get(key) if isinstance(container, dict) else None
    if isinstance(container, str) and container.isdecimal():
        container = float(container)
    if isinstance(container, int | float) and 0 <= container <= MAX_TOKEN_COUNT:
        return int(container)
    return 0
