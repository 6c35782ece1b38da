"""Cursor's hook protocol."""

from __future__ import annotations

from agentclient.agents.cursor.config import EVENTS, PERMISSION_EVENTS
from agentclient.agents.protocol import (
    UNKNOWN,
    Call,
    Capability,
    Point,
    Quirks,
    count,
    items,
    mapping,
    parsed,
    read_resource,
    text,
    tool_action,
)
from agentclient.engine.action import COMMAND_PARTS, PROMPT_PARTS, TOOL_PARTS, Action, File, Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.intent import Intent
    from agentclient.agents.protocol import Answer, Payload
    from agentclient.policy.release import OS

NAME = "cursor"
TITLE = "Cursor"
QUIRKS = Quirks(loses_quick_answers=True)
CAVEATS = {
    "session.models": "Cursor may give the model as `default` or not at all.",
    "subagent": "Cursor has been seen to start a subagent in spite of a deny.",
}

_SEEN = Capability("seen")
_DOCUMENTED = Capability("documented")
_ASK = Capability("seen", caveat="Cursor's Auto-review mode has been seen to skip the question.")
_FAILS = "open, or closed under fail_closed"

_ANSWERED = (
    Point(
        "preToolUse",
        "before",
        judges=TOOL_PARTS,
        block=_SEEN,
        rewrite=_DOCUMENTED,
        context=_SEEN,
        carries=("read",),
        fails=_FAILS,
    ),
    Point(
        "beforeShellExecution",
        "before",
        judges=(*COMMAND_PARTS, "tool"),
        block=_SEEN,
        ask=_ASK,
        fails=_FAILS,
    ),
    Point(
        "beforeMCPExecution", "before", judges=("mcp", "tool"), block=_SEEN, ask=_ASK, fails=_FAILS
    ),
    Point("beforeReadFile", "before", judges=("file", "tool"), block=_SEEN, fails=_FAILS),
    Point("beforeTabFileRead", "before", judges=("file", "tool"), block=_DOCUMENTED, fails=_FAILS),
    Point(
        "subagentStart",
        "before",
        judges=("subagent", "tool"),
        block=Capability("documented", caveat=CAVEATS["subagent"]),
        context=Capability("reported", caveat="Its delivery is unverified."),
        carries=("subagent",),
        fails=_FAILS,
    ),
    Point(
        "beforeSubmitPrompt",
        "prompt",
        judges=PROMPT_PARTS,
        block=_SEEN,
        context=_SEEN,
        carries=("prompt",),
        fails=_FAILS,
    ),
    Point(
        "sessionStart",
        "start",
        context=Capability("documented", caveat="Cursor does not wait, and sometimes loses it."),
        carries=("always", "start"),
    ),
    Point("postToolUse", "after", context=_DOCUMENTED),
    Point("postToolUseFailure", "after", context=_DOCUMENTED),
    Point("stop", "stop", context=_DOCUMENTED, carries=("stop",)),
)
POINTS = {event: Point(event, "other") for event in EVENTS} | {p.event: p for p in _ANSWERED}
COUNTERPARTS = POINTS
BLIND_SPOTS: dict[str, str] = {}
# Which name a tool comes under depends on the model and on the app.
TOOLS = {
    **dict.fromkeys(("Edit", "StrReplace", "EditNotebook"), "Write"),
    **dict.fromkeys(("Subagent", "mcp_task"), "Task"),
    "Fetch": "WebFetch",
}

# The tool behind each event that does not name one.
_IMPLIED_TOOLS = {
    "beforeShellExecution": "Shell",
    "afterShellExecution": "Shell",
    "beforeReadFile": "Read",
    "beforeTabFileRead": "TabRead",
    "afterFileEdit": "Write",
    "afterTabFileEdit": "TabWrite",
    "subagentStart": "Task",
    "subagentStop": "Task",
}
_ACCESS = {
    "Read": "read",
    "TabRead": "read",
    "Delete": "delete",
    "Write": "write",
    "TabWrite": "write",
}
_PATH_KEYS = ("file_path", "path", "target_file", "target_notebook")


def read(payload: Payload, os: OS) -> Call:
    event = text(payload, "hook_event_name")
    call = Call(NAME, POINTS.get(event, UNKNOWN), payload)
    call.require(payload, "hook_event_name")
    call.shows_rewrite = call.fires_several = True
    call.cwd = text(payload, "cwd")
    call.roots = [root for root in items(payload, "workspace_roots") if isinstance(root, str)]
    call.conversation = text(payload, "conversation_id", "session_id")
    call.turn = text(payload, "generation_id")
    call.call_id = text(payload, "tool_use_id", "tool_call_id")
    if event in _IMPLIED_TOOLS:
        _read_tool(call, _IMPLIED_TOOLS[event], payload)
    elif event in ("beforeMCPExecution", "afterMCPExecution"):
        _read_mcp(call, call.require(payload, "tool_name").removeprefix("MCP:"), has_server=True)
    elif event in ("preToolUse", "postToolUse", "postToolUseFailure"):
        _read_tool(call, call.require(payload, "tool_name"), mapping(payload, "tool_input"))
        _read_result(call)
    elif event == "beforeSubmitPrompt":
        call.action.prompt = call.require(payload, "prompt")
        call.action.model = text(payload, "model", "model_id")
        call.action.email = text(payload, "user_email")
    elif event == "stop":
        call.interrupted = text(payload, "status") not in ("", "completed")
        call.loop_count = count(payload, "loop_count")
        call.tokens = count(payload, "input_tokens") + count(payload, "output_tokens")
    for attachment in items(payload, "attachments"):
        if isinstance(attachment, dict) and (path := text(attachment, "file_path", "filePath")):
            call.action.files.append(File("read", path))
    return call


