"""One module for each family of rules. Each finds the rules that match one part of an action."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from agentclient.engine.compiled import Compiled
    from agentclient.policy.release import Matcher


def matching(
    policy: Compiled, candidates: Iterable[int], fits: Callable[[Matcher], bool]
) -> Iterator[int]:
    """The candidates whose matcher fits, and none of whose `unless` does."""
    for number in candidates:
        rule = policy.rule(number)[1]
        if fits(rule["match"]) and not any(map(fits, rule["unless"])):
            yield number
