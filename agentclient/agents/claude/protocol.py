"""Claude Code's hook protocol."""

from __future__ import annotations

from os import listdir
from os.path import basename, dirname, isfile, join

from agentclient import lightjson
from agentclient.agents import nested, registry
from agentclient.agents.protocol import (
    Capability,
    Point,
    Quirks,
    items,
    mapping,
    read_resource,
    text,
    tool_action,
)
from agentclient.engine.action import TOOL_PARTS, File, Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from agentclient.agents.intent import Intent
    from agentclient.agents.protocol import Answer, Call, Payload
    from agentclient.policy.release import OS

NAME = "claude"
TITLE = "Claude Code"
QUIRKS = Quirks()
CAVEATS = {
    **dict.fromkeys(
        ("mcp.urls", "mcp.commands"),
        "Claude Code gives only a server's name, so the rest is read from its settings files.",
    ),
    "subagent.types": "A workflow or a skill can start a subagent whose type no hook is told.",
}
FOLDERS: dict[OS, str] = {
    "linux": "/etc/claude-code",
    "macos": "/Library/Application Support/ClaudeCode",
    "windows": r"C:\Program Files\ClaudeCode",
}

TESTED_VERSION = "2.1.358"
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
# In its dontAsk mode it refuses whatever it would have asked about.
_WITHOUT_ASK = Point(
    "PreToolUse",
    "before",
    judges=TOOL_PARTS,
    block=_TESTED,
    rewrite=_TESTED,
    context=_TESTED,
    carries=("read",),
)
COUNTERPARTS = {
    "sessionStart": POINTS["SessionStart"],
    "beforeSubmitPrompt": POINTS["UserPromptSubmit"],
    "preToolUse": POINTS["PreToolUse"],
    "postToolUse": POINTS["PostToolUse"],
    "postToolUseFailure": POINTS["PostToolUseFailure"],
    "stop": POINTS["Stop"],
    "subagentStop": Point("SubagentStop", "stop", context=_TESTED),
    "preCompact": Point("PreCompact", "other"),
    "sessionEnd": Point("SessionEnd", "other"),
}
BLIND_SPOTS = {"Delete": "deletes files with shell commands"}

TOOLS = {
    **dict.fromkeys(("Bash", "PowerShell", "Monitor"), "Shell"),
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), "Write"),
    **dict.fromkeys(("Agent", "Task", "Workflow"), "Task"),
    **dict.fromkeys(("ReadMcpResourceTool", "ReadMcpResourceDirTool"), "FetchMcpResource"),
    **{name: name for name in ("Read", "Grep", "WebFetch")},
}
# The tools that send local files elsewhere or show their contents, and the fields that name them.
_READERS = {
    "Artifact": ("file_path", "file_paths"),
    "Projects": ("local_path",),
    "SendUserFile": ("files",),
    "SendUserMessage": ("attachments",),
    "LSP": ("filePath",),
}
_STARTING_A_ROUTINE = ("create", "update", "run", "create_webhook_trigger")
_TRANSCRIPT_TAIL = 256 * 1024


def read(payload: Payload, os: OS) -> Call:
    if "cursor_version" in payload:
        # Cursor runs a user's Claude Code hooks too, with its own payload.
        return registry.load("cursor").read(payload, os)
    call = nested.begin(NAME, POINTS, payload)
    if call.point.ask and payload.get("permission_mode") == "dontAsk":
        call.point = _WITHOUT_ASK
    call.is_unattended = lambda: _is_in_print_mode(text(payload, "transcript_path"))
    call.roots = [_project(call)] if call.cwd else []
    if call.point.event == "SubagentStart":
        call.action.subagent = text(payload, "agent_type")
    elif nested.has_tool(call):
        _read_tool(call, call.require(payload, "tool_name"), mapping(payload, "tool_input"), os)
    if call.point.moment == "after":
        _read_result(call)
    return call


def _is_in_print_mode(transcript: str) -> bool:
    """Whether the session's latest turn came from `claude -p`, which no payload says."""
    if not isfile(transcript):
        return False
    try:
        with open(transcript, "rb") as file:
            file.seek(max(file.seek(0, 2) - _TRANSCRIPT_TAIL, 0))
            _, found, rest = file.read(_TRANSCRIPT_TAIL).rpartition(b'"entrypoint":"')
    except OSError:
        return False
    return bool(found) and rest.startswith(b'sdk-cli"')


