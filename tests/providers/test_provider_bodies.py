"""Error, usage and finish bodies in each preset's form, as its SDK, docs or bug reports show it."""

import asyncio

import pytest

from tests.builders import outcomes, results, sums, table, verify
from tests.provider import KEY, Fails, Says, add, read_final_answer
from verification.judging.requests import Preamble, Request, Usage
from verification.providers.client import Model, connect
from verification.providers.endpoints import APPLICATION, PRESETS, Endpoint
from verification.providers.faults import Kind, ProviderError
from verification.providers.prices import Price
from verification.providers.tokens import is_prompt_truncated


def build_error(status, message, **fields):
    return Fails(status, {"error": {"message": message, **fields}})


def build_gemini_error(quota_id):
    details = [
        {"@type": "google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]},
        {"@type": "google.rpc.RetryInfo", "retryDelay": "37s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return Fails(429, [{"error": {"code": 429, "message": message, "details": details}}])


def build_completion(finish_reason="stop", content="Nine eights are", **usage):
    """Return a body that both APIs can read."""
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    body = {"choices": [choice], "content": blocks, "stop_reason": finish_reason, "usage": usage}
    return Fails(200, body)


def call_preset(provider, preset_name, reply):
    async def get_reply():
        preset = PRESETS[preset_name]
        url = provider.root if preset.api == "anthropic" else provider.url
        async with connect(Endpoint(preset, url, KEY, allows_private=True)) as client:
            request = Request(Preamble(), [{"role": "user", "content": "Hello."}])
            return (await client.complete(Model("m"), request))[0]

    provider.answer = reply
    return asyncio.run(get_reply())


TOO_LARGE = "Request too large for m on tokens per min (TPM): Limit 30000, Requested 36278."
IN_FLIGHT = {"limit_source": "openrouter_in_flight_budget"}
UPSTREAM = {"raw": "m is temporarily rate-limited upstream.", "provider_name": "Other"}
# The preset, its reply, the kind of error, a part of the message, and the seconds to wait.
ERRORS = [
    ("openai", build_error(429, "Quota.", code="insufficient_quota"), Kind.FATAL, "used up", None),
    ("openai", build_error(429, TOO_LARGE, type="tokens"), Kind.TOO_LARGE, "Limit 30000", None),
    ("openai", build_error(429, "Please try again in 1m2.5s."), Kind.RATE_LIMITED, "429", 62.5),
    ("openai", build_error(401, "No.", code="invalid_api_key"), Kind.FATAL, "key", None),
    ("openai", Fails(400, {}, {"x-should-retry": "true"}), Kind.TRANSIENT, "400", None),
    ("anthropic", build_error(529, "Overloaded"), Kind.OVERLOADED, "Overloaded", None),
    ("anthropic", build_error(402, "Pay.", type="billing_error"), Kind.FATAL, "credit", None),
    ("anthropic", build_error(400, "prompt is too long"), Kind.REFUSED, "too long", None),
    ("azure", build_error(429, "Please retry after 6 seconds."), Kind.RATE_LIMITED, "429", 6),
    ("azure", build_error(404, "None.", code="DeploymentNotFound"), Kind.FATAL, "unknown", None),
    ("azure", build_error(400, "Filtered.", code="content_filter"), Kind.BLOCKED, "Filt", None),
    ("gemini", build_gemini_error("GenerateRequestsPerMinute"), Kind.RATE_LIMITED, "quota", 37),
    ("gemini", build_gemini_error("GenerateRequestsPerDayPerProject"), Kind.FATAL, "daily", 37),
    ("gemini", build_error(400, "API key not valid."), Kind.FATAL, "key was refused", None),
    ("openrouter", build_error(402, "Full.", metadata=IN_FLIGHT), Kind.RATE_LIMITED, "Full", None),
    ("openrouter", build_error(402, "Insufficient credits"), Kind.FATAL, "credit", None),
    (
        "openrouter",
        build_error(
            403, "Budget limit exceeded", metadata={"limit_source": "openrouter_key_limit"}
        ),
        *(Kind.FATAL, "used up", None),
    ),
    (
        "openrouter",
        build_error(200, "Provider returned error", code=429, metadata=UPSTREAM),
        *(Kind.RATE_LIMITED_UPSTREAM, "rate-limited upstream", None),
    ),
    (
        "openrouter",
        Fails(200, {"choices": [{"error": {"code": 502, "message": "Disconnected."}}]}),
        *(Kind.TRANSIENT, "Disconnected", None),
    ),
    ("ollama", build_error(404, "model 'm' not found"), Kind.DENIED, "not found", None),
    ("vllm", Fails(400, {"message": "maximum context length is 8192"}), Kind.REFUSED, "8192", None),
    ("llamacpp", build_error(503, "Loading model"), Kind.OVERLOADED, "Loading", None),
    ("openai_compatible", build_error(422, "No.", type="budget_exceeded"), Kind.FATAL, "No", None),
    ("anthropic_compatible", Fails(407, "Sign in"), Kind.FATAL, "proxy", None),
]
COUNTS = {"prompt_tokens": 100, "completion_tokens": 20}
CACHED = {"prompt_tokens_details": {"cached_tokens": 80}}
REASONING = {"completion_tokens_details": {"reasoning_tokens": 15}}
ANTHROPIC_CACHED = {"cache_read_input_tokens": 80, "cache_creation_input_tokens": 15}
USAGES = [
    ("openai", COUNTS | CACHED | REASONING | {"total_tokens": 120}, Usage(100, 20, 80)),
    (
        "anthropic",
        {"input_tokens": 5, "output_tokens": 20} | ANTHROPIC_CACHED,
        Usage(100, 20, 80, 15),
    ),
    ("gemini", COUNTS | {"total_tokens": 2120}, Usage(100, 2020)),
    ("vllm", COUNTS | {"prompt_tokens_details": None}, Usage(100, 20)),
    ("openai_compatible", COUNTS | {"prompt_cache_hit_tokens": 80}, Usage(100, 20, 80)),
    ("openai_compatible", COUNTS | CACHED | {"prompt_tokens": 20}, Usage(100, 20, 80)),
    ("openai_compatible", COUNTS | REASONING | {"completion_tokens": 5}, Usage(100, 20)),
    ("openai_compatible", {"prompt_tokens": -1, "completion_tokens": "many"}, Usage()),
]


def test_every_preset_has_an_error_body():
    assert {row[0] for row in ERRORS} == PRESETS.keys() - {APPLICATION.api}


@pytest.mark.parametrize(("preset", "reply", "kind", "message", "retry_after"), ERRORS)
def test_error_is_classified(provider, preset, reply, kind, message, retry_after):
    with pytest.raises(ProviderError, match=message) as raised:
        call_preset(provider, preset, reply)
    assert (raised.value.kind, raised.value.retry_after) == (kind, retry_after)


@pytest.mark.parametrize(("preset", "usage", "expected"), USAGES)
def test_usage_is_read(provider, preset, usage, expected):
    assert call_preset(provider, preset, build_completion(**usage)).usage == expected


@pytest.mark.parametrize("preset", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("finish_reason", "ending"),
    [
        *[(reason, "complete") for reason in ("stop", "end_turn", "eos", "STOP", None)],
        *[(reason, "cut_off") for reason in ("MAX_TOKENS", "model_context_window_exceeded")],
        *[(reason, "blocked") for reason in ("sensitive", "content_filter: RECITATION")],
    ],
)
def test_finish_reason_is_classified(provider, preset, finish_reason, ending):
    assert call_preset(provider, preset, build_completion(finish_reason)).ending == ending


@pytest.mark.parametrize("finish_reason", ["network_error", "abort", "never_seen_before"])
def test_unknown_finish_reason_is_retried_then_unscored(
    workspace, provider, either_connection, finish_reason
):
    provider.answer = build_completion(finish_reason)
    [result] = results(verify(sums(workspace), either_connection))
    assert (result.reason, len(provider.requests)) == ("provider_error", 6)
    assert finish_reason in result.detail


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (build_error(429, TOO_LARGE), "request_refused"),
        (Fails(500, {}, {"x-should-retry": "false"}), "provider_error"),
    ],
)
def test_permanent_error_is_tried_once(workspace, provider, connection, error, reason):
    provider.judge = error
    assert outcomes(verify(sums(workspace), connection)) == [("unscored", reason)]
    assert len(provider.judgements) == 1


def test_separate_reasoning_stays_out_of_the_text(provider):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Maybe 7."}]},
        {"type": "text", "text": "Maybe 8.", "thought": True},
        {"type": "text", "text": "9"},
    ]
    reply = build_completion(content=parts)
    reply.body["choices"][0]["message"] |= {"reasoning_content": "6?", "reasoning": "5?"}
    assert call_preset(provider, "openai_compatible", reply).text == "9"


