"""The names of MCP servers and tools in events, under the setting `collect_tools`.

Events name a server as the device's list of tools does. A round reads the spools before it makes
that list, so calls are counted as the agent spelt them, and get their names afterwards.
"""

import collections
import time
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import TypeAlias

import msgspec

from agentclient.ledger.entries import Entry
from agentclient.policy import tool_names
from agentclient.policy.messages import MAX_CALLED_SERVERS, Counts, Event, Finding

MAX_TALLIES = 500  # of one user, between two reports

# By agent, the names of its servers. None while the setting is off.
Servers: TypeAlias = Mapping[str, Collection[str]] | None


class Tally(msgspec.Struct, array_like=True):
    """The calls of one tool on one day."""

    time: int  # of the first
    agent: str
    server: str
    tool: str
    count: int = 0


def names_in(entry: Entry) -> tuple[str, str]:
    return tool_names.shown(entry.mcp_server), tool_names.shown(entry.mcp_tool)


def count(tallies: dict[str, Tally], entry: Entry, at: int) -> bool:
    """Count the call. Returns whether there was room."""
    server, tool = names_in(entry)
    key = "\n".join((_day(at), entry.agent, server, tool))
    if key not in tallies and len(tallies) >= MAX_TALLIES:
        return False
    tallies.setdefault(key, Tally(at, entry.agent, server, tool)).count += 1
    return True


def totals(tallies: Collection[Tally], servers: Mapping[str, Collection[str]]) -> Iterator[Counts]:
    """The events for these calls. They add up, and name no user and no tool."""
    days: dict[tuple[str, str], collections.Counter[str]] = {}
    for it in tallies:
        name, _ = tool_names.of_call(it.agent, it.server, it.tool, servers.get(it.agent, ()))
        days.setdefault((_day(it.time), it.agent), collections.Counter())[name] += it.count
    for (day, agent), calls in days.items():
        listed = sorted(calls.items())
        for start in range(0, len(listed), MAX_CALLED_SERVERS):
            some = dict(listed[start : start + MAX_CALLED_SERVERS])
            yield Counts(time=int(time.time()), day=day, agent=agent, mcp_calls=some)


def named(event: Event, servers: Servers) -> Event:
    """The event with its server named as in the list, or with no names if there is no list."""
    if isinstance(event, Finding):
        return _named_finding(event, servers)
    if isinstance(event, Counts):
        return msgspec.structs.replace(
            event,
            amendment=event.amendment and _named_finding(event.amendment, servers),
            mcp_calls={} if servers is None else event.mcp_calls,
        )
    return event


def _named_finding(finding: Finding, servers: Servers) -> Finding:
    server, tool = "", ""
    if servers is not None:
        known = servers.get(finding.agent, ())
        server, tool = tool_names.of_call(
            finding.agent, finding.mcp_server, finding.mcp_tool, known
        )
    return msgspec.structs.replace(finding, mcp_server=server, mcp_tool=tool)


def _day(at: int) -> str:
    return datetime.fromtimestamp(at, UTC).date().isoformat()
