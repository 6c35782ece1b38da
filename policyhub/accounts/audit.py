"""Who did it, and the hash-chained trail of what they did."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, models, transaction
from django.utils import timezone

from policyhub.accounts.models import AuditEntry, Token, User
from policyhub.accounts.roles import NEEDED_FOR, Permission
from policyhub.errors import Forbidden

if TYPE_CHECKING:
    from django.http import HttpRequest

_CHAIN_LOCK = 0x70_68_61_75_64_69_74


@dataclass(frozen=True)
class Actor:
    """A person, a token (whose `user` is its owner), or the server itself (no `user`)."""

    name: str
    user: User | None = None
    token: Token | None = None
    permissions: frozenset[Permission] = frozenset()

    @classmethod
    def of(cls, request: HttpRequest) -> Actor:
        token = getattr(request, "auth", None)
        if isinstance(token, Token):
            return cls(token.owner.username, token.owner, token, token.permissions)
        user = getattr(request, "user", None)
        return cls.person(user) if isinstance(user, User) else cls("nobody")

    @classmethod
    def person(cls, user: User) -> Actor:
        return cls(user.username, user, None, user.permissions)

    @classmethod
    def system(cls, name: str = "server") -> Actor:
        """A job, a device or the server's command line. Brackets keep it apart from usernames."""
        return cls(f"[{name}]", permissions=frozenset(Permission) - {Permission.APPROVE})

    def __str__(self) -> str:
        return self.name

    def can(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, permission: Permission) -> None:
        if not self.can(permission):
            raise Forbidden(f"This needs {NEEDED_FOR[permission]}.")


def record(
    actor: Actor,
    action: str,
    target: models.Model | str,
    *,
    before: object = None,
    after: object = None,
) -> AuditEntry:
    """Add to the trail, inside the transaction that makes the change. Actions read `noun.verb`.

    The chain's lock is held until commit, so take any other lock first.
    """
    entry = AuditEntry(
        actor=_storable(actor.name),
        via=f"token {actor.token.name} ({actor.token.hint})" if actor.token else "",
        action=action,
        target=_storable(str(target)),
        before_json=_canonical(before),
        after_json=_canonical(after),
    )
    if isinstance(target, models.Model):
        entry.target_type, entry.target_id = target._meta.label_lower, str(target.pk)
    with transaction.atomic(savepoint=False):
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_CHAIN_LOCK])
        last_id, entry.previous = head()
        entry.id = last_id + 1
        entry.time = timezone.now()
        entry.hash = entry.computed_hash()
        entry.save(force_insert=True)
    return entry


def head() -> tuple[int, str]:
    """The newest entry's id and hash."""
    return AuditEntry.objects.values_list("id", "hash").first() or (0, "")


def first_break() -> int | None:
    """The id at which the chain stops holding: that entry was altered, added or removed."""
    previous = ""
    for expected, entry in enumerate(AuditEntry.objects.order_by("id").iterator(), start=1):
        if (entry.id, entry.previous, entry.hash) != (expected, previous, entry.computed_hash()):
            return expected
        previous = entry.hash
    return None


@dataclass(frozen=True)
class Verification:
    intact: bool
    entries: int
    head: str
    broken_at: int | None
    detail: str


def verify(known_hash: str = "") -> Verification:
    """A chain cannot show that its end was cut off or redone. A hash noted elsewhere can."""
    entries, newest = head()
    broken_at = first_break()
    problem = ""
    if broken_at:
        problem = f"The chain breaks at entry {broken_at}, which was altered, added or removed."
    elif known_hash and not AuditEntry.objects.filter(hash=known_hash.lower()).exists():
        problem = "No entry has that hash. The trail was cut short, rewritten or restored since."
    detail = problem or f"All {entries:,} entries are intact."
    return Verification(not problem, entries, newest, broken_at, detail)


def _canonical(value: object) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, sort_keys=True, separators=(",", ":"))


def _storable(text: str) -> str:
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()
