"""Turns the operator's environment variables into Django's settings. docs/team.md lists them."""

import os
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import dj_database_url

from studio.errors import InputError

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def database(url: str) -> Any:
    try:
        return dj_database_url.parse(url, conn_health_checks=True)
    except ValueError:
        raise InputError(
            "STUDIO_DATABASE_URL must be like postgres://user:password@host/name. In a password, "
            "write / as %2F, # as %23 and ? as %3F."
        ) from None


def hosts(name: str) -> set[tuple[str | None, int | None]]:
    """Each host with its port, if it has one. It may be written as an address."""
    try:
        listed = [urlsplit(word if "://" in word else f"//{word}") for word in words(name)]
        if not any("*" in p.netloc or (p.path and not p.scheme) or not p.hostname for p in listed):
            return {(parts.hostname, parts.port) for parts in listed}
    except ValueError:
        pass
    raise InputError(f"{name} takes hosts such as gpu.lab, 10.0.0.5:8000 or [fd00::1], not ranges.")


def url(name: str, *schemes: str) -> SplitResult | None:
    if not text(name):
        return None
    try:
        parts = urlsplit(text(name).rstrip("/"))
        if parts.scheme in schemes and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError(f"{name} must be an address that starts with {':// or '.join(schemes)}://.")


def site() -> SplitResult | None:
    address = url("STUDIO_URL", "https", "http")
    if address and (address.path or address.query):
        raise InputError("STUDIO_URL must have no path: the site needs a host name of its own.")
    return address


def mail() -> dict[str, Any]:
    if not (server := url("STUDIO_MAIL_URL", "smtp", "smtps")):
        return {"MAILERS": {}}
    if not text("STUDIO_MAIL_FROM"):
        raise InputError("With STUDIO_MAIL_URL, set STUDIO_MAIL_FROM to the sender's address.")
    use_ssl = server.scheme == "smtps"
    options = {
        "host": server.hostname,
        "port": server.port or (465 if use_ssl else 587),
        "username": unquote(server.username or ""),
        "password": unquote(server.password or ""),
        "use_ssl": use_ssl,
        "use_tls": not use_ssl and server.hostname not in LOOPBACK,
        "timeout": 10,
    }
    return {
        "MAILERS": {"default": {"OPTIONS": options}},
        "DEFAULT_FROM_EMAIL": text("STUDIO_MAIL_FROM"),
    }


def single_sign_on() -> dict[str, Any]:
    if not (issuer := url("STUDIO_OIDC_ISSUER", "https", "http")):
        return {"STUDIO_SSO_NAME": ""}
    # TLS is what shows that a token is the provider's.
    if issuer.scheme == "http" and issuer.hostname not in LOOPBACK:
        raise InputError("STUDIO_OIDC_ISSUER must start with https://.")
    if not text("STUDIO_OIDC_CLIENT_ID"):
        raise InputError("With STUDIO_OIDC_ISSUER, set STUDIO_OIDC_CLIENT_ID too.")
    name = text("STUDIO_OIDC_NAME", "single sign-on")
    app = {
        "provider_id": "oidc",
        "name": name,
        "client_id": text("STUDIO_OIDC_CLIENT_ID"),
        "secret": text("STUDIO_OIDC_CLIENT_SECRET"),
        "settings": {
            "server_url": issuer.geturl(),
            "oauth_pkce_enabled": True,
            "verified_email": words("STUDIO_OIDC_VERIFIED_DOMAINS"),
        },
    }
    provider = {"provider_class": "studio.project.sso.Provider", "APPS": [app]}
    return {"STUDIO_SSO_NAME": name, "SOCIALACCOUNT_PROVIDERS": {"openid_connect": provider}}
