"""The activity log. Actions write it, so every way of reaching them is covered."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db.models import Q, QuerySet

from studio import access
from studio.models import Benchmark, Event, Role, User, Workspace

Kind = Event.Kind

_actor: ContextVar[Callable[[], object]] = ContextVar("actor", default=lambda: None)
_is_quiet = ContextVar("is_quiet", default=False)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def acting(who: Callable[[], object]) -> Any:
    """Says whose request or errand this is, for actions that are not told."""
    return _setting(_actor, who)


def as_one() -> Any:
    """The steps inside are left out, and the caller records the whole."""
    return _setting(_is_quiet, True)


def actor_id() -> int | None:
    actor = _actor.get()()
    return actor.pk if isinstance(actor, User) else None


def record(
    place: Benchmark | Workspace, kind: Kind, text: str, by: User | None = None, **more: Any
) -> None:
    benchmark = place if isinstance(place, Benchmark) else None
    if _is_quiet.get() or (benchmark and benchmark.importing):
        return
    Event.objects.create(
        workspace_id=benchmark.workspace_id if benchmark else place.pk,
        benchmark=benchmark,
        kind=kind,
        text=text,
        created_by_id=by.pk if by else actor_id(),
        **more,
    )


def record_everywhere(text: str) -> None:
    """What the operator did with everyone's data, for each workspace's owners."""
    for workspace in Workspace.objects.all():
        record(workspace, Kind.SETTINGS, text, for_owners=True)


def events(user: User, place: Benchmark | Workspace) -> QuerySet[Event]:
    """Those that the user may see, newest first."""
    workspace = place.workspace if isinstance(place, Benchmark) else place
    found = Event.objects.filter(
        Q(benchmark=place) if isinstance(place, Benchmark) else Q(workspace=place),
        Q(benchmark=None) | Q(benchmark__in=access.benchmarks(user, workspace)),
    )
    if not access.may(user, workspace, Role.OWNER):
        found = found.filter(for_owners=False)
    return found.order_by("-id")
