"""Keeps a small installation of this release, which every later one must open whole.

Run `python -m tests.released.make` once for each release, and commit the folder that it makes.
"""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"


def main():
    from django.conf import settings
    from django.test.utils import setup_test_environment

    from studio.project.startup import start

    # The tests' own is quick, and no installation has it.
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    start()
    setup_test_environment()

    from studio.backup.writing import chunks
    from tests.released.scene import fill

    folder = Path(__file__).with_name(version("benchmark-studio"))
    facts, home = fill(), settings.STUDIO_HOME
    folder.mkdir()
    with closing(sqlite3.connect(home / "studio.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(home / "copy")])
    (folder / "studio.sqlite3.gz").write_bytes(gzip.compress((home / "copy").read_bytes()))
    (folder / "studio.backup").write_bytes(b"".join(chunks(lambda *_: None)))
    facts["encryption_key"] = (home / "encryption.key").read_text()
    (folder / "facts.json.gz").write_bytes(gzip.compress(json.dumps(facts, indent=1).encode()))


if __name__ == "__main__":
    main()
