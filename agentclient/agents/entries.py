"""Picks the hooks of a policy that each agent's file gets an entry for."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from agentclient.agents import counterparts
from agentclient.hook_files.formats import Entries
from agentclient.policy.release import OS, Hook, Policy, Release

GATE = "gate"
GATE_TIMEOUT = 10


class HookEntry(NamedTuple):
    event: str
    value: dict[str, Any]
    source: str = ""  # the set's name; empty for the gate


def sets_of(policy: Policy, *layers: str) -> list[Release]:
    """The policy's enforcing sets of these layers."""
    return [
        each for each in policy["sets"] if each["layer"] in layers and each["mode"] == "enforce"
    ]


def hooks_of(release: Release, os: OS) -> Iterator[tuple[str, Hook]]:
    """The release's hooks for this system, each with its event."""
    for event, hooks in release["hooks"].items():
        yield from ((event, hook) for hook in hooks if not hook["os"] or os in hook["os"])


def reach(event: str, hook: Hook) -> dict[str, counterparts.HookReach]:
    """By name, the agents that get this hook."""
    matcher = hook["options"].get("matcher", "")
    names = counterparts.chosen(hook.get("agents"))
    tried = {name: counterparts.reach(name, event, matcher) for name in names}
    return {name: found for name, found in tried.items() if found.points}


def by_event(entries: Collection[HookEntry]) -> Entries:
    grouped: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        grouped.setdefault(entry.event, []).append(entry.value)
    return grouped
