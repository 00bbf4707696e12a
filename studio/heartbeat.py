import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error, connection

BEAT_SECONDS = 0.75
# Work whose heart has not beaten for this long has crashed, and others may take it over.
LAPSE_SECONDS = 15


@contextmanager
def beating(renew: Callable[[], object]) -> Iterator[None]:
    """Calls `renew` from a thread of its own, which neither slow calls nor slow checks hold up."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(BEAT_SECONDS):
            try:
                renew()
            except Error:
                connection.close()  # The work itself meets the same fault, and reports it.
        connection.close()

    heart = threading.Thread(target=beat, name="heartbeat", daemon=True)
    heart.start()
    try:
        yield
    finally:
        done.set()
        heart.join()
