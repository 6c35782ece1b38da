"""What a policy puts into the agents' own settings, once its sets are merged.

The client, the lint and the preview all merge with `merge`.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from agentclient.policy.release import AgentSettings, McpServer, Release
from agentclient.policy.selection import LAYERS

# What a set can ask for. The first four are the keys of its `agent_settings`.
Field: TypeAlias = Literal[
    "bypass_permissions",
    "only_listed_mcp_servers",
    "claude_organization",
    "codex_workspaces",
    "mcp_servers",
    "skills",
    "always",
]


class Overruled(NamedTuple):
    """Something that a set asks for and does not get, because of another set."""

    set: str
    field: Field
    name: str  # of the server or skill
    by: str  # the other set
    # Whether it is a server below the layer that limits servers. If not, the other set has its own.
    unlisted: bool = False


class AgentSetup(NamedTuple):
    forbids_bypass: bool = False
    limited_by: str = ""  # the highest set that allows only listed MCP servers, if any does
    claude_organization: str = ""
    codex_workspaces: tuple[str, ...] = ()
    mcp_servers: dict[str, McpServer] = {}  # under a limit, these are also all that is allowed
    skills: dict[str, dict[str, str]] = {}
    instructions: tuple[str, ...] = ()  # the texts of the context `at: always`
    overruled: tuple[Overruled, ...] = ()


def merge(sets: Iterable[Release]) -> AgentSetup:
    """The setup of these sets, which are in rank order. A lower layer can only tighten."""
    enforcing = [release for release in sets if release["mode"] == "enforce"]
    limiting = next((it for it in enforcing if _settings(it).get("only_listed_mcp_servers")), None)
    # For each field and name, the first set to give a value, and that value.
    chosen: dict[tuple[Field, str], tuple[str, object]] = {}
    overruled = []

    def wins(release: Release, field: Field, name: str, value: object) -> bool:
        first, kept = chosen.setdefault((field, name), (release["name"], value))
        if kept != value:
            overruled.append(Overruled(release["name"], field, name, first))
        return kept == value

    organization, workspaces = "", list[str]()
    servers: dict[str, McpServer] = {}
    skills: dict[str, dict[str, str]] = {}
    for release in enforcing:
        own = _settings(release).get("claude_organization")
        if own and wins(release, "claude_organization", "", own):
            organization = own
        listed = sorted(_settings(release).get("codex_workspaces", ()))
        if listed and wins(release, "codex_workspaces", "", listed):
            workspaces = listed
        for name, server in release.get("mcp_servers", {}).items():
            if limiting and name not in servers and _rank(release) > _rank(limiting):
                unlisted = Overruled(release["name"], "mcp_servers", name, limiting["name"], True)
                overruled.append(unlisted)
            elif wins(release, "mcp_servers", name, server):
                servers[name] = server
        for name, files in release.get("skills", {}).items():
            if wins(release, "skills", name, files):
                skills[name] = files
    contexts = (context for release in enforcing for context in release["context"])
    return AgentSetup(
        forbids_bypass=any(_settings(it).get("bypass_permissions") is False for it in enforcing),
        limited_by=limiting["name"] if limiting else "",
        claude_organization=organization,
        codex_workspaces=tuple(workspaces),
        mcp_servers=servers,
        skills=skills,
        instructions=tuple(dict.fromkeys(it["text"] for it in contexts if it["at"] == "always")),
        overruled=tuple(overruled),
    )


def _settings(release: Release) -> AgentSettings:
    return release.get("agent_settings", {})


def _rank(release: Release) -> int:
    return LAYERS.index(release["layer"])
