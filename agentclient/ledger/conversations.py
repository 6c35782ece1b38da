"""The caller's conversations, summed up from their spool."""

from collections import Counter
from dataclasses import dataclass, field

from agentclient.ledger import history
from agentclient.machine import Machine


@dataclass
class Conversation:
    id: str
    agent: str
    started: float
    seconds: float = 0
    tool_calls: int = 0
    blocks: int = 0
    signals: dict[str, int] = field(default_factory=dict)
    drift: str = ""  # the latest verdict
    tokens: int | None = None  # None where the agent reports none


def summaries(machine: Machine) -> list[Conversation]:
    """Return the totals of each conversation, oldest first."""
    found: dict[tuple[str, str], Conversation] = {}
    for _, entry in history.entries(machine, b'"conversation"'):
        if entry.conversation:
            first = Conversation(entry.conversation, entry.agent, entry.time)
            summary = found.setdefault((entry.agent, entry.conversation), first)
            summary.seconds = round(max(summary.seconds, entry.time - summary.started), 3)
            if entry.tokens:
                summary.tokens = (summary.tokens or 0) + entry.tokens
    for entry in history.decisions(machine):
        if (known := found.get((entry.agent, entry.conversation))) is None:
            continue
        known.tool_calls += bool(entry.action) and entry.type != "prompt"
        known.blocks += entry.verdict == "deny"
        if entry.signal == "drift":
            known.drift = entry.outcome
        elif entry.signal:
            known.signals = dict(Counter(known.signals) + Counter([entry.signal]))
    return sorted(found.values(), key=lambda summary: summary.started)
