"""Telling a new action from another hook of one that was already seen."""

import msgspec

from agentclient.ledger.segments import Entry, Match

WINDOW = 600


class Seen(msgspec.Struct, array_like=True):
    time: float
    call_id: str
    rules: list[str]


def recognise(recent: dict[str, Seen], key: str, entry: Entry) -> tuple[bool, list[Match]]:
    """Whether the entry starts an action, and which of its matches are new for that action."""
    seen = recent.get(key) if entry.action else None
    new = (
        seen is None
        or abs(entry.time - seen.time) > WINDOW
        or bool(entry.call_id and seen.call_id and entry.call_id != seen.call_id)
    )
    if seen is None or new:
        seen = recent[key] = Seen(entry.time, "", [])
    seen.call_id = seen.call_id or entry.call_id
    fresh = {match.rule: match for match in entry.matches if match.rule not in seen.rules}
    seen.rules += fresh
    return new, list(fresh.values())


def forget_old(recent: dict[str, Seen], now: float) -> None:
    for key in [key for key, seen in recent.items() if abs(now - seen.time) > WINDOW]:
        del recent[key]
