"""Whether supervision helps: how often an agent's next move differed after it was told."""

from collections import Counter
from dataclasses import dataclass

from policyhub.reports import findings
from policyhub.telemetry.models import Measure

DRIFT = "drift"


@dataclass(frozen=True)
class Nudges:
    name: str
    total: int
    changed: int
    repeated: int

    @property
    def answered(self) -> int:
        """Those after which the agent made another move."""
        return self.changed + self.repeated


@dataclass(frozen=True)
class Effect:
    """`drift` counts turns by verdict."""

    overall: Nudges
    by_signal: list[Nudges]
    by_agent: list[Nudges]
    drift: dict[str, int]


def effect(days: int) -> Effect:
    rows = findings.tallies(Measure.SIGNAL, days)
    by_signal = findings.sums(rows, "key")
    drift = by_signal.pop(DRIFT, Counter())
    by_agent = findings.sums(rows.exclude(key=DRIFT), "agent")
    return Effect(
        overall=_nudges("", sum(by_signal.values(), Counter[str]())),
        by_signal=[_nudges(*line) for line in sorted(by_signal.items())],
        by_agent=[_nudges(*line) for line in sorted(by_agent.items())],
        drift=dict(drift.most_common()),
    )


def _nudges(name: str, outcomes: Counter[str]) -> Nudges:
    return Nudges(name, outcomes.total(), outcomes["changed"], outcomes["repeated"])
