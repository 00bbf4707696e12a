"""Selects the proxy and the trusted certificates from the environment, as the SDKs do."""

import os
import ssl
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx2

from verification.providers.addresses import refusal
from verification.providers.endpoints import Endpoint


class ConfigurationError(OSError):
    """No request can be sent until the operator changes a setting."""


def select_proxy(endpoint: Endpoint) -> str | None:
    """Return the proxy URL. Only the operator's connections use one: it hides the real address."""
    url = httpx2.URL(endpoint.base_url)
    with suppress(ValueError):  # The host is a name, which only the proxy resolves.
        if refusal(url.host, allows_private=True):
            return None  # The address is then refused when its socket opens.
    if not endpoint.allows_private or url.host in ("localhost", "127.0.0.1", "::1"):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    no_proxy_entries = proxies.get("no", "").lower().split(",")
    if not proxy or any(_matches_no_proxy_entry(url, entry.strip()) for entry in no_proxy_entries):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not _is_http_url(proxy):
        raise ConfigurationError(
            f"The proxy in {url.scheme.upper()}_PROXY or ALL_PROXY must be a valid http:// or "
            f"https:// URL, with a percent-encoded password. Correct it, or add {url.host} to "
            "NO_PROXY."
        )
    return proxy


def get_ssl_context() -> ssl.SSLContext:
    """Return a context that trusts SSL_CERT_FILE, SSL_CERT_DIR, or else the system's store."""
    try:
        return _load_ssl_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    except OSError as error:
        raise ConfigurationError(
            f"The certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be loaded: {error}"
        ) from None


@lru_cache(maxsize=1)
def _load_ssl_context(*_cache_key: str | None) -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _matches_no_proxy_entry(url: httpx2.URL, entry: str) -> bool:
    """Unlike `urllib.request.proxy_bypass`, accept CIDR ranges, schemes and `*.domain`."""
    entry = entry.removeprefix(f"{url.scheme}://").removeprefix("all://").removesuffix("/")
    with suppress(ValueError):  # `entry` or `url.host` is not an IP address.
        return ip_address(url.host) in ip_network(entry, strict=False)
    port = url.port or (443 if url.scheme == "https" else 80)
    domain = entry.removesuffix(f":{port}").strip("[]")
    if domain.startswith((".", "*.")):
        return url.host.endswith(domain.removeprefix("*"))
    return domain in ("*", url.host) or (bool(domain) and url.host.endswith(f".{domain}"))


def _is_http_url(text: str) -> bool:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return False
    # An unescaped "/", "?" or "#" in the password would make a part of it the host.
    has_misplaced_password = b"@" in url.raw_path or "@" in url.fragment
    return url.scheme in ("http", "https") and bool(url.host) and not has_misplaced_password
