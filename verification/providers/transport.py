"""Carries the SDKs' requests over aiohttp, which is faster and lets us vet each address."""

import re
import socket
from base64 import b64encode
from functools import cached_property, lru_cache
from typing import Any

import aiohttp
import httpx2

from verification.providers.addresses import refusal
from verification.providers.endpoints import Endpoint
from verification.providers.network import ConfigurationError, get_ssl_context, select_proxy

MAX_REPLY_BYTES = 32 * 2**20
CONNECT_SECONDS = 15

# The SDKs add headers from the operator's environment, which are not for other people's servers.
_HARMLESS_HEADERS = {"accept", "content-type", "user-agent", "anthropic-version"}
_USEFUL_HEADER = re.compile(b"retry|ratelimit|content-type", re.IGNORECASE)
# Errors that occur before any of the request is sent.
_CONNECT_ERRORS = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
    ConfigurationError,
)


class ReplyTooLargeError(httpx2.ReadError):
    pass


class Transport(httpx2.AsyncClient):
    """Follows no redirect and keeps no cookie. Callers set the time limit of a whole call.

    It replaces the two methods that the SDKs call, since httpx2's own spend more time on
    redirects, cookies and merging headers than the rest of a call takes.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self.endpoint = endpoint
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=self._open_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
        )
        self._prepared = lru_cache(maxsize=16)(self._prepare)

    @cached_property
    def _network_options(self) -> dict[str, Any]:
        proxy = select_proxy(self.endpoint)
        uses_tls = any(
            url.lower().startswith("https") for url in (self.endpoint.base_url, proxy or "")
        )
        return {"proxy": proxy, "ssl": get_ssl_context() if uses_tls else True}

    def _open_socket(self, info: Any) -> socket.socket:
        # Checked as the socket opens, so a name cannot pass a check and then resolve elsewhere.
        family, kind, protocol, _, address = info
        if reason := refusal(address[0], self.endpoint.allows_private):
            raise ConfigurationError(reason)
        return socket.socket(family, kind, protocol)

    def _prepare(
        self, url: str, offered: tuple[tuple[str, str], ...]
    ) -> tuple[httpx2.URL, dict[str, str]]:
        endpoint, key = self.endpoint, self.endpoint.key
        headers = {"authorization": f"Bearer {key}"} if key else {}
        if key and endpoint.layout and endpoint.layout.key_header:
            headers = {endpoint.layout.key_header.lower(): key}
        if key and endpoint.preset.api == "anthropic":
            headers["x-api-key"] = key  # for gateways that predate Bearer
        for name, value in offered:
            if name.lower() in _HARMLESS_HEADERS or (
                endpoint.from_environment and not name.lower().startswith("x-stainless")
            ):
                headers[name.lower()] = value
        address = httpx2.URL(url)
        if address.userinfo:  # As in the SDKs, credentials in the base URL replace the key.
            credentials = f"{address.username}:{address.password}".encode()
            headers["authorization"] = f"Basic {b64encode(credentials).decode()}"
        return address.copy_with(userinfo=b""), headers

    def build_request(self, method: str, url: Any, **parts: Any) -> httpx2.Request:
        offered = parts["headers"]
        address, headers = self._prepared(
            str(url), tuple(offered if isinstance(offered, list) else offered.items())
        )
        if parts.get("params"):
            address = address.copy_merge_params(parts["params"])
        request = httpx2.Request(
            method, address, stream=httpx2.ByteStream(parts.get("content") or b"")
        )
        request.extensions = {"headers": headers}
        return request

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        try:
            async with self.session.request(
                request.method,
                str(request.url),
                data=request.read() or None,
                headers=request.extensions["headers"],
                allow_redirects=False,
                **self._network_options,
            ) as response:
                body = bytearray()
                while chunk := await response.content.readany():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise ReplyTooLargeError(f"The reply is over {MAX_REPLY_BYTES >> 20} MB.")
        except _CONNECT_ERRORS as error:
            raise httpx2.ConnectError(str(error) or type(error).__name__) from error
        except aiohttp.ClientError as error:
            raise httpx2.ReadError(str(error) or type(error).__name__) from error
        headers = [header for header in response.raw_headers if _USEFUL_HEADER.search(header[0])]
        return httpx2.Response(
            response.status, headers=headers, content=bytes(body), request=request
        )

    async def aclose(self) -> None:
        await self.session.close()
