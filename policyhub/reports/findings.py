"""Totals of findings, failures, latency and signals. They read the daily tallies alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

from django.db.models import Case, F, Max, Q, QuerySet, Sum, Value, When

from agentclient.agents import registry
from policyhub.reports import events
from policyhub.reports.live_rules import BUILT_IN, HOOK, live_rules
from policyhub.telemetry.models import Measure, Tally
from policyhub.telemetry.tallies import bucket

RULE_VIEWS = {"silent": "Never fired", "monitored": "Monitor mode"}
EVERY_MATCH = (Measure.RULE, Measure.OTHER_MATCH)
MAX_NAMES = 20
OTHERS = "(others)"
_RULES_OFFERED = 200


@dataclass(frozen=True)
class FindingLine:
    """The findings of one day, rule, group or agent."""

    schema_name = "Line"

    name: str
    total: int
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Totals:
    """`by_rule` counts a finding under each rule that matched, and the rest count it once."""

    schema_name = "FindingTotals"

    actions: int
    outcomes: dict[str, int]
    by_day: list[FindingLine]
    by_rule: list[FindingLine]
    by_group: list[FindingLine]
    by_agent: list[FindingLine]
    partial_findings: int  # as in `RuleUse`


@dataclass(frozen=True)
class RuleUse:
    """`total` counts the findings in which the rule matched, whether or not it was the strictest.

    It may also have matched in the `partial_findings`, which do not list every rule.
    """

    rule: str
    mode: str  # of its set; empty if no live release has the rule any more
    action: str
    total: int
    outcomes: dict[str, int]
    last_fired: date | None
    exempted: int  # uses of exemptions from it
    partial_findings: int


@dataclass(frozen=True)
class HookFailure:
    schema_name = "Failure"

    hook: str
    outcome: str
    count: int
    last: date


@dataclass(frozen=True)
class Latency:
    """Percentiles are the upper bounds of buckets, in milliseconds. None is past the last one."""

    agent: str
    calls: int
    errors: int
    median: float | None
    p95: float | None
    p99: float | None
    buckets: dict[str, int]


def tallies(measure: Measure, days: int) -> QuerySet[Tally]:
    return _nonzero(measure).filter(day__gte=events.first_day(days))


def _nonzero(*measures: Measure) -> QuerySet[Tally]:
    # A finding that was replaced can leave a total of nothing.
    return Tally.objects.filter(measure__in=measures, count__gt=0)


def _matches(days: int) -> QuerySet[Tally]:
    return _nonzero(*EVERY_MATCH).filter(day__gte=events.first_day(days))


def count_partial(days: int | None = None) -> int:
    """How many findings may not list every rule that matched: in these days, or of all kept."""
    rows = tallies(Measure.PARTIAL, days) if days else _nonzero(Measure.PARTIAL)
    return rows.aggregate(n=Sum("count"))["n"] or 0


def sums(rows: QuerySet[Tally], by: str, then: str = "outcome") -> dict[Any, Counter[str]]:
    """Add up the rows' counts by one column, and within that by another."""
    found: dict[Any, Counter[str]] = defaultdict(Counter)
    for outer, inner, count in rows.values_list(by, then).annotate(n=Sum("count")):
        found[outer][inner] += count
    return found


def with_capped_names(rows: QuerySet[Tally], column: str) -> QuerySet[Any]:
    """Give each row `name`: its `column` if that is among the MAX_NAMES commonest, else OTHERS.

    Devices choose these texts, so there may be any number. None displaces a built-in agent.
    """
    kept = Q(**{f"{column}__in": _most_frequent(rows, column, MAX_NAMES)})
    if column == "agent":
        kept |= Q(agent__in=registry.NAMES)
    return rows.annotate(name=Case(When(kept, then=F(column)), default=Value(OTHERS)))


def _most_frequent(rows: QuerySet[Tally], column: str, limit: int) -> list[str]:
    ranked = rows.values_list(column).annotate(n=Sum("count")).order_by("-n", column)
    return [text for text, _ in ranked[:limit]]


def fired_rules() -> list[str]:
    """The ids of the rules that have most findings, in order of the alphabet."""
    return sorted(_most_frequent(_nonzero(*EVERY_MATCH), "key", _RULES_OFFERED))


