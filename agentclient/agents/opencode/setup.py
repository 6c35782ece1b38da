"""The agent setup for OpenCode: its managed settings, and each user's skills."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agentclient.agents.grades import AgentGrade
from agentclient.agents.opencode.protocol import PURE
from agentclient.agents.opencode.settings import SYSTEM_FILES, USER_FILE, USER_FOLDER
from agentclient.agents.setup import Edit, File, SetupSupport, Target, Value, skill_folders
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

# OpenCode replaces these in the text of its settings, with a variable's value or a file's contents.
_PLACEHOLDER = re.compile(r"\{(?:env|file):")
_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade(
        "none", "It asks about little by default, and no setting forbids `--auto`. Use rules."
    ),
    "only_listed_mcp_servers": AgentGrade(
        "best-effort", f"It has no such list, so the gate denies other servers' calls. {PURE}"
    ),
    "claude_organization": AgentGrade("none", "This is for Claude Code."),
    "codex_workspaces": AgentGrade("none", "This is for Codex CLI."),
    "mcp_servers": AgentGrade("enforced", "It is added to the user's own servers."),
    "skills": AgentGrade("best-effort", "It goes into each user's `~/.config/opencode/skills`."),
    "always": AgentGrade("enforced", "Its managed settings add it to the user's instructions."),
}


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    path = SYSTEM_FILES[target.os] if target.has_root else f"~/{USER_FILE}"
    for name, server in setup.mcp_servers.items():
        if not _has_placeholder(server):
            yield Value("mcp_servers", path, ("mcp", name), _definition(server), "add")
    # A managed `skills.paths` would replace the user's own.
    yield from skill_folders(setup, f"~/{USER_FOLDER}/skills")
    if setup.instructions:
        file = path.removesuffix("opencode.json") + "policyhub.md"
        yield File("always", file, "\n\n".join(setup.instructions) + "\n")
        yield Value("always", path, ("instructions",), [file], "append")


def _in_home(setup: AgentSetup, edit: Edit) -> Edit | None:
    """OpenCode would merge a server with the developer's of that name, headers and all."""
    if edit.field == "mcp_servers" and not edit.path.startswith("~/"):
        return edit._replace(path=f"~/{USER_FILE}")
    return None


def _definition(server: McpServer) -> dict[str, Any]:
    if "url" in server:
        return {"type": "remote", "url": server["url"]}
    return {"type": "local", "command": [server["command"], *server.get("args", ())]}


def _has_placeholder(server: McpServer) -> bool:
    return _PLACEHOLDER.search(json.dumps(server)) is not None


def _grade(field: Field, server: McpServer | None) -> AgentGrade:
    if server and _has_placeholder(server):
        return AgentGrade(
            "none", "It is left out, since OpenCode would fill in its `{env:…}` or `{file:…}`."
        )
    return _GRADES[field]


SETUP = SetupSupport(_edits, _grade, _in_home)
