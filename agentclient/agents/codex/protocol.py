"""Codex CLI's hook protocol."""

from __future__ import annotations

from os.path import isfile, join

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

NAME = "codex"
TITLE = "Codex CLI"
QUIRKS = Quirks(
    shell_edits_files=True,
    mcp_names_lose_hyphens=True,
    subagent_types={"default": "generalPurpose", "explorer": "explore"},
)
CAVEATS = {
    **dict.fromkeys(
        ("mcp.urls", "mcp.commands"),
        "Codex gives only a server's name, so the rest is read from its settings files.",
    ),
    "session.email_domains": "Codex does not say which account it uses.",
}
FOLDERS: dict[OS, str] = {
    "linux": "/etc/codex",
    "macos": "/etc/codex",
    "windows": r"C:\ProgramData\OpenAI\Codex",
}

TESTED_VERSION = "0.177.3"
_TESTED = Capability("tested", TESTED_VERSION)
POINTS = {
    point.event: point
    for point in (
        Point("SessionStart", "start", context=_TESTED, carries=("start",)),
        Point(
            "UserPromptSubmit",
            "prompt",
            judges=("prompt", "session"),
            block=_TESTED,
            context=_TESTED,
            carries=("prompt",),
        ),
        Point(
            "PreToolUse",
            "before",
            judges=TOOL_PARTS,
            block=_TESTED,
            rewrite=_TESTED,
            context=_TESTED,
            carries=("read",),
        ),
        Point("PostToolUse", "after", context=_TESTED),
        Point("SubagentStart", "start", context=Capability("documented"), carries=("subagent",)),
        Point("Stop", "stop", context=_TESTED, carries=("stop",)),
    )
}
COUNTERPARTS = {
    "sessionStart": POINTS["SessionStart"],
    "beforeSubmitPrompt": POINTS["UserPromptSubmit"],
    "preToolUse": POINTS["PreToolUse"],
    "postToolUse": POINTS["PostToolUse"],
    "stop": POINTS["Stop"],
    "subagentStop": Point("SubagentStop", "stop", context=_TESTED),
    "preCompact": Point("PreCompact", "other"),
    "sessionEnd": Point("SessionEnd", "other"),
}
BLIND_SPOTS = {
    "postToolUseFailure": "does not tell a hook that a command failed",
    "Read": "reads all files but images with shell commands",
    "Grep": "searches with shell commands",
    "WebFetch": "fetches with shell commands, or on its vendor's servers",
    "WebSearch": "searches the web on its vendor's servers",
}

TOOLS = {
    "Bash": "Shell",
    "apply_patch": "Write",
    "view_image": "Read",
    # With its newer models, the tool's name comes joined to that of its group.
    **dict.fromkeys(("spawn_agent", "collaborationspawn_agent"), "Task"),
    "read_mcp_resource": "FetchMcpResource",
}
_TRANSCRIPT_HEAD = 16 * 1024


def read(payload: Payload, os: OS) -> Call:
    call = nested.begin(NAME, POINTS, payload)
    call.roots = _roots(payload)
    if call.point.event == "SubagentStart":
        call.action.subagent = text(payload, "agent_type")
    elif nested.has_tool(call):
        _read_tool(call, call.require(payload, "tool_name"), mapping(payload, "tool_input"), os)
    if call.point.moment == "after":
        call.output = text(payload, "tool_response")
        if call.output.startswith("Exit code: "):
            call.failed = not call.output.startswith("Exit code: 0")
    return call


def _roots(payload: Payload) -> list[str]:
    """The session's workspace roots, from the first line of its transcript.

    `cwd` does not serve, since it is wherever the model runs a command.
    """
    path = text(payload, "transcript_path")
    if not isfile(path):
        return []
    try:
        with open(path, "rb") as transcript:
            head = transcript.read(_TRANSCRIPT_HEAD).decode(errors="replace")
        # What follows is the model's instructions, which are long.
        opening, cut, _ = head.partition("\n")[0].partition(',"base_instructions"')
        session = mapping(lightjson.loads(opening + "}}" if cut else opening), "payload")
    except (OSError, ValueError, AttributeError):
        return []
    roots = (text(session, "cwd"), *items(session, "runtime_workspace_roots"))
    return [*{root: None for root in roots if root and isinstance(root, str)}]


