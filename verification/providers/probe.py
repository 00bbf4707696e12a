"""Finds out what a connection can do. Only a person's click or command starts this."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

import orjson

from verification.judging import confidence
from verification.judging.requests import ModelSettings, Preamble, Request
from verification.providers.client import Model, connect
from verification.providers.endpoints import Endpoint
from verification.providers.faults import Kind, ProviderError

PROBE_SECONDS = 90

# The prompt gives no hint of this, so only a server that enforces schemas can produce it.
_UNGUESSABLE = {"zq_marker": "k7"}
_SCHEMA = {
    "type": "object",
    "properties": {"zq_marker": {"type": "string", "enum": ["k7"]}},
    "required": ["zq_marker"],
    "additionalProperties": False,
}


@dataclass
class Probed:
    seconds: float
    # None when the reply ended before it showed either way.
    enforces_schemas: bool | None


async def model_names(endpoint: Endpoint) -> list[str]:
    async with connect(endpoint) as client:
        return await _in_time(client.model_names())


async def probe(endpoint: Endpoint, model_name: str) -> Probed:
    request = Request(Preamble(schema=_SCHEMA), [{"role": "user", "content": "Say hello."}])
    model = Model(model_name, ModelSettings(max_tokens=1000))
    clock = asyncio.get_running_loop().time
    async with connect(endpoint) as client:
        started = clock()
        reply, _ = await _in_time(client.complete(model, request))
    try:
        enforced = orjson.loads(reply.text) == _UNGUESSABLE
    except orjson.JSONDecodeError:
        enforced = False
    return Probed(clock() - started, enforced if reply.text.strip() else None)


async def ask(endpoint: Endpoint, model_name: str, question: str) -> dict[str, object]:
    """What an application's reply is read as."""
    request = Request(Preamble(), [{"role": "user", "content": question}])
    clock = asyncio.get_running_loop().time
    async with connect(endpoint) as client:
        started = clock()
        reply, _ = await _in_time(client.complete(Model(model_name), request))
    if not reply.text.strip():
        raise ProviderError(Kind.REFUSED, "Its answer is empty.")
    text, sureness = confidence.read(reply.text, was_asked=False)
    return {"seconds": clock() - started, "text": text[:2000], "confidence": sureness}


async def _in_time[T](call: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(call, PROBE_SECONDS)
    except TimeoutError:
        raise ProviderError(Kind.TIMEOUT, f"No reply within {PROBE_SECONDS} s.") from None
