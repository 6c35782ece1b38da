"""The agent setup for Copilot CLI: limits in its managed settings, and the rest through homes."""

from collections.abc import Iterator
from typing import Any

from agentclient.agents.copilot.protocol import TESTED_VERSION
from agentclient.agents.copilot.servers import USER_FILE
from agentclient.agents.copilot.settings import MANAGED_FILE, MANAGED_FOLDERS
from agentclient.agents.grades import AgentGrade
from agentclient.agents.setup import Edit, File, SetupSupport, Target, Value, below, skill_folders
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

_OWN_SETTINGS = "~/.copilot/settings.json"
_TESTED = f"in our tests of {TESTED_VERSION}"
_IN_HOME = "It goes into each user's `~/{}`, which `COPILOT_HOME` hides. {}"
_NO_SIGN_IN = "Tie Copilot to your company in GitHub's enterprise settings."
_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade(
        "enforced",
        f"`--yolo`, `--allow-all` and `COPILOT_ALLOW_ALL` have no effect, {_TESTED}. A user can "
        "still allow a tool by name, and an MDM's or GitHub's managed settings outrank ours.",
    ),
    "only_listed_mcp_servers": AgentGrade(
        "enforced",
        f"It starts no other server, {_TESTED}. It exempts GitHub's built-in one, whose calls the "
        "gate denies.",
    ),
    "claude_organization": AgentGrade("none", f"This is for Claude Code. {_NO_SIGN_IN}"),
    "codex_workspaces": AgentGrade("none", f"This is for Codex CLI. {_NO_SIGN_IN}"),
    "mcp_servers": AgentGrade(
        "best-effort", _IN_HOME.format(USER_FILE, "They can switch the server off.")
    ),
    "skills": AgentGrade(
        "best-effort",
        f"Each user's `{_OWN_SETTINGS}` names the folder of skills, and they can switch one off.",
    ),
    "always": AgentGrade(
        "best-effort",
        _IN_HOME.format(".copilot/instructions", "`--no-custom-instructions` skips it."),
    ),
}


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    managed = below(MANAGED_FOLDERS[target.os], MANAGED_FILE)
    if setup.forbids_bypass and target.has_root:
        keys = ("permissions", "disableBypassPermissionsMode")
        yield Value("bypass_permissions", managed, keys, "disable", "force")
    if setup.limited_by and target.has_root:
        allowed = [_identity(server) for server in setup.mcp_servers.values()]
        yield Value("only_listed_mcp_servers", managed, ("allowedMcpServers",), allowed, "narrow")
    for name, server in setup.mcp_servers.items():
        kind = {"type": "http"} if "url" in server else {"type": "local", "args": []}
        entry = {**kind, **server, "tools": ["*"]}
        yield Value("mcp_servers", f"~/{USER_FILE}", ("mcpServers", name), entry, "add")
    yield from _skills(setup, target)
    if setup.instructions:
        # Front matter of ours keeps the text from starting with an `applyTo` that narrows it.
        text = '---\napplyTo: "**"\n---\n' + "\n\n".join(setup.instructions) + "\n"
        yield File("always", "~/.copilot/instructions/policyhub.instructions.md", text)


def _skills(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    """A folder that the user's settings name ranks last, so its skills hide none of theirs.

    Its path must be absolute, so without root they go among the user's own.
    """
    if not target.has_root:
        yield from skill_folders(setup, "~/.copilot/skills")
    elif setup.skills:
        folder = below(MANAGED_FOLDERS[target.os], "policyhub-skills")
        yield from skill_folders(setup, folder)
        yield Value("skills", _OWN_SETTINGS, ("skillDirectories",), [folder], "append")


def _identity(server: McpServer) -> dict[str, Any]:
    if "url" in server:
        return {"serverUrl": server["url"]}
    return {"serverCommand": [server["command"], *server.get("args", ())]}


SETUP = SetupSupport(_edits, lambda field, server: _GRADES[field])
