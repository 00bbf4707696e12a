"""Divides a connection's window among all drains that use it, in whatever process."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from studio.heartbeat import LAPSE_SECONDS
from verification.engine.window import MOST
from verification.models import Connection, Throttle


@dataclass
class Claim:
    # How far this drain's window has moved since its last grant.
    change: float
    demand: int
    in_flight: int
    held_until: float
    start: float


@dataclass
class Grant:
    limit: float
    ceiling: int
    held_until: float


def fair_shares(
    total: float, demands: dict[str, int], round_up: Callable[[float], float] = float
) -> dict[str, float]:
    """Small demands are met in full, so a small run never waits on a large one."""
    shares, left = {}, total
    for place, (name, demand) in enumerate(sorted(demands.items(), key=lambda item: item[::-1])):
        shares[name] = min(demand, round_up(left / (len(demands) - place)))
        left -= shares[name]
    for place, name in enumerate(shares):
        extra = round_up(left / (len(shares) - place))
        shares[name] += extra
        left -= extra
    return shares


@transaction.atomic
def settle(connection_id: UUID, lease_id: int, claim: Claim) -> Grant:
    throttle, _ = Throttle.objects.select_for_update().get_or_create(connection_id=connection_id)
    ceiling = (
        Connection.objects.values_list("max_concurrency", flat=True).get(id=connection_id) or MOST
    )
    state, me, now = throttle.state, str(lease_id), time.time()
    drains = {name: d for name, d in state.get("drains", {}).items() if d["until"] > now}
    limit = min(max(state["limit"] + claim.change, 1) if drains else claim.start, ceiling)
    drains.pop(me, None)
    demands = {name: drain["demand"] for name, drain in drains.items()} | {me: claim.demand}
    # The user's ceiling is a promise, so room is taken only once the others have given it up.
    room = max(ceiling - sum(drain["holds"] for drain in drains.values()), 0)
    mine = int(min(fair_shares(ceiling, demands, math.ceil)[me], room)) if ceiling < MOST else MOST
    drains[me] = {
        "demand": claim.demand,
        "holds": max(mine, claim.in_flight),
        "until": now + LAPSE_SECONDS,
    }
    held_until = max(state.get("held_until", 0), claim.held_until)
    throttle.state = {"limit": limit, "held_until": held_until, "drains": drains}
    throttle.save(update_fields=["state"])
    return Grant(fair_shares(limit, demands)[me], mine, held_until)


@transaction.atomic
def leave(lease_id: int) -> None:
    for throttle in Throttle.objects.select_for_update().order_by("pk"):
        if throttle.state.get("drains", {}).pop(str(lease_id), None):
            throttle.save(update_fields=["state"])
