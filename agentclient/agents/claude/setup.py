"""The agent setup for Claude Code: a drop-in, a rule and skills beside its managed settings.

Local servers go to each user's own settings. `managedMcpServers` takes only https, and
`managed-mcp.json` would displace the user's servers.
"""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from agentclient.agents.claude.protocol import FOLDERS, NAME, TESTED_VERSION
from agentclient.agents.claude.settings import SETUP_FILE, applied_sources
from agentclient.agents.grades import AgentGrade
from agentclient.agents.obstacles import Obstacle
from agentclient.agents.settings import SettingsSource, of_layers
from agentclient.agents.setup import (
    Edit,
    File,
    Folder,
    SetupSupport,
    Target,
    Value,
    below,
    skill_folders,
)
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

_OWN_SERVERS = "~/.claude.json"
_TESTED = f"in our tests of {TESTED_VERSION}"
_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade(
        "enforced", f"It still asks with `--dangerously-skip-permissions`, {_TESTED}."
    ),
    "only_listed_mcp_servers": AgentGrade(
        "enforced", f"It starts no other server, whatever its user allows, {_TESTED}."
    ),
    "claude_organization": AgentGrade(
        "best-effort",
        f"It refuses to start with an API key {_TESTED}, so keep this from devices that use one. "
        "That it refuses another organization is only documented.",
    ),
    "codex_workspaces": AgentGrade("none", "This is for Codex CLI. Use `claude_organization`."),
    "mcp_servers": AgentGrade("enforced", f"Its managed settings add the server, {_TESTED}."),
    "skills": AgentGrade("enforced", f"It offers a skill from its managed folder, {_TESTED}."),
    "always": AgentGrade("enforced", f"A managed rule joins the user's instructions, {_TESTED}."),
}
_IN_HOME = AgentGrade(
    "best-effort",
    f"It goes into each user's `{_OWN_SERVERS}`, where they can switch it off. Only an https "
    "address without variables can be managed.",
)


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    drop_in = below(FOLDERS[target.os], f"managed-settings.d/{SETUP_FILE}")
    folder = below(FOLDERS[target.os], ".claude") if target.has_root else "~/.claude"
    settings = drop_in if target.has_root else "~/.claude/settings.json"
    if setup.forbids_bypass:
        keys = ("permissions", "disableBypassPermissionsMode")
        yield Value("bypass_permissions", settings, keys, "disable", "force")
    if setup.limited_by:
        allowed = [_identity(server) for server in setup.mcp_servers.values()]
        yield Value("only_listed_mcp_servers", settings, ("allowedMcpServers",), allowed, "narrow")
    if setup.limited_by and target.has_root:
        only = ("allowManagedMcpServersOnly",)
        yield Value("only_listed_mcp_servers", drop_in, only, True, "force")
    if (organization := setup.claude_organization) and target.has_root:
        yield Value("claude_organization", drop_in, ("forceLoginOrgUUID",), organization, "force")
    for name, server in setup.mcp_servers.items():
        entry = {"type": "http" if "url" in server else "stdio", **server}
        if target.has_root and _can_be_managed(server):
            yield Value("mcp_servers", drop_in, ("managedMcpServers", name), entry, "add")
        else:
            yield Value("mcp_servers", _OWN_SERVERS, ("mcpServers", name), entry, "add")
    yield from skill_folders(setup, below(folder, "skills"))
    if setup.instructions:
        # Without the heading, a text that starts with --- would be read as front matter.
        text = "\n\n".join(("# Company instructions", *setup.instructions)) + "\n"
        yield File("always", below(folder, "rules/policyhub.md"), text)


def _can_be_managed(server: McpServer) -> bool:
    url = server.get("url", "")
    return url.startswith("https://") and "${" not in url


def _identity(server: McpServer) -> dict[str, Any]:
    """The server's entry in an allowlist. One by name would let any server take that name."""
    if "url" in server:
        return {"serverUrl": server["url"]}
    return {"serverCommand": [server["command"], *server.get("args", ())]}


def _in_home(setup: AgentSetup, edit: Edit) -> Edit | None:
    if isinstance(edit, Folder) and not edit.path.startswith("~/"):
        name = edit.path.replace("\\", "/").rpartition("/")[2]
        return edit._replace(path=f"~/.claude/skills/{name}")
    # Under a limit, a developer's other server of that name is not allowed anyway.
    if isinstance(edit, Value) and edit.keys[0] == "managedMcpServers" and not setup.limited_by:
        return edit._replace(path=_OWN_SERVERS, keys=("mcpServers", edit.keys[1]))
    return None


def _grade(field: Field, server: McpServer | None) -> AgentGrade:
    return _IN_HOME if server and not _can_be_managed(server) else _GRADES[field]


def _obstacles(setup: AgentSetup, sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    applied = applied_sources(sources)
    pins = [it for it in applied if it.get("forceLoginOrgUUID")]
    # Of the highest rank's files, the last counts.
    pins = [it for it in pins if it.layer == pins[0].layer][-1:] * bool(setup.claude_organization)
    for pin in pins:
        if pin.listed("forceLoginOrgUUID") != [setup.claude_organization]:
            yield Obstacle("other-organization", pin.layer, pin.path, NAME)
    in_homes = {name: it for name, it in setup.mcp_servers.items() if not _can_be_managed(it)}
    for source in of_layers(sources, "servers"):
        if in_homes and source.get("mcpServers") is not None:
            yield Obstacle("exclusive-servers", source.layer, source.path, NAME)
    lists = [it for it in applied if it.get("allowedMcpServers") is not None]
    allowed = [entry for it in lists for entry in it.listed("allowedMcpServers")]
    if lists and not all(_is_allowed(*each, allowed) for each in in_homes.items()):
        yield Obstacle("server-not-allowed", lists[0].layer, lists[0].path, NAME)


def _is_allowed(name: str, server: McpServer, allowlist: Sequence[object]) -> bool:
    """A name counts only where the list has no entry for the server's transport."""
    [(key, identity)] = _identity(server).items()
    listed = [entry[key] for entry in allowlist if isinstance(entry, dict) and key in entry]
    if not listed:
        return {"serverName": name} in allowlist
    return identity in listed or (
        key == "serverUrl" and any(fnmatchcase(identity, str(pattern)) for pattern in listed)
    )


SETUP = SetupSupport(_edits, _grade, _in_home, _obstacles)
