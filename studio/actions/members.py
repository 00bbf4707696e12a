"""Workspaces, and who is in them. `by` is None for the operator's commands."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from studio import access
from studio.actions import activity
from studio.actions.accounts import DEFAULT_SLUG, new_account
from studio.errors import InputError
from studio.models import Benchmark, Invitation, Membership, Question, Role, User, Workspace
from studio.text import digest, listed, quoted

INVITATION_DAYS = 7


@transaction.atomic
def create_workspace(name: str, by: User) -> Workspace:
    slug = stem = slugify(name)[:40].strip("-") or "workspace"
    while True:
        if slug != DEFAULT_SLUG:
            workspace, is_new = Workspace.objects.get_or_create(slug=slug, defaults={"name": name})
            if is_new:
                workspace.memberships.create(user=by, role=Role.OWNER)
                _record(workspace, "Created the workspace.", by)
                return workspace
        slug = f"{stem}-{secrets.token_hex(2)}"


def change_workspace(
    workspace: Workspace, name: str, restricts_new_benchmarks: bool, by: User | None
) -> None:
    """Its slug stays, so that links and scripts go on working."""
    with _managing(workspace, by):
        workspace.name, workspace.restricts_new_benchmarks = name, restricts_new_benchmarks
        workspace.save()
        start = "their maker" if restricts_new_benchmarks else "everyone"
        _record(workspace, f"Saved {quoted(name)}, with new benchmarks open to {start}.", by)


def invite(workspace: Workspace, email: str, role: Role, by: User | None) -> str:
    """The secret of a link, which replaces any earlier one for the address."""
    email, token = email.lower(), secrets.token_urlsafe(32)
    with _managing(workspace, by):
        _check_not_a_member(workspace, email)
        workspace.invitations.filter(email=email).delete()
        workspace.invitations.create(
            email=email,
            role=role,
            digest=digest(token),
            created_by=by,
            expires_at=timezone.now() + timedelta(days=INVITATION_DAYS),
        )
        _record(workspace, f"Invited {email} as {Role(role).label.lower()}.", by, for_owners=True)
    return token


def withdraw(invitation: Invitation, by: User | None) -> None:
    with _managing(invitation.workspace, by):
        invitation.delete()
        said = f"Withdrew the invitation of {invitation.email}."
        _record(invitation.workspace, said, by, for_owners=True)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("workspace")


def find_invitation(token: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(token)).first()


@transaction.atomic
def accept(invitation: Invitation, by: User) -> None:
    """An account is never let in for its address alone: its holder must bring the invitation."""
    if by.email != invitation.email:
        raise InputError(f"This invitation is for {invitation.email}.")
    with _managing(invitation.workspace, None):
        if not open_invitations().filter(digest=invitation.digest).delete()[0]:
            raise InputError("This invitation is no longer open. Ask for a new one.")
        _check_not_a_member(invitation.workspace, by.email)
        invitation.workspace.memberships.create(user=by, role=invitation.role)
        _record(invitation.workspace, f"Joined as {Role(invitation.role).label.lower()}.", by)


def sign_up(invitation: Invitation, name: str, password: str | None) -> User:
    """Always a new account, so that a link gives its holder no way into an existing one."""
    user = new_account(name, invitation.email, password)
    with transaction.atomic():
        user.save()
        accept(invitation, user)
    return user


def change_role(membership: Membership, role: Role, by: User | None) -> None:
    with _managing(membership.workspace, by):
        if role != Role.OWNER:
            _step_down(membership)
        Membership.objects.filter(id=membership.id).update(role=role)
        _unassign_without_access(membership.workspace)
        said = f"Gave {membership.user} the {Role(role).label.lower()} role."
        _record(membership.workspace, said, by)


def remove_member(membership: Membership, by: User | None) -> None:
    """Anyone may leave. What they wrote stays, under their name."""
    with _managing(membership.workspace, None if by == membership.user else by):
        _step_down(membership)
        membership.delete()
        _unassign_without_access(membership.workspace)
        said = "Left the workspace." if by == membership.user else f"Removed {membership.user}."
        _record(membership.workspace, said, by)


def set_audience(benchmark: Benchmark, named: Iterable[Membership] | None, by: User | None) -> None:
    """Opens it to the named members, and whoever does this; or with None, to the workspace."""
    with _managing(benchmark.workspace, None):
        benchmark.restricted = named is not None
        benchmark.save(update_fields=["restricted"])
        benchmark.named_members.all().delete()
        if named is not None:
            chosen = Q(id__in=[membership.id for membership in named]) | Q(user=by)
            for membership in benchmark.workspace.memberships.filter(chosen):
                benchmark.named_members.create(membership=membership)
        _unassign_without_access(benchmark.workspace)
        names = benchmark.named_members.values_list("membership__user__name", flat=True)
        whom = "everyone" if named is None else f"{listed([*names, 'the owners'])} only"
        _record(benchmark, f"Opened the benchmark to {whom}.", by)


def _unassign_without_access(workspace: Workspace) -> None:
    """Clear each assignment to a user who can no longer review the question's benchmark."""
    assigned = Question.objects.filter(assignee__isnull=False)
    for benchmark in workspace.benchmarks.filter(id__in=assigned.values("benchmark")):
        reviewers = access.audience(benchmark, Role.REVIEWER)
        assigned.filter(benchmark=benchmark).exclude(assignee__in=reviewers).update(assignee=None)


def _record(place: Benchmark | Workspace, text: str, by: User | None, **more: bool) -> None:
    activity.record(place, activity.Kind.MEMBERS, text, by, **more)


@contextmanager
def _managing(workspace: Workspace, by: User | None) -> Iterator[None]:
    """Changes take turns, and each sees the one before: its maker may have just lost the role."""
    with transaction.atomic():
        Workspace.objects.select_for_update(no_key=True).get(id=workspace.id)
        if by and not workspace.memberships.filter(user=by, role=Role.OWNER).exists():
            raise InputError(f"You are no longer an owner of {workspace.name}.")
        yield


def _step_down(membership: Membership) -> None:
    workspace = membership.workspace
    owners = workspace.memberships.filter(role=Role.OWNER).values_list("id", flat=True)
    if list(owners) == [membership.id]:
        raise InputError("A workspace needs an owner. Make someone else an owner first.")
    # Or they could let themselves back in.
    workspace.invitations.filter(created_by=membership.user).delete()


def _check_not_a_member(workspace: Workspace, email: str) -> None:
    if workspace.memberships.filter(user__email=email).exists():
        raise InputError(f"{email} is a member already.")
