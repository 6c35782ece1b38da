"""What an MCP server's name stands for, where the agent's payload gives only the name.

A name is the developer's choice, so rules go by URL or launch line. Those are read from the
agent's own settings. A server that is not found there matches no `urls` and no `commands`.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agentclient import files
from agentclient.agents.protocol import items, mapping, text
from agentclient.engine.action import Mcp
from agentclient.errors import ClientError

# Claude Code keeps its history in the same file as its settings.
_MAX_BYTES = 32 * 1024 * 1024


def settings(path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
    """Parse a settings file. It is empty if absent or broken, as it then is for the agent."""
    with contextlib.suppress(OSError, ValueError, RecursionError, ClientError):
        found = parse((files.read(path, _MAX_BYTES) or b"").decode("utf-8-sig"))
        if isinstance(found, dict):
            return found
    return {}


def describe(call: Mcp, tables: Iterable[dict[str, Any]]) -> None:
    """Fill in the URL or launch line, unless the tables disagree about the server."""
    found = set(_definitions(call.server or "", tables))
    if len(found) == 1:
        call.server, call.url, call.command = found.pop()


def _definitions(server: str, tables: Iterable[dict[str, Any]]) -> Iterator[tuple[str, str, str]]:
    for table in tables:
        for name in table:
            entry = mapping(table, name)
            if _in_tool_names(name) != _in_tool_names(server):
                continue
            if program := text(entry, "command"):
                yield name, "", " ".join([program, *map(str, items(entry, "args"))])
            if url := text(entry, "url", "httpUrl"):
                yield name, url, ""


def _in_tool_names(name: str) -> str:
    return re.sub(r"\W", "_", name)
