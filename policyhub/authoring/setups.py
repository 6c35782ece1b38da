"""The agent setup of compiled sets: which have one, and what they do to each other's."""

from collections.abc import Iterable, Iterator, Sequence

from agentclient.policy import agent_setup
from agentclient.policy.agent_setup import AgentSetup, Overruled
from agentclient.policy.release import Devices, Release
from agentclient.policy.selection import assemble

# With context `at: always`, these keys of a set are its agent setup.
KEYS = ("agent_settings", "mcp_servers", "skills")
_NOUNS = {"mcp_servers": "the server", "skills": "the skill"}


def has_setup(release: Release) -> bool:
    in_context = any(it["at"] == "always" for it in release["context"])
    return in_context or any(key in release for key in KEYS)


def merged(releases: Iterable[Release]) -> AgentSetup:
    """The setup of a device that has these sets, which may be in any order."""
    return agent_setup.merge(assemble({it["name"]: it for it in releases}, "linux")["sets"])


def may_meet(one: Devices, other: Devices) -> bool:
    """Whether a device can be selected by both. It may be in several groups."""
    if one["os"] and other["os"] and not {*one["os"]} & {*other["os"]}:
        return False
    excepted = {*one["except_groups"], *other["except_groups"]}
    return all(not it["groups"] or {*it["groups"]} - excepted for it in (one, other))


def overruled(release: Release, others: Sequence[Release]) -> list[Overruled]:
    """What the set loses to the others, and what they lose to it."""
    # A device may have only one of the others. A third set can list a server, though.
    in_pairs = (it for other in others for it in merged([release, other]).overruled)
    found = (*merged([release, *others]).overruled, *(it for it in in_pairs if not it.unlisted))
    return [it for it in dict.fromkeys(found) if release["name"] in (it.set, it.by)]


def named(it: Overruled) -> str:
    """What is overruled, such as `the server tickets`."""
    return f"{_NOUNS[it.field]} {it.name}" if it.name else it.field


def loosened(before: AgentSetup, after: AgentSetup) -> Iterator[str]:
    """What a device may do with the one setup and not with the earlier, each as a clause."""
    if before.forbids_bypass and not after.forbids_bypass:
        yield "may bypass permission prompts"
    if before.limited_by and not after.limited_by:
        yield "may use any MCP server"
    elif before.limited_by:
        for name, server in after.mcp_servers.items():
            if server not in before.mcp_servers.values():
                changed = " as it is now defined" * (name in before.mcp_servers)
                yield f"may use the MCP server {name}{changed}"
    if before.claude_organization not in ("", after.claude_organization):
        which = "another" if after.claude_organization else "any"
        yield f"may sign in to {which} Claude organization"
    if before.codex_workspaces and not after.codex_workspaces:
        yield "may sign in to any Codex workspace"
    elif before.codex_workspaces and {*after.codex_workspaces} - {*before.codex_workspaces}:
        yield "may sign in to another Codex workspace"
