"""From the events of one upload to rows and daily totals."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import Any

import msgspec

from agentclient.policy import messages
from agentclient.policy.messages import Counts, Finding, Gap, HookFailure, Link, Signal, Tamper
from policyhub.fleet.models import Device
from policyhub.telemetry import tallies
from policyhub.telemetry.models import Chain, Event, Kind, Measure

MAX_BODY = 64 * 1024
MAX_SUBJECT = 4_096
_MAX_COUNT = 10**9
_MAX_BUCKETS = 50
_OLDEST = timedelta(days=730)

_decode = msgspec.json.Decoder(messages.Event).decode


class Reader:
    """Collects `events` and `totals`. A body that cannot be read is set aside, without its text."""

    def __init__(self, device: Device, chain: Chain, now: datetime, *, subjects: bool) -> None:
        self.events: list[Event] = []
        self.totals: Counter[tallies.Key] = Counter()
        self.set_aside = 0
        self._now = now
        self._believable = range(int((now - _OLDEST).timestamp()), int(now.timestamp()) + 1)
        self._subjects = subjects
        self._shard = device.pk % tallies.SHARDS
        self._shared = {
            "device_id": device.pk,
            "chain_id": chain.pk,
            "received": now,
            "group_lines": Event.lines_of(device.groups),
        }

    def read(self, link: Link) -> None:
        if len(link.body) > MAX_BODY:
            return self.reject(link, f"It is longer than {MAX_BODY // 1024} KiB.")
        try:
            event = _decode(link.body)
            fields = self._fields(event)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return self.reject(link, "It is no event that this server knows.")
        if fields:
            # A clock that is ahead, or back at its epoch, must not move events out of sight.
            believable = event.time in self._believable
            time = datetime.fromtimestamp(event.time, UTC) if believable else self._now
            self.events.append(
                Event(seq=link.seq, hash=link.hash, time=time, **fields, **self._shared)
            )
        return None

    def reject(self, link: Link, why: str) -> None:
        self.set_aside += 1
        self.note(Kind.SET_ASIDE, why, seq=link.seq, hash=_cut(link.hash, 64))

    def note(self, kind: Kind, detail: str, **fields: Any) -> None:
        """Add something that the server itself noticed."""
        self.events.append(
            Event(kind=kind, detail=detail, time=self._now, **fields, **self._shared)
        )

    def _fields(self, event: messages.Event) -> dict[str, Any]:
        match event:
            case Finding():
                return {
                    "kind": "finding",
                    "rule": _cut(event.rule, 300),
                    "verdict": event.verdict,
                    "enforced": event.enforced,
                    "severity": _cut(event.severity, 20),
                    "agent": _cut(event.agent, 30),
                    "release": _cut(event.release, 64),
                    "user": _cut(event.user, 64),
                    "reference": _cut(event.reference, 64),
                    "detail": _cut(event.subject, MAX_SUBJECT) if self._subjects else "",
                }
            case HookFailure():
                fields = _named(Kind.HOOK_FAILURE, "", event.hook, event.outcome)
                return fields | {"release": _cut(event.release, 64)}
            case Tamper():
                return _named(Kind.TAMPER, event.agent, event.layer, event.change)
            case Signal():
                return _named(Kind.SIGNAL, event.agent, event.signal, event.outcome)
            case Gap():
                return _named(Kind.GAP, "", "", event.cause) | {"count": _count(event.dropped)}
            case Counts():
                self._add_counts(event)
                fields = _named(Kind.GATE_ERROR, event.agent, "", "") | {"count": event.errors}
                return fields if event.errors else {}

    def _add_counts(self, counts: Counts) -> None:
        day, today = date.fromisoformat(counts.day), self._now.date()
        if not today - _OLDEST <= day <= today:
            day = today
        if len(counts.latency) > _MAX_BUCKETS:
            raise ValueError("too many latency buckets")
        amounts = [
            (Measure.ACTIONS, "", _count(counts.actions)),
            (Measure.ERRORS, "", _count(counts.errors)),
            *((Measure.LATENCY, tallies.bucket(b), _count(n)) for b, n in counts.latency.items()),
        ]
        agent = _cut(counts.agent, 30)
        for measure, key, amount in amounts:
            self.totals[tallies.Key(measure, day, key, agent, "", self._shard)] += amount


def _named(kind: Kind, agent: str, name: str, outcome: str) -> dict[str, Any]:
    return {
        "kind": kind,
        "agent": _cut(agent, 30),
        "rule": _cut(name, 300),
        "detail": _cut(outcome, 100),
    }


def _cut(text: str, length: int) -> str:
    return text[:length].replace("\0", "\ufffd")


def _count(number: int) -> int:
    if not 0 <= number <= _MAX_COUNT:
        raise ValueError("not a count")
    return number
