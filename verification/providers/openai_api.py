"""OpenAI's Chat Completions and embeddings, which compatible servers speak too."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import openai
import orjson

from verification.judging.requests import Json, Reply, Request, Usage
from verification.judging.similarity import cosine
from verification.providers.client import Client, Model, get_token_count
from verification.providers.finish_reasons import classify_finish_reason


class OpenAIClient(Client):
    sdk = openai
    models_path = "/models"
    chat_path = "/chat/completions"

    def _open(self, **options: Any) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(**options)

    def _body(
        self, model: Model, request: Request, adapted: frozenset[str], output_limit: int | None
    ) -> Json:
        preamble, settings = request.preamble, model.settings
        system = [{"role": "system", "content": preamble.system}] if preamble.system else []
        body: Json = {"model": model.name, "messages": system + request.messages}
        if preamble.schema and "schema" not in adapted:
            schema = {"name": "judgement", "strict": True, "schema": preamble.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if settings.temperature is not None and "temperature" not in adapted:
            body["temperature"] = settings.temperature
        if settings.effort and "effort" not in adapted:
            body["reasoning_effort"] = settings.effort
        if output_limit:
            older = (self.endpoint.preset.output_limit == "max_tokens") != (
                "output_limit" in adapted
            )
            body["max_tokens" if older else "max_completion_tokens"] = output_limit
        return body

    def _reply(self, body: Json, request: Request) -> Reply:
        choice, usage = body["choices"][0], self._read_usage(body)
        if choice.get("error"):
            raise self._fault(200, {"error": choice["error"], "usage": body.get("usage")}, {})
        ending = classify_finish_reason(choice.get("finish_reason"))
        # Gemini omits the message when it blocks a reply or spends the limit on reasoning.
        message = choice["message"] if ending == "complete" else choice.get("message") or {}
        # A refusal in words is the model's answer.
        content = message.get("content") or message.get("refusal") or ""
        if not isinstance(content, str):
            parts = (part for part in content if not part.get("thought"))
            content = "".join(part["text"] for part in parts if part["type"] == "text")
        detail = f"Finish reason: {choice['finish_reason']}." if ending == "blocked" else ""
        return Reply(content, usage, ending, detail)

    def _read_usage(self, body: object) -> Usage:
        count = partial(get_token_count, body, "usage")
        prompt = count("prompt_tokens") or count("input_tokens")
        completion = count("completion_tokens") or count("output_tokens")
        cached = (
            count("prompt_tokens_details", "cached_tokens")
            or count("prompt_cache_hit_tokens")
            or count("cache_read_input_tokens")
        )
        written = count("prompt_tokens_details", "cache_write_tokens")
        if cached > prompt:  # This server counts cached tokens on top of the prompt.
            prompt += cached
        # Gemini and xAI bill reasoning as output, but leave it out of completion_tokens.
        reasoning = count("completion_tokens_details", "reasoning_tokens")
        if reasoning > completion:
            completion += reasoning
        return Usage(prompt, max(completion, count("total_tokens") - prompt), cached, written)

    async def embed(self, model: Model, request: Request) -> tuple[Reply, Mapping[str, str]]:
        texts = [message["content"] for message in request.messages]
        body, headers = await self._send("/embeddings", {"model": model.name, "input": texts})
        try:
            entries = sorted(body["data"], key=lambda entry: entry.get("index", 0))
            vectors = [entries[n]["embedding"] for n in range(len(texts))]
            similarities = list(map(cosine, vectors[::2], vectors[1::2]))
            return Reply(orjson.dumps(similarities).decode(), self._read_usage(body)), headers
        except LookupError, TypeError, AttributeError, ValueError, ZeroDivisionError:
            raise self._fault(200, "The reply holds no usable embeddings.", headers) from None
