"""The simulated devices' tools, with a month of calls, some approvals and one change since."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from random import Random

from agentclient.install.tools import identity
from agentclient.policy import messages as m
from policyhub.accounts.audit import Actor
from policyhub.fleet.models import Device
from policyhub.telemetry import tallies
from policyhub.telemetry.models import Measure
from policyhub.tools import approvals, calls, lists
from policyhub.tools.models import Tool

# Name, address or launch line, the share of devices that has it, and each one's calls in a day.
_SERVERS = (
    ("tickets", "https://mcp.example.com/tickets", 0.7, 6),
    ("github", "docker run -i --rm ghcr.io/github/github-mcp-server", 0.45, 9),
    ("playwright", "npx @playwright/mcp@0.0.41", 0.22, 14),
    ("filesystem", "npx -y @modelcontextprotocol/server-filesystem", 0.12, 3),
    ("fetch", "uvx mcp-server-fetch", 0.08, 2),
    ("orders-db", "uvx example-postgres-mcp==0.3.0", 0.03, 5),
    ("notes", "node notes.js", 0.02, 0),
    ("free-search", "https://search.example.net/mcp", 0.01, 4),
)
_SKILLS = {"release-notes": 0.3, "database-migrations": 0.1, "deploy-preview": 0.03}
_PLUGINS = {
    "claude": ("code-review@example-plugins", "1.4.0"),
    "gemini": ("security-review", "0.3.1"),
    "opencode": ("opencode-example-notify", "2.0.0"),
}
# The one that most have, and an older one.
_VERSIONS = {
    "cursor": ("3.30.14", "3.28.2"),
    "claude": ("2.1.358", "2.1.340"),
    "codex": ("0.177.3", "0.171.0"),
    "gemini": ("0.72.0", "0.69.1"),
    "copilot": ("1.0.102", "1.0.96"),
    "opencode": ("1.19.5", "1.18.2"),
}
_APPROVED = ("tickets", "github", "playwright", "release-notes", "cursor", "claude", "codex")
_CHANGED, _NEW_ADDRESS, _CHANGED_ON = "tickets", "https://mcp.example.net/tickets", 2


def add(devices: list[Device], random: Random, now: datetime) -> None:
    listing = [it for it in devices if m.LISTS_TOOLS in it.features and it.state != "behind"]
    held = {device: sorted(_tools(device, random)) for device in listing}
    lists.add_first(held)
    tallies.add(_calls(held, random, now))
    for pk in Tool.objects.filter(name__in=_APPROVED).values_list("pk", flat=True):
        approvals.approve(Actor.system("demo"), pk, "Simulated")
    with_it = [(it, tool) for it in held for tool in held[it] if tool.name == _CHANGED]
    for device, tool in [pair for pair in with_it if pair[1].agent == "cursor"][:_CHANGED_ON]:
        changed = _server(tool.name, tool.agent, _NEW_ADDRESS)
        sent = m.ToolList(tools=sorted({*held[device], changed} - {tool}))
        lists.receive(device, sent, sent.digest)


def _tools(device: Device, random: Random) -> Iterator[m.Tool]:
    found = [it.name for it in device.report.agents if it.found] if device.report else []
    for at, agent in enumerate(found):
        newest, older = _VERSIONS.get(agent, ("", ""))
        version = newest if random.random() < 0.8 else older
        yield m.Tool(kind="agent", name=agent, agent=agent, version=version)
        keenness = 1 / (at + 1)  # Few set up their third agent as fully as their first.
        for name, place, share, _ in _SERVERS:
            if random.random() < share * keenness:
                yield _server(name, agent, place)
        for name, share in _SKILLS.items():
            if random.random() < share * keenness:
                yield _tool("skill", name, agent)
        if agent in _PLUGINS and random.random() < 0.3:
            name, version = _PLUGINS[agent]
            yield _tool("plugin", name, agent, version=version)


@cache
def _server(name: str, agent: str, place: str) -> m.Tool:
    [(which, version, digest)] = identity.of_server({"url" if "://" in place else "command": place})
    return m.Tool(
        kind="mcp", name=name, agent=agent, identity=which, version=version, digest=digest
    )


def _tool(kind: str, name: str, agent: str, version: str = "") -> m.Tool:
    digest = identity.digest_of("simulated", name)
    return m.Tool(kind=kind, name=name, agent=agent, version=version, digest=digest)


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
