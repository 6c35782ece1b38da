"""Sorting and streaming events, and the form in which they leave the server."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta
from typing import Any

import msgspec
from django.db.models import F, QuerySet
from django.utils import timezone

from agentclient.policy.messages import Match
from policyhub.telemetry import tallies
from policyhub.telemetry.models import Event, Kind

NEWEST_FIRST, OLDEST_FIRST = "-time", "time"
_CHUNK = 2_000


@dataclass
class EventRow:
    """`user` is a pseudonym. `subject` is the redacted command or path, at the commands level.

    A finding is one action, named for its strictest rule. `other_matches` is null where the rest
    were not reported. `first_id` is set if it replaces an earlier finding of the same action.
    `allowed_once` is true where the developer answered its asks with `policyhub-agent allow`.
    `mcp_server` and `mcp_tool` name an MCP call, under the setting `collect_tools`.
    """

    schema_name = "Event"

    id: int
    time: datetime
    kind: str
    rule: str
    verdict: str
    enforced: bool
    severity: str
    agent: str
    device: str
    device_id: int
    groups: list[str]
    release: str
    user: str
    reference: str
    subject: str
    detail: str
    count: int
    received: datetime
    other_matches: list[Match] | None
    omitted_matches: int
    first_id: int | None
    exemption: int | None
    allowed_once: bool
    mcp_server: str
    mcp_tool: str

    @property
    def outcome(self) -> str:
        return tallies.outcome(self.verdict, self.enforced)

    @property
    def others(self) -> dict[str, str]:
        """The outcome of each other rule that matched."""
        return {
            it.rule: tallies.outcome(it.verdict, it.enforced) for it in self.other_matches or ()
        }

    def plain(self) -> dict[str, Any]:
        """Return the fields as values that JSON can hold."""
        return vars(self) | {"other_matches": msgspec.to_builtins(self.other_matches)}


COLUMNS = [column.name for column in fields(EventRow)]


def first_day(days: int) -> date:
    return timezone.now().date() - timedelta(days=days - 1)


def ordered(events: QuerySet[Event], order: str) -> QuerySet[Event]:
    """Sort events by a value of the `sort` parameter, and give each its `device_name`."""
    order = order.replace("device", "device_name")
    sign = "-" if order.startswith("-") else ""
    named: QuerySet[Event] = events.annotate(device_name=F("device__name"))
    return named.order_by(*dict.fromkeys([order, f"{sign}time", f"{sign}id"]))


def stream(events: QuerySet[Event], order: str) -> Iterator[Event]:
    """Yield events in this order for an export, never holding them all in memory."""
    events = ordered(events, order)
    if order.removeprefix("-") != "time":
        # No index has such an order, so each short query would sort all rows anew.
        return events.iterator(_CHUNK)
    return _by_time(events, rising=order == "time")


def _by_time(events: QuerySet[Event], *, rising: bool) -> Iterator[Event]:
    """Yield events by time, a short query at a time, so that no transaction stays open."""
    ahead, behind = ("gte", "lte") if rising else ("lte", "gte")
    some = list(events[:_CHUNK])
    while some:
        yield from some
        last = some[-1]
        rest = events.filter(**{f"time__{ahead}": last.time})
        rest = rest.exclude(time=last.time, **{f"id__{behind}": last.pk})
        some = list(rest[:_CHUNK]) if len(some) == _CHUNK else []


def row(event: Event) -> EventRow:
    """Make the row of an event that has `device_name`, as those of `ordered` do."""
    is_finding = event.kind == Kind.FINDING
    own: dict[str, Any] = vars(event) | {
        "device": vars(event)["device_name"],
        "groups": event.groups,
        "other_matches": event.other_matches and [Match(**it) for it in event.other_matches],
        "subject": event.detail if is_finding else "",
        "detail": "" if is_finding else event.detail,
    }
    return EventRow(*(own[name] for name in COLUMNS))
