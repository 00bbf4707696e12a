"""Connections, among them those that a preset file or Python made and no page shows."""

import click

from studio.cli.common import in_workspace, print_json, say
lazy from studio.errors import InputError
lazy from studio.models import Workspace
lazy from studio.text import counted, quoted
lazy from verification.actions.connections import remove_connection, usable


@click.group()
def connection() -> None:
    """Addresses and keys that are stored for models."""


@connection.command("list")
@in_workspace
def list_(workspace: Workspace, as_json: bool) -> None:
    """List them, without their keys."""

    found = [
        {"id": str(c.id), "name": c.name, "address": c.base_url, "from_config": c.from_config}
        for c in usable(workspace)
    ]
    if as_json:
        return print_json({"connections": found})
    lines = [
        f"{c['id']}  {c['name']}" + "  (from a file or Python)" * (c["from_config"] is True)
        for c in found
    ]
    return say("\n".join(lines) or "There is none.")


@connection.command()
@click.argument("name", metavar="ID|NAME")
@in_workspace
def remove(workspace: Workspace, as_json: bool, name: str) -> None:
    """Remove a connection and its key, or all of that name. Past runs stay."""

    if not (named := [c for c in usable(workspace) if name in (str(c.id), c.name)]):
        raise InputError(f"There is no connection {quoted(name)}. See `studio connection list`.")
    for found in named:
        remove_connection(found)
    if as_json:
        return print_json({"removed": [str(found.id) for found in named]})
    return say(f"Removed {counted(len(named), 'connection')}, with any key.")
