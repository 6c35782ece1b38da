"""`tool` rules: the name of any tool that is called."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.kinds.base import RuleKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.kinds.base import Found
    from agentclient.policy.release import Matcher, Rule


class ToolRules(RuleKind):
    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        for glob in rule["match"].get("names") or [""]:
            yield "tool", globs.longest_literal(glob.rstrip("."))

    def in_action(self, action: Action) -> Iterator[Found]:
        tools = action.tools

        def fits(matcher: Matcher) -> bool:
            return any(globs.match_any(matcher.get("names") or ["*"], name) for name in tools)

        path = self.place.resolve(action.files[0].path) if action.files else ""
        for number in self.matching(self.policy.candidates("tool", " ".join(tools)), fits):
            yield number, tools[0], path


KIND = ToolRules
