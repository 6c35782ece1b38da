"""The groups that an inventory column assigns."""

from collections import defaultdict
from collections.abc import Collection

from policyhub.accounts.audit import Actor
from policyhub.groups import proposals
from policyhub.inventory import group_spelling
from policyhub.inventory.models import Asset, Grant

_BATCH = 500


def sync(actor: Actor, devices: Collection[int] | None = None) -> bool:
    """Give devices the groups of their assets, and return whether any of that awaits review.

    A grant is noted when it is proposed, so that one which a reviewer refused is not asked for
    again. A group that the device had by other means is never noted, and so never taken away.
    """
    assets, grants = Asset.objects.exclude(group=""), Grant.objects.all()
    if devices is not None:
        assets, grants = assets.filter(device__in=devices), grants.filter(device__in=devices)
    group_spelling.respell_for_new_groups(assets)
    enrolled = assets.exclude(device=None).values_list("device", "group", "device__groups")
    wanted = {(device, group): group in held for device, group, held in enrolled}
    given = {
        (device, group): pk for pk, device, group in grants.values_list("pk", "device", "group")
    }
    new = [pair for pair, is_held in wanted.items() if not is_held and pair not in given]
    old = [pair for pair in given if pair not in wanted]
    if not new and not old:
        return False

    changes: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, pairs in enumerate((new, old)):
        for device, group in pairs:
            changes[device][side].append(group)
    rows = [Grant(device_id=device, group=group) for device, group in new]
    Grant.objects.bulk_create(rows, batch_size=_BATCH, ignore_conflicts=True)
    for start in range(0, len(old), _BATCH):
        Grant.objects.filter(pk__in=[given[pair] for pair in old[start : start + _BATCH]]).delete()
    change = proposals.propose(actor, changes)
    return change is not None and change.state == "review"