def test_gemini_model_is_priced_under_its_listed_name():
    endpoint = Endpoint(PRESETS["gemini"], PRESETS["gemini"].base_url, "")
    listed, plain = (Price(name, endpoint) for name in ("models/gemini-2.5-pro", "gemini-2.5-pro"))
    assert listed.cost(Usage(1000, 1000)) == plain.cost(Usage(1000, 1000)) > 0


LONG_TEXT = "The ferry crosses the strait twice a day. " * 950


@pytest.mark.parametrize("role", ["answer", "judge"])
def test_truncated_prompt_is_unscored(workspace, provider, connection, role):
    script = add if role == "answer" else read_final_answer
    setattr(provider, role, lambda request: Says(script(request), tokens=(2050, 10, 0)))
    benchmark = table(workspace, f"question,answer\n{LONG_TEXT}What is 1 + 1?,2\n")
    [result] = results(verify(benchmark, connection))
    assert (result.outcome, result.reason) == ("unscored", "prompt_truncated")
    assert "context length" in result.detail


@pytest.mark.parametrize(
    ("system", "text", "usage", "expected"),
    [
        pytest.param("", LONG_TEXT[:19_000], Usage(2050), True, id="just over the context"),
        pytest.param(LONG_TEXT, "Why?", Usage(4096), True, id="long system prompt"),
        pytest.param("", "渡轮每天两次横渡海峡。" * 800, Usage(2050), True, id="Chinese"),
        pytest.param("", LONG_TEXT, Usage(1337), True, id="unusual context length"),
        pytest.param("", LONG_TEXT, Usage(8192), False, id="whole prompt"),
        pytest.param("", LONG_TEXT, Usage(1), False, id="cached prompt is not counted"),
        pytest.param(LONG_TEXT, LONG_TEXT[:3000], Usage(700), False, id="cached prefix"),
        pytest.param("", f"a{' ' * 60}{'-' * 60}\n" * 600, Usage(2050), False, id="long tokens"),
    ],
)
def test_truncation_is_told_from_caching_and_long_tokens(system, text, usage, expected):
    request = Request(Preamble(system), [{"role": "user", "content": text}])
    assert is_prompt_truncated(request, usage) == expected
