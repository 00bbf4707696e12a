"""Proxies, certificates and their credentials. The mock provider is also the proxy."""

import asyncio
import base64
import importlib
import socketserver
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.apps import apps

from tests.builders import connect, outcomes, results, sums, verify
from tests.provider import Fails
from verification.models import Response, Result, Run
from verification.providers import probe
from verification.providers.endpoints import PRESETS, Endpoint
from verification.providers.faults import ProviderError
from verification.providers.network import select_proxy

PASSWORD = "s3cr@t/w0rd"
ENCODED_PASSWORD = quote(PASSWORD, safe="")
BASIC_TOKEN = base64.b64encode(f"ada:{PASSWORD}".encode()).decode()


@pytest.fixture(autouse=True)
def _clear_environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407, f"Denied: {self.headers['Proxy-Authorization']}")

    def do_GET(self):
        self.send_response(200)
        self.send_header("content-length", len(body := b'{"data": [{"id": "m"}]}'))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serve_on_loopback(ssl_context=None):
    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        if ssl_context:
            server.socket = ssl_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def assert_no_credentials_are_stored():
    stored = str([list(model.objects.values()) for model in (Run, Response, Result)])
    assert not [secret for secret in ("s3cr", "w0rd", BASIC_TOKEN[:12]) if secret in stored]


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_proxy_without_a_scheme_is_used(workspace, provider, monkeypatch, variable):
    monkeypatch.setenv(variable, provider.root.removeprefix("http://"))
    connection = connect(workspace, provider, base_url="http://models.invalid/v1")
    assert outcomes(verify(sums(workspace), connection)) == [("passed", "")]


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_proxied"),
    [
        ("", "gpu.invalid", True),
        ("*", "gpu.invalid", False),
        ("other.invalid, *", "gpu.invalid", False),
        ("GPU.invalid", "gpu.invalid:8000", False),
        ("gpu.invalid", "a.gpu.invalid", False),
        ("gpu.invalid", "egpu.invalid", True),
        ("gpu.invalid:8000", "gpu.invalid:8000", False),
        ("gpu.invalid:9000", "gpu.invalid:8000", True),
        ("gpu.invalid:80", "gpu.invalid", False),
        (".invalid", "gpu.invalid", False),
        ("*.invalid", "gpu.invalid", False),
        (".gpu.invalid", "gpu.invalid", True),
        ("http://gpu.invalid", "gpu.invalid", False),
        ("https://gpu.invalid", "gpu.invalid", True),
        ("192.0.2.0/24", "192.0.2.7:8000", False),
        ("192.0.2.0/30", "192.0.2.7", True),
        ("192.0.2.7:8000", "192.0.2.7:8000", False),
        ("2001:db8::/32", "[2001:db8::7]:8000", False),
        ("[2001:db8::7]:8000", "[2001:db8::7]:8000", False),
        ("[,:,/", "gpu.invalid", True),
    ],
)
def test_no_proxy_matches_hosts_ports_and_networks(monkeypatch, no_proxy, host, is_proxied):
    monkeypatch.setenv("ALL_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    endpoint = Endpoint(PRESETS["vllm"], f"http://{host}/v1", "", allows_private=True)
    assert select_proxy(endpoint) == ("http://proxy.invalid:3128" if is_proxied else None)


def test_proxy_of_the_scheme_overrides_all_proxy(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "all.invalid")
    monkeypatch.setenv("HTTPS_PROXY", "https.invalid")
    urls = ["http://gpu.invalid", "https://gpu.invalid"]
    proxies = [select_proxy(Endpoint(PRESETS["vllm"], url, "", True)) for url in urls]
    assert proxies == ["http://all.invalid", "http://https.invalid"]


@pytest.mark.parametrize("userinfo", [f"socks5://ada:{ENCODED_PASSWORD}", f"http://ada:{PASSWORD}"])
def test_unusable_proxy_url_pauses_the_run(workspace, provider, monkeypatch, userinfo):
    monkeypatch.setenv("ALL_PROXY", f"{userinfo}@{provider.root.removeprefix('http://')}")
    run = verify(sums(workspace), connect(workspace, provider, base_url="http://models.invalid/v1"))
    assert (run.status, "ALL_PROXY" in run.reason) == ("paused", True)
    assert_no_credentials_are_stored()


def test_proxy_that_refuses_a_tunnel_leaves_no_password(workspace, provider, monkeypatch):
    with serve_on_loopback() as port:
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:{ENCODED_PASSWORD}@127.0.0.1:{port}")
        connection = connect(workspace, provider, base_url="https://models.invalid/v1")
        [result] = results(verify(sums(workspace), connection))
    assert "407" in result.detail
    assert_no_credentials_are_stored()


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "OPENAI_BASE_URL"])
def test_echoed_credentials_are_redacted(workspace, provider, connection, monkeypatch, variable):
    monkeypatch.setenv(variable, provider.url.replace("//", f"//ada:{ENCODED_PASSWORD}@"))
    provider.answer = Fails(400, f"Echo: {PASSWORD} {ENCODED_PASSWORD} Basic {BASIC_TOKEN}")
    [result] = results(verify(sums(workspace), connection))
    assert "Echo" in result.detail
    assert_no_credentials_are_stored()


def test_credentials_in_the_base_url_are_sent_as_basic_authorization(provider):
    url = provider.url.replace("//", f"//ada:{ENCODED_PASSWORD}@")
    asyncio.run(probe.probe(Endpoint(PRESETS["openai"], url, "key", True, True), "m"))
    assert provider.requests[0].headers["authorization"] == f"Basic {BASIC_TOKEN}"


def test_migration_redacts_passwords_that_the_release_stored(workspace, provider, connection):
    provider.answer = Fails(500)
    verify(sums(workspace), connection)
    error = f"The connection failed: 407, url='http://ada:{ENCODED_PASSWORD}@proxy.invalid'"
    Response.objects.update(detail=error)
    Result.objects.update(detail=error, flags=" trait_fault ", traits=[{"why": error}])
    Run.objects.update(reason=error)
    migration = importlib.import_module("verification.migrations.0005_redact_url_credentials")
    migration.redact_stored_errors(apps, None)
    assert_no_credentials_are_stored()
    assert "proxy.invalid" in Result.objects.get().detail


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(private + certificate.public_bytes(pem))


def test_certificate_is_trusted_only_when_ssl_cert_file_has_it(tmp_path, monkeypatch):
    write_certificate(path := tmp_path / "localhost.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with serve_on_loopback(context) as port:
        endpoint = Endpoint(PRESETS["vllm"], f"https://localhost:{port}/v1", "", True)
        with pytest.raises(ProviderError, match="connection failed"):
            asyncio.run(probe.model_names(endpoint))
        monkeypatch.setenv("SSL_CERT_FILE", str(path))
        assert asyncio.run(probe.model_names(endpoint)) == ["m"]
