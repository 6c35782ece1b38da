"""`subagent` rules: the type of a subagent that is started."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.action import type_key
from agentclient.engine.kinds.base import RuleKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.kinds.base import Found
    from agentclient.policy.release import Rule


class SubagentRules(RuleKind):
    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        for glob in rule["match"].get("types") or [""]:
            yield "subagent", globs.longest_literal(type_key(glob))

    def in_action(self, action: Action) -> Iterator[Found]:
        for subagent in (action.subagent or "", *action.other_subagents):
            yield from ((number, subagent, "") for number in self._rules_for(subagent))

    def _rules_for(self, subagent: str) -> Iterator[int]:
        candidates = self.policy.candidates("subagent", type_key(subagent))
        return self.matching(candidates, lambda matcher: is_type(matcher.get("types"), subagent))


def is_type(types: list[str] | None, subagent: str) -> bool:
    return globs.match_any(map(type_key, types or ["*"]), type_key(subagent))


KIND = SubagentRules
