"""Finding the account name behind a pseudonym.

The server never learns account names, so it can only test candidates: those that the inventory and
the host name suggest, and any that the person asking supplies.
"""

import re
from collections.abc import Iterable

from django.db import transaction

from agentclient.ledger.findings import pseudonym as pseudonym_of
from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.fleet.models import Device

MAX_CANDIDATES = 10_000
_COMMON = ("root", "admin", "administrator", "user", "dev", "developer", "ubuntu", "vscode")


@transaction.atomic
def resolve(
    actor: Actor, device: Device, pseudonym: str, reason: str, candidates: Iterable[str] = ()
) -> str | None:
    """The account's name, if a candidate is it. The trail shows the attempt, but not the name."""
    actor.require(Permission.RESOLVE_USERS)
    hints = [*candidates, *device.assets.values_list("user", flat=True), device.name, *_COMMON]
    names = (name for hint in hints for name in _spellings(hint))
    key = device.pseudonym_key
    found = next((name for name in names if pseudonym_of(key, name) == pseudonym), None)
    after = {"pseudonym": pseudonym, "reason": reason, "resolved": found is not None}
    audit.record(actor, "pseudonym.resolve", device, after=after)
    return found


def _spellings(hint: str) -> list[str]:
    """The account names that are usual for a person of this name or address."""
    local = hint.strip().rpartition("\\")[2].partition("@")[0]
    words = re.findall(r"[^\W_]+", local.lower())
    forms = [hint.strip(), local, *words]
    if len(words) > 1:
        first, last = words[0], words[-1]
        forms += [joint.join(words) for joint in ("", ".", "_", "-")]
        forms += [first[0] + last, f"{first[0]}.{last}", first + last[0], last + first[0]]
    return [form.lower() for form in forms if form]
