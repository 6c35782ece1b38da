"""The agent setup for Codex CLI: its requirements.toml, and the config and skills beside it.

A server is defined in config.toml. With a definition in requirements.toml, Codex does not start.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from agentclient.agents.codex.protocol import FOLDERS, NAME, TESTED_VERSION
from agentclient.agents.grades import AgentGrade
from agentclient.agents.obstacles import Obstacle
from agentclient.agents.settings import SettingsSource, of_layers
from agentclient.agents.setup import (
    Edit,
    Passage,
    SetupSupport,
    Target,
    Value,
    below,
    skill_folders,
)
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

# Codex does not start with some 40,000 bytes of managed instructions, and an administrator may
# have written some too. Longer ones go to each user's AGENTS.md, which has no limit.
MAX_MANAGED_BYTES = 24_000

_TESTED = f"in our tests of {TESTED_VERSION}"
_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade(
        "enforced",
        f"It keeps its sandbox and prompts with `--yolo` or `danger-full-access`, {_TESTED}. It "
        "then falls back to read-only, so scripts should pass `-s workspace-write`.",
    ),
    "only_listed_mcp_servers": AgentGrade(
        "enforced", f"Its requirements keep any other server from starting, {_TESTED}."
    ),
    "claude_organization": AgentGrade("none", "This is for Claude Code. Use `codex_workspaces`."),
    "codex_workspaces": AgentGrade(
        "best-effort",
        "That it refuses another workspace is only documented, and it still runs with another "
        "provider. To stop API keys too, set `allowed_login_methods` in its requirements.toml.",
    ),
    "mcp_servers": AgentGrade(
        "enforced",
        f"Its system config adds the server, {_TESTED}. Choose a name that no repository uses: "
        "Codex merges the two, and does not start if one is local and one remote.",
    ),
    "skills": AgentGrade("enforced", f"It offers a skill from its system folder, {_TESTED}."),
    "always": AgentGrade("enforced", f"Its requirements add it to the instructions, {_TESTED}."),
}


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    folder = FOLDERS[target.os] if target.has_root else "~/.codex"
    config, requirements = below(folder, "config.toml"), below(folder, "requirements.toml")
    if target.has_root:
        yield from _restrictions(setup, requirements)
    for name, server in setup.mcp_servers.items():
        yield Value("mcp_servers", config, ("mcp_servers", name), dict(server), "add")
    yield from skill_folders(setup, below(folder, "skills"))
    text = "\n\n".join(setup.instructions)
    if text and target.has_root and len(text.encode()) <= MAX_MANAGED_BYTES:
        yield Value("always", requirements, ("additional_developer_instructions",), text, "append")
    elif text:
        yield Passage("always", "~/.codex/AGENTS.md", text)


def _restrictions(setup: AgentSetup, path: str) -> Iterator[Edit]:
    if setup.forbids_bypass:
        # It takes both: one who may not skip prompts could still leave the sandbox.
        modes, policies = ["read-only", "workspace-write"], ["on-request", "untrusted"]
        yield Value("bypass_permissions", path, ("allowed_sandbox_modes",), modes, "narrow")
        yield Value("bypass_permissions", path, ("allowed_approval_policies",), policies, "narrow")
    if setup.limited_by and not setup.mcp_servers:
        yield Value("only_listed_mcp_servers", path, ("mcp_servers",), {}, "add")
    elif setup.limited_by:
        for name, server in setup.mcp_servers.items():
            entry = {"identity": _identity(server)}
            yield Value("only_listed_mcp_servers", path, ("mcp_servers", name), entry, "add")
    if workspaces := list(setup.codex_workspaces):
        yield Value("codex_workspaces", path, ("allowed_chatgpt_workspaces",), workspaces, "narrow")


def _identity(server: McpServer) -> dict[str, Any]:
    """It names the arguments too, or a listed `npx` would stand for every package."""
    if "url" in server:
        return {"url": server["url"]}
    args = [{"match": "exact", "value": word} for word in server.get("args", ())]
    return {"command": {"executable": server["command"], "args": args}}


def _in_home(setup: AgentSetup, edit: Edit) -> Edit | None:
    """Codex would merge a server with the developer's of that name. It lists both of two skills."""
    if edit.field == "mcp_servers" and not edit.path.startswith("~/"):
        return edit._replace(path="~/.codex/config.toml")
    return None


def _obstacles(setup: AgentSetup, sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    for source in of_layers(sources, "requirements"):
        allowed = source.get("mcp_servers")
        if isinstance(allowed, dict) and setup.mcp_servers.keys() - allowed.keys():
            yield Obstacle("server-not-allowed", source.layer, source.path, NAME)


SETUP = SetupSupport(_edits, lambda field, server: _GRADES[field], _in_home, _obstacles)
