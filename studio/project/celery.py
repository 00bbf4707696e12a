"""The Celery app. Importing this makes it the one that tasks are sent through."""

from typing import Any

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError
lazy from filelock import FileLock

EMBEDDED = settings.STUDIO_BROKER_URL.startswith("sqla+")

app = Celery(
    "studio", broker=settings.STUDIO_BROKER_URL, include=["verification.engine.tasks"], fixups=[]
)
app.conf.update(
    task_ignore_result=True,
    # The SQLite transport has no broadcasts. Runs are stopped through the database.
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
app.set_default()

if EMBEDDED:
    from kombu.transport.sqlalchemy import Transport

    # As a transport option this would reach SQLAlchemy, which refuses it.
    Transport.polling_interval = 0.1
    # Celery waits 2 s for a message twice over before it obeys Ctrl-C, and has no setting for it.
    _wait: Any = Transport.drain_events
    Transport.drain_events = lambda self, client, **_: _wait(self, client, 0.2)  # type: ignore[method-assign]


def prepare_broker() -> None:
    """Makes the embedded broker's tables, which two processes must not do at once."""
    if EMBEDDED:
        with FileLock(settings.STUDIO_HOME / "migrate.lock"), app.connection_for_write() as broker:
            broker.default_channel.queue_declare(app.conf.task_default_queue)
            broker.default_channel.session.close()


def prune_broker() -> None:
    """The embedded broker never deletes what it has delivered."""
    if EMBEDDED:
        with app.pool.acquire(block=True) as broker:
            channel = broker.default_channel
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()


def broker_answers() -> bool:
    if EMBEDDED:
        return True
    limits = {"socket_timeout": 2, "socket_connect_timeout": 2}
    try:
        with app.connection_for_write(connect_timeout=2, transport_options=limits) as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        return False
    return True
