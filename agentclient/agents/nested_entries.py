"""The entries of the agents that nest them as `hooks.<Event>: [{hooks: [{command}]}]`."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from agentclient.agents import registry
from agentclient.agents.cursor.config import DEFAULT_TIMEOUT
from agentclient.agents.entries import GATE, GATE_TIMEOUT, HookEntry, hooks_of, reach, sets_of
from agentclient.hook_files.formats import MARK
from agentclient.policy.release import Policy

# Makes the inner hook that starts the launcher with these words and may take so many seconds.
Start: TypeAlias = Callable[[list[str], int], dict[str, Any]]

# Node's timers fire at once when they are set for more than 24 days.
_LONGEST_TIMEOUT = 86_400


def system_entries(policy: Policy, agent: str, start: Start) -> list[HookEntry]:
    """The gate at each of the agent's hook points, and the hooks of all layers that reach it."""
    gate = {MARK: GATE, "hooks": [start([agent, GATE], GATE_TIMEOUT)]}
    points = registry.load(agent).POINTS
    return [*(HookEntry(event, gate) for event in points), *_hook_entries(policy, agent, start)]


def _hook_entries(policy: Policy, agent: str, start: Start) -> Iterator[HookEntry]:
    """An entry for each signed hook that reaches the agent.

    The client tests each hook's own matcher, `repos` and exemptions when it is called.
    """
    for release in sets_of(policy, "enterprise", "team", "project", "user"):
        for event, hook in hooks_of(release, policy["os"]):
            if (reached := reach(event, hook).get(agent)) is None:
                continue
            # These agents take a timeout for no objection, so the client's own must come first.
            timeout = min(hook["options"].get("timeout", DEFAULT_TIMEOUT), _LONGEST_TIMEOUT)
            inner = start([agent, "hook", hook["id"]], math.ceil(timeout) + GATE_TIMEOUT)
            tools = {"matcher": f"^({'|'.join(reached.tools)})$"} if reached.tools else {}
            value = {MARK: hook["id"], **tools, "hooks": [inner]}
            yield from (HookEntry(point.event, value, release["name"]) for point in reached.points)
