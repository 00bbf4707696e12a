"""The one door to stored objects: 404 for a stranger, 403 for a member without the role.

To a member who is not named in it, a restricted benchmark and all that is in it do not exist.
"""

from itertools import accumulate
from typing import Any
from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db import models
from django.db.models import Q
from django.http import Http404
from django.shortcuts import get_object_or_404

from studio.models import (
    Benchmark,
    Membership,
    NamedMember,
    Question,
    Release,
    Role,
    User,
    Workspace,
)

Visitor = User | AnonymousUser


def member(user: Visitor) -> User:
    if not isinstance(user, User):
        raise Http404
    return user


def may(user: Visitor, workspace: Workspace, role: Role) -> bool:
    return member(user).roles.get(workspace.id, 0) >= role


def require(user: Visitor, workspace: Workspace, role: Role) -> None:
    if not may(user, workspace, Role.VIEWER):
        raise Http404
    if not may(user, workspace, role):
        raise PermissionDenied(f"This needs the {role.label.lower()} role in {workspace.name}.")


def require_operator(user: Visitor) -> None:
    if not member(user).is_operator:
        raise PermissionDenied("Only the person who runs this installation can do this.")


def benchmarks(user: Visitor, workspace: Workspace | None = None) -> models.QuerySet[Benchmark]:
    """Those that the user can see. Every list that spans benchmarks starts from this."""
    roles = member(user).roles
    named = NamedMember.objects.filter(membership__user=member(user)).values("benchmark")
    owned = [workspace_id for workspace_id, role in roles.items() if role == Role.OWNER]
    visible = Benchmark.objects.filter(
        Q(restricted=False) | Q(workspace__in=owned) | Q(id__in=named), workspace__in=list(roles)
    )
    return visible.filter(workspace=workspace) if workspace else visible


def audience(benchmark: Benchmark, role: Role = Role.VIEWER) -> models.QuerySet[User]:
    """Those who can see the benchmark and have the role: the people to whom work in it can go."""
    members = Membership.objects.filter(workspace=benchmark.workspace_id, role__gte=role)
    if benchmark.restricted:
        members = members.filter(Q(role=Role.OWNER) | Q(named_in__benchmark=benchmark))
    return User.objects.filter(id__in=members.values("user")).order_by("name", "id")


def load[M: models.Model](
    user: Visitor, rows: models.QuerySet[M], path: str, role: Role, **lookup: Any
) -> M:
    """One of `rows`, where `path` leads from it to its workspace."""
    found = get_object_or_404(rows.select_related(path), **lookup)
    steps: list[Any] = list(accumulate(path.split("__"), getattr, initial=found))
    *holders, home = steps
    if not may(user, home, Role.OWNER) and not all(_is_open(member(user), h) for h in holders):
        raise Http404
    require(user, home, role)
    return found


def _is_open(user: User, row: Any) -> bool:
    if isinstance(row, Benchmark):
        return not row.restricted or benchmarks(user).filter(id=row.id).exists()
    if not (hasattr(row, "workspace_id") and hasattr(row, "benchmark_id")):
        return True
    # Such as an upload. Until it has a benchmark to say who may see it, it is its maker's.
    return _is_open(user, row.benchmark) if row.benchmark_id else row.created_by_id == user.pk


def workspace(user: Visitor, slug: str, role: Role) -> Workspace:
    found = get_object_or_404(Workspace, slug=slug)
    require(user, found, role)
    return found


def benchmark(user: Visitor, benchmark_id: UUID, role: Role) -> Benchmark:
    return load(user, Benchmark.objects.all(), "workspace", role, id=benchmark_id)


def question(user: Visitor, benchmark_id: UUID, question_id: int, role: Role) -> Question:
    rows = Question.objects.filter(benchmark_id=benchmark_id, benchmark__importing=False)
    rows = rows.select_related("template")
    return load(user, rows, "benchmark__workspace", role, id=question_id)


def release(user: Visitor, benchmark_id: UUID, release_id: UUID, role: Role) -> Release:
    return get_object_or_404(benchmark(user, benchmark_id, role).releases, id=release_id)
