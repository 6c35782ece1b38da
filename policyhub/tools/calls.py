"""How often MCP servers are called.

A device counts calls by the server's name, which anyone may give to any server. So each count is
kept under the identity that the name has in that device's list.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from django.db.models import Sum

from policyhub.fleet.models import Device
from policyhub.reports.events import first_day
from policyhub.telemetry.models import Measure, Tally
from policyhub.tools.models import DeviceTool, Tool

DAYS = 30
UNCLEAR = ""  # the device listed no server of that name, or several


class DeviceServers:
    """A device's MCP servers, which are read only if its upload counts any calls."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def identify(self, agent: str, name: str) -> str:
        """The `outcome` of the tally for calls to the server of this name."""
        found = self._identities[agent, name]
        return outcome(*found) if len(found) == 1 else UNCLEAR

    @cached_property
    def _identities(self) -> dict[tuple[str, str], set[str]]:
        entries = DeviceTool.objects.filter(device=self._device, tool__kind="mcp")
        found = defaultdict(set)
        for agent, name, identity in entries.values_list(
            "tool__agent", "tool__name", "tool__identity"
        ):
            found[agent, name].add(identity)
        return found


def outcome(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def of(tools: Collection[Tool]) -> dict[int, tuple[int, int]]:
    """Each MCP server's calls in the last DAYS, and those to its name that may be another's."""
    servers = [tool for tool in tools if tool.kind == "mcp"]
    names = {tool.name for tool in servers}
    tallies = Tally.objects.filter(
        measure=Measure.MCP_CALLS, day__gte=first_day(DAYS), key__in=names
    )
    sums = tallies.values_list("agent", "key", "outcome").annotate(Sum("count"))
    totals = {(agent, name, which): count for agent, name, which, count in sums}
    identities = defaultdict(set)
    known = Tool.objects.filter(kind="mcp", name__in=names)
    for agent, name, identity in known.values_list("agent", "name", "identity").distinct():
        identities[agent, name].add(identity)
    found = {}
    for tool in servers:
        own = totals.get((tool.agent, tool.name, outcome(tool.identity)), 0)
        unclear = totals.get((tool.agent, tool.name, UNCLEAR), 0)
        is_alone = len(identities[tool.agent, tool.name]) == 1
        found[tool.pk] = (own + unclear, 0) if is_alone else (own, unclear)
    return found
