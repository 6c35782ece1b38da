"""`text` rules."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.compiled import Compiled
    from agentclient.policy.release import Rule


def rules_for(policy: Compiled, where: str, text: str) -> Iterator[int]:
    for number in policy.scan(f"text:{where}", text) if text else ():
        if not _is_excused(policy.rule(number)[1], where, text):
            yield number


def _is_excused(rule: Rule, where: str, text: str) -> bool:
    """An `unless` excuses the occurrences that it overlaps, never the rest of the text."""
    from agentclient.engine import regexes

    excuses = [matcher for matcher in rule["unless"] if where in (matcher.get("in") or [where])]
    if not excuses:
        return False
    if not all(matcher.get("regex") for matcher in excuses):
        return True
    data = regexes.encode(text)
    patterns = [pattern for matcher in excuses for pattern in matcher["regex"]]
    if not rule["match"].get("regex"):
        return regexes.occurs(patterns, text)
    covered = bytearray(len(data) + 1)
    for start, end in regexes.spans(patterns, data):
        covered[start:end] = b"\1" * (end - start)
    return all(
        covered.find(1, start, max(end, start + 1)) >= 0
        for start, end in regexes.spans(rule["match"]["regex"], data)
    )
