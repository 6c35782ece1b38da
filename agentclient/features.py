"""What a release may require of a client. One that lacks a feature refuses the release whole."""

from collections.abc import Iterable, Iterator

from agentclient.agents import counterparts, registry
from agentclient.engine import conditions, kinds, narrowed
from agentclient.policy import questions
from agentclient.policy.messages import COUNTS_EXEMPTIONS, LISTS_TOOLS
from agentclient.policy.release import AgentSettings, Release

FEATURES = frozenset(
    {
        *(f"rule:{kind}" for kind in kinds.names()),
        *(f"rule:{kind}:{it}" for kind in kinds.names() for it in kinds.load(kind).LATER_FIELDS),
        *(f"when:{name}" for name in conditions.MODULES),
        *(f"hook:agents:{name}" for name in (counterparts.ALL, *registry.NAMES)),
        *(f"agent_settings:{name}" for name in AgentSettings.__annotations__),
        COUNTS_EXEMPTIONS,
        LISTS_TOOLS,
        narrowed.FEATURE,
        questions.FEATURE,
        "context",
        "context:always",
        "hook:run",
        "hook:script",
        "mcp_servers",
        "repos",
        "rewrite",
        "skills",
        "supervise:drift",
        "supervise:loops",
    }
)


def required(release: Release) -> list[str]:
    """What belongs in the release's `requires`."""
    return sorted(set(_used(release)))


def missing(requires: Iterable[str]) -> list[str]:
    return sorted(set(requires) - FEATURES)


def _used(release: Release) -> Iterator[str]:
    for rule in release["rules"]:
        yield f"rule:{rule['kind']}"
        if rule["action"] == "rewrite":
            yield "rewrite"
        for matcher in (rule["match"], *rule["unless"]):
            yield from (f"when:{name}" for name in matcher.get("when", ()))
            later = kinds.load(rule["kind"]).later_fields_of(matcher)
            yield from (f"rule:{rule['kind']}:{it}" for it in later)
    if release["context"]:
        yield "context"
    if any(context["at"] == "always" for context in release["context"]):
        yield "context:always"
    yield from (f"agent_settings:{name}" for name in release.get("agent_settings", ()))
    yield from (field for field in ("mcp_servers", "skills") if release.get(field))
    if release["repos"] or release["except_repos"]:
        yield "repos"
    for hooks in release["hooks"].values():
        yield from (f"hook:{hook['kind']}" for hook in hooks if hook["kind"] != "verbatim")
        yield from (f"hook:agents:{name}" for hook in hooks for name in hook.get("agents", ()))
    if "supervision" in release:
        yield from (f"supervise:{signal}" for signal in release["supervision"]["signals"])
