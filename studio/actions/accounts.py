from django.contrib.auth.password_validation import validate_password
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac
lazy from allauth.account.forms import default_token_generator
lazy from allauth.account.utils import user_pk_to_url_str

from studio.actions.tokens import revoke_all_tokens
from studio.errors import InputError
from studio.models import Membership, Role, User, Workspace
from studio.text import listed, quoted

DEFAULT_SLUG = "default"


def default_workspace() -> Workspace:
    return Workspace.objects.get_or_create(slug=DEFAULT_SLUG, defaults={"name": "My workspace"})[0]


def find_workspace(slug: str | None) -> Workspace:
    if slug in (None, DEFAULT_SLUG):
        return default_workspace()
    if found := Workspace.objects.filter(slug=slug).first():
        return found
    known = listed(Workspace.objects.values_list("slug", flat=True))
    raise InputError(f"There is no workspace called {quoted(slug)}. There is: {known}.")


def setup_token() -> str | None:
    """The secret part of the link that creates the first account, until there is one."""
    if User.objects.exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


@transaction.atomic
def create_first_account(name: str, email: str, password: str) -> User:
    # The lock makes two submissions of the link take turns.
    workspace = Workspace.objects.select_for_update().get(id=default_workspace().id)
    if User.objects.exists():
        raise InputError("The first account exists already. Sign in instead.")
    user = new_account(name, email, password)
    user.is_operator = True
    user.save()
    Membership.objects.create(workspace=workspace, user=user, role=Role.OWNER)
    return user


def new_account(name: str, email: str, password: str | None) -> User:
    """Not saved yet. With no password, it can be entered by single sign-on only."""
    user = User(name=name, email=email.lower())
    user.set_password(password)
    return user


def rename_account(user: User, name: str) -> None:
    user.name = name
    user.save(update_fields=["name"])


def find_account(email: str, slug: str | None) -> User:
    users = User.objects.filter(email=email.strip().lower())
    found = list(users.filter(memberships__workspace=find_workspace(slug)) if slug else users)
    if not found:
        raise InputError(f"No {'member' if slug else 'account'} has the address {quoted(email)}.")
    if len(found) > 1:
        slugs = listed((place.workspace.slug for user in found for place in user.places), "or")
        raise InputError(f"Several accounts have that address. Give --workspace: {slugs}.")
    return found[0]


def reset_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InputError(*error.messages) from None
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        revoke_all_tokens(user)
    cache.clear()  # They have probably just run into the limit on failed attempts.


def reset_path(user: User) -> str:
    """Of a link that sets the password, once."""

    key = default_token_generator.make_token(user)
    return reverse("account_reset_password_from_key", args=[user_pk_to_url_str(user), key])
