"""The data folder, and the secrets that are made there on first start."""

import base64
import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    chosen = os.environ.get("STUDIO_HOME") or platformdirs.user_data_dir("benchmark-studio", False)
    folder = Path(chosen).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private_file(path: Path) -> Path:
    """Creates the file for its owner alone, in case the folder is open to others."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def secret(path: Path, size: int) -> str:
    """Random bytes in URL-safe base64, which suits both Django and Fernet."""
    if not path.exists():
        # Linked into place, so that processes starting together all read one whole secret.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(base64.urlsafe_b64encode(secrets.token_bytes(size)).decode())
            draft.flush()
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
