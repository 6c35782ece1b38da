"""Tells which MCP server a tool of Copilot CLI belongs to.

A hook gets only `server-tool`, and both parts may hold hyphens.
"""

from __future__ import annotations

from os.path import dirname, join, lexists

from agentclient import lightjson
from agentclient.agents import nested
from agentclient.agents.protocol import mapping, text
from agentclient.engine.action import Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from agentclient.agents.protocol import Call

USER_FILE = ".copilot/mcp-config.json"
_PROJECT_FILES = (".mcp.json", ".github/mcp.json")
_BUILT_IN = "github-mcp-server"
_LONGEST_NAME = 64
_MAX_DEPTH = 32


def read_call(call: Call, known: Sequence[dict[str, Any]]) -> None:
    """Make the call's action that of an MCP tool.

    Its server is the one in the `known` tables with the longest name that fits. If none does, the
    name ends at the first hyphen.
    """
    joined = text(call.payload, "tool_name")
    candidates = (_BUILT_IN, *(name for table in known for name in table))
    fitting = (name for name in candidates if name and _fits(name, joined))
    server = max(fitting, key=len, default=joined.partition("-")[0])
    mcp = Mcp(joined[len(server) + 1 :], mapping(call.payload, "tool_input"), server)
    call.action, call.server_tables = nested.mcp_action(joined, mcp), known


def _fits(server: str, joined: str) -> bool:
    spelt = "".join(c if (c.isascii() and c.isalnum()) or c == "_" else "-" for c in server)
    # A long name is cut, even within the server's part.
    return joined.startswith((f"{server}-", f"{spelt}-")) or (
        len(joined) == _LONGEST_NAME and spelt.startswith(joined)
    )


def tables(home: str, cwd: str) -> list[dict[str, Any]]:
    """The servers of the user, and those of the folders from `cwd` up to its repository's root."""
    from agentclient.agents.mcp_servers import settings

    paths = [join(folder, name) for folder in _up_to_root(cwd) for name in _PROJECT_FILES]
    found = (settings(path, _parse) for path in (join(home, USER_FILE), *paths))
    return [mapping(it, "mcpServers") if "mcpServers" in it else it for it in found]


def _up_to_root(folder: str) -> Iterator[str]:
    for _ in range(_MAX_DEPTH if folder else 0):
        yield folder
        if lexists(join(folder, ".git")) or dirname(folder) == folder:
            return
        folder = dirname(folder)


def _parse(source: str) -> Any:
    try:
        return lightjson.loads(source or "{}")
    except ValueError:  # It may have comments.
        from agentclient.hook_files.jsonc import Document

        return Document(source).value
