"""A drain's side of the database. Everything here runs on one thread, apart from the event loop."""

import time
from dataclasses import dataclass
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, transaction

from verification.engine import leases, sharing
from verification.engine.loading import TrialRow, load_jobs
from verification.engine.plan import Plan
from verification.engine.records import Job, Writes
from verification.engine.saving import save
from verification.models import ACTIVE, Judgement, Lease, Response, Run, RunModel

# Long enough for a dropped connection to come back. What was paid for waits in memory meanwhile.
RETRY_WAITS = (0.1, 0.5, 1.5, 3.0)
COST_SAMPLE_SIZE = 1000


@dataclass
class Exchanged:
    jobs: list[Job]
    grants: dict[UUID, sharing.Grant]
    active: bool


def load_recent_costs(model: RunModel) -> list[float]:
    """Return the costs of the latest stored calls of `model`, oldest first."""
    table = Response if model.role == RunModel.Role.ANSWERING else Judgement
    calls = table.objects.filter(model=model).order_by("-id")[:COST_SAMPLE_SIZE]
    return [cost for cost in calls.values_list("cost", flat=True) if cost][::-1]


class Store:
    def __init__(self, lease: Lease, plan: Plan) -> None:
        self.lease, self.plan = lease, plan
        # The drain sets `notice`, which pages show while the run is active.
        self.notice, self._stored_notice = "", lease.run.reason

    def exchange(self, writes: Writes, wanted: int, claims: dict[UUID, sharing.Claim]) -> Exchanged:
        """Stores finished work, and brings back more."""
        rows = None
        for wait in (*RETRY_WAITS, None):
            try:
                if rows is None:
                    rows = self._write(writes, wanted) if writes or wanted else []
                jobs = load_jobs(self.plan, rows) if rows else []
                grants = {c: sharing.settle(c, self.lease.pk, claim) for c, claim in claims.items()}
                active_run = Run.objects.filter(id=self.lease.run_id, status__in=ACTIVE)
                if (notice := self.notice) != self._stored_notice:
                    active_run.update(reason=notice)
                    self._stored_notice = notice
                active = active_run.exists()
                break
            except OperationalError, InterfaceError:
                connection.close()
                if wait is None:
                    raise
                time.sleep(wait)
        return Exchanged(jobs, grants, active)

    @transaction.atomic
    def _write(self, writes: Writes, wanted: int) -> list[TrialRow]:
        if not leases.renew(self.lease):
            raise leases.LeaseLostError
        rows = leases.take(self.lease, wanted) if wanted else []
        save(writes)
        return rows
