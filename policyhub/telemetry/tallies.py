"""Daily totals, added to in the transaction that stores their events."""

from collections import Counter
from datetime import date
from itertools import islice
from typing import NamedTuple

from django.db import connection

from agentclient.ledger.intake import LATENCY_BUCKETS
from policyhub.telemetry.models import Event, Kind, Measure, Tally

SHARDS = 16
_ROWS_PER_STATEMENT = 1_000


class Key(NamedTuple):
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


def of_events(events: list[Event]) -> Counter[Key]:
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
    totals: Counter[Key] = Counter()
    for (day, rule, agent, verdict, enforced, group_lines), count in findings.items():
        result = outcome(verdict, enforced)
        totals[Key(Measure.RULE, day, rule, agent, result)] += count
        for group in group_lines.split("\n")[1:-1]:
            totals[Key(Measure.GROUP, day, group, "", result)] += count
    for event in events:
        if event.kind in (Kind.HOOK_FAILURE, Kind.SIGNAL):
            totals[Key(event.kind, event.time.date(), event.rule, event.agent, event.detail)] += 1
    return totals


def add(totals: Counter[Key]) -> None:
    """Call it last before the commit: other uploads wait for the rows that it changes."""
    table = Tally._meta.db_table
    columns = ", ".join(map(connection.ops.quote_name, Key._fields))
    # In one order everywhere, so that two uploads cannot deadlock.
    rows = iter(sorted((+totals).items()))
    with connection.cursor() as cursor:
        while some := list(islice(rows, _ROWS_PER_STATEMENT)):
            values = ", ".join(["(%s, %s, %s, %s, %s, %s, %s)"] * len(some))
            cursor.execute(
                f"INSERT INTO {table} ({columns}, count) VALUES {values} "
                f"ON CONFLICT ({columns}) DO UPDATE SET count = {table}.count + excluded.count",
                [
                    value
                    for key, count in some
                    for value in (str(key.measure), key.day.isoformat(), *key[2:], count)
                ],
            )
