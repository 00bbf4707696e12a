from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from tests.builders import finish
from verification.models import Run


@pytest.fixture
def in_background(workspace):
    """Drains a run on another thread, and gives its future."""

    def work(run):
        try:
            return finish(run)
        finally:
            connections.close_all()

    with ThreadPoolExecutor() as pool:
        yield lambda run: pool.submit(work, run)
        Run.objects.update(status="cancelled")  # so that a failed test does not wait for it