def totals(days: int) -> Totals:
    rules = tallies(Measure.RULE, days)
    daily = sums(rules, "day")
    span = [events.first_day(days) + timedelta(days=n) for n in range(days)]
    return Totals(
        actions=tallies(Measure.ACTIONS, days).aggregate(n=Sum("count"))["n"] or 0,
        outcomes=dict(sum(daily.values(), Counter[str]())),
        by_day=[_line(day.isoformat(), daily[day]) for day in span],
        by_rule=_ranked(sums(_matches(days), "key")),
        by_group=_ranked(sums(tallies(Measure.GROUP, days), "key")),
        by_agent=_ranked(sums(rules, "agent")),
        partial_findings=count_partial(days),
    )


def monitored(outcomes: dict[str, int]) -> int:
    """How many actions monitor mode let through that enforcing would have stopped or changed."""
    return sum(n for outcome, n in outcomes.items() if outcome.startswith("would-"))


def rule_use(days: int, q: str = "", show: str = "", sort: str = "-total") -> list[RuleUse]:
    """Every live rule, and every other rule or hook that fired or was exempted."""
    fired, exempted = sums(_matches(days), "key"), sums(tallies(Measure.EXEMPTED, days), "key")
    last = dict(_nonzero(*EVERY_MATCH).values_list("key").annotate(last=Max("day")))
    live, partial = live_rules(), count_partial(days)
    rules = {rule for rule, (_, action) in live.items() if action != HOOK}
    uses = [
        RuleUse(
            rule,
            *live.get(rule, ("enforce", "deny") if rule in BUILT_IN else ("", "")),
            fired[rule].total(),
            dict(fired[rule]),
            last.get(rule),
            exempted[rule].total(),
            partial,
        )
        for rule in sorted(rules | fired.keys() | exempted.keys())
        if q.lower() in rule.lower()
    ]
    if show == "silent":
        uses = [use for use in uses if not (use.total or use.exempted)]
    elif show == "monitored":
        uses = [use for use in uses if use.mode == "monitor" or monitored(use.outcomes)]
    column = sort.removeprefix("-")
    nothing = date.min if column == "last_fired" else 0
    return sorted(uses, key=lambda use: getattr(use, column) or nothing, reverse=column != sort)


def failures(days: int) -> list[HookFailure]:
    return [HookFailure(*row) for row in failure_rows(days)]


def failure_rows(days: int) -> QuerySet[Any, Any]:
    """The fields of each `HookFailure`, most frequent first, as a query that can be paged."""
    rows = tallies(Measure.HOOK_FAILURE, days).values_list("key", "outcome")
    return rows.annotate(n=Sum("count"), last=Max("day")).order_by("-n", "key", "outcome")


def latencies(days: int) -> list[Latency]:
    rows = with_capped_names(
        tallies(Measure.LATENCY, days) | tallies(Measure.ERRORS, days), "agent"
    )
    calls = sums(rows.filter(measure=Measure.LATENCY), "name", "key")
    errors = sums(rows.filter(measure=Measure.ERRORS), "name")
    found = []
    for agent in sorted(calls.keys() | errors.keys(), key=others_last):
        buckets = _in_buckets(calls[agent])
        median, p95, p99 = (percentile(buckets, share) for share in (0.5, 0.95, 0.99))
        total = calls[agent].total()
        found.append(Latency(agent, total, errors[agent].total(), median, p95, p99, buckets))
    return found


def others_last(name: str) -> tuple[bool, str]:
    return name == OTHERS, name


def _in_buckets(calls: Counter[str]) -> dict[str, int]:
    """Sort calls into today's buckets, in rising order. Earlier versions stored any bound."""
    buckets = Counter[str]()
    for bound, count in calls.items():
        buckets[bucket(bound)] += count
    return {bound: buckets[bound] for bound in sorted(buckets, key=float)}


def percentile(buckets: dict[str, int], share: float) -> float | None:
    """The bound of the first bucket, of those in rising order, by which `share` is reached."""
    wanted = share * sum(buckets.values())
    reached = zip(buckets, accumulate(buckets.values()), strict=True)
    bound = next((bound for bound, so_far in reached if so_far >= wanted), "inf")
    return None if bound == "inf" else float(bound)


def _line(name: str, outcomes: Counter[str]) -> FindingLine:
    return FindingLine(name, outcomes.total(), dict(outcomes))


def _ranked(found: dict[str, Counter[str]]) -> list[FindingLine]:
    lines = [_line(name, outcomes) for name, outcomes in found.items()]
    return sorted(lines, key=lambda line: (-line.total, line.name))
