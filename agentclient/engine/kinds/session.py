"""`session` rules: the model and the account that a prompt is sent with.

An agent that does not say which it uses is not held to a list of them.
"""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.kinds.base import RuleKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.kinds.base import Found
    from agentclient.policy.release import Matcher, Rule

_UNTOLD_MODELS = ("", "default")


class SessionRules(RuleKind):
    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        for glob in rule["match"].get("models") or [""]:
            yield "session", globs.longest_literal(glob.rstrip("."))

    def in_action(self, action: Action) -> Iterator[Found]:
        model = action.model
        told = {"models": model, "email_domains": action.email.rpartition("@")[2].strip()}
        if model.lower() in _UNTOLD_MODELS:
            told["models"] = ""

        def fits(matcher: Matcher, *, excusing: bool = False) -> bool:
            for field, value in told.items():
                patterns = [pattern.removeprefix("@") for pattern in matcher.get(field, ())]
                named = field == "models" and model.lower() in patterns
                holds = globs.match_any(patterns, value) if value else excusing or named
                if patterns and not holds:
                    return False
            return True

        candidates = self.policy.candidates("session", model)
        for number in self.matching(candidates, fits, lambda it: fits(it, excusing=True)):
            yield number, "", ""


KIND = SessionRules
