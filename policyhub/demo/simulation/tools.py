"""The simulated devices' tools, with a month of calls, some approvals and one change since."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from msgspec.structs import replace

from agentclient.policy import messages as m
from policyhub.accounts.audit import Actor
from policyhub.fleet.models import Device
from policyhub.telemetry import tallies
from policyhub.telemetry.models import Measure
from policyhub.tools import approvals, calls, lists
from policyhub.tools.models import Tool

# Name, identity, version, the share of devices that has it, and each one's calls on a working day.
_SERVERS = (
    ("tickets", "mcp.example.com", "", 0.7, 6),
    ("github", "ghcr.io/github/github-mcp-server", "", 0.45, 9),
    ("playwright", "@playwright/mcp", "0.0.41", 0.22, 14),
    ("filesystem", "@modelcontextprotocol/server-filesystem", "", 0.12, 3),
    ("fetch", "mcp-server-fetch", "", 0.08, 2),
    ("orders-db", "example-postgres-mcp", "0.3.0", 0.03, 5),
    ("notes", "node", "", 0.02, 0),
    ("free-search", "search.example.net", "", 0.01, 4),
)
_SKILLS = {"release-notes": 0.3, "database-migrations": 0.1, "deploy-preview": 0.03}
_PLUGINS = {
    "claude": ("code-review@example-plugins", "1.4.0"),
    "gemini": ("security-review", "0.3.1"),
    "opencode": ("opencode-example-notify", "2.0.0"),
}
# The newest first. Devices cannot tell every agent's version.
_VERSIONS = {
    "cursor": ("3.30.14", "3.28.2"),
    "claude": ("2.1.80", "2.1.62"),
    "codex": ("0.118.0", "0.114.0"),
    "gemini": ("0.35.1", "0.33.0"),
}
_APPROVED = ("tickets", "github", "playwright", "release-notes", "cursor", "claude", "codex")
_CHANGED, _NEW_IDENTITY, _CHANGED_ON = "tickets", "mcp.example.net", 2


def add(devices: list[Device], random: Random, now: datetime) -> None:
    listing = [it for it in devices if m.LISTS_TOOLS in it.features and it.state != "behind"]
    held = {device: sorted(_tools(device, random)) for device in listing}
    lists.add_first(held)
    tallies.add(_calls(held, random, now))
    for pk in Tool.objects.filter(name__in=_APPROVED).values_list("pk", flat=True):
        approvals.approve(Actor.system("demo"), pk, "Simulated")
    with_it = [(it, tool) for it in held for tool in held[it] if tool.name == _CHANGED]
    for device, tool in [pair for pair in with_it if pair[1].agent == "cursor"][:_CHANGED_ON]:
        changed = replace(tool, identity=_NEW_IDENTITY, digest=_digest(_NEW_IDENTITY))
        sent = m.ToolList(tools=sorted({*held[device], changed} - {tool}))
        lists.receive(device, sent, sent.digest)


def _tools(device: Device, random: Random) -> Iterator[m.Tool]:
    found = [it.name for it in device.report.agents if it.found] if device.report else []
    for at, agent in enumerate(found):
        newest, older = _VERSIONS.get(agent, ("", ""))
        version = newest if random.random() < 0.8 else older
        yield m.Tool(kind="agent", name=agent, agent=agent, version=version)
        keenness = 1 / (at + 1)  # Few set up their third agent as fully as their first.
        for name, identity, version, share, _ in _SERVERS:
            if random.random() < share * keenness:
                yield _tool("mcp", name, agent, identity, version)
        for name, share in _SKILLS.items():
            if random.random() < share * keenness:
                yield _tool("skill", name, agent)
        if agent in _PLUGINS and random.random() < 0.3:
            name, version = _PLUGINS[agent]
            yield _tool("plugin", name, agent, version=version)


def _tool(kind: str, name: str, agent: str, identity: str = "", version: str = "") -> m.Tool:
    digest = _digest(identity or name)
    return m.Tool(
        kind=kind, name=name, agent=agent, identity=identity, version=version, digest=digest
    )


def _digest(text: str) -> str:
    return hashlib.sha256(f"simulated {text}".encode()).hexdigest()


def _calls(
    held: dict[Device, list[m.Tool]], random: Random, now: datetime
) -> Counter[tallies.TallyKey]:
    daily = {name: each for name, *_, each in _SERVERS}
    servers = Counter(tool for tools in held.values() for tool in tools if tool.kind == "mcp")
    days = [now.date() - timedelta(days=back) for back in range(calls.DAYS)]
    totals: Counter[tallies.TallyKey] = Counter()
    for tool, devices in servers.items():
        which = calls.outcome(tool.identity)
        for day in (day for day in days if day.weekday() < 5):
            key = tallies.TallyKey(Measure.MCP_CALLS, day, tool.name, tool.agent, which)
            totals[key] = int(devices * daily[tool.name] * random.uniform(0.3, 1))
    return totals
