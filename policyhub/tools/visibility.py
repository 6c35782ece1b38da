"""The devices whose tools are not all known, and why."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, QuerySet, Value, When

from agentclient.policy.messages import LISTS_TOOLS
from policyhub.fleet import client_features
from policyhub.fleet.models import Device
from policyhub.inventory.models import Asset
from policyhub.policies import delivery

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


def with_state(devices: QuerySet[Device]) -> QuerySet[Any]:
    """Give each device `tools_state`, which is one of STATES."""
    cases = [When(client_features.lacking(LISTS_TOOLS), then=Value("too-old"))]
    if delivery.current().collects_tools:
        cases += [
            When(tool_list__outdated=False, tool_list__omitted=0, then=Value("complete")),
            When(tool_list__outdated=False, then=Value("cut")),
        ]
    return devices.annotate(tools_state=Case(*cases, default=Value("unreported")))


def of_fleet() -> Visibility:
    states = with_state(Device.objects.counted()).values_list("tools_state")
    counts, missing = dict(states.annotate(Count("pk"))), Asset.objects.missing().count()
    return Visibility(
        collecting=delivery.current().collects_tools,
        devices=sum(counts.values()) + missing,
        missing=missing,
        **{state.replace("-", "_"): counts.get(state, 0) for state in STATES},
    )


def of_device(device: Device) -> str:
    own = with_state(Device.objects.filter(pk=device.pk))
    return str(own.values_list("tools_state", flat=True).get())
