lazy import threading
lazy import webbrowser

import click
lazy from django.conf import settings
lazy from django.urls import reverse

from studio.cli.common import say, started
lazy from studio.actions.accounts import setup_token
lazy from studio.project import server
lazy from studio.project.worker import work


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-browser", is_flag=True, help="Do not open the site in a browser.")
@click.option("--no-worker", is_flag=True, help="Leave runs to `studio worker`.")
@started
def serve(host: str, port: int, no_browser: bool, no_worker: bool) -> None:
    """Start the site and a worker."""

    listening, port = server.listen(host, port)
    shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = f"http://{shown}:{port}"
    say(f"Benchmark Studio is at {link}/  (Ctrl-C stops it)")
    link = settings.STUDIO_URL or link
    if token := setup_token():
        link += reverse("setup", args=[token])
        say(f"Create the first account at {link}")
    if not no_browser and server.has_screen():
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    server.serve(listening, with_worker=not no_worker)


@click.command()
@click.option("--until-input-ends", is_flag=True, hidden=True)
@started
def worker(until_input_ends: bool) -> None:
    """Start one more worker."""

    work(until_input_ends)
