"""The names under which tools are reported."""

import re
from collections.abc import Collection

from agentclient.policy.messages import MAX_TOOL_TEXT

# For what is named only by a path or by a URL.
LOCAL = "(local)"
REMOTE = "(remote)"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# What these agents put between a server's name and a tool's. Either may hold it too.
_JOINTS = {"codex": "__", "copilot": "-"}
# Cursor is reported to put before a server's name where it is defined.
_CURSOR_SCOPE = re.compile(r"(?:user|project-\d+-.+|plugin-.+)-")


def shown(name: str) -> str:
    """A name as it may leave the device: printable, short, and no path or URL."""
    if re.match(r"file:|[/\\]|~[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\]", name):
        return LOCAL
    if "://" in name or re.match(r"[\w.-]+@[\w.-]+:", name):
        return REMOTE
    printable = _UNPRINTABLE.sub("\ufffd", name[:MAX_TOOL_TEXT])
    return printable.encode()[:MAX_TOOL_TEXT].decode(errors="ignore")


def of_call(agent: str, server: str, tool: str, known: Collection[str]) -> tuple[str, str]:
    """The server and tool of a call, with the server named as among the agent's `known` ones.

    Agents change a name to fit it into a tool's, and some join the two with no way to part them.
    A server that is none of those known, or could be several, keeps the name that the agent gave.
    """
    if not server:
        return server, tool
    longest_first = sorted(known, key=lambda it: (-len(it), it))
    if joint := _JOINTS.get(agent):
        joined = server + joint + tool
        for name in longest_first:
            if len(name) > len(server) and _plain(joined).startswith(_plain(name + joint)):
                return name, joined[len(name + joint) :]
    if server in known:
        return server, tool
    if alike := [name for name in known if _plain(name) == _plain(server)]:
        return alike[0] if len(alike) == 1 else server, tool
    for name in longest_first if agent == "cursor" else ():
        if server.endswith(name) and _CURSOR_SCOPE.fullmatch(server.removesuffix(name)):
            return name, tool
    return server, tool


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z\d]", "_", name)
