"""The agent setup for Gemini CLI: its system settings, and each user's instructions and skills."""

from collections.abc import Iterator

from agentclient.agents.gemini.settings import SYSTEM_FILES
from agentclient.agents.grades import AgentGrade
from agentclient.agents.setup import Edit, Passage, SetupSupport, Target, Value, skill_folders
from agentclient.policy.agent_setup import AgentSetup, Field

_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade(
        "best-effort", "Its system settings refuse `--yolo`, but a variable can hide that file."
    ),
    "only_listed_mcp_servers": AgentGrade(
        "best-effort", "A flag replaces its own list, so the gate denies other servers' calls too."
    ),
    "claude_organization": AgentGrade("none", "This is for Claude Code."),
    "codex_workspaces": AgentGrade("none", "This is for Codex CLI."),
    "mcp_servers": AgentGrade("enforced", "It is added to the user's own servers."),
    "skills": AgentGrade("best-effort", "It goes into each user's `~/.gemini/skills`."),
    "always": AgentGrade("best-effort", "It goes into each user's `~/.gemini/GEMINI.md`."),
}


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    # Every user can write to ProgramData, so Gemini skips what lies below it.
    is_machine_wide = target.has_root and target.os != "windows"
    path = SYSTEM_FILES[target.os] if is_machine_wide else "~/.gemini/settings.json"
    if setup.forbids_bypass:
        yield Value("bypass_permissions", path, ("security", "disableYoloMode"), True, "force")
    if setup.limited_by:
        # An empty list would allow every server.
        names = list(setup.mcp_servers) or ["policyhub-allows-none"]
        yield Value("only_listed_mcp_servers", path, ("mcp", "allowed"), names, "narrow")
    for name, server in setup.mcp_servers.items():
        yield Value("mcp_servers", path, ("mcpServers", name), dict(server), "add")
    yield from skill_folders(setup, "~/.gemini/skills")
    if setup.instructions:
        yield Passage("always", "~/.gemini/GEMINI.md", "\n\n".join(setup.instructions))


SETUP = SetupSupport(_edits, lambda field, server: _GRADES[field])
