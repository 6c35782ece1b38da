"""Whether supervision helps: how often an agent's next move differed after it was told."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet, Sum

from policyhub.reports import findings
from policyhub.telemetry.models import Measure, Tally

DRIFT = "drift"
_SUMS = {
    "total": Sum("count", default=0),
    "changed": Sum("count", filter=Q(outcome="changed"), default=0),
    "repeated": Sum("count", filter=Q(outcome="repeated"), default=0),
}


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
    nudges = rows.exclude(key=DRIFT)
    verdicts = findings.named(rows.filter(key=DRIFT), "outcome").values_list("name")
    return Effect(
        overall=Nudges("", **nudges.aggregate(**_SUMS)),
        by_signal=_by(nudges, "key"),
        by_agent=_by(nudges, "agent"),
        drift=dict(verdicts.annotate(n=Sum("count")).order_by("-n", "name")),
    )


def _by(nudges: QuerySet[Tally], column: str) -> list[Nudges]:
    lines = findings.named(nudges, column).values("name").annotate(**_SUMS)
    return sorted((Nudges(**line) for line in lines), key=lambda x: findings.others_last(x.name))
