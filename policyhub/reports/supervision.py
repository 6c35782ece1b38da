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
class NudgeCounts:
    schema_name = "Nudges"

    name: str
    total: int
    changed: int
    repeated: int

    @property
    def answered(self) -> int:
        """The number of nudges after which the agent took another step."""
        return self.changed + self.repeated


@dataclass(frozen=True)
class Effect:
    """`drift` counts turns by verdict."""

    schema_name = "SupervisionEffect"

    overall: NudgeCounts
    by_signal: list[NudgeCounts]
    by_agent: list[NudgeCounts]
    drift: dict[str, int]


def effect(days: int) -> Effect:
    rows = findings.tallies(Measure.SIGNAL, days)
    nudges = rows.exclude(key=DRIFT)
    verdicts = findings.with_capped_names(rows.filter(key=DRIFT), "outcome").values_list("name")
    return Effect(
        overall=NudgeCounts("", **nudges.aggregate(**_SUMS)),
        by_signal=_by(nudges, "key"),
        by_agent=_by(nudges, "agent"),
        drift=dict(verdicts.annotate(n=Sum("count")).order_by("-n", "name")),
    )


def _by(nudges: QuerySet[Tally], column: str) -> list[NudgeCounts]:
    lines = findings.with_capped_names(nudges, column).values("name").annotate(**_SUMS)
    return sorted(
        (NudgeCounts(**line) for line in lines), key=lambda x: findings.others_last(x.name)
    )
