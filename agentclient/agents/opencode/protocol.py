"""The protocol between the gate and our plugin for OpenCode, which is `plugin.mjs`.

The plugin names its payloads' fields as Claude Code does, and passes OpenCode's tools on as they
are. An answer has any of `deny`, `args`, `context` and `output`.
"""

from __future__ import annotations

from agentclient import lightjson
from agentclient.agents import nested
from agentclient.agents.protocol import (
    Capability,
    Point,
    Quirks,
    count,
    items,
    mapping,
    read_resource,
    text,
    tool_action,
)
from agentclient.engine.action import PROMPT_PARTS, TOOL_PARTS, File, Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.intent import Intent
    from agentclient.agents.protocol import Answer, Call, Payload
    from agentclient.policy.release import OS

NAME = "opencode"
TITLE = "OpenCode"
QUIRKS = Quirks(subagent_types={"general": "generalPurpose"}, printed_field="output")
CAVEATS: dict[str, str] = {}

VERSION = "1.19.5"
PURE = "`opencode --pure` and `OPENCODE_PURE=1` skip the plugin that calls the gate."
_TESTED = Capability("tested", VERSION)
_BLOCK = Capability("tested", VERSION, caveat=PURE)
_FOLLOW_UP = Capability("tested", VERSION, caveat="`opencode run` exits before a follow-up turn.")
POINTS = {
    point.event: point
    for point in (
        Point("session.created", "start", context=_TESTED, carries=("start",)),
        Point(
            "chat.message",
            "prompt",
            judges=PROMPT_PARTS,
            block=_BLOCK,
            context=_TESTED,
            carries=("prompt",),
        ),
        Point(
            "tool.execute.before",
            "before",
            judges=TOOL_PARTS,
            block=_BLOCK,
            rewrite=_TESTED,
            context=_TESTED,
        ),
        Point("tool.execute.after", "after", context=_TESTED, carries=("read",)),
        Point("subagent.created", "start", context=_TESTED, carries=("subagent",)),
        Point("session.idle", "stop", context=_FOLLOW_UP, carries=("stop",)),
    )
}
COUNTERPARTS = {
    "sessionStart": POINTS["session.created"],
    "beforeSubmitPrompt": POINTS["chat.message"],
    "preToolUse": POINTS["tool.execute.before"],
    "postToolUse": POINTS["tool.execute.after"],
    "postToolUseFailure": POINTS["tool.execute.after"],
    "stop": POINTS["session.idle"],
    "preCompact": Point("session.compacting", "other"),
    "sessionEnd": Point("session.ended", "other"),
}
BLIND_SPOTS: dict[str, str] = {}

TOOLS = {
    "bash": "Shell",
    **dict.fromkeys(("read", "lsp"), "Read"),
    # `multiedit` and `patch` are those of earlier versions.
    **dict.fromkeys(("write", "edit", "multiedit", "apply_patch", "patch"), "Write"),
    "grep": "Grep",
    "glob": "Glob",
    "webfetch": "WebFetch",
    "websearch": "WebSearch",
    "task": "Task",
    "read_mcp_resource": "FetchMcpResource",
}
# Its other tools whose names look like `server_tool`.
_NOT_MCP = ("list_mcp_resources", "list_mcp_resource_templates", "plan_exit")
_DIALECTS = {"bash": "bash", "sh": "bash", "pwsh": "powershell", "cmd": "cmd"}


def read(payload: Payload, os: OS) -> Call:
    call = nested.begin(NAME, POINTS, payload)
    # Outside a repository, its worktree is the top of the disk.
    root = text(payload, "worktree") if text(payload, "worktree") != "/" else ""
    call.roots = [root or call.cwd] if call.cwd else []
    call.interrupted = payload.get("interrupted") is True
    if nested.has_tool(call):
        _read_tool(call, call.require(payload, "tool_name"), mapping(payload, "tool_input"), os)
    if call.point.moment == "after":
        _read_result(call, mapping(payload, "tool_response"))
    elif call.point.moment == "prompt":
        attached = (it for it in items(payload, "attachments") if isinstance(it, str))
        call.action.files = [File("read", path) for path in attached]
    elif call.point.moment == "stop":
        call.tokens = count(payload, "tokens")
    elif call.point.event == "subagent.created":
        call.action.subagent = text(payload, "agent_type")
    return call


