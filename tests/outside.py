"""Things that tests need from outside the checkout. Only CI insists on them."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI must have {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)


def shared(name):
    path = SHARED / name
    if not path.exists():
        missing(f"../shared/{name}")
    return path


def chromium():
    # The shell is the same engine, and starts in half the time.
    names = [os.environ.get("CHROMIUM", ""), "chromium-headless-shell", "chromium"]
    names += ["chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None) or missing("Chromium on PATH")


def axe_core():
    path = Path(__file__).resolve().parents[1] / ".venv/node_modules/axe-core/axe.min.js"
    return (
        path.read_text()
        if path.exists()
        else missing("axe-core, which `make test-browser` fetches")
    )


def find_soffice():
    return shutil.which("soffice") or missing("LibreOffice Calc (`soffice`) on PATH")
