"""What the benchmarks share: a scratch installation, a loopback provider, and timing."""

import atexit
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

TOOLS = Path(__file__).resolve().parents[2] / "shared" / "tools"
STUDIO = [sys.executable, "-m", "studio"]
MODELS = ["--answering-model", "answerer", "--parsing-model", "judge"]
# A child's `ru_maxrss` starts at its parent's, so the child says what it used.
_SAYING_ITS_PEAK = (
    "import atexit, runpy; atexit.register(lambda: print(open('/proc/self/status').read())); "
    "runpy.run_module('studio', run_name='__main__')"
)


def scratch():
    folder = Path(tempfile.mkdtemp(prefix="studio-benchmark-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def install(folder=None):
    """Points this process and its children at an installation, by default an empty one."""
    folder = folder or scratch()
    os.environ["STUDIO_HOME"] = str(folder / "home")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    from studio.project.startup import start

    start()
    return folder


def report(name, **figures):
    print(json.dumps({"benchmark": name, **figures}), flush=True)


def write_sums(path, count):
    rows = "".join(f"What is {n} + {3 * n + 7}?,{4 * n + 7}\n" for n in range(count))
    path.write_text("question,answer\n" + rows)
    return path


@contextmanager
def _serving(*command):
    """Gives the first address that the command prints, and the id of its process."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stdout.readline())[0], process.pid
        finally:
            process.terminate()


def site(*flags):
    return _serving(*STUDIO, "serve", "--port", 0, "--no-browser", *flags)


@contextmanager
def provider(*flags):
    with _serving(sys.executable, TOOLS / "fake_provider.py", "--port", 0, *flags) as (url, _):
        os.environ |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "unused"}
        yield url


def peak_megabytes(status):
    """From the text of /proc/PID/status."""
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024


def command(*arguments, statuses=(0,)):
    """A whole `studio` process: its --json output, its seconds and its peak megabytes."""
    whole = [sys.executable, "-c", _SAYING_ITS_PEAK, *map(str, arguments), "--json"]
    started = time.monotonic()
    done = subprocess.run(whole, capture_output=True, text=True)
    seconds = time.monotonic() - started
    if done.returncode not in statuses:
        raise RuntimeError(f"studio {arguments[0]} ended with {done.returncode}: {done.stderr}")
    output, _, status = done.stdout.partition("\n")
    return json.loads(output), seconds, peak_megabytes(status)


def owner():
    from studio.actions.accounts import create_first_account
    from studio.models import User

    return User.objects.first() or create_first_account("Owner", "owner@example.com", None)


class Visitor(httpx.Client):
    """A member's browser, or the owner's, as far as the server can tell."""

    def __init__(self, url, user=None):
        from django.test import Client

        client, token = Client(), "t" * 32
        client.force_login(user or owner())
        session = client.cookies["studio_session"].value
        headers = {"Cookie": f"studio_session={session}; studio_csrf={token}", "X-CSRFToken": token}
        super().__init__(base_url=url, headers=headers, timeout=600, verify=False, trust_env=False)

    def fetch(self, path, data=None):
        """With `data` it is a POST."""
        return self.request("POST" if data else "GET", path, data=data)

    def milliseconds(self, path, data=None):
        """Of one request, to its last byte."""
        if (response := self.fetch(path, data)).is_error:
            response.raise_for_status()
        return 1000 * response.elapsed.total_seconds()


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1] if values[1:] else values[0]


def percentiles(times):
    return {"median_ms": round(statistics.median(times)), "p95_ms": round(p95(times))}