def _read_tool(call: Call, name: str, given: Payload, os: OS) -> None:
    call.action = action = tool_action(name, TOOLS)
    kind, server = TOOLS.get(name), mapping(call.payload, "mcp_server")
    if kind == "Shell":
        _read_command(call, given, os)
    elif kind == "Read":
        action.files = [File("read", call.require(given, "filePath"))]
    elif name in ("apply_patch", "patch"):
        from agentclient.agents import patches

        patches.read(call, call.require(given, "patchText"))
    elif kind == "Write":
        _read_write(call, name, given)
    elif kind == "Grep":
        glob = text(given, "include")
        action.files = [File("read", text(given, "path") or call.cwd, recursive=True, glob=glob)]
    elif kind == "WebFetch":
        action.urls = [call.require(given, "url")]
    elif kind == "Task":
        action.subagent, action.task = call.require(given, "subagent_type"), text(given, "prompt")
    elif kind == "FetchMcpResource":
        read_resource(action, call.require(given, "server"), text(given, "uri"))
    elif server and kind is None and name not in _NOT_MCP:
        tool = name.removeprefix(nested.in_tool_name(text(server, "name"), "-") + "_")
        call.action = nested.mcp_action(name, Mcp(tool, given, text(server, "name")))
    # The plugin has the settings that OpenCode really uses, so no file needs to be read.
    if mcp := call.action.mcp:
        mcp.url, mcp.command = text(server, "url"), " ".join(map(str, items(server, "command")))


def _read_command(call: Call, given: Payload, os: OS) -> None:
    call.action.command = call.require(given, "command")
    shell = text(call.payload, "shell").replace("\\", "/").rpartition("/")[2]
    call.action.dialect = _DIALECTS.get(shell.lower().removesuffix(".exe"), "")
    if folder := text(given, "workdir"):
        from agentclient.shell import paths

        call.cwd = paths.resolve(folder, paths.resolve(call.cwd, "", os), os)


def _read_write(call: Call, name: str, given: Payload) -> None:
    file = File("write", call.require(given, "filePath"), text=text(given, "content"))
    file.replaces = True
    if name != "write":
        edits = items(given, "edits") if name == "multiedit" else [given]
        pairs = (edit for edit in edits if isinstance(edit, dict))
        call.edits = [(text(edit, "oldString"), text(edit, "newString")) for edit in pairs]
        file.text = "\n".join(new for _, new in call.edits)
        # With nothing to look for, an edit writes the whole file.
        file.replaces = not all(old for old, _ in call.edits)
    call.action.files = [file]


def _read_result(call: Call, result: Payload) -> None:
    blocks = (text(block, "text") for block in items(result, "content") if isinstance(block, dict))
    call.output = text(call.payload, "error") or text(result, "output") or "\n".join(blocks)
    # A command that was killed, or ran out of time, has a null there.
    call.failed = "error" in call.payload or result.get("exit", 0) != 0


def write(call: Call, answer: Answer) -> dict[str, Any]:
    if answer.permission != "allow":
        return {"deny": answer.message or "Blocked by policy."}
    output = answer.output
    fields = {
        "args": nested.new_input(call, answer),
        "context": answer.context or None,
        "output": output if output is None or isinstance(output, str) else lightjson.dumps(output),
    }
    return {key: value for key, value in fields.items() if value is not None}


def payloads(intent: Intent) -> list[dict[str, Any]]:
    kind, subject = intent.kind, intent.subject
    common: dict[str, Any] = {"cwd": intent.cwd, "worktree": intent.workspace}
    if kind == "prompt":
        prompt = {"prompt": subject, "model": intent.model}
        return [{"hook_event_name": "chat.message", **common, **prompt}]
    if kind == "shell":
        common["shell"] = "pwsh" if intent.dialect == "powershell" else intent.dialect
    elif kind == "mcp":
        where = {"url": intent.url, "command": [intent.command]}
        common["mcp_server"] = {"name": intent.server, **where}
    # No delete: only a GPT model's patch can delete, and then not a folder.
    tools: dict[str, tuple[str, object]] = {
        "shell": ("bash", {"command": subject}),
        "read": ("read", {"filePath": subject}),
        "write": ("write", {"filePath": subject, "content": intent.content}),
        "fetch": ("webfetch", {"url": subject}),
        "mcp": (nested.in_tool_name(f"{intent.server}_{subject}", "-"), intent.arguments),
        "subagent": ("task", {"subagent_type": subject}),
        "tool": (subject, {}),
    }
    events = ("tool.execute.before", "tool.execute.after")
    sent = nested.tool_payloads(common, events, tools.get(kind))
    started = {"hook_event_name": "subagent.created", **common, "agent_type": subject}
    return [sent[0], started] if kind == "subagent" else sent
