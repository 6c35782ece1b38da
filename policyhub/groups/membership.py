"""Storing which devices are in which groups.

Nothing here asks whether a change loosens a device's policy. People's changes go through
`proposals`, which does, and which writes the audit entry.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.errors import Refused
from policyhub.fleet import group_names, heartbeats
from policyhub.fleet.models import Device, Group, Membership

_CHUNK = 500
# How many groups clients' configurations may bring about: one device's, and the whole fleet's.
# Past that a name gets no row, but still counts among the device's `groups`, as it does for the
# client: the two must select the same releases.
MAX_NAMED_BY_DEVICE = 50
MAX_NAMED_BY_FLEET = 1_000


def ensure(names: Iterable[str]) -> dict[str, Group]:
    """Return the groups of these names, and create those that are new."""
    wanted = set(names)
    for name in wanted:
        if not group_names.is_valid(name):
            raise Refused(
                f"{name[:120]!r} cannot name a group: use 1 to 100 characters on one line, "
                "with no space at either end.",
                field="groups",
            )
    found = Group.objects.in_bulk(wanted, field_name="name")
    if new := sorted(wanted - found.keys()):
        Group.objects.bulk_create([Group(name=name) for name in new], ignore_conflicts=True)
        found = Group.objects.in_bulk(wanted, field_name="name")
    return found


def configured(device_ids: Iterable[int]) -> dict[int, set[str]]:
    """The groups that come from each client's own configuration, and cannot be removed."""
    ids = list(device_ids)
    given = _names(Membership.objects.filter(device__in=ids, configured=False))
    names = _names(Membership.objects.filter(device__in=ids, configured=True))
    for pk, held in Device.objects.filter(pk__in=ids).values_list("pk", "groups"):
        names[pk] |= {*held} - given[pk]
    return names


@transaction.atomic
def apply(changes: Mapping[int, tuple[Collection[str], Collection[str]]]) -> None:
    """Add and remove the server's memberships: {device id: (names to add, names to remove)}."""
    known = ensure(name for add, _ in changes.values() for name in add)
    ordered = sorted(changes)
    for start in range(0, len(ordered), _CHUNK):
        chunk = Device.objects.filter(pk__in=ordered[start : start + _CHUNK]).order_by("pk")
        ids = list(chunk.select_for_update(no_key=True).values_list("pk", flat=True))
        from_config = configured(ids)
        held = Membership.objects.filter(device__in=ids, configured=False)
        rows = held.values_list("pk", "device", "group__name")
        held.filter(pk__in=[pk for pk, of, name in rows if name in changes[of][1]]).delete()
        Membership.objects.bulk_create(
            [Membership(device_id=pk, group=known[name]) for pk in ids for name in changes[pk][0]],
            ignore_conflicts=True,
        )
        _copy_to_devices(ids, from_config)


def set_configured(device: Device, names: Iterable[str]) -> None:
    """Set the groups that the client's configuration names. The caller locks the device."""
    names = set(filter(group_names.is_valid, names))
    _create_named_by(device, names)
    wanted = Group.objects.in_bulk(names, field_name="name")
    device.memberships.filter(configured=True).delete()
    Membership.objects.bulk_create(
        [Membership(device=device, group=group, configured=True) for group in wanted.values()]
    )
    device.groups = _copy_to_devices([device.pk], {device.pk: names})[device.pk]


def not_listed_in(device: Device, configured_names: Iterable[str]) -> list[str]:
    """The groups of a device's configuration that do not list it, as it could not create them."""
    names = list(filter(group_names.is_valid, configured_names))
    rows = device.memberships.filter(configured=True, group__name__in=names)
    listed = set(rows.values_list("group__name", flat=True))
    return [name for name in names if name not in listed]


def _create_named_by(device: Device, names: set[str]) -> None:
    """Create the new groups that a device's configuration names, as far as the limits allow."""
    new = sorted(names - set(Group.objects.filter(name__in=names).values_list("name", flat=True)))
    if not new:
        return
    named = Group.objects.exclude(named_by=None)
    room = min(
        MAX_NAMED_BY_DEVICE - named.filter(named_by=device.pk).count(),
        MAX_NAMED_BY_FLEET - named.count(),
    )
    for name in new[: max(room, 0)]:
        group, is_new = Group.objects.get_or_create(name=name, defaults={"named_by": device.pk})
        if is_new:
            actor = Actor.system(f"device {device.pk}")
            audit.record(actor, "group.create", group, after={"named_by": device.name})


def _copy_to_devices(ids: list[int], from_config: Mapping[int, set[str]]) -> dict[int, list[str]]:
    """Set each device's `groups` to those that the server gives it and its configured ones."""
    names = _names(Membership.objects.filter(device__in=ids, configured=False))
    by_groups = defaultdict(list)
    for pk in ids:
        names[pk] |= from_config[pk]
        by_groups[tuple(sorted(names[pk]))].append(pk)
    for shared, members in by_groups.items():
        Device.objects.filter(pk__in=members).update(groups=shared, reassess_at=timezone.now())
    heartbeats.clear_cached_answers(ids)
    return {pk: sorted(names[pk]) for pk in ids}


def _names(memberships: QuerySet[Membership]) -> dict[int, set[str]]:
    names = defaultdict(set)
    for device, name in memberships.values_list("device", "group__name"):
        names[device].add(name)
    return names
