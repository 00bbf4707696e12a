"""The web server, with a worker beside it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from studio.errors import InputError
from studio.project.celery import prepare_broker

THREADS = 8
WORKER_EXIT_SECONDS = 10


def listen(host: str, port: int) -> tuple[Any, int]:
    if host not in ("0.0.0.0", "::"):
        settings.ALLOWED_HOSTS.append(host)
    prepare_broker()
    proxy: dict[str, Any] = {}
    if settings.STUDIO_PROXY:
        headers = "x-forwarded-for x-forwarded-proto"
        proxy = {"trusted_proxy": settings.STUDIO_PROXY, "trusted_proxy_headers": headers}
    try:
        server: Any = create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=500,
            ident="studio",
            **proxy,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from None
    return server, port or int(server.effective_port)


def has_screen() -> bool:
    """Without one, opening a link would start a text browser in the server's terminal."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))


def serve(server: Any, with_worker: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _worker() if with_worker else nullcontext():
        server.run()  # Returns on Ctrl-C.


@contextmanager
def _worker() -> Iterator[None]:
    """Keeps a worker process running, starting another if it dies."""
    done, turn = threading.Event(), threading.Lock()
    command = [sys.executable, "-m", "studio", "worker", "--until-input-ends"]

    def start() -> subprocess.Popen[bytes]:
        # In its own session, so that Ctrl-C reaches it once, through us.
        return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    process = start()

    def supervise() -> None:
        nonlocal process
        while not done.wait(1):
            with turn:
                if process.poll() is not None and not done.is_set():
                    process = start()

    threading.Thread(target=supervise, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with turn:
            try:
                process.communicate(timeout=WORKER_EXIT_SECONDS)
            except subprocess.TimeoutExpired, KeyboardInterrupt:
                process.kill()
