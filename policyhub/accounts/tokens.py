"""API tokens: owned, expiring, and stored hashed."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.models import Token, User
from policyhub.accounts.roles import ROLES, Permission
from policyhub.errors import Forbidden, Refused

DEFAULT_DAYS = 90
MAX_DAYS = 366


@transaction.atomic
def create(
    actor: Actor, owner: User, role: str, name: str, days: int = DEFAULT_DAYS
) -> tuple[Token, str]:
    """Make a token, and return it with its secret, which cannot be shown again."""
    if actor.token:
        raise Forbidden("A token cannot make tokens, which would outlive it. Use the console.")
    if not ROLES[role] <= owner.permissions:
        raise Refused(f"{owner} lacks the {role} role, so cannot own such a token.", field="role")
    if not 1 <= days <= MAX_DAYS:
        raise Refused(f"A token lasts from 1 to {MAX_DAYS} days.", field="days")
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise Refused("A token's name is 1 to 100 characters on one line.", field="name")
    secret = "pha_" + secrets.token_urlsafe(32)
    token = Token.objects.create(
        name=name,
        owner=owner,
        role=role,
        digest=_digest(secret),
        hint=secret[:10],
        expires=timezone.now() + timedelta(days=days),
    )
    after = {"owner": owner.username, "role": role, "expires": token.expires}
    audit.record(actor, "token.create", token, after=after)
    return token, secret


@transaction.atomic
def revoke(actor: Actor, token: Token) -> None:
    if token.owner != actor.user or actor.token not in (None, token):
        actor.require(Permission.ADMINISTER)
    if not token.revoked:
        before = {"state": token.state}
        token.revoked = timezone.now()
        token.save(update_fields=["revoked"])
        audit.record(actor, "token.revoke", token, before=before, after={"state": token.state})


def visible_to(actor: Actor) -> QuerySet[Token]:
    """Return the actor's own tokens, or everyone's for an admin."""
    every = Token.objects.select_related("owner")
    return every if actor.can(Permission.ADMINISTER) else every.filter(owner=actor.user)


def find(secret: str) -> Token | None:
    return Token.objects.select_related("owner").filter(digest=_digest(secret)).first()


def note_use(token: Token) -> None:
    now = timezone.now()
    if token.last_used is None or now - token.last_used > timedelta(minutes=5):
        Token.objects.filter(pk=token.pk).update(last_used=now)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
