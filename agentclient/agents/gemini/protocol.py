"""Gemini CLI's hook protocol."""

from __future__ import annotations

from os.path import join

from agentclient import lightjson
from agentclient.agents import nested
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

NAME = "gemini"
TITLE = "Gemini CLI"
QUIRKS = Quirks(
    subagent_types={"generalist": "generalPurpose", "codebaseinvestigator": "explore"},
    printed_field="returnDisplay",
    mcp_blocks_field="llmContent",
    reply_field="prompt_response",
)
CAVEATS: dict[str, str] = {}
SYSTEM_FILES: dict[OS, str] = {
    "linux": "/etc/gemini-cli/settings.json",
    "macos": "/Library/Application Support/GeminiCli/settings.json",
    "windows": r"C:\ProgramData\gemini-cli\settings.json",
}

TESTED_VERSION = "0.72.0"
_TESTED = Capability("tested", TESTED_VERSION)
POINTS = {
    point.event: point
    for point in (
        Point("SessionStart", "start", context=_TESTED, carries=("start",)),
        Point(
            "BeforeAgent",
            "prompt",
            judges=("prompt",),
            block=_TESTED,
            context=_TESTED,
            carries=("prompt",),
        ),
        Point("BeforeTool", "before", judges=TOOL_PARTS, block=_TESTED, rewrite=_TESTED),
        Point("AfterTool", "after", context=_TESTED, carries=("read",)),
        Point("AfterAgent", "stop", context=_TESTED, carries=("stop",)),
    )
}
COUNTERPARTS = {
    "sessionStart": POINTS["SessionStart"],
    "beforeSubmitPrompt": POINTS["BeforeAgent"],
    "preToolUse": POINTS["BeforeTool"],
    "postToolUse": POINTS["AfterTool"],
    "postToolUseFailure": POINTS["AfterTool"],
    "stop": POINTS["AfterAgent"],
    "sessionEnd": Point("SessionEnd", "other"),
}
BLIND_SPOTS = {
    "preCompact": "fires its PreCompress before every request, whether or not it compresses",
    "Delete": "deletes files with shell commands",
}

TOOLS = {
    "run_shell_command": "Shell",
    **dict.fromkeys(("read_file", "read_many_files"), "Read"),
    **dict.fromkeys(("write_file", "replace"), "Write"),
    **dict.fromkeys(("grep_search", "search_file_content"), "Grep"),
    "glob": "Glob",
    "web_fetch": "WebFetch",
    "google_web_search": "WebSearch",
    "invoke_agent": "Task",
    "read_mcp_resource": "FetchMcpResource",
}


def read(payload: Payload, os: OS) -> Call:
    call = nested.begin(NAME, POINTS, payload)
    call.roots = [call.cwd] if call.cwd else []
    if call.point.block:
        # It gives no id, but all hooks of one event get the same time, which tells repeats apart.
        call.call_id = text(payload, "timestamp")
    if nested.has_tool(call):
        _read_tool(call, call.require(payload, "tool_name"), mapping(payload, "tool_input"), os)
    if call.point.moment == "after":
        result = mapping(payload, "tool_response")
        call.output = text(mapping(result, "error"), "message") or text(result, "llmContent")
        exited = call.action.command is not None and "\nExit Code: " in call.output[-200:]
        call.failed = bool(result.get("error")) or exited
        # The shell tool ends its report with a process id, which would make each failure differ.
        call.output = call.output.partition("\nProcess Group PGID: ")[0]
    return call


def _read_tool(call: Call, name: str, given: Payload, os: OS) -> None:
    call.action = action = tool_action(name, TOOLS)
    kind = action.tools[-1]
    if server := mapping(call.payload, "mcp_context"):
        call.action = nested.mcp_action(name, _mcp(server, given))
    elif kind == "Shell":
        action.command = call.require(given, "command")
        if folder := text(given, "dir_path"):
            from agentclient.shell import paths

            call.cwd = paths.resolve(folder, paths.resolve(call.cwd, "", os), os)
    elif name == "read_many_files":
        patterns = (*items(given, "include"), *items(given, "paths"))
        action.files = [File("read", p, recursive=True) for p in patterns if isinstance(p, str)]
    elif kind == "Read":
        action.files = [File("read", call.require(given, "file_path", "absolute_path"))]
    elif kind == "Write":
        written = text(given, "content", "new_string")
        action.files = [File("write", call.require(given, "file_path"), text=written)]
        action.files[0].replaces = "content" in given
        call.edits = [(text(given, "old_string"), written)] if name == "replace" else []
    elif kind == "Grep":
        glob = text(given, "include_pattern", "include")
        action.files = [File("read", text(given, "dir_path", "path"), recursive=True, glob=glob)]
    elif kind == "WebFetch":
        # It fetches each address that stands in its prompt.
        words = f"{text(given, 'url')} {text(given, 'prompt')}".split()
        action.urls = [word.strip("\"'`<>()[],.;") for word in words if "://" in word]
    elif kind == "Task":
        action.subagent, action.task = text(given, "agent_name"), text(given, "prompt")
    elif kind == "FetchMcpResource":
        # Only an address of the form server:scheme://path says whose it is.
        name, _, uri = (address := call.require(given, "uri")).partition(":")
        is_qualified = "://" in uri and not uri.startswith("//")
        read_resource(action, *((name, uri) if is_qualified else ("", address)))
        call.server_tables = _server_tables(call, os)


def _server_tables(call: Call, os: OS) -> Iterator[dict[str, Any]]:
    from agentclient.agents.mcp_servers import settings

    transcript = text(call.payload, "transcript_path").replace("\\", "/")
    home, known, _ = transcript.rpartition("/.gemini/")
    own = (join(it, ".gemini", "settings.json") for it in (*[home] * bool(known), *call.roots))
    for path in (call.local(SYSTEM_FILES[os]), *own):
        yield mapping(settings(path, lightjson.loads), "mcpServers")


def _mcp(server: Payload, given: Payload) -> Mcp:
    launch = " ".join(map(str, (text(server, "command"), *items(server, "args")))).strip()
    tool, name = text(server, "tool_name"), text(server, "server_name")
    return Mcp(tool, given, name, url=text(server, "url"), command=launch)


def write(call: Call, answer: Answer) -> dict[str, Any]:
    changed = nested.new_input(call, answer) if answer.permission == "allow" else None
    own = {} if changed is None else {"tool_input": changed}
    return nested.write(call, answer, own, "deny")


def payloads(intent: Intent) -> list[dict[str, Any]]:
    kind, subject = intent.kind, intent.subject
    common: dict[str, Any] = {"cwd": intent.workspace}
    if kind == "prompt":
        return [{"hook_event_name": "BeforeAgent", **common, "prompt": subject}]
    if kind == "mcp":
        where = {"url": intent.url, "command": intent.command}
        common["mcp_context"] = {"server_name": intent.server, "tool_name": subject, **where}
    tools: dict[str, tuple[str, object]] = {
        "shell": ("run_shell_command", {"command": subject, "dir_path": intent.cwd}),
        "read": ("read_file", {"file_path": subject}),
        "write": ("write_file", {"file_path": subject, "content": intent.content}),
        "fetch": ("web_fetch", {"prompt": subject}),
        "mcp": (f"mcp_{intent.server}_{subject}", intent.arguments),
        "subagent": ("invoke_agent", {"agent_name": subject}),
        "tool": (subject, {}),
    }
    return nested.tool_payloads(common, ("BeforeTool", "AfterTool"), tools.get(kind))