def _project(call: Call) -> str:
    """The folder in which the session began.

    `cwd` follows the shell's `cd`, but the transcript's folder is named for where it began.
    """
    wanted = basename(dirname(text(call.payload, "transcript_path").replace("\\", "/")))
    ends_a_folder = call.cwd[len(wanted) : len(wanted) + 1] in ("/", "\\")
    inside = wanted and _folder_name(call.cwd[:4096]).startswith(wanted) and ends_a_folder
    return call.cwd[: len(wanted)] if inside else call.cwd


def _folder_name(project: str) -> str:
    """The name of the folder that holds a project's transcripts."""
    return nested.in_tool_name(project).replace("_", "-")


def _read_tool(call: Call, name: str, given: Payload, os: OS) -> None:
    is_socket = name == "Monitor" and "ws" in given and not given.get("command")
    call.action = action = tool_action(name, {name: "WebFetch"} if is_socket else TOOLS)
    kind = action.tools[-1]
    if name.startswith("mcp__"):
        call.action = nested.mcp_action(name, _mcp(call, name, given, os))
    elif is_socket:
        action.urls = [call.require(mapping(given, "ws"), "url")]
    elif kind == "Shell":
        action.command = call.require(given, "command")
        # On Windows too, the tool called Bash is Git's bash.
        action.dialect = "powershell" if name == "PowerShell" else "bash"
    elif kind == "Read":
        action.files = [File("read", call.require(given, "file_path"))]
    elif kind == "Write":
        edits = [e for e in (given, *items(given, "edits")) if isinstance(e, dict)]
        call.edits = [
            (text(e, "old_string"), text(e, "new_string")) for e in edits if "new_string" in e
        ]
        written = text(given, "content", "new_source") or "\n".join(new for _, new in call.edits)
        path = call.require(given, "file_path", "notebook_path")
        action.files = [File("write", path, text=written)]
        action.files[0].replaces = "content" in given
    elif kind == "Grep":
        action.files = [File("read", text(given, "path"), recursive=True, glob=text(given, "glob"))]
    elif name == "Workflow":
        _read_workflow(call, given)
    elif kind == "Task":
        action.subagent = text(given, "subagent_type") or "general-purpose"
        action.task = text(given, "prompt")
    elif kind == "WebFetch":
        action.urls = [call.require(given, "url")]
    elif kind == "FetchMcpResource":
        read_resource(action, call.require(given, "server"), text(given, "uri"))
        call.server_tables = _server_tables(call, "", os)
    elif name == "RemoteTrigger" and given.get("action") in _STARTING_A_ROUTINE:
        action.subagent = "remote-routine"
    elif name in _READERS:
        paths = (path for key in _READERS[name] for path in (given.get(key), *items(given, key)))
        action.files = [File("read", path) for path in paths if path and isinstance(path, str)]
        if folder := text(given, "out_dir"):
            action.files.append(File("write", folder, recursive=True))


def _read_workflow(call: Call, given: Payload) -> None:
    """Find the types of a workflow's subagents in its script, since they pass no blocking hook."""
    import re

    from agentclient.agents.contents import text_of

    action, script = call.action, text(given, "script")
    if path := text(given, "scriptPath"):
        action.files = [File("read", path)]
        # Opening a share would touch the network.
        if not {"/", "\\"}.issuperset(path[:2]):
            script += text_of(join(call.cwd, path))
    action.subagent, action.task = "workflow-subagent", script
    types = re.findall(r"""\bagentType["']?\s{0,9}:\s{0,9}["'`]([^"'`\n]{1,200})""", script)
    action.other_subagents = [*dict.fromkeys(types)]


def _mcp(call: Call, name: str, given: Payload, os: OS) -> Mcp:
    server, tool = nested.split_mcp_name(name)
    told = mapping(call.payload, "mcp_server")
    if (exact := text(told, "name")) and name.startswith(f"mcp__{exact}__"):
        tool = name.removeprefix(f"mcp__{exact}__")
    call.server_tables = _server_tables(call, text(told, "source"), os)
    return Mcp(tool, given, exact or server)