def _read_tool(call: Call, name: str, given: Payload, os: OS) -> None:
    call.action = action = tool_action(name, TOOLS)
    if name.startswith("mcp__"):
        call.action = nested.mcp_action(name, _mcp(call, name, given, os))
    elif name == "Bash":
        action.command = call.require(given, "command")
        if "apply_patch" in action.command or "applypatch" in action.command:
            _read_patches_in_shell(call, action.command, os)
    elif name == "apply_patch":
        from agentclient.agents import patches

        patches.read(call, call.require(given, "command"), "")
    elif name == "view_image":
        action.files = [File("read", call.require(given, "path"))]
    elif action.tools[-1] == "Task":
        action.subagent = text(given, "agent_type") or "default"
        action.task = text(given, "message")
    elif name == "read_mcp_resource":
        read_resource(action, call.require(given, "server"), text(given, "uri"))
        call.server_tables = _server_tables(call, os)


def _read_patches_in_shell(call: Call, line: str, os: OS) -> None:
    """Add the files that a command line changes with `apply_patch`.

    Codex puts that on the PATH, where it writes with no hook of its own.
    """
    from agentclient.agents import patches
    from agentclient.shell.analysis import analyse

    dialect = "powershell" if os == "windows" else "bash"
    for command in analyse(line, dialect=dialect, cwd=call.cwd, home="", os=os).commands:
        if command.program in ("apply_patch", "applypatch"):
            patches.read(call, "\n".join((command.stdin or "", *command.args)), command.cwd)


def _mcp(call: Call, name: str, given: Payload, os: OS) -> Mcp:
    server, tool = nested.split_mcp_name(name)
    call.server_tables = _server_tables(call, os)
    return Mcp(tool, given, server)


def _server_tables(call: Call, os: OS) -> Iterator[dict[str, Any]]:
    """The servers as they stand after each file, since one can change only another's `args`."""
    import tomllib

    from agentclient.agents.mcp_servers import settings

    transcript = text(call.payload, "transcript_path").replace("\\", "/")
    own = transcript.rpartition("/sessions/")[0]
    system = call.local(FOLDERS[os])
    folders = filter(None, (system, own, *(join(root, ".codex") for root in call.roots[:1])))
    merged: dict[str, Any] = {}
    for path in (*(join(it, "config.toml") for it in folders), join(system, "managed_config.toml")):
        table = mapping(settings(path, tomllib.loads), "mcp_servers")
        merged = merged | {
            name: {**mapping(merged, name), **mapping(table, name)} for name in table
        }
        yield merged


def write(call: Call, answer: Answer) -> dict[str, Any]:
    own = nested.permission(call, answer)
    if (changed := nested.new_input(call, answer)) is not None and not own:
        # Codex takes new input only beside an allow, which leaves its sandbox in force.
        own = {"permissionDecision": "allow", "updatedInput": changed}
    return nested.write(call, answer, own, "block")


def payloads(intent: Intent) -> list[dict[str, Any]]:
    kind, subject = intent.kind, intent.subject
    transcript = f"{intent.home}/.codex/sessions/simulated.jsonl"
    common = {"cwd": intent.cwd, "transcript_path": transcript, "model": intent.model}
    if kind == "prompt":
        return [{"hook_event_name": "UserPromptSubmit", **common, "prompt": subject}]
    added = "+" + intent.content.replace("\n", "\n+")
    patch = f"*** Begin Patch\n*** Add File: {subject}\n{added}\n*** End Patch\n"
    # No delete: a patch cannot delete a folder.
    tools: dict[str, tuple[str, object]] = {
        "shell": ("Bash", {"command": subject}),
        "write": ("apply_patch", {"command": patch}),
        "mcp": (nested.in_tool_name(f"mcp__{intent.server}__{subject}"), intent.arguments),
        "subagent": ("spawn_agent", {"agent_type": subject}),
        "tool": (subject, {}),
    }
    sent = nested.tool_payloads(common, ("PreToolUse",), tools.get(kind))
    started = {"hook_event_name": "SubagentStart", **common, "agent_type": subject}
    return [*sent, started] if kind == "subagent" else sent
