"""This app's objects, through the one door in studio.access."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from studio import access
from studio.access import Visitor
from studio.models import Role
from verification.actions.control import visible_runs
from verification.models import Connection, Result, ReviewQueue, Run


def run(user: Visitor, run_id: UUID, role: Role) -> Run:
    return access.load(
        user,
        visible_runs().filter(benchmark__importing=False),
        "benchmark__workspace",
        role,
        id=run_id,
    )


def result(user: Visitor, run_id: UUID, result_id: int, role: Role) -> Result:
    found = run(user, run_id, role)
    own = get_object_or_404(Result.objects.select_related("trial"), id=result_id, trial__run=found)
    own.trial.run = found
    return own


def queue(user: Visitor, run_id: UUID, queue_id: int, role: Role) -> ReviewQueue:
    return get_object_or_404(run(user, run_id, role).queues.all(), id=queue_id)


def connection(user: Visitor, connection_id: UUID, role: Role) -> Connection:
    return access.load(
        user, Connection.objects.filter(offered=True), "workspace", role, id=connection_id
    )
