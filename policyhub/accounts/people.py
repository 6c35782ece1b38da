"""Adding people, and changing what they may do."""

import secrets
from collections.abc import Mapping
from typing import Any

from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.models import User
from policyhub.accounts.roles import ROLES, Permission
from policyhub.errors import Conflict, Forbidden, Refused

EDITABLE = ("name", "email", "roles", "resolves_users", "is_active")


@transaction.atomic
def add(actor: Actor, username: str, **fields: Any) -> tuple[User, str | None]:
    """Add a person, and return them with their first password.

    A token gets no password: it could sign in with it and approve.
    """
    actor.require(Permission.ADMINISTER)
    user = User(username=username, **fields)
    user.set_unusable_password()
    password = None if actor.token or user.single_sign_on else _new_password(user)
    _save(user)
    audit.record(actor, "person.add", user, after=editable_fields(user))
    return user, password


@transaction.atomic
def change(actor: Actor, user: User, fields: Mapping[str, Any]) -> User:
    actor.require(Permission.ADMINISTER)
    # Locking everyone stops two admins from removing each other at once.
    everyone = {one.pk: one for one in User.objects.select_for_update(no_key=True).order_by("pk")}
    user = everyone[user.pk]
    before, had_access = editable_fields(user), bool(user.permissions)
    for name in fields.keys() & EDITABLE:
        setattr(user, name, fields[name])
    if had_access != bool(user.permissions):
        # What they had before must not work again once they are let back in.
        user.generation += 1
        user.tokens.filter(revoked=None).update(revoked=timezone.now())
    _save(user)
    if actor.user:
        if user.single_sign_on and user.roles != before["roles"]:
            raise Conflict(f"The roles of {user} come from single sign-on.", field="roles")
        if not any(Permission.ADMINISTER in one.permissions for one in everyone.values()):
            raise Conflict(f"{user} is the last admin. Make someone else an admin first.")
    if editable_fields(user) != before:
        after, shut_out = editable_fields(user), fields == {"is_active": False}
        audit.record(actor, "person.change", user, before=before, after=after, any_version=shut_out)
    return user


@transaction.atomic
def reset_sign_in(actor: Actor, user: User) -> str:
    """Set and return a new password, and remove the second factor, sessions and lockout."""
    actor.require(Permission.ADMINISTER)
    if actor.token:
        raise Forbidden(
            "A token cannot obtain a password, with which it could sign in and approve."
        )
    if user.single_sign_on:
        raise Conflict(f"{user} uses single sign-on, and has no password here.")
    password = _new_password(user)
    user.generation += 1
    user.save(update_fields=["password", "generation"])
    Authenticator.objects.filter(user=user).delete()
    audit.record(actor, "person.reset-sign-in", user)
    return password


@transaction.atomic
def ensure_first_admin() -> None:
    if not User.objects.exists():
        admin = User.objects.create_superuser("admin")
        audit.record(Actor.system(), "person.add", admin, after=editable_fields(admin))


@transaction.atomic
def first_password() -> str | None:
    """Gives the first admin a password, once. Only a caller that can show it should ask."""
    admin = User.objects.select_for_update().order_by("pk").first()
    if admin is None or admin.has_usable_password() or admin.last_login or admin.single_sign_on:
        return None
    return reset_sign_in(Actor.system(), admin)


def by_username(username: str) -> User:
    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        raise Refused(f"Nobody here is called {username}.")
    return user


def editable_fields(user: User) -> dict[str, Any]:
    return {name: getattr(user, name) for name in EDITABLE}


def _new_password(user: User) -> str:
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    user.set_password(password)
    return password


def _save(user: User) -> None:
    user.roles = [role for role in ROLES if role in user.roles]
    if User.objects.filter(username__iexact=user.username).exclude(pk=user.pk).exists():
        raise Conflict(f"Someone is already called {user.username}.", field="username")
    try:
        user.clean_fields()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise Refused(f"{field}: {problems[0]}", field=field) from error
    user.save()
