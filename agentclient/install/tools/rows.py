"""Makes `Tool`s, and one bounded list of them. Until `scan` names it, a tool has no agent."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from agentclient.agents import registry
from agentclient.install.tools import identity
from agentclient.install.tools.identity import Identity
from agentclient.policy import tool_names
from agentclient.policy.messages import MAX_TOOLS, Tool, ToolKind, ToolList

_VERSION = re.compile(r"v?(?:\d[\w.+-]{0,63}|[\da-f]{7,40})", re.ASCII)
_DIGEST = re.compile(r"(?:[\da-f]{64})?")
_FIRST_KEPT = ("agent", "mcp", "plugin", "skill")


def row(kind: ToolKind, name: str, *, version: str = "", digest: str = "") -> Tool:
    return identified(kind, name, Identity("", version, digest))


def identified(kind: ToolKind, name: str, found: Identity) -> Tool:
    return Tool(
        kind=kind,
        name=tool_names.shown(name),
        agent="",
        identity=tool_names.shown(found.name),
        version=tool_names.shown(found.version),
        digest=found.digest,
    )


def servers(name: str, entry: Any) -> Iterator[Tool]:
    return (identified("mcp", name, found) for found in identity.of_server(entry))


def version(value: Any) -> str:
    """The value if it looks like a version or a commit, and otherwise nothing."""
    return value if isinstance(value, str) and _VERSION.fullmatch(value) else ""


def merged(lists: Iterable[ToolList]) -> ToolList:
    """One list of the valid tools of these, each once.

    If there are too many, the lists take turns, so that no user can crowd out another's.
    """
    turns: dict[Tool, int] = {}
    omitted = 0
    for each in lists:
        omitted += min(max(each.omitted, 0), 1_000 * MAX_TOOLS)
        valid = sorted(set(filter(_is_valid, each.tools)), key=_rank)
        for turn, tool in enumerate(valid):
            turns[tool] = min(turn, turns.get(tool, turn))
    described = {_key(tool) for tool in turns if not _is_bare(tool)}
    # A name alone adds nothing where the same tool is known in full.
    wanted = [tool for tool in turns if not (_is_bare(tool) and _key(tool) in described)]
    wanted.sort(key=lambda tool: (turns[tool], tool))
    return ToolList(tools=sorted(wanted[:MAX_TOOLS]), omitted=omitted + len(wanted[MAX_TOOLS:]))


def _is_valid(tool: Tool) -> bool:
    is_known = tool.kind in get_args(ToolKind) and tool.agent in registry.NAMES
    return is_known and bool(tool.name and _DIGEST.fullmatch(tool.digest))


def _rank(tool: Tool) -> tuple[int, Tool]:
    return _FIRST_KEPT.index(tool.kind), tool


def _key(tool: Tool) -> tuple[str, str, str]:
    return tool.kind, tool.name, tool.agent


def _is_bare(tool: Tool) -> bool:
    return not (tool.identity or tool.version or tool.digest)
