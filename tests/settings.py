"""The real settings, on a data folder of their own."""

import atexit
import os
import shutil
import tempfile

os.environ["STUDIO_HOME"] = tempfile.mkdtemp(prefix="studio-tests-")
atexit.register(shutil.rmtree, os.environ["STUDIO_HOME"], ignore_errors=True)
# A developer's own keys and servers must never be reached from a test.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "ANTHROPIC_", "STUDIO_")) and name != "STUDIO_HOME":
        del os.environ[name]
if url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["STUDIO_DATABASE_URL"] = url

from studio.project.settings import *  # noqa: E402, F403
from studio.project.settings import DATABASES, STUDIO_HOME  # noqa: E402

if not url:
    # A file, because the engine's threads each open a connection.
    DATABASES["default"]["TEST"] = {"NAME": STUDIO_HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"
# Or each test client would list all static files first.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
