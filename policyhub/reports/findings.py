"""Totals of findings, failures, latency and signals. They read the daily tallies alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

from django.db.models import Max, QuerySet, Sum

from policyhub.reports import events, releases
from policyhub.telemetry.models import Measure, Tally

RULE_VIEWS = {"silent": "Never fired", "monitored": "Monitor mode"}


@dataclass(frozen=True)
class Line:
    """The findings of one day, rule, group or agent."""

    name: str
    total: int
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Totals:
    actions: int
    outcomes: dict[str, int]
    by_day: list[Line]
    by_rule: list[Line]
    by_group: list[Line]
    by_agent: list[Line]


@dataclass(frozen=True)
class RuleUse:
    rule: str
    mode: str  # of its set; empty if no live release has the rule any more
    action: str
    total: int
    outcomes: dict[str, int]
    last_fired: date | None


@dataclass(frozen=True)
class Failure:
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
    return Tally.objects.filter(measure=measure, day__gte=events.first_day(days))


def sums(rows: QuerySet[Tally], by: str, then: str = "outcome") -> dict[Any, Counter[str]]:
    found: dict[Any, Counter[str]] = defaultdict(Counter)
    for outer, inner, count in rows.values_list(by, then).annotate(n=Sum("count")):
        found[outer][inner] += count
    return found


def totals(days: int) -> Totals:
    rules = tallies(Measure.RULE, days)
    daily = sums(rules, "day")
    span = [events.first_day(days) + timedelta(days=n) for n in range(days)]
    return Totals(
        actions=tallies(Measure.ACTIONS, days).aggregate(n=Sum("count"))["n"] or 0,
        outcomes=dict(sum(daily.values(), Counter[str]())),
        by_day=[_line(day.isoformat(), daily[day]) for day in span],
        by_rule=_ranked(sums(rules, "key")),
        by_group=_ranked(sums(tallies(Measure.GROUP, days), "key")),
        by_agent=_ranked(sums(rules, "agent")),
    )


def monitored(outcomes: dict[str, int]) -> int:
    """How many actions monitor mode let through that enforcing would have stopped or changed."""
    return sum(n for outcome, n in outcomes.items() if outcome.startswith("would-"))


def rule_use(days: int, q: str = "", show: str = "", sort: str = "-total") -> list[RuleUse]:
    """Every live rule, and every other that fired."""
    fired = sums(tallies(Measure.RULE, days), "key")
    ever = Tally.objects.filter(measure=Measure.RULE).values_list("key")
    last = dict(ever.annotate(last=Max("day")))
    live = releases.live_rules()
    uses = [
        RuleUse(
            rule, *live.get(rule, ("", "")), fired[rule].total(), dict(fired[rule]), last.get(rule)
        )
        for rule in sorted(live.keys() | fired.keys())
        if q.lower() in rule.lower()
    ]
    if show == "silent":
        uses = [use for use in uses if not use.total]
    elif show == "monitored":
        uses = [use for use in uses if use.mode == "monitor" or monitored(use.outcomes)]
    column = sort.removeprefix("-")
    nothing = date.min if column == "last_fired" else 0
    return sorted(uses, key=lambda use: getattr(use, column) or nothing, reverse=column != sort)


def failures(days: int) -> list[Failure]:
    rows = tallies(Measure.HOOK_FAILURE, days).values_list("key", "outcome")
    found = rows.annotate(n=Sum("count"), last=Max("day")).order_by("-n", "key", "outcome")
    return [Failure(*row) for row in found]


def latencies(days: int) -> list[Latency]:
    calls = sums(tallies(Measure.LATENCY, days), "agent", "key")
    errors = sums(tallies(Measure.ERRORS, days), "agent")
    found = []
    for agent in sorted(calls.keys() | errors.keys()):
        buckets = {bound: calls[agent][bound] for bound in sorted(calls[agent], key=float)}
        median, p95, p99 = (percentile(buckets, share) for share in (0.5, 0.95, 0.99))
        total = calls[agent].total()
        found.append(Latency(agent, total, errors[agent].total(), median, p95, p99, buckets))
    return found


def percentile(buckets: dict[str, int], share: float) -> float | None:
    """The bound of the first bucket, of those in rising order, by which `share` is reached."""
    wanted = share * sum(buckets.values())
    reached = zip(buckets, accumulate(buckets.values()), strict=True)
    bound = next((bound for bound, so_far in reached if so_far >= wanted), "inf")
    return None if bound == "inf" else float(bound)


def _line(name: str, outcomes: Counter[str]) -> Line:
    return Line(name, outcomes.total(), dict(outcomes))


def _ranked(found: dict[str, Counter[str]]) -> list[Line]:
    lines = [_line(name, outcomes) for name, outcomes in found.items()]
    return sorted(lines, key=lambda line: (-line.total, line.name))
