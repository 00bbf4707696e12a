"""Times one thing through one interface: how long it takes, its CPU time and its peak memory."""

import os
import re
import resource
import statistics
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import harness

INTERFACES = ("page", "command", "rest", "python")


@dataclass
class Figures:
    # Of a request that is repeated: the 95th percentile, the median CPU time, and the first.
    seconds: float
    cpu: float
    megabytes: int
    # Of those, what the process did not hold before. A server keeps what earlier steps took.
    more_megabytes: int
    first: float | None = None
    # In seconds.
    target: float | None = None
    # Its memory must not grow with the job.
    is_flat: bool = False


def _cpu(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


class Timer:
    """Each method does its work and keeps the figures, unless the filters leave that work out."""

    def __init__(self, options, folder, url, server):
        from studio.actions.tokens import create_token

        self.options, self.folder, self._server = options, folder, server
        self.figures, self.prefix = {}, ""
        self.visitor = harness.Visitor(url)
        token = create_token(harness.owner().memberships.get(), "Benchmarks")
        self.visitor.headers["Authorization"] = f"Bearer {token}"
        for path in ("/w/default/", "/api/v1/me"):  # So that no step pays for their imports.
            self.ask(path)

    def wants(self, interface, name):
        named = re.search(self.options.match, self.prefix + name)
        return named and interface in (self.options.interface or INTERFACES)

    def ask(self, path, method=None, **body):
        """Gives the response. Its body is kept only if it is JSON."""
        with self.visitor.stream(method or ("POST" if body else "GET"), path, **body) as response:
            if response.is_error or "sign-in" in response.headers.get("Location", ""):
                raise RuntimeError(f"{path}: {response.status_code} {response.read()[:300]}")
            if response.headers.get("Content-Type") == "application/json":
                response.read()
            else:
                for _ in response.iter_raw():
                    pass
            return response

    def page(self, name, path, target=None, **body):
        self.often("page", name, lambda _: self.ask(path, **body), target)

    def rest(self, name, path, target=None):
        self.often("rest", name, lambda _: self.ask(f"/api/v1{path}"), target)

    def often(self, interface, name, work, target=None, prepare=lambda: None):
        """`work` is given what `prepare` returns, which is not timed."""
        if self.wants(interface, name):
            times = range(self.options.repeat + 1)
            first, *rest = (self._measure(interface, work, prepare()) for _ in times)
            self.figures[interface, self.prefix + name] = Figures(
                harness.p95([each.seconds for each in rest]),
                statistics.median(each.cpu for each in rest),
                max(each.megabytes for each in (first, *rest)),
                max(each.more_megabytes for each in (first, *rest)),
                first.seconds,
                target,
            )

    def once(self, interface, name, work, target=None, is_flat=False):
        if self.wants(interface, name):
            figures = self._measure(interface, work)
            figures.target, figures.is_flat = target, is_flat
            self.figures[interface, self.prefix + name] = figures

    def download(self, interface, name, path):
        prefix = "/api/v1" if interface == "rest" else ""
        self.once(interface, name, lambda: self.ask(prefix + path), is_flat=True)

    def command(self, name, *arguments, target=None, is_flat=False):
        """Gives its output."""
        if not self.wants("command", name):
            return None
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        # A run in which faults left results unscored is reported with status 3.
        statuses = (0, 3) if arguments[0] == "report" else (0,)
        output, seconds, megabytes = harness.command(*arguments, statuses=statuses)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
        figures = Figures(seconds, cpu, megabytes, megabytes, None, target, is_flat)
        self.figures["command", self.prefix + name] = figures
        return output

    def form(self, name, path, /, **data):
        self.once("page", name, lambda: self.submit(path, **data))

    def submit(self, path, /, **data):
        """Also does any work that this leaves for a worker, which would first wait for a sweep."""
        from studio.actions import errands
        from studio.models import Errand

        if not self.ask(path, "POST", data=data).is_redirect:
            raise RuntimeError(f"{path} refused its form.")
        for errand in Errand.objects.filter(status=Errand.Status.QUEUED):
            errands.work_on(errand.id)
            errand.refresh_from_db()
            if errand.status != Errand.Status.FINISHED:
                raise RuntimeError(f"{errand.title}: {errand.message}")

    @contextmanager
    def under(self, prefix):
        self.prefix = f"{prefix}: "
        yield
        self.prefix = ""

    def _measure(self, interface, work, *given):
        """The CPU time is this process's and the server's, and leaves out PostgreSQL's."""
        working = Path(f"/proc/{os.getpid() if interface == 'python' else self._server}")
        (working / "clear_refs").write_text("5")  # The peak starts again from what is in use.
        held, served = harness.peak_megabytes((working / "status").read_text()), _cpu(self._server)
        used, started = time.process_time(), time.monotonic()
        work(*given)
        seconds, used = time.monotonic() - started, time.process_time() - used
        peak = harness.peak_megabytes((working / "status").read_text())
        return Figures(seconds, used + _cpu(self._server) - served, peak, peak - held)
