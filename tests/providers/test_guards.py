"""Guards are tried on the address rule itself and on the tests' own loopback server."""

import pytest

from studio.project import environment
from tests.builders import connect, outcomes, sums, verify
from tests.provider import KEY, Fails
from verification.judging.requests import Usage
from verification.providers import faults, network, transport
from verification.providers.addresses import refusal
from verification.providers.endpoints import PRESETS, Endpoint


@pytest.mark.parametrize(
    ("host", "for_members", "for_the_operator"),
    [
        *[(host, True, True) for host in ("8.8.8.8", "2606:4700::1111")],
        *[
            (host, False, True)
            for host in (
                "127.0.0.1",
                "::1",
                "10.0.0.5",
                "192.168.1.1",
                "::ffff:127.0.0.1",
                "fc00::1",
                "fec0::1",
                "0.0.0.0",
                "100.64.0.1",
            )
        ],
        *[
            (host, False, False)
            for host in (
                "169.254.1.1",
                "::ffff:169.254.1.1",
                "fe80::1",
                "224.0.0.1",
                "64:ff9b::a00:1",
                "2002:a00:1::",
                "64:ff9b:1::a00:1",
                "fe80::1%1",
                "168.63.129.16",
            )
        ],
    ],
)
def test_the_address_rule(host, for_members, for_the_operator):
    assert (refusal(host, False) is None, refusal(host, True) is None) == (
        for_members,
        for_the_operator,
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_members_connection_does_not_reach_this_machine(workspace, provider, host):
    connection = connect(
        workspace, provider, allows_private=False, base_url=provider.url.replace("127.0.0.1", host)
    )
    run = verify(sums(workspace), connection)
    assert (run.status, provider.requests) == ("paused", [])
    assert "private address" in run.reason


@pytest.mark.parametrize(
    ("listed", "reached"),
    [
        ("gpu.lab, LOCALHOST", True),
        ("http://localhost:PORT/v1", True),
        ("localhost:1", False),
        ("127.0.0.1 host [::1]", False),
    ],
)
def test_the_operator_can_allow_a_host(workspace, provider, settings, monkeypatch, listed, reached):
    monkeypatch.setenv("HOSTS", listed.replace("PORT", provider.root.split(":")[-1]))
    settings.STUDIO_PRIVATE_HOSTS = environment.hosts("HOSTS")
    address = provider.url.replace("127.0.0.1", "localhost")
    connection = connect(workspace, provider, allows_private=False, base_url=address)
    run = verify(sums(workspace), connection)
    assert (run.status, bool(provider.requests)) == ("finished" if reached else "paused", reached)


@pytest.mark.parametrize(
    ("host", "allows_private", "by_proxy"),
    [("gpu.lab", True, True), ("gpu.lab", False, False), ("169.254.1.1", True, False)],
)
def test_a_proxy_is_no_way_around_the_rule(monkeypatch, host, allows_private, by_proxy):
    monkeypatch.setenv("http_proxy", "http://proxy.example")
    monkeypatch.setenv("no_proxy", "")
    endpoint = Endpoint(PRESETS["vllm"], f"http://{host}/v1", "", allows_private)
    assert bool(network.select_proxy(endpoint)) == by_proxy


def test_a_redirect_is_not_followed(workspace, provider, either_connection):
    provider.answer = Fails(307, headers={"location": f"{provider.root}/elsewhere"})
    assert "redirects" in verify(sums(workspace), either_connection).reason
    assert (len(provider.requests), provider.other_requests) == (1, [])


@pytest.mark.parametrize("key", [KEY, ""])
def test_the_environments_secrets_go_to_no_saved_connection(
    workspace, provider, either_connection, monkeypatch, key
):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
    ):
        monkeypatch.setenv(name, "operator-secret")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer operator-secret\nX-Team: operator-secret")
    either_connection.set_key(key)
    either_connection.save()
    assert outcomes(verify(sums(workspace), either_connection)) == [("passed", "")]
    assert "operator-secret" not in str([asked.headers for asked in provider.requests])


def test_a_huge_reply_is_not_read_to_the_end(workspace, provider, connection, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1000)
    provider.answer = "x" * 100_000
    assert outcomes(verify(sums(workspace), connection)) == [("unscored", "provider_error")]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "150"}, 0.15),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_in_each_form(headers, seconds):
    assert faults.from_reply(429, {}, headers).retry_after == seconds


def test_a_limit_counts_as_used_up_when_another_call_would_not_fit():
    headers = {"x-ratelimit-remaining-tokens": "500", "x-ratelimit-reset-tokens": "1m30s"}
    assert [faults.exhausted_for(headers, Usage(n, 100)) for n in (300, 500)] == [0, 90]
    of_output = {name.replace("tokens", "output-tokens"): value for name, value in headers.items()}
    assert [faults.exhausted_for(of_output, Usage(9000, n)) for n in (400, 600)] == [0, 90]
