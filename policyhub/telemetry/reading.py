"""From the events of one upload to rows and daily totals."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeAlias, TypeVar

import msgspec
from msgspec.structs import replace

from agentclient.policy import matches, messages
from agentclient.policy.messages import Counts, Finding, Gap, HookFailure, Link, Signal, Tamper
from policyhub.fleet.models import Device
from policyhub.telemetry import amendments, tallies
from policyhub.telemetry.models import Chain, Event, Kind, Measure

MAX_BODY = 64 * 1024
MAX_SUBJECT = 4_096
MAX_COUNT = 10**9
_MAX_BUCKETS = 50
_MAX_ID = 2**62
_OLDEST = timedelta(days=730)

# From an agent and an MCP server's name, the `outcome` under which its calls are counted.
IdentifyServer: TypeAlias = Callable[[str, str], str]
_Match = TypeVar("_Match", Finding, messages.Match)
_decode = msgspec.json.Decoder(messages.Event).decode


class EventReader:
    """Collects `events` and `totals`. A body that cannot be read is set aside, without its text."""

    def __init__(
        self,
        device: Device,
        chain: Chain,
        now: datetime,
        *,
        subjects: bool,
        servers: IdentifyServer | None,
    ) -> None:
        self.events: list[Event] = []
        self.totals: Counter[tallies.TallyKey] = Counter()
        self.amends: dict[int, str] = {}  # a reference, by the position of the event
        self.set_aside = 0
        self._now = now
        self._believable = range(int((now - _OLDEST).timestamp()), int(now.timestamp()) + 1)
        self._subjects = subjects
        self._servers = servers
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
            rows = self._rows(event)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return self.reject(link, "It is no event that this server knows.")
        for seconds, fields in rows:
            # A clock that is ahead, or back at its epoch, must not move events out of sight.
            time = (
                datetime.fromtimestamp(seconds, UTC) if seconds in self._believable else self._now
            )
            if amends := fields.pop("amends", ""):
                self.amends[len(self.events)] = amends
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

    def _rows(self, event: messages.Event) -> list[tuple[int, dict[str, Any]]]:
        """The time and the fields of each row that it makes."""
        if not isinstance(event, Counts):
            return [(event.time, self._fields(event))]
        if len(event.exemptions) > messages.MAX_EXEMPTION_USES:
            raise ValueError("too many exemptions")
        rows = [(use.last, _use(use, event.agent)) for use in event.exemptions]
        if event.amendment:
            rows.append((event.amendment.time, self._fields(event.amendment)))
        if event.errors:
            errors = _named(Kind.GATE_ERROR, event.agent, "", "") | {"count": event.errors}
            rows.append((event.time, errors))
        self._add_counts(event)  # Last, since nothing of an event that is set aside may count.
        return rows

    def _fields(self, event: Finding | HookFailure | Tamper | Signal | Gap) -> dict[str, Any]:
        match event:
            case Finding():
                finding = _bounded(event if self._subjects else replace(event, subject=""))
                if self._servers is None:
                    finding = replace(finding, mcp_server="", mcp_tool="")
                return amendments.columns(finding) | {"amends": _cut(event.amends, 64)}
            case HookFailure():
                fields = _named(Kind.HOOK_FAILURE, "", event.hook, event.outcome)
                return fields | {"release": _cut(event.release, 64)}
            case Tamper():
                return _named(Kind.TAMPER, event.agent, event.layer, event.change)
            case Signal():
                return _named(Kind.SIGNAL, event.agent, event.signal, event.outcome)
            case Gap():
                return _named(Kind.GAP, "", "", event.cause) | {"count": _count(event.dropped)}

    def _add_counts(self, counts: Counts) -> None:
        day, today = date.fromisoformat(counts.day), self._now.date()
        if not today - _OLDEST <= day <= today:
            day = today
        if len(counts.latency) > _MAX_BUCKETS:
            raise ValueError("too many latency buckets")
        if len(counts.mcp_calls) > messages.MAX_CALLED_SERVERS:
            raise ValueError("too many MCP servers")
        calls = [(printable(name), _count(n)) for name, n in counts.mcp_calls.items()]
        amounts = [
            (Measure.ACTIONS, "", _count(counts.actions)),
            (Measure.ERRORS, "", _count(counts.errors)),
            *((Measure.LATENCY, tallies.bucket(b), _count(n)) for b, n in counts.latency.items()),
        ]
        agent = _cut(counts.agent, 30)
        for measure, key, amount in amounts:
            self.totals[tallies.TallyKey(measure, day, key, agent, "", self._shard)] += amount
        if self._servers:
            for name, amount in calls:
                which = self._servers(agent, name)
                total = tallies.TallyKey(Measure.MCP_CALLS, day, name, agent, which, self._shard)
                self.totals[total] += amount


def printable(text: str, length: int = messages.MAX_TOOL_TEXT) -> str:
    """A tool's text, cut, and without the characters that could hide or reorder what is shown."""
    text = text[:length]
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def _bounded(finding: Finding) -> Finding:
    """Return the finding cut to fit its columns, with each rule once and within the limit."""
    bounded = replace(
        _bounded_match(finding),
        agent=_cut(finding.agent, 30),
        user=_cut(finding.user, 64),
        reference=_cut(finding.reference, 64),
        subject=_cut(finding.subject, MAX_SUBJECT),
        omitted_matches=_count(finding.omitted_matches),
        mcp_server=printable(finding.mcp_server),
        mcp_tool=printable(finding.mcp_tool),
    )
    if not finding.other_matches:
        return bounded
    others = map(_bounded_match, finding.other_matches)
    return matches.including(replace(bounded, other_matches=[]), others)


def _bounded_match(match: _Match) -> _Match:
    return replace(
        match,
        rule=_cut(match.rule, 300),
        severity=_cut(match.severity, 20),
        release=_cut(match.release, 64),
    )


def _use(use: messages.ExemptionUse, agent: str) -> dict[str, Any]:
    if not (0 < (exemption := int(use.exemption)) <= _MAX_ID and _count(use.count)):
        raise ValueError("not a use")
    return _named(Kind.EXEMPTED, agent, use.rule, "") | {"exemption": exemption, "count": use.count}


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
    if not 0 <= number <= MAX_COUNT:
        raise ValueError("not a count")
    return number
