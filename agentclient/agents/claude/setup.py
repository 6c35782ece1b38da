"""The agent setup for Claude Code: a drop-in, a rule and skills beside its managed settings."""

from collections.abc import Iterator
from typing import Any

from agentclient.agents.claude.protocol import FOLDERS, SETUP_FILE
from agentclient.agents.grades import AgentGrade
from agentclient.agents.setup import Edit, File, SetupSupport, Target, Value, below, skill_folders
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade("enforced", "Its managed settings turn the bypass mode off."),
    "only_listed_mcp_servers": AgentGrade(
        "enforced", "Its managed settings allow no other server."
    ),
    "claude_organization": AgentGrade(
        "best-effort", "`forceLoginOrgUUID` in its managed settings is only documented."
    ),
    "codex_workspaces": AgentGrade("none", "This is for Codex CLI. Use `claude_organization`."),
    "mcp_servers": AgentGrade("enforced", "It is added to the user's own servers."),
    "skills": AgentGrade("enforced", "It goes into the managed folder of skills."),
    "always": AgentGrade("enforced", "It goes into the managed folder of rules."),
}


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    managed = below(FOLDERS[target.os], f"managed-settings.d/{SETUP_FILE}")
    folder = below(FOLDERS[target.os], ".claude") if target.has_root else "~/.claude"
    settings = managed if target.has_root else "~/.claude/settings.json"
    if setup.forbids_bypass:
        keys = ("permissions", "disableBypassPermissionsMode")
        yield Value("bypass_permissions", settings, keys, "disable", "force")
    if setup.limited_by:
        allowed = [_identity(server) for server in setup.mcp_servers.values()]
        yield Value("only_listed_mcp_servers", settings, ("allowedMcpServers",), allowed, "narrow")
        if target.has_root:
            only = ("allowManagedMcpServersOnly",)
            yield Value("only_listed_mcp_servers", settings, only, True, "force")
    if organization := setup.claude_organization:
        yield Value("claude_organization", settings, ("forceLoginOrgUUID",), organization, "force")
    for name, server in setup.mcp_servers.items():
        entry = {"type": "http" if "url" in server else "stdio", **server}
        if target.has_root and server.get("url", "").startswith("https://"):
            yield Value("mcp_servers", managed, ("managedMcpServers", name), entry, "add")
        else:
            yield Value("mcp_servers", "~/.claude.json", ("mcpServers", name), entry, "add")
    yield from skill_folders(setup, below(folder, "skills"))
    if setup.instructions:
        text = "\n\n".join(setup.instructions) + "\n"
        yield File("always", below(folder, "rules/policyhub.md"), text)


def _identity(server: McpServer) -> dict[str, Any]:
    if "url" in server:
        return {"serverUrl": server["url"]}
    return {"serverCommand": [server["command"], *server.get("args", ())]}


SETUP = SetupSupport(_edits, lambda field, server: _GRADES[field])
