import asyncio
from dataclasses import asdict

from django.db.models import QuerySet
from django.utils import timezone

from studio.actions import activity
from studio.errors import InputError
from studio.models import User, Workspace
from studio.text import listed, quoted
from verification.models import Connection
from verification.models.connections import environment_endpoint
from verification.providers.endpoints import FUNCTION, PRESETS
from verification.providers.faults import ProviderError
lazy from verification.providers import probe

ENVIRONMENT_APIS = ("openai", "anthropic")


def offered(workspace: Workspace) -> QuerySet[Connection]:
    return Connection.objects.filter(workspace=workspace, offered=True).order_by("created_at")


def usable(workspace: Workspace) -> QuerySet[Connection]:
    """With those that the operator named in a file or in Python."""
    return offered(workspace) | workspace.connections.filter(from_config=True)


def save_connection(connection: Connection, key: str | None, by: User) -> None:
    """A `key` of None keeps the stored one, which never follows a change of address."""
    stored = Connection.objects.filter(id=connection.id).first()
    moved = stored is None or stored.base_url != connection.base_url
    if moved and key is None and connection.encrypted_key:
        raise InputError("The address has changed, so enter the key again.")
    if moved:
        connection.allows_private = by.is_operator
    if key is not None:
        connection.set_key(key)
    if moved or key is not None or (stored and stored.layout != connection.layout):
        connection.last_test = {}
    if connection.is_application and not connection.model_names:
        connection.model_names = [connection.name]
    connection.save()
    changes = ["address"] * moved + ["key"] * (key is not None)
    _record(
        connection, f"Changed the {listed(changes or ['settings'])} of" if stored else "Added", by
    )


def _record(connection: Connection, verb: str, by: User | None = None) -> None:
    text = f"{verb} the connection {quoted(connection.name)}."
    activity.record(connection.workspace, activity.Kind.CONNECTIONS, text, by)


def remove_connection(connection: Connection) -> None:
    connection.offered, connection.from_config, connection.encrypted_key = False, False, ""
    connection.save()
    _record(connection, "Removed")


def environment_connection(workspace: Workspace, api: str) -> Connection:
    """Members cannot choose it until the operator grants it."""
    return Connection.objects.get_or_create(
        workspace=workspace,
        preset=api,
        from_environment=True,
        defaults={"name": f"{PRESETS[api].label} (environment)", "offered": False},
    )[0]


def function_connection(workspace: Workspace) -> Connection:
    """What all function models are called through. It cannot be granted to members."""
    return Connection.objects.get_or_create(
        workspace=workspace,
        preset=FUNCTION.api,
        from_environment=True,
        defaults={"name": FUNCTION.label, "offered": False},
    )[0]


def ungranted_environment_apis(workspace: Workspace) -> list[str]:
    granted = offered(workspace).filter(from_environment=True).values_list("preset", flat=True)
    return [api for api in ENVIRONMENT_APIS if environment_endpoint(api) and api not in granted]


def grant_environment(workspace: Workspace, api: str) -> Connection:
    if api not in ENVIRONMENT_APIS or not environment_endpoint(api):
        raise InputError("The environment has no such key.")
    connection = environment_connection(workspace, api)
    connection.offered = True
    connection.save()
    _record(connection, "Granted")
    return connection


def usual_api(model: str) -> str:
    return "anthropic" if model.startswith("claude-") else "openai"


def operators_connection(
    workspace: Workspace, model: str, api: str | None, name: str | None
) -> Connection:
    """For a command: the one named, or the environment's, or the one that lists the model."""
    saved = list(offered(workspace))
    if name:
        if found := next((c for c in saved if c.name == name), None):
            return found
        known = listed(quoted(c.name) for c in saved)
        raise InputError(f"There is no connection called {quoted(name)}. There is: {known}.")
    listing = [c for c in saved if model in c.model_names and api in (None, c.service.api)]
    api = api or usual_api(model)
    if environment_endpoint(api):
        return environment_connection(workspace, api)
    if len(listing) == 1:
        return listing[0]
    raise InputError(
        f"There is no connection for the model {quoted(model)}. Set {api.upper()}_API_KEY, "
        "or name a saved connection with --answering-connection or --parsing-connection."
    )


def refresh_model_names(connection: Connection) -> None:
    try:
        names = asyncio.run(probe.model_names(connection.endpoint()))
    except ProviderError as error:
        raise InputError(str(error)) from None
    # Names that were typed in stay: a deployment or a private model may not be listed.
    connection.model_names = list(dict.fromkeys(connection.model_names + names))
    connection.save(update_fields=["model_names"])


def try_connection(connection: Connection, model: str, question: str = "") -> None:
    """Makes one small call, and records how it went in `last_test`. Applications get `question`."""

    try:
        if connection.is_application:
            outcome = asyncio.run(probe.ask(connection.endpoint(), model, question))
        else:
            outcome = asdict(asyncio.run(probe.probe(connection.endpoint(), model)))
        connection.model_names = list(dict.fromkeys([model, *connection.model_names]))
    except (ProviderError, InputError) as error:
        outcome = {"error": str(error)}
    connection.last_test = outcome | {"model": model, "at": timezone.now().isoformat()}
    connection.save(update_fields=["last_test", "model_names"])