def _read_tool(call: Call, name: str, given: Payload) -> None:
    call.action = action = tool_action(name, TOOLS)
    name = action.tools[-1]
    is_first_pass = call.point.event == "preToolUse"
    if name == "Shell":
        action.command = call.require(given, "command")
        call.cwd = text(given, "cwd", "working_directory") or call.cwd
        call.provisional = is_first_pass
    elif name.startswith("MCP:"):
        _read_mcp(call, name.removeprefix("MCP:"), has_server=False)
        call.provisional = is_first_pass
    elif name in _ACCESS:
        access, path = _ACCESS[name], call.require(given, *_PATH_KEYS)
        written = _written(call, given) if access == "write" else ""
        action.files = [File(access, path, text=written, recursive=access == "delete")]
        action.files[0].replaces = "content" in given or "contents" in given
    elif name == "Grep":
        action.files = [
            File("read", text(given, *_PATH_KEYS), recursive=True, glob=text(given, "glob"))
        ]
    elif name == "Task":
        action.subagent = text(given, "subagent_type")
        action.task = text(given, "prompt", "task")
    elif name == "WebFetch":
        action.urls = [call.require(given, "url")]
    elif name == "FetchMcpResource":
        # No hook says where its server is, so rules about servers cannot be held to it.
        read_resource(action, None, text(given, "uri"))
        if path := text(given, "download_path", "downloadPath"):
            action.files.append(File("write", path))


def _written(call: Call, given: Payload) -> str:
    edits = [edit for edit in (given, *items(given, "edits")) if isinstance(edit, dict)]
    call.edits = [
        (text(e, "old_string"), text(e, "new_string")) for e in edits if "new_string" in e
    ]
    return text(given, "content", "contents") or "\n".join(new for _, new in call.edits)


def _read_mcp(call: Call, tool: str, *, has_server: bool) -> None:
    payload = call.payload
    call.action = Action(f"MCP:{tool}")
    call.action.mcp = Mcp(
        tool,
        parsed(payload.get("tool_input", {})),
        text(payload, "mcp_server_name") if has_server else None,
        url=text(payload, "url", "mcp_server_url"),
        command=text(payload, "command"),
    )


def _read_result(call: Call) -> None:
    payload = call.payload
    if call.point.event == "postToolUseFailure":
        call.failed, call.output = True, text(payload, "error_message")
        denied = payload.get("failure_type") == "permission_denied"
        call.interrupted = denied or payload.get("is_interrupt") is True
    elif call.point.event == "postToolUse":
        result = mapping(payload, "tool_output")
        call.failed = bool(result.get("exitCode") or result.get("isError"))
        streams = (text(result, key) for key in ("output", "stdout", "stderr"))
        call.output = "\n".join(filter(None, streams)) if result else text(payload, "tool_output")


def write(call: Call, answer: Answer) -> dict[str, Any]:
    event, objects = call.point.event, answer.permission != "allow"
    # Whichever event this was, the answer must be valid for it.
    unnamed = call.point is UNKNOWN and bool(call.fault)
    fields: dict[str, Any] = {}
    if event in PERMISSION_EVENTS or unnamed:
        fields["permission"] = answer.permission
    if event == "beforeSubmitPrompt" or unnamed:
        fields["continue"] = not objects
    if fields and answer.message:
        # The model has been seen to get the message that is meant for the user, so both say it.
        fields["user_message"] = fields["agent_message"] = answer.message
    if answer.command is not None:
        fields["updated_input"] = mapping(call.payload, "tool_input") | {"command": answer.command}
    if answer.context:
        fields["followup_message" if event == "stop" else "additional_context"] = answer.context
    return fields


def payloads(intent: Intent) -> list[dict[str, Any]]:
    kind, subject = intent.kind, intent.subject

    def event(name: str, **own: object) -> dict[str, Any]:
        return {"hook_event_name": name, "workspace_roots": intent.roots, **own}

    def tool(name: str, given: object) -> dict[str, Any]:
        return event("preToolUse", tool_name=name, tool_input=given)

    if kind == "prompt":
        session = {"model": intent.model, "user_email": intent.email}
        return [event("beforeSubmitPrompt", prompt=subject, **session)]
    if kind == "shell":
        line = {"command": subject, "cwd": intent.cwd}
        return [tool("Shell", line), event("beforeShellExecution", **line)]
    if kind == "read":
        return [tool("Read", {"file_path": subject}), event("beforeReadFile", file_path=subject)]
    if kind == "mcp":
        server = {"mcp_server_name": intent.server, "url": intent.url, "command": intent.command}
        return [
            tool(f"MCP:{subject}", intent.arguments),
            event("beforeMCPExecution", tool_name=subject, tool_input=intent.arguments, **server),
        ]
    if kind == "subagent":
        chosen = {"subagent_type": subject}
        return [tool("Task", chosen), event("subagentStart", **chosen)]
    others = {
        "write": tool("Write", {"file_path": subject, "content": intent.content}),
        "delete": tool("Delete", {"file_path": subject}),
        "fetch": tool("WebFetch", {"url": subject}),
        "tool": tool(subject, {}),
    }
    return [others[kind]]
