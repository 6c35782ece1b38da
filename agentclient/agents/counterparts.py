"""Where a hook that was written for one of Cursor's events runs in each agent, and what it misses.

The installer, the running hook and the server's lint all ask here.
"""

from __future__ import annotations

from agentclient.agents import registry
from agentclient.agents.cursor import protocol as cursor
from agentclient.agents.protocol import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from agentclient.agents.protocol import Agent, Point

ALL = "all"
MCP = "MCP:"
_BEFORE = ("preToolUse",)
_AFTER = ("postToolUse", "postToolUseFailure")
# The events that are a case of wider ones: those, and the tool that makes the case.
NARROW: dict[str, tuple[tuple[str, ...], str]] = {
    "beforeShellExecution": (_BEFORE, "Shell"),
    "beforeMCPExecution": (_BEFORE, MCP),
    "beforeReadFile": (_BEFORE, "Read"),
    "subagentStart": (_BEFORE, "Task"),
    "afterShellExecution": (_AFTER, "Shell"),
    "afterMCPExecution": (_AFTER, MCP),
    "afterFileEdit": (("postToolUse",), "Write"),
    "afterAgentResponse": (("stop",), ""),
}
TOOL_EVENTS = (*_BEFORE, *_AFTER)


class HookReach:
    """How far one hook gets in one agent."""

    def __init__(self, points: Sequence[Point], gap: str = "", tools: Sequence[str] = ()) -> None:
        self.points = points  # at which it runs; none if the agent does not get it
        self.gap = gap  # a sentence on why it does not run, or on what it misses
        self.tools = tools  # the agent's own, if the hook runs for no other


def chosen(agents: Sequence[str] | None) -> Sequence[str]:
    """The names that a hook's `agents` stands for."""
    return registry.NAMES if ALL in (agents or ()) else agents or (cursor.NAME,)


def reach(name: str, event: str, matcher: str = "") -> HookReach:
    """How far a `script` or `run` hook gets in the agent of this name."""
    if name == cursor.NAME:
        return HookReach([cursor.POINTS.get(event, UNKNOWN)])
    from agentclient.agents.cursor.matchers import compile_matcher

    agent = registry.load(name)
    wider, tool = NARROW.get(event, ((event,), ""))
    # An agent may tell of a command at another point than of its other tools.
    keys = (*wider, *(f"{it} of Shell" for it in wider))
    points = [*dict.fromkeys(filter(None, map(agent.COUNTERPARTS.get, keys)))]
    if not points or event in agent.BLIND_SPOTS:
        return HookReach([], f"It {agent.BLIND_SPOTS.get(event, f'has no {event} event')}.")
    if compile_matcher(matcher) is None:
        return HookReach([], "Only Cursor can test this matcher.")
    wanted = [*_named_tools(matcher)] if event in TOOL_EVENTS else [tool]
    missed = [agent.BLIND_SPOTS[each] for each in wanted if each in agent.BLIND_SPOTS]
    gap = f"It {', and '.join(dict.fromkeys(missed))}." if missed else ""
    # A tool that serves only a corner of the purpose does not make the hook a guard there.
    if wanted and len(missed) == len(wanted):
        return HookReach([], gap)
    return HookReach(points, gap, _own_tools(agent, tool))


def choices(matcher: str) -> list[str]:
    """The names between a matcher's bars, without their anchors and wildcards."""
    return [choice.strip("^$()?:.* ") for choice in matcher.split("|")]


def _named_tools(matcher: str) -> Iterator[str]:
    return (cursor.TOOLS.get(name, name) for name in choices(matcher))


def _own_tools(agent: Agent, tool: str) -> list[str]:
    kinds = (tool, "Shell") if tool == "Write" and agent.QUIRKS.shell_edits_files else (tool,)
    return [own for own, kind in agent.TOOLS.items() if kind in kinds]
