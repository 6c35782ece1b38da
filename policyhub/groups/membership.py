"""Groups and who is in them.

Nothing here asks whether a change loosens a device's policy. People's changes of membership go
through `policyhub.groups.proposals`, which does, and which writes the audit row.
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
    """The groups of these names, which are made where they are new."""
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
        fixed = configured(ids)
        held = Membership.objects.filter(device__in=ids, configured=False)
        rows = held.values_list("pk", "device", "group__name")
        held.filter(pk__in=[pk for pk, of, name in rows if name in changes[of][1]]).delete()
        Membership.objects.bulk_create(
            [Membership(device_id=pk, group=known[name]) for pk in ids for name in changes[pk][0]],
            ignore_conflicts=True,
        )
        _copy_to_devices(ids, fixed)


def configure(device: Device, names: Iterable[str]) -> None:
    """Follow the client's configuration. The caller holds the device's row."""
    names = set(filter(group_names.is_valid, names))
    _make_for(device, names)
    wanted = Group.objects.in_bulk(names, field_name="name")
    device.memberships.filter(configured=True).delete()
    Membership.objects.bulk_create(
        [Membership(device=device, group=group, configured=True) for group in wanted.values()]
    )
    device.groups = _copy_to_devices([device.pk], {device.pk: names})[device.pk]


def lacking(device: Device, configured_names: Iterable[str]) -> list[str]:
    """The groups of its configuration that do not list it, since it could not make them."""
    names = list(filter(group_names.is_valid, configured_names))
    rows = device.memberships.filter(configured=True, group__name__in=names)
    listed = set(rows.values_list("group__name", flat=True))
    return [name for name in names if name not in listed]


def _make_for(device: Device, names: set[str]) -> None:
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


def _copy_to_devices(ids: list[int], fixed: Mapping[int, set[str]]) -> dict[int, list[str]]:
    """Set each device's `groups` to those that the server gives it and its configured ones."""
    names = _names(Membership.objects.filter(device__in=ids, configured=False))
    alike = defaultdict(list)
    for pk in ids:
        names[pk] |= fixed[pk]
        alike[tuple(sorted(names[pk]))].append(pk)
    for shared, members in alike.items():
        Device.objects.filter(pk__in=members).update(groups=shared, review_at=timezone.now())
    heartbeats.forget_answers(ids)
    return {pk: sorted(names[pk]) for pk in ids}


def _names(memberships: QuerySet[Membership]) -> dict[int, set[str]]:
    names = defaultdict(set)
    for device, name in memberships.values_list("device", "group__name"):
        names[device].add(name)
    return names
