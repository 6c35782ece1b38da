"""`tool`, `subagent` and `session` rules, which only compare names."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.action import type_key
from agentclient.engine.kinds import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.compiled import Compiled
    from agentclient.policy.release import Matcher

_UNTOLD_MODELS = ("", "default")


def tool_rules(policy: Compiled, tools: tuple[str, ...]) -> Iterator[int]:
    def fits(matcher: Matcher) -> bool:
        return any(globs.match_any(matcher.get("names") or ["*"], name) for name in tools)

    return matching(policy, policy.candidates("tool", " ".join(tools)), fits)


def subagent_rules(policy: Compiled, subagent: str) -> Iterator[int]:
    candidates = policy.candidates("subagent", type_key(subagent))
    return matching(policy, candidates, lambda matcher: is_type(matcher.get("types"), subagent))


def is_type(types: list[str] | None, subagent: str) -> bool:
    return globs.match_any(map(type_key, types or ["*"]), type_key(subagent))


def session_rules(policy: Compiled, model: str, email: str) -> Iterator[int]:
    """An agent that does not say which model or account it uses is not held to a list of them."""
    told = {"models": model, "email_domains": email.rpartition("@")[2].strip()}
    if model.lower() in _UNTOLD_MODELS:
        told["models"] = ""

    def fits(matcher: Matcher, *, excusing: bool) -> bool:
        for field, value in told.items():
            patterns = [pattern.removeprefix("@") for pattern in matcher.get(field, ())]
            named = field == "models" and model.lower() in patterns
            if patterns and not (globs.match_any(patterns, value) if value else excusing or named):
                return False
        return True

    for number in policy.candidates("session", model):
        rule = policy.rule(number)[1]
        if fits(rule["match"], excusing=False) and not any(
            fits(matcher, excusing=True) for matcher in rule["unless"]
        ):
            yield number
