"""Copilot CLI's hook protocol.

Our entries stand under the events' Claude Code names, since only those payloads name their event.
They then have Claude Code's names for the tools too, with Copilot's own arguments.
"""

from __future__ import annotations

from agentclient import lightjson
from agentclient.agents import nested
from agentclient.agents.protocol import (
    Call,
    Capability,
    Point,
    Quirks,
    items,
    mapping,
    text,
    tool_action,
)
from agentclient.engine.action import TOOL_PARTS, File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.intent import Intent
    from agentclient.agents.protocol import Answer, Payload
    from agentclient.policy.release import OS

NAME = "copilot"
TITLE = "Copilot CLI"
QUIRKS = Quirks()
CAVEATS = {
    "mcp": "Copilot CLI joins a server's name to its tool's, so its settings files must tell them "
    "apart, and give the rest.",
}

TESTED_VERSION = "1.0.102"
_TESTED = Capability("tested", TESTED_VERSION)
POINTS = {
    point.event: point
    for point in (
        Point("SessionStart", "start", context=_TESTED, carries=("start",)),
        Point(
            "UserPromptSubmit",
            "prompt",
            judges=("prompt",),
            block=_TESTED,
            context=_TESTED,
            carries=("prompt",),
        ),
        Point(
            "PreToolUse",
            "before",
            judges=TOOL_PARTS,
            block=_TESTED,
            ask=_TESTED,
            rewrite=_TESTED,
            context=_TESTED,
            carries=("read",),
        ),
        Point("PostToolUse", "after", context=_TESTED),
        Point("PostToolUseFailure", "after", context=_TESTED),
        Point("SubagentStart", "start", context=_TESTED, carries=("subagent",)),
        Point("Stop", "stop", context=_TESTED, carries=("stop",)),
    )
}
COUNTERPARTS = {
    "sessionStart": POINTS["SessionStart"],
    "beforeSubmitPrompt": POINTS["UserPromptSubmit"],
    "preToolUse": POINTS["PreToolUse"],
    "postToolUse": POINTS["PostToolUse"],
    "postToolUseFailure": POINTS["PostToolUseFailure"],
    "postToolUseFailure of Shell": POINTS["PostToolUse"],
    "stop": POINTS["Stop"],
    "subagentStop": Point("SubagentStop", "stop", context=_TESTED),
    "preCompact": Point("PreCompact", "other"),
    "sessionEnd": Point("SessionEnd", "other"),
}
BLIND_SPOTS = {"Delete": "deletes files with shell commands, unless its model is OpenAI's"}

TOOLS = {
    "Bash": "Shell",
    **dict.fromkeys(("Write", "Edit"), "Write"),
    **dict.fromkeys(("Agent", "Task"), "Task"),
    **{name: name for name in ("Read", "Grep", "WebFetch")},
}
_LONGEST_TOOL_NAME = 64  # It cuts a longer one.
# Keys that Copilot does not send, by which a simulated call names its MCP server and its workspace.
_SERVER, _ROOT = "policyhub_server", "policyhub_root"


class _Call(Call):
    __slots__ = ()

    def read_home(self, home: str) -> None:
        """Complete the call from Copilot's files in the user's home, which no payload shows."""
        if not home:
            return
        self.is_unattended = lambda: self._is_unattended(home)
        if self.server_tables:
            from agentclient.agents.copilot import servers

            servers.read_call(self, [*self.server_tables, *servers.tables(home, self.cwd)])

    def _is_unattended(self, home: str) -> bool:
        from agentclient.agents.copilot import transcript

        session = text(self.payload, "parent_agent_id", "session_id")
        return transcript.is_unattended(transcript.path_of(home, session))


def read(payload: Payload, os: OS) -> Call:
    if "agentName" in payload and "hook_event_name" not in payload:
        # This one event keeps Copilot's own shape, under either name.
        session = payload.get("sessionId")
        payload = {**payload, "hook_event_name": "SubagentStart", "session_id": session}
    call = nested.begin(NAME, POINTS, payload, _Call)
    call.roots = [text(payload, _ROOT, "cwd")] if call.cwd else []
    call.shows_rewrite = True
    if call.point.moment in ("prompt", "stop") and text(payload, "parent_agent_id"):
        # A subagent's task is not the user's prompt, nor is its end that of the user's turn.
        call.point, call.action.prompt = Point("", "other"), None
    if call.point.block:
        # It gives no id, but all hooks of one event get the same time, which tells repeats apart.
        call.call_id = text(payload, "timestamp")
    if call.point.event == "SubagentStart":
        call.action.subagent = text(payload, "agent_type", "agentName")
    elif call.point.moment == "stop":
        from agentclient.agents.copilot import transcript

        call.output = transcript.last_reply(text(payload, "transcript_path"))
    elif nested.has_tool(call):
        _read_tool(call, call.require(payload, "tool_name"), mapping(payload, "tool_input"))
    if call.point.moment == "after":
        _read_result(call)
    return call


