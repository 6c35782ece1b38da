"""Writing and verifying the hash-chained audit trail, and the `Actor` who makes each change."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, models, transaction
from django.utils import timezone

from policyhub.accounts.models import AuditEntry, Token, User
from policyhub.accounts.roles import NEEDED_FOR, Permission
from policyhub.errors import Conflict, Forbidden
from policyhub.ui.tickets import FormVersion

if TYPE_CHECKING:
    from django.http import HttpRequest

_CHAIN_LOCK = 0x70_68_61_75_64_69_74
# These are recorded, and leave their target as it was.
_READ_ONLY_ACTIONS = ("person.sign-in", "person.sign-in-refused", "pseudonym.resolve")


@dataclass(frozen=True)
class Actor:
    """A person, a token (whose `user` is its owner), or the server itself (no `user`)."""

    name: str
    user: User | None = None
    token: Token | None = None
    permissions: frozenset[Permission] = frozenset()
    version: FormVersion | None = None  # when they act through a form

    @classmethod
    def of(cls, request: HttpRequest) -> Actor:
        token = getattr(request, "auth", None)
        if isinstance(token, Token):
            return cls(token.owner.username, token.owner, token, token.permissions)
        user = getattr(request, "user", None)
        version = getattr(request, "form_version", None)
        return cls.person(user, version) if isinstance(user, User) else cls("nobody")

    @classmethod
    def person(cls, user: User, version: FormVersion | None = None) -> Actor:
        return cls(user.username, user, None, user.permissions, version)

    @classmethod
    def system(cls, name: str = "server") -> Actor:
        """Return the actor for a job, a device or the server's command line.

        Its name is in brackets, which keeps it apart from usernames.
        """
        return cls(f"[{name}]", permissions=frozenset(Permission) - {Permission.APPROVE})

    def __str__(self) -> str:
        return self.name

    def can(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, *any_of: Permission) -> None:
        if not any(map(self.can, any_of)):
            raise Forbidden(f"This needs {', or '.join(NEEDED_FOR[one] for one in any_of)}.")


_Unwritten = list[tuple[AuditEntry, FormVersion | None]]
_unwritten: ContextVar[_Unwritten | None] = ContextVar("unwritten", default=None)


@contextmanager
def atomic() -> Iterator[None]:
    """A transaction whose entries join the trail last, just before it commits. It may be nested.

    The trail has one lock, which is held until commit. Use this wherever a row may be locked after
    a `record`: two transactions that took the two in opposite orders would deadlock.
    """
    outer = _unwritten.get()
    entries: _Unwritten = []
    token = _unwritten.set(entries)
    try:
        with transaction.atomic():
            yield
            if outer is None:
                _append(entries)
            else:
                outer.extend(entries)
    finally:
        _unwritten.reset(token)


def record(
    actor: Actor,
    action: str,
    target: models.Model | str,
    *,
    before: object = None,
    after: object = None,
    any_version: bool = False,
) -> AuditEntry:
    """Add to the trail, inside the transaction that makes the change. Actions read `noun.verb`.

    This is also where a stale form is refused, and its change rolled back: if the target has an
    entry that is newer than the actor's form. `any_version` is for a change that is right whatever
    happened meanwhile, or that checks a finer version of its own.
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
    unwritten = entry, None if any_version or action in _READ_ONLY_ACTIONS else actor.version
    if (waiting := _unwritten.get()) is not None:
        waiting.append(unwritten)
    else:
        with transaction.atomic(savepoint=False):
            _append([unwritten])
    return entry


def refuse_if_newer(version: FormVersion | None, **about: str) -> None:
    """Raise if the trail has an entry with these fields that is newer than a form."""
    if version is None:
        return
    newer = AuditEntry.objects.filter(id__gt=version.entry, **about)
    if last := newer.exclude(id__in=version.own).exclude(action__in=_READ_ONLY_ACTIONS).first():
        raise Conflict(
            f"Nothing was changed, because the page was out of date: {last.actor} changed "
            f"{last.target} at {last.time:%H:%M} UTC ({last.action}). Here it is as it is now.",
            code="stale-form",
        )


def _append(entries: _Unwritten) -> None:
    if not entries:
        return
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_CHAIN_LOCK])
    for entry, version in entries:
        if entry.target_type:
            refuse_if_newer(version, target_type=entry.target_type, target_id=entry.target_id)
    last_id, previous = head()
    for number, (entry, version) in enumerate(entries, last_id + 1):
        entry.id, entry.previous, entry.time = number, previous, timezone.now()
        entry.hash = previous = entry.computed_hash()
        entry.save(force_insert=True)
        if version:
            version.own.add(number)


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
    """Check the whole chain and, if one is given, that it holds a hash that was noted earlier.

    A chain cannot show that its end was cut off or redone. A hash noted elsewhere can.
    """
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
