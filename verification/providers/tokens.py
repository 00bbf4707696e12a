"""Bounds on a prompt's token count that hold without knowing the model's tokenizer."""

import orjson
import regex

from verification.judging.requests import Request, Usage

# For chat templates, and the instructions that a provider adds for a reply schema.
REQUEST_OVERHEAD_TOKENS = 512
MESSAGE_OVERHEAD_TOKENS = 16
# No context is shorter. A lower count comes from a prompt cache or is a placeholder.
MIN_CONTEXT_TOKENS = 500
# Twice the length of a token in text that tokenizes well.
MAX_CHARACTERS_PER_TOKEN = 12

# Tokenizers split at these boundaries. Runs of whitespace and punctuation can be one token.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{L}\p{M}]{1,10}|\d{1,3}")


def compute_max_input_tokens(request: Request) -> int:
    """Return an upper bound for any language: a token covers at least one UTF-8 byte."""
    content = orjson.dumps([request.preamble.system, request.preamble.schema, request.messages])
    return len(content) + REQUEST_OVERHEAD_TOKENS + MESSAGE_OVERHEAD_TOKENS * len(request.messages)


def is_prompt_truncated(request: Request, usage: Usage) -> bool:
    """Return whether `usage.input` is too low for the model to have read all of `request`."""
    if usage.input < MIN_CONTEXT_TOKENS or request.embeds:
        return False
    if _is_context_length(usage.input):
        return usage.input < 0.8 * _count_words(request.as_text())
    # A server may leave a cached prefix out of its count, so only the last message is compared.
    text = request.messages[-1]["content"]
    return usage.input * MAX_CHARACTERS_PER_TOKEN < len(text) and (
        usage.input < 0.5 * _count_words(text)
    )


def _is_context_length(token_count: int) -> bool:
    """Servers truncate to their context length or half of it, give or take special tokens."""
    return any((token_count + 4) % step <= 8 for step in (512, 1000))


def _count_words(text: str) -> int:
    return len(_WORD.findall(text))
