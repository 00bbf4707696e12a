"""Anthropic's Messages API."""

from functools import partial
from typing import Any, TypeGuard

import anthropic

from verification.judging.requests import Json, Reply, Request, Usage
from verification.providers import anthropic_schemas as schemas
from verification.providers.client import Client, Model, get_token_count
from verification.providers.finish_reasons import classify_finish_reason

# The API requires a limit. Older models refuse the generous one.
GENEROUS_OUTPUT_TOKENS = 16_384
MODEST_OUTPUT_TOKENS = 4096
# Providers cache no shorter prefix than about 1,000 tokens.
CACHEABLE_CHARACTERS = 4000


class AnthropicClient(Client):
    sdk = anthropic
    models_path = "/v1/models?limit=1000"
    chat_path = "/v1/messages"

    def _open(self, **options: Any) -> anthropic.AsyncAnthropic:
        return anthropic.AsyncAnthropic(open_telemetry=False, **options)

    def get_output_limit(self, model: Model, adapted: frozenset[str]) -> int:
        default = MODEST_OUTPUT_TOKENS if "output_limit" in adapted else GENEROUS_OUTPUT_TOKENS
        return model.settings.max_tokens or default

    def _body(
        self, model: Model, request: Request, adapted: frozenset[str], output_limit: int | None
    ) -> Json:
        system, settings = request.preamble.system, model.settings
        schema = None if "schema" in adapted else request.preamble.schema
        if _makes_nulls_optional(schema):
            system = f"{system}\n\n{schemas.OMIT_NULL_INSTRUCTION}"
        body: Json = {"model": model.name, "max_tokens": output_limit}
        if len(system) >= CACHEABLE_CHARACTERS:
            cached = {"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}
            body["system"] = [cached]
        elif system:
            body["system"] = system
        body["messages"] = request.messages
        output: Json = {}
        if schema and (fitted := schemas.fit_schema(schema)):
            output["format"] = {"type": "json_schema", "schema": fitted}
        if settings.effort and "effort" not in adapted:
            output["effort"] = settings.effort
        if output:
            body["output_config"] = output
        if settings.temperature is not None and "temperature" not in adapted:
            body["temperature"] = settings.temperature
        return body

    def _reply(self, body: Json, request: Request) -> Reply:
        ending = classify_finish_reason(body.get("stop_reason"))
        text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        if _makes_nulls_optional(request.preamble.schema):
            text = schemas.restore_nulls(text, request.preamble.schema)
        details = body.get("stop_details") or {}
        category = f"Category: {details['category']}." if details.get("category") else ""
        detail = f"{category} {details.get('explanation') or ''}".strip()
        return Reply(text, self._read_usage(body), ending, detail)

    def _read_usage(self, body: object) -> Usage:
        count = partial(get_token_count, body, "usage")
        cached, written = count("cache_read_input_tokens"), count("cache_creation_input_tokens")
        # Here, unlike at OpenAI, cached tokens come on top of the input.
        total_input = count("input_tokens") + cached + written
        return Usage(total_input, count("output_tokens"), cached, written)


def _makes_nulls_optional(schema: Json | None) -> TypeGuard[Json]:
    return schema is not None and schemas.fit_schema(schema) not in (None, schema)
