"""The devices whose tools are not all known, and why."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q

from agentclient.policy.messages import LISTS_TOOLS
from policyhub.fleet import client_features
from policyhub.fleet.models import Device
from policyhub.inventory.models import Asset
from policyhub.policies import delivery
from policyhub.tools.models import DeviceList

STATES = ("complete", "too-old", "unreported", "cut")


@dataclass(frozen=True)
class Visibility:
    """How much of the fleet the list of tools covers. The last five add up to `devices`.

    `too_old` have a client that lists no tools, `unreported` have not sent their present list,
    `cut` had more tools than a list holds, and `missing` are in the inventory and not enrolled.
    """

    schema_name = "ToolVisibility"

    collecting: bool
    devices: int
    complete: int
    too_old: int
    unreported: int
    cut: int
    missing: int

    @property
    def unseen(self) -> int:
        return self.devices - self.complete


def condition(state: str) -> Q:
    """The condition for a device in one of STATES. Each device is in exactly one."""
    too_old = client_features.lacking(LISTS_TOOLS)
    if state == "too-old":
        return too_old
    current = DeviceList.objects.filter(device=OuterRef("pk"), outdated=False)
    if not delivery.current().collects_tools:
        current = current.none()
    if state == "unreported":
        return ~too_old & ~Q(Exists(current))
    is_whole = Q(omitted=0)
    return ~too_old & Q(Exists(current.filter(is_whole if state == "complete" else ~is_whole)))


def of_fleet() -> Visibility:
    gaps = {it.replace("-", "_"): Count("pk", filter=condition(it)) for it in STATES[1:]}
    counts = Device.objects.counted().aggregate(enrolled=Count("pk"), **gaps)
    enrolled, missing = counts.pop("enrolled"), Asset.objects.missing().count()
    return Visibility(
        collecting=delivery.current().collects_tools,
        devices=enrolled + missing,
        complete=enrolled - sum(counts.values()),
        missing=missing,
        **counts,
    )


def of_device(device: Device) -> str:
    own = Device.objects.filter(pk=device.pk)
    return next((it for it in STATES[1:] if own.filter(condition(it)).exists()), "complete")
