"""Does the studio's work inside someone else's program, without disturbing it."""

import asyncio
import functools
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import ContextVar

lazy from django.conf import settings
lazy from django.db import close_old_connections, connections

from studio.sdk.errors import StudioWarning
lazy from studio.project.startup import start_as_a_guest

_starting = threading.Lock()
_notes: ContextVar[list[str]] = ContextVar("notes")


def note(sentences: Iterable[str]) -> None:
    """Each becomes a warning in the caller's own thread, at the caller's own line."""
    _notes.get().extend(sentences)


def stored[**P, T](method: Callable[P, T]) -> Callable[P, T]:
    """For whatever uses the database."""

    @functools.wraps(method)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        work = Work(functools.partial(method, *arguments, **keywords))
        if _notes.get(None) is not None and not _has_loop():  # Called by another of these.
            return method(*arguments, **keywords)
        try:
            # Django refuses to work in the thread of an event loop, such as a notebook's.
            return work.apart().result() if _has_loop() else work.here()
        finally:
            work.warn(3)

    return call


class Work[T](Future[T]):
    def __init__(self, function: Callable[[], T]) -> None:
        super().__init__()
        self._function = function
        self._notes: list[str] = []

    def here(self) -> T:
        token = _notes.set(self._notes)
        try:
            with _starting:
                _start()
            close_old_connections()
            return self._function()
        finally:
            _notes.reset(token)

    def apart(self) -> Work[T]:
        def run() -> None:
            try:
                try:
                    value = self.here()
                finally:
                    if settings.configured:
                        connections.close_all()
                self.set_result(value)
            except BaseException as error:
                self.set_exception(error)

        threading.Thread(target=run, name="studio", daemon=True).start()
        return self

    def warn(self, level: int) -> None:
        while self._notes:
            warnings.warn(self._notes.pop(0), StudioWarning, stacklevel=level)


def _has_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


@functools.cache
def _start() -> None:
    start_as_a_guest()
