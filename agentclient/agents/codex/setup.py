"""The agent setup for Codex CLI: its requirements.toml, and the config and skills beside it."""

from collections.abc import Iterator

from agentclient.agents.codex.protocol import FOLDERS
from agentclient.agents.grades import AgentGrade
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

_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade("enforced", "Its requirements keep the sandbox and prompts."),
    "only_listed_mcp_servers": AgentGrade("enforced", "Its requirements allow no other server."),
    "claude_organization": AgentGrade("none", "This is for Claude Code. Use `codex_workspaces`."),
    "codex_workspaces": AgentGrade(
        "best-effort", "`allowed_chatgpt_workspaces` in its requirements is only documented."
    ),
    "mcp_servers": AgentGrade("enforced", "It is added to the user's own servers."),
    "skills": AgentGrade("enforced", "It goes into the machine's folder of skills."),
    "always": AgentGrade("enforced", "Its requirements add it to the model's instructions."),
}


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    folder = FOLDERS[target.os] if target.has_root else "~/.codex"
    for name, server in setup.mcp_servers.items():
        config = below(folder, "config.toml")
        yield Value("mcp_servers", config, ("mcp_servers", name), dict(server), "add")
    yield from skill_folders(setup, below(folder, "skills"))
    if target.has_root:
        yield from _requirements(setup, below(folder, "requirements.toml"))
    elif setup.instructions:
        yield Passage("always", "~/.codex/AGENTS.md", "\n\n".join(setup.instructions))


def _requirements(setup: AgentSetup, path: str) -> Iterator[Edit]:
    if setup.forbids_bypass:
        modes, policies = ["read-only", "workspace-write"], ["on-request", "untrusted"]
        yield Value("bypass_permissions", path, ("allowed_sandbox_modes",), modes, "narrow")
        yield Value("bypass_permissions", path, ("allowed_approval_policies",), policies, "narrow")
    if setup.limited_by:
        for name, server in setup.mcp_servers.items():
            identity = {"url": server["url"]} if "url" in server else {"command": server["command"]}
            keys = ("mcp_servers", name)
            yield Value("only_listed_mcp_servers", path, keys, {"identity": identity}, "add")
    if workspaces := list(setup.codex_workspaces):
        yield Value("codex_workspaces", path, ("allowed_chatgpt_workspaces",), workspaces, "narrow")
    if text := "\n\n".join(setup.instructions):
        yield Value("always", path, ("additional_developer_instructions",), text, "append")


SETUP = SetupSupport(_edits, lambda field, server: _GRADES[field])
