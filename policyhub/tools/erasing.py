"""Deleting what was collected, once `collect_tools` is off. Approvals are decisions, and stay."""

from typing import Any

from agentclient.policy.release import Index
from policyhub.policies import delivery
from policyhub.telemetry import retention
from policyhub.telemetry.models import NAMES_MCP, Event, Measure, Tally
from policyhub.tools import lists
from policyhub.tools.models import DeviceList, Tool


def note_signed(index: Index, **_: Any) -> None:
    """Take the names out of findings in the transaction that turns the setting off."""
    if not index["settings"].get("collect_tools"):
        _erase_names()


def erase_if_off() -> None:
    """Delete the lists in short transactions, and whatever arrived as the setting went off."""
    devices = DeviceList.objects.values_list("pk", flat=True)

    def erase() -> int:
        total = 0
        while not delivery.current().collects_tools:
            if not (some := list(devices[: lists.DEVICES_AT_ONCE])):
                return total + _erase_names() + Tool.objects.filter(devices=0).delete()[0]
            lists.drop(some)
            total += len(some)
        return total

    retention.securely(erase)


def _erase_names() -> int:
    calls = Tally.objects.filter(measure=Measure.MCP_CALLS).delete()[0]
    return calls + Event.objects.filter(NAMES_MCP).update(mcp_server="", mcp_tool="")
