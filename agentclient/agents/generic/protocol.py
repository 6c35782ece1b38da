"""Our own small protocol, for any agent that can start a program. See docs/agents.md."""

from __future__ import annotations

from agentclient.agents import registry
from agentclient.agents.protocol import (
    UNKNOWN,
    Call,
    Capability,
    Point,
    Quirks,
    count,
    items,
    mapping,
    text,
)
from agentclient.engine.action import PROMPT_PARTS, TOOL_PARTS, Action, File, Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.intent import Intent
    from agentclient.agents.protocol import Answer, Payload
    from agentclient.policy.release import OS

NAME = "generic"
TITLE = "Any other agent"
QUIRKS = Quirks()
TOOLS: dict[str, str] = {}
COUNTERPARTS: dict[str, Point] = {}
BLIND_SPOTS: dict[str, str] = {}
CAVEATS: dict[str, str] = {}

_PROMISED = Capability("documented", caveat="It holds as far as the caller obeys the answer.")
_FAILS = "as the caller decides"
_NAME_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-")
_DIALECTS = ("bash", "powershell", "cmd")
_FILE_TOOLS = {"read": "Read", "write": "Write", "delete": "Delete"}


def _before(can: list[Any]) -> Point:
    return Point(
        "before",
        "before",
        judges=TOOL_PARTS,
        block=_PROMISED,
        ask=_PROMISED if "ask" in can else None,
        rewrite=_PROMISED if "rewrite" in can else None,
        context=_PROMISED,
        carries=("read", "subagent"),
        fails=_FAILS,
    )


POINTS = {
    point.event: point
    for point in (
        Point("start", "start", context=_PROMISED, carries=("always", "start"), fails=_FAILS),
        Point(
            "prompt",
            "prompt",
            judges=PROMPT_PARTS,
            block=_PROMISED,
            context=_PROMISED,
            carries=("prompt",),
            fails=_FAILS,
        ),
        _before(["ask", "rewrite"]),
        Point("after", "after", context=_PROMISED, fails=_FAILS),
        Point("stop", "stop", context=_PROMISED, carries=("stop",), fails=_FAILS),
    )
}


def read(payload: Payload, os: OS) -> Call:
    event = text(payload, "event")
    point = _before(items(payload, "can")) if event == "before" else POINTS.get(event, UNKNOWN)
    call = Call(_caller(text(payload, "agent")), point, payload)
    call.cwd = text(payload, "cwd")
    call.roots = [root for root in items(payload, "roots") if isinstance(root, str)]
    call.conversation, call.call_id = text(payload, "conversation"), text(payload, "call")
    if point is UNKNOWN:
        call.fault = f"the payload's event is none of {', '.join(POINTS)}"
    elif event == "prompt":
        call.action.prompt = call.require(payload, "prompt")
        call.action.model, call.action.email = text(payload, "model"), text(payload, "email")
    elif event == "stop":
        call.loop_count, call.tokens = count(payload, "follow_ups"), count(payload, "tokens")
    elif event != "start":
        _read_action(call, payload)
        failed = payload.get("failed")
        call.failed = failed if isinstance(failed, bool) else None
        call.output = text(payload, "output")
    return call


def _caller(name: str) -> str:
    """The name to record the call under.

    That of a wired agent is refused, since only its own hook file can prove it to be guarded.
    """
    usable = 0 < len(name) <= 30 and _NAME_LETTERS.issuperset(name)
    return name if usable and name not in registry.NAMES else NAME


def _read_action(call: Call, payload: Payload) -> None:
    action, tools = Action(), [text(payload, "tool")]
    if "shell" in payload:
        action.command = call.require(payload, "shell")
        action.dialect = next((d for d in _DIALECTS if d == payload.get("dialect")), "")
        tools.append("Shell")
    for access in _FILE_TOOLS.keys() & payload.keys():
        path, content = call.require(payload, access), text(payload, "content")
        written = content if access == "write" else ""
        action.files.append(File(access, path, text=written, recursive=access == "delete"))
        action.files[-1].replaces = "content" in payload
        tools.append(_FILE_TOOLS[access])
    if "fetch" in payload:
        action.urls = [call.require(payload, "fetch")]
        tools.append("WebFetch")
    if "subagent" in payload:
        action.subagent = call.require(payload, "subagent")
        tools.append("Task")
    if "mcp" in payload:
        given = mapping(payload, "mcp")
        tool, server = call.require(given, "tool"), text(given, "server")
        where = {key: text(given, key) for key in ("url", "command")}
        action.mcp = Mcp(tool, given.get("arguments", {}), server, **where)
        tools.append(f"MCP:{tool}")
    action.tools = tuple(filter(None, tools))
    call.action = action
    if not action.tools:
        call.fault = (
            "the payload has none of shell, read, write, delete, fetch, subagent, mcp, tool"
        )


def write(call: Call, answer: Answer) -> dict[str, Any]:
    parts = {"message": answer.message, "shell": answer.command, "context": answer.context}
    return {"decision": answer.permission} | {key: value for key, value in parts.items() if value}


def payloads(intent: Intent) -> list[dict[str, Any]]:
    """The payload of a caller that can both ask and rewrite."""
    kind, subject = intent.kind, intent.subject
    common = {"cwd": intent.cwd, "roots": intent.roots, kind: subject}
    if kind == "prompt":
        return [{"event": "prompt", **common, "model": intent.model, "email": intent.email}]
    server = {"server": intent.server, "url": intent.url, "command": intent.command}
    own: dict[str, dict[str, Any]] = {
        "shell": {"dialect": intent.dialect},
        "write": {"content": intent.content},
        "mcp": {"mcp": {"tool": subject, "arguments": intent.arguments, **server}},
    }
    return [{"event": "before", "can": ["ask", "rewrite"], **common, **own.get(kind, {})}]