def _server_tables(call: Call, source: str, os: OS) -> Iterator[dict[str, Any]]:
    """The tables in which a server from this source could be defined."""
    from agentclient.agents.mcp_servers import settings

    def load(*path: str) -> dict[str, Any]:
        return settings(join(*path), lightjson.loads)

    root = call.roots[0] if call.roots else ""
    transcript = text(call.payload, "transcript_path").replace("\\", "/")
    folder, known, _ = transcript.rpartition("/projects/")
    if known and source in ("", "user", "local"):
        own = load(folder, ".claude.json") or load(dirname(folder), ".claude.json")
        if source != "local":
            yield mapping(own, "mcpServers")
        if source != "user":
            project = mapping(mapping(own, "projects"), root.replace("\\", "/"))
            yield mapping(project, "mcpServers")
    if root and source in ("", "project"):
        yield mapping(load(root, ".mcp.json"), "mcpServers")
    if source in ("", "enterprise", "managed"):
        system = call.local(FOLDERS[os])
        yield mapping(load(system, "managed-mcp.json"), "mcpServers")
        managed = [*managed_paths(system), *[join(folder, "remote-settings.json")] * bool(known)]
        yield from (mapping(load(path), "managedMcpServers") for path in managed)


def managed_paths(folder: str) -> list[str]:
    """The files of managed settings in the system folder, in the order in which they are merged."""
    drop_ins = join(folder, "managed-settings.d")
    try:
        names = [it for it in sorted(listdir(drop_ins)) if it.endswith(".json") and it[0] != "."]
    except OSError:
        names = []
    return [join(folder, "managed-settings.json"), *(join(drop_ins, name) for name in names)]


def _read_result(call: Call) -> None:
    payload, result = call.payload, mapping(call.payload, "tool_response")
    if call.point.event == "PostToolUseFailure":
        call.failed, call.output = True, text(payload, "error")
        call.interrupted = payload.get("is_interrupt") is True
    elif text(payload, "tool_response").startswith("Error"):
        # A failed command fires both events, and is one move.
        call.point = Point(call.point.event, "other")
    else:
        call.failed, call.interrupted = False, result.get("interrupted") is True
        call.output = "\n".join(filter(None, (text(result, "stdout"), text(result, "stderr"))))


def write(call: Call, answer: Answer) -> dict[str, Any]:
    if call.agent != NAME:
        return registry.load(call.agent).write(call, answer)
    own = nested.permission(call, answer)
    if (changed := nested.new_input(call, answer)) is not None:
        own["updatedInput"] = changed
    if answer.output is not None:
        blocks = answer.output.get("content") if isinstance(answer.output, dict) else answer.output
        is_shown = isinstance(blocks, list | str)
        own["updatedMCPToolOutput"] = blocks if is_shown else lightjson.dumps(answer.output)
    return nested.write(call, answer, own, "block")


def payloads(intent: Intent) -> list[dict[str, Any]]:
    kind, subject = intent.kind, intent.subject
    transcript = f"{intent.home}/.claude/projects/{_folder_name(intent.workspace)}/simulated.jsonl"
    common: dict[str, Any] = {"cwd": intent.cwd, "transcript_path": transcript}
    if kind == "prompt":
        return [{"hook_event_name": "UserPromptSubmit", **common, "prompt": subject}]
    if kind == "mcp":
        common["mcp_server"] = {"name": intent.server}
    tools: dict[str, tuple[str, object]] = {
        "shell": ("PowerShell" if intent.dialect == "powershell" else "Bash", {"command": subject}),
        "read": ("Read", {"file_path": subject}),
        "write": ("Write", {"file_path": subject, "content": intent.content}),
        "fetch": ("WebFetch", {"url": subject}),
        "mcp": (nested.in_tool_name(f"mcp__{intent.server}__{subject}", "-"), intent.arguments),
        "subagent": ("Agent", {"subagent_type": subject}),
        "tool": (subject, {}),
    }
    sent = nested.tool_payloads(common, ("PreToolUse",), tools.get(kind))
    started = {"hook_event_name": "SubagentStart", **common, "agent_type": subject}
    return [*sent, started] if kind == "subagent" else sent
