"""Daily totals, added to in the transaction that stores their events."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from agentclient.ledger.reader import LATENCY_BUCKETS
from policyhub.telemetry import bulk
from policyhub.telemetry.models import Event, Kind, Measure, Tally

SHARDS = 16


class TallyKey(NamedTuple):
    measure: str
    day: date
    key: str = ""
    agent: str = ""
    outcome: str = ""
    shard: int = 0


def outcome(verdict: str, enforced: bool) -> str:
    return verdict if enforced or verdict == "record" else f"would-{verdict}"


def bucket(bound: str) -> str:
    """The client's latency bucket that holds a bound, so that no device adds buckets of its own."""
    if not (milliseconds := float(bound)) >= 0:
        raise ValueError("not a duration")
    return next((str(one) for one in LATENCY_BUCKETS if milliseconds <= one), "inf")


def of_events(events: list[Event]) -> Counter[TallyKey]:
    findings = Counter(
        (
            event.time.date(),
            event.rule,
            event.agent,
            event.verdict,
            event.enforced,
            event.group_lines,
        )
        for event in events
        if event.kind == Kind.FINDING
    )
    totals: Counter[TallyKey] = Counter()
    for (day, rule, agent, verdict, enforced, group_lines), count in findings.items():
        result = outcome(verdict, enforced)
        totals[TallyKey(Measure.RULE, day, rule, agent, result)] += count
        for group in group_lines.split("\n")[1:-1]:
            totals[TallyKey(Measure.GROUP, day, group, "", result)] += count
    for event in events:
        day = event.time.date()
        if event.kind == Kind.FINDING:
            for match in event.other_matches or ():
                result = outcome(match["verdict"], match["enforced"])
                totals[TallyKey(Measure.OTHER_MATCH, day, match["rule"], event.agent, result)] += 1
            if event.other_matches is None or event.omitted_matches:
                totals[TallyKey(Measure.PARTIAL, day, shard=event.device_id % SHARDS)] += 1
        elif event.kind in (Kind.HOOK_FAILURE, Kind.SIGNAL, Kind.EXEMPTED):
            totals[TallyKey(event.kind, day, event.rule, event.agent, event.detail)] += event.count
    return totals


def add(totals: Counter[TallyKey]) -> None:
    """Add these amounts, which may be negative.

    Call it last before the commit: other uploads wait for the rows that it changes.
    """
    # In one order everywhere, so that two uploads cannot deadlock.
    rows = [
        (str(key.measure), key.day.isoformat(), *key[2:], count)
        for key, count in sorted(totals.items())
        if count
    ]
    adding = (
        f"ON CONFLICT ({bulk.quoted(TallyKey._fields)}) "
        f"DO UPDATE SET count = {Tally._meta.db_table}.count + excluded.count"
    )
    bulk.insert(Tally, [*TallyKey._fields, "count"], rows, adding)
