"""A month of simulated findings, totals and coverage."""

from collections import Counter
from datetime import datetime, timedelta
from random import Random
from typing import Any

import msgspec

from agentclient.ledger.findings import pseudonym
from agentclient.ledger.reader import LATENCY_BUCKETS
from agentclient.policy import matches
from agentclient.policy.messages import COUNTS_EXEMPTIONS, Match
from policyhub.fleet.models import Device
from policyhub.policies.models import Exemption, Release
from policyhub.reports import coverage
from policyhub.reports.models import Census
from policyhub.telemetry import stream, tallies
from policyhub.telemetry.models import Event, Kind, Measure

DAYS = 30
_EVENTS_PER_DEVICE = 9
_RULES_THAT_FIRE = 14
_LATENCY_SHARES = (0.18, 0.62, 0.14, 0.045, 0.012, 0.003)
_SIGNALS = ("repeat", "back-and-forth", "same-error", "tests-only")


def add_events(devices: list[Device], random: Random, now: datetime) -> None:
    held = {digest for device in devices for digest in device.releases.values()}
    rules = [
        Match(
            rule=rule["id"],
            release=release.digest,
            verdict=rule["action"],
            severity=rule["severity"],
            enforced=release.mode == "enforce" and rule["action"] != "record",
        )
        for release in Release.objects.filter(digest__in=held)
        for rule in release.document["rules"]
    ]
    rules = random.sample(rules, min(len(rules), _RULES_THAT_FIRE))
    busy = [device for device in devices if device.state in ("proven", "drifted", "failing")]
    events = []
    for device in random.choices(busy, k=_EVENTS_PER_DEVICE * len(busy)):
        when = now - timedelta(days=random.uniform(0, DAYS - 1))
        at_work = when.weekday() < 5 or random.random() < 0.15
        if device.report and at_work and device.enrolled < when < device.heartbeat.time:
            events.append(
                Event(
                    device=device,
                    time=when,
                    received=when,
                    agent=random.choice(device.report.agents).name,
                    group_lines=Event.lines_of(device.groups),
                    **_event_fields(device, rules, random),
                )
            )
    events += _exemption_uses(busy, random, now)
    stream.append(sorted(events, key=lambda event: event.time))
    tallies.add(tallies.of_events(events) + _counts(events))


def _event_fields(device: Device, rules: list[Match], random: Random) -> dict[str, Any]:
    roll = random.random()
    if device.state == "drifted" and roll < 0.6:
        return {"kind": Kind.TAMPER, "rule": "system", "detail": "changed"}
    if roll < 0.02:
        outcome = random.choice(["exit 1", "exit 1", "timeout", "missing"])
        return {"kind": Kind.HOOK_FAILURE, "rule": "simulated/format", "detail": outcome}
    if roll < 0.08:
        verdict = random.choices(["on-track", "unknown", "drifted"], [14, 5, 1])[0]
        return {"kind": Kind.SIGNAL, "rule": "drift", "detail": verdict}
    if roll < 0.16 or not rules:
        outcome = random.choice(["changed", "repeated"])
        return {"kind": Kind.SIGNAL, "rule": random.choice(_SIGNALS), "detail": outcome}
    weights = [1 / rank for rank in range(1, len(rules) + 1)]
    matched = random.choices(rules, weights, k=random.choices([1, 2, 3], [80, 16, 4])[0])
    first, *others = msgspec.to_builtins(matches.ranked(matched))
    account = f"user{device.serial.removeprefix('SIM')}"
    return {
        "kind": Kind.FINDING,
        "user": pseudonym(device.pseudonym_key, account),
        "other_matches": others if COUNTS_EXEMPTIONS in device.features else None,
        **first,
    }


def _exemption_uses(devices: list[Device], random: Random, now: datetime) -> list[Event]:
    return [
        Event(
            device=device,
            kind=Kind.EXEMPTED,
            time=now,
            agent="cursor",
            rule=exemption.rule,
            exemption=exemption.pk,
            count=random.randint(1, 6),
            group_lines=Event.lines_of(device.groups),
        )
        for exemption in Exemption.objects.in_force().exclude(group="")
        for device in devices
        if exemption.group in device.groups and COUNTS_EXEMPTIONS in device.features
        if random.random() < 0.3
    ]


def _counts(events: list[Event]) -> Counter[tallies.TallyKey]:
    totals: Counter[tallies.TallyKey] = Counter()
    for (day, agent), n in Counter((event.time.date(), event.agent) for event in events).items():
        totals[tallies.TallyKey(Measure.ACTIONS, day, "", agent)] = 430 * n
        for bound, share in zip(LATENCY_BUCKETS, _LATENCY_SHARES, strict=False):
            totals[tallies.TallyKey(Measure.LATENCY, day, str(bound), agent)] = int(900 * n * share)
    return totals


def add_past_censuses(random: Random) -> None:
    """Add a month of daily coverage that rises, ever more slowly, to today's."""
    today = coverage.count()
    past = []
    for back in range(1, DAYS):
        reached = 1 - 0.72 * (back / DAYS) ** 2.2 - random.uniform(0, 0.012)
        states = {state: int(n * reached) for state, n in today.states.items()}
        waiting = int(states["proven"] * 0.35 * back / DAYS)
        states["proven"] -= waiting
        states["installed"] += waiting
        states["missing"] += today.total - sum(states.values())
        then = msgspec.structs.replace(
            today, taken=today.taken - timedelta(days=back), states=states, causes={}, breakdowns={}
        )
        past.append(Census(day=then.taken.date(), **coverage.census_fields(then)))
    Census.objects.bulk_create(past, ignore_conflicts=True)
    coverage.take_census()
