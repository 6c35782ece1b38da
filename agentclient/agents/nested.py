"""Reads and writes the protocol that the agents other than Cursor largely share.

It is called nested for the files of most, which nest a list of hooks in each entry.
"""

from __future__ import annotations

from agentclient import lightjson
from agentclient.agents.protocol import UNKNOWN, Call, mapping, text
from agentclient.engine.action import Action, Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.protocol import Answer, Payload, Point


def begin(agent: str, points: dict[str, Point], payload: Payload, kind: type[Call] = Call) -> Call:
    """The call, with everything but its tool and its workspace."""
    call = kind(agent, points.get(text(payload, "hook_event_name"), UNKNOWN), payload)
    call.require(payload, "hook_event_name")
    call.cwd = text(payload, "cwd")
    call.conversation = text(payload, "session_id")
    call.turn = text(payload, "turn_id", "prompt_id")
    # Codex hands a patch in a shell command to its own tool, which is the same action again.
    call.call_id = text(payload, "parent_tool_use_id", "tool_use_id")
    if call.point.moment == "prompt":
        call.action.prompt = call.require(payload, "prompt")
        call.action.model = text(payload, "model")
    elif call.point.moment == "stop":
        call.loop_count = int(payload.get("stop_hook_active") is True)
    return call


def has_tool(call: Call) -> bool:
    return call.point.moment in ("before", "after")


def mcp_action(name: str, call: Mcp) -> Action:
    action = Action(name, f"MCP:{call.tool}")
    action.mcp = call
    return action


def split_mcp_name(name: str) -> tuple[str, str]:
    """The server and the tool of `mcp__server__tool`."""
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return server, tool


def new_input(call: Call, answer: Answer) -> dict[str, Any] | None:
    """The tool's whole input as the answer changes it, or None if it does not."""
    if answer.command is None:
        return answer.tool_input
    return (answer.tool_input or mapping(call.payload, "tool_input")) | {"command": answer.command}


def write(call: Call, answer: Answer, before_tool: dict[str, Any], deny: str) -> dict[str, Any]:
    """The answer's JSON. `before_tool` is the agent's own part, and `deny` its word for a block.

    No objection is an empty object: an explicit allow would skip the agent's own questions.
    """
    if call.point.moment == "stop":
        return {"decision": deny, "reason": answer.context} if answer.context else {}
    if answer.permission == "deny" and not before_tool:
        return {"decision": deny, "reason": answer.message}
    if answer.output is not None and not before_tool:
        # After a tool, the reason for a block takes the place of its result.
        result = answer.output if isinstance(answer.output, str) else lightjson.dumps(answer.output)
        return {"decision": deny, "reason": f"{result}\n{answer.context}".strip() or "(empty)"}
    own = before_tool | ({"additionalContext": answer.context} if answer.context else {})
    return {"hookSpecificOutput": {"hookEventName": call.point.event, **own}} if own else {}


def permission(call: Call, answer: Answer) -> dict[str, Any]:
    """A deny or an ask at PreToolUse."""
    if call.point.event != "PreToolUse" or answer.permission == "allow":
        return {}
    return {"permissionDecision": answer.permission, "permissionDecisionReason": answer.message}


def in_tool_name(name: str, kept: str = "") -> str:
    """A name as it stands in a tool's: with `_` for all but ASCII letters, digits and `kept`."""
    return "".join(c if (c.isascii() and c.isalnum()) or c in kept else "_" for c in name)


def tool_payloads(
    common: Payload, events: tuple[str, ...], tool: tuple[str, object] | None
) -> list[dict[str, Any]]:
    """A payload for each of these events of a tool, given as its name and its input."""
    if tool is None:
        return []
    named = {"tool_name": tool[0], "tool_input": tool[1]}
    return [{"hook_event_name": event, **common, **named} for event in events]