def _read_tool(call: Call, name: str, given: Payload) -> None:
    # Some models have one tool to view, create and edit, whose `command` says which.
    is_viewing = name == "Edit" and given.get("command") == "view"
    call.action = action = tool_action(name, {name: "Read"} if is_viewing else TOOLS)
    kind = action.tools[-1]
    if "-" in name or len(name) == _LONGEST_TOOL_NAME:  # Neither is so for a tool of its own.
        from agentclient.agents.copilot import servers

        servers.read_call(call, [{text(call.payload, _SERVER): {}}])
    elif kind == "Shell":
        # On Windows the tool of this name is PowerShell, which is that system's usual shell.
        action.command = call.require(given, "command")
    elif kind == "Read":
        action.files = [File("read", call.require(given, "path"))]
    elif name == "Edit" and "path" not in given:
        from agentclient.agents import patches

        patch = text(given, "input", "patch") or call.require(call.payload, "tool_input")
        patches.read(call, patch)
    elif kind == "Write":
        written = text(given, "file_text", "new_str")
        action.files = [File("write", call.require(given, "path"), text=written)]
        action.files[0].replaces = "file_text" in given
        call.edits = [(text(given, "old_str"), written)] if "old_str" in given else []
    elif kind == "Grep":
        paths = [it for it in items(given, "paths") if isinstance(it, str)]
        action.files = [
            File("read", path, recursive=True, glob=text(given, "glob"))
            for path in paths or [text(given, "paths", "path")]
        ]
    elif kind == "Task":
        action.subagent, action.task = call.require(given, "agent_type"), text(given, "prompt")
    elif kind == "WebFetch":
        action.urls = [call.require(given, "url")]
    elif name == "lsp" and (path := text(given, "file")):
        action.files = [File("write" if given.get("operation") == "rename" else "read", path)]


def _read_result(call: Call) -> None:
    call.failed = call.point.event == "PostToolUseFailure"
    result = text(mapping(call.payload, "tool_result"), "text_result_for_llm")
    call.output = text(call.payload, "error") or result
    if call.action.command is None or call.failed:
        return
    # A command's report ends with its shell's number, which would make each failure differ.
    printed, mark, ending = result.rpartition("<shellId: ")
    _, exited, code = ending.partition(" completed with exit code ")
    call.failed = not code.startswith("0>") if mark and exited else None
    call.output = printed if mark and exited else result


def write(call: Call, answer: Answer) -> dict[str, Any]:
    """No objection has no `permissionDecision`: an allow would skip Copilot's own questions."""
    if call.point.moment == "stop":
        return {"decision": "block", "reason": answer.context} if answer.context else {}
    fields = nested.permission(call, answer)
    if answer.permission == "deny":
        # A payload too broken to name its event may be either a tool's or a prompt's.
        tool = {"permissionDecision": "deny", "permissionDecisionReason": answer.message}
        prompt = {"decision": "block", "reason": answer.message}
        return fields or (prompt if call.point.moment == "prompt" else tool | prompt)
    if (changed := nested.new_input(call, answer)) is not None:
        fields["modifiedArgs"] = changed
    if answer.output is not None:
        shown = answer.output if isinstance(answer.output, str) else lightjson.dumps(answer.output)
        fields["modifiedResult"] = {"resultType": "success", "textResultForLlm": shown}
    return fields | ({"additionalContext": answer.context} if answer.context else {})


def payloads(intent: Intent) -> list[dict[str, Any]]:
    kind, subject = intent.kind, intent.subject
    common: dict[str, Any] = {"cwd": intent.cwd, _ROOT: intent.workspace}
    if kind == "prompt":
        return [{"hook_event_name": "UserPromptSubmit", **common, "prompt": subject}]
    if kind == "mcp":
        common[_SERVER] = intent.server
    tools: dict[str, tuple[str, object]] = {
        "shell": ("Bash", {"command": subject}),
        "read": ("Read", {"path": subject}),
        "write": ("Write", {"path": subject, "file_text": intent.content}),
        "fetch": ("WebFetch", {"url": subject}),
        "mcp": (f"{intent.server}-{subject}", intent.arguments),
        "subagent": ("Agent", {"agent_type": subject}),
        "tool": (subject, {}),
    }
    sent = nested.tool_payloads(common, ("PreToolUse",), tools.get(kind))
    return [*sent, {**common, "agentName": subject}] if kind == "subagent" else sent
