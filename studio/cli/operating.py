"""What the operator does to the installation as a whole."""

from pathlib import Path

import click
lazy from django.conf import settings

from studio.cli.common import (
    check_output,
    json_option,
    open_input,
    print_json,
    progress,
    say,
    started,
    write_output,
)
lazy from studio import encryption
lazy from studio.actions import accounts, activity
lazy from studio.backup import reading, restoring, writing
lazy from studio.errors import InputError
lazy from studio.text import counted
lazy from verification.models import Connection


@click.command("reset-password")
@click.argument("email")
@click.option("--workspace", metavar="SLUG", help="Whose member, if accounts share the address.")
@click.option("--link", is_flag=True, help="Print a link with which they choose it themselves.")
@started
def reset_password(email: str, workspace: str | None, link: bool) -> None:
    """Give an account a new password, sign it out everywhere, and revoke its API tokens."""

    user = accounts.find_account(email, workspace)
    for place in user.places:
        said = f"Began a password reset for {user}."
        activity.record(place.workspace, activity.Kind.MEMBERS, said, for_owners=True)
    if link:
        say(f"{settings.STUDIO_URL or 'http://127.0.0.1:8765'}{accounts.reset_path(user)}")
        return
    password = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    accounts.reset_password(user, password)
    say(f"The password of {user.email} is changed, and its API tokens are revoked.")


@click.command("rotate-key")
@started
def rotate_key() -> None:
    """Encrypt the stored API keys with a new key. The site can go on running."""

    given = settings.STUDIO_ENCRYPTION_KEYS
    where = "STUDIO_ENCRYPTION_KEYS" if given else settings.STUDIO_ENCRYPTION_KEY_FILE
    readable = [encryption.decrypt(stored) is not None for _, _, stored in encryption.secrets()]
    if readable and not any(readable):
        raise InputError(
            f"Nothing was changed: {where} opens none of the stored API keys. Put back the one "
            "that they were stored with, or enter them again."
        )
    if not given:
        encryption.add_key()
    done, lost = encryption.encrypt_again()
    activity.record_everywhere("Encrypted the stored API keys with a new key.")
    say(f"Stored keys: {done}. They are now encrypted with the first key in {where}.")
    say("Keep a copy of it. The keys after it are needed only by earlier backups.")
    if lost:
        say(f"{lost} could not be read, and must be entered again.")


@click.command()
@click.argument("file", type=Path)
@json_option
@started
def backup(file: Path, as_json: bool) -> None:
    """Write all data to one file. The site can go on running."""

    check_output(file, extensions=None)
    if file.exists() and not (
        file.is_file() and (not file.stat().st_size or reading.is_backup(file))
    ):
        raise InputError(f"{file} is not an earlier backup, so it is left as it is.")
    with progress("Backing up") as show:
        write_output(file, writing.chunks(show), private=True)
    activity.record_everywhere("Made a backup of all data.")
    if as_json:
        print_json({"file": str(file), "bytes": file.stat().st_size})
    else:
        say(f"Wrote {file}. The encryption key is not in it: keep a copy of that elsewhere.")


@click.command()
@click.argument("file", type=Path)
@json_option
@started
def restore(file: Path, as_json: bool) -> None:
    """Read a backup into an empty installation."""

    with open_input(file) as source, progress("Restoring") as show:
        rows = restoring.restore(source, show)
    lost = [saved.name for saved in Connection.objects.all() if saved.key_is_lost]
    if as_json:
        print_json({"rows": rows, "connections_without_keys": lost})
        return
    say(f"Restored {counted(rows, 'row')}.")
    if lost:
        say(f"Copy encryption.key from the old data folder, or enter keys for: {', '.join(lost)}.")
