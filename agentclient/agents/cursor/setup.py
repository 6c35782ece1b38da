"""The agent setup for Cursor, which has no machine-wide place for any of it.

Its start hook delivers the instructions. Cursor cannot be run without its cloud, so no grade here
rests on a test.
"""

import json
from collections.abc import Iterator

from agentclient.agents.grades import AgentGrade
from agentclient.agents.setup import Edit, SetupSupport, Target, Value, skill_folders
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade("none", "Set this in Cursor's dashboard."),
    "only_listed_mcp_servers": AgentGrade(
        "best-effort",
        "Cursor still starts other servers, and the gate denies their calls. To keep them from "
        "starting, set the allowlist in Cursor's dashboard.",
    ),
    "claude_organization": AgentGrade(
        "none", "This is for Claude Code. For Cursor, set the MDM policy `AllowedTeamId`."
    ),
    "codex_workspaces": AgentGrade(
        "none", "This is for Codex CLI. For Cursor, set the MDM policy `AllowedTeamId`."
    ),
    "mcp_servers": AgentGrade(
        "best-effort",
        "It goes into each user's `~/.cursor/mcp.json`, which Cursor is reported to read. The user "
        "can switch it off.",
    ),
    "skills": AgentGrade(
        "best-effort",
        "It goes into each user's `~/.cursor/skills`, which Cursor is reported to read.",
    ),
    "always": AgentGrade(
        "best-effort",
        "The hook at a session's start delivers it, and Cursor sometimes loses that answer. To be "
        "sure, add a team rule in Cursor's dashboard.",
    ),
}
_EXPANDED = AgentGrade(
    "best-effort",
    "Cursor is documented to fill in `${…}`, after which the server no longer counts as listed. "
    "Have the server read the variable itself.",
)


def _grade(field: Field, server: McpServer | None) -> AgentGrade:
    return _EXPANDED if server and "${" in json.dumps(server) else _GRADES[field]


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    for name, server in setup.mcp_servers.items():
        yield Value("mcp_servers", "~/.cursor/mcp.json", ("mcpServers", name), dict(server), "add")
    yield from skill_folders(setup, "~/.cursor/skills")


SETUP = SetupSupport(_edits, _grade)
