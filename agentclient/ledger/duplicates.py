"""Recognising the several hook calls that one action fires, so that it is counted once."""

import msgspec

from agentclient.ledger.entries import Entry

WINDOW = 600


class SeenAction(msgspec.Struct, array_like=True, omit_defaults=True):
    """An action, and what has been counted of it."""

    time: float
    call_id: str = ""
    strictness: int = 0  # of the finding that is in the ledger
    reference: str = ""  # likewise
    rules: dict[str, int] = {}  # with the strictness of each
    exemptions: list[str] = []
    fate: str = ""  # "denied" or "allowed once", as soon as a hook has said so
    has_server: bool = False  # whether a hook has named its MCP server


def starts_action(recent: dict[str, SeenAction], key: str, entry: Entry) -> bool:
    """Whether the entry starts an action. Either way, `recent[key]` is then its action."""
    seen = recent.get(key) if entry.action else None
    # Where calls have no ids, only this tells the attempt that passed from those around it.
    fate = "allowed once" if entry.allowed_once else "denied" * (entry.verdict == "deny")
    new = (
        seen is None
        or abs(entry.time - seen.time) > WINDOW
        or bool(entry.call_id and seen.call_id and entry.call_id != seen.call_id)
        or bool(fate and seen.fate and fate != seen.fate)
    )
    if seen is None or new:
        seen = recent[key] = SeenAction(entry.time)
    seen.call_id = seen.call_id or entry.call_id
    seen.fate = fate or seen.fate
    return new


def forget_old(recent: dict[str, SeenAction], now: float) -> None:
    for key in [key for key, seen in recent.items() if abs(now - seen.time) > WINDOW]:
        del recent[key]
