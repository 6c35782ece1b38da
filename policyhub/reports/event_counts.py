"""How many events match a filter, without a pass over millions of rows where that is possible."""

from django.db.models import Sum

from policyhub.reports import events, findings
from policyhub.telemetry.models import Kind, Measure, Tally
from policyhub.ui.filters import Params

COUNTED_LIVE = 10_000


def count(params: Params) -> int:
    """Of an `EventFilter`."""
    matching = events.matching(params).order_by().values("pk")
    some = matching[: COUNTED_LIVE + 1].count()
    return some if some <= COUNTED_LIVE else _from_tallies(params) or matching.count()


def _from_tallies(params: Params) -> int | None:
    """The number of findings, if the daily totals have it."""
    if params.get("kind", Kind.FINDING) != Kind.FINDING:
        return None
    narrowed = params.keys() - {"kind", "sort", "days", "outcome"}
    if narrowed == {"group"}:
        rows = Tally.objects.filter(measure=Measure.GROUP, key=params["group"])
    elif narrowed <= {"rule", "agent"}:
        same = {"key" if name == "rule" else name: params[name] for name in narrowed}
        measures = findings.EVERY_MATCH if "rule" in params else [Measure.RULE]
        rows = Tally.objects.filter(measure__in=measures, **same)
    elif params.get("matches") == "partial" and narrowed == {"matches"} and "outcome" not in params:
        rows = Tally.objects.filter(measure=Measure.PARTIAL)
    else:
        return None
    if "days" in params:
        rows = rows.filter(day__gte=events.first_day(params["days"]))
    if params.get("outcome") == "monitored":
        rows = rows.filter(outcome__startswith="would-")
    elif "outcome" in params:
        rows = rows.filter(outcome=params["outcome"])
    total: int | None = rows.aggregate(n=Sum("count"))["n"]
    return total
