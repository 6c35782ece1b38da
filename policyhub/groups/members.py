"""An operator's changes to who is in a group."""

import re
from collections.abc import Collection

from django.db.models import Q
from django.db.models.functions import Lower

from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.errors import Refused
from policyhub.fleet import identity
from policyhub.fleet.models import Device
from policyhub.groups import membership, proposals
from policyhub.policies.models import Change

MAX_NAMED = 5_000


def move(
    actor: Actor, ids: Collection[int], add: Collection[str], remove: Collection[str]
) -> Change | None:
    """Change these devices' groups. What would loosen their policy is returned as a change."""
    actor.require(Permission.OPERATE)
    if remove:
        fixed = set().union(*membership.configured(ids).values()) & set(remove)
        if fixed:
            raise Refused(
                f"The group {min(fixed)} comes from the client's own configuration, so the server "
                "cannot remove it. Change the configuration in your MDM."
            )
    return proposals.propose(actor, dict.fromkeys(ids, (add, remove)))


def ids_by_name_or_serial(text: str) -> list[int]:
    """The ids of the devices with these names or serials. Each must name at least one."""
    words = list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[\n,;\t]", text)))))
    if len(words) > MAX_NAMED:
        raise Refused(f"Name at most {MAX_NAMED:,} devices at once.", field="devices")
    serials = {word: identity.serial_key(word) for word in words}
    devices = Device.objects.counted().annotate(host=Lower("name"))
    found = devices.filter(
        Q(name__in=words)
        | Q(host__in=[word.lower() for word in words])
        | Q(serial_key__in=set(serials.values()) - {""})
    )
    rows = list(found.values_list("pk", "name", "serial_key"))
    hosts, keys = {name.lower() for _, name, _ in rows}, {key for _, _, key in rows if key}
    if unknown := [w for w in words if w.lower() not in hosts and serials[w] not in keys]:
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise Refused(
            f"No enrolled device has the name or serial {', '.join(unknown[:5])}{more}.",
            field="devices",
        )
    return [pk for pk, _, _ in rows]
