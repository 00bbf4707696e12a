"""Read-only links for people who have no account."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from studio import access
from studio.actions import activity
from studio.errors import InputError
from studio.models import Benchmark, Release, Role, User
from studio.text import counted, digest, listed, quoted, storable
from verification.models import Run, RunStatus, ShareLink

USUAL_DAYS, MOST_DAYS = 30, 365


@transaction.atomic
def create_link(
    subject: Release | Run,
    by: User,
    level: str = ShareLink.Level.TOTALS,
    days: int = USUAL_DAYS,
    label: str = "",
) -> tuple[ShareLink, str]:
    """With its secret, which cannot be had again."""
    benchmark, token = subject.benchmark, secrets.token_urlsafe(32)
    if level not in ShareLink.Level.values:
        raise InputError(f"A link's level is {listed(ShareLink.Level.values, 'or')}.")
    if not 1 <= days <= MOST_DAYS:
        raise InputError(f"A link can last 1 to {MOST_DAYS} days.")
    if not sharers(benchmark).filter(id=by.pk).exists():
        raise InputError("Only a curator of this benchmark can share it.")
    link = ShareLink.objects.create(
        benchmark=benchmark,
        release=subject if isinstance(subject, Release) else None,
        run=subject if isinstance(subject, Run) else None,
        level=level,
        label=storable(label)[:200],
        digest=digest(token),
        maker=benchmark.workspace.memberships.get(user=by),
        expires_at=timezone.now() + timedelta(days=days),
    )
    terms = f"{link.get_level_display().lower()}, for {counted(days, 'day')}"
    _record(link, f"Made a link to {quoted(link.title)}: {terms}.", by)
    return link, token


@transaction.atomic
def revoke_link(link: ShareLink, by: User | None) -> None:
    _record(link, f"Revoked a link to {quoted(link.title)}.", by)
    link.delete()


def _record(link: ShareLink, text: str, by: User | None) -> None:
    activity.record(link.benchmark, activity.Kind.LINKS, text, by, run_id=link.run_id)


def sharers(benchmark: Benchmark) -> QuerySet[User]:
    """A link works only while its maker could make it again."""
    return access.audience(benchmark, Role.CURATOR).filter(is_active=True)


def links() -> QuerySet[ShareLink]:
    """Not those whose benchmark or run is being purged."""
    found = ShareLink.objects.filter(benchmark__importing=False)
    related = "benchmark", "release", "run", "maker__user"
    return found.exclude(run__status=RunStatus.HIDDEN).select_related(*related)


def find_link(token: str) -> ShareLink | None:
    link = links().filter(digest=digest(storable(token))).first()
    if link is None or link.has_expired:
        return None
    return link if sharers(link.benchmark).filter(id=link.maker.user_id).exists() else None
