"""Personal tokens for the REST API."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from studio.models import Membership, Token, User
from studio.text import digest, storable

# So that people and secret scanners can tell what it is.
PREFIX = "bst_"


def create_token(
    membership: Membership, name: str, read_only: bool = False, days: int | None = None
) -> str:
    """The secret, which cannot be had again."""
    secret = PREFIX + secrets.token_urlsafe(32)
    membership.tokens.create(
        name=name,
        digest=digest(secret),
        read_only=read_only,
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    return secret


def tokens_of(user: User) -> QuerySet[Token]:
    own = Token.objects.filter(membership__user=user)
    return own.select_related("membership__workspace").order_by("-id")


def use_token(secret: str) -> Token | None:
    """If it works. Its member's user has no role in any other workspace."""
    found = Token.objects.select_related("membership__user", "membership__workspace")
    token = found.filter(digest=digest(storable(secret)), membership__user__is_active=True).first()
    if token is None or token.has_expired:
        return None
    if token.used_on != (today := timezone.now().date()):
        Token.objects.filter(id=token.pk).update(used_on=today)
    token.membership.user.places = [token.membership]
    return token


def revoke_all_tokens(user: User) -> None:
    """Revoke the tokens of `user` in every workspace."""
    Token.objects.filter(membership__user=user).delete()
