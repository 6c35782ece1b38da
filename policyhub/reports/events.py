"""Finding single events, and the form in which they leave the server."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.utils import timezone

from policyhub.fleet.models import Device
from policyhub.reports.filters import Params
from policyhub.telemetry import tallies
from policyhub.telemetry.models import Event, Kind

NEWEST_FIRST = "-time"
_CHUNK = 2_000


@dataclass
class Row:
    """`user` is a pseudonym. `subject` is the redacted command or path, at the commands level."""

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

    @property
    def outcome(self) -> str:
        return tallies.outcome(self.verdict, self.enforced)


COLUMNS = [column.name for column in fields(Row)]


def first_day(days: int) -> date:
    return timezone.now().date() - timedelta(days=days - 1)


def matching(params: Params) -> QuerySet[Event]:
    """The events of an `EventFilter`, in its order."""
    exact = ("rule", "detail", "severity", "agent", "device", "release")
    events = Event.objects.filter(**{name: params[name] for name in exact if name in params})
    kind = params.get("kind", Kind.FINDING)
    if kind == "nudge":
        events = events.filter(kind=Kind.SIGNAL).exclude(rule="drift")
    elif kind != "all":
        events = events.filter(kind=kind)
    if "outcome" in params:
        events = events.filter(_with_outcome(params["outcome"]))
    if "group" in params:
        # Unlike `contains`, this heeds letter case on SQLite too.
        events = events.alias(at=StrIndex("group_lines", Value(f"\n{params['group']}\n")))
        events = events.filter(at__gt=0)
    if "days" in params:
        events = events.filter(time__gte=datetime.combine(first_day(params["days"]), time(), UTC))
    if "since" in params:
        events = events.filter(time__gte=params["since"])
    if "until" in params:
        events = events.filter(time__lt=params["until"])
    if text := params.get("q"):
        events = events.filter(
            Q(rule__icontains=text)
            | Q(reference__iexact=text)
            | Q(detail__icontains=text)
            | Q(device__in=Device.objects.filter(name__icontains=text))
        )
    order = params.get("sort", NEWEST_FIRST).replace("device", "device_name")
    sign = "-" if order.startswith("-") else ""
    named: QuerySet[Event] = events.annotate(device_name=F("device__name"))
    return named.order_by(*dict.fromkeys([order, f"{sign}time", f"{sign}id"]))


def stream(params: Params) -> Iterator[Event]:
    """For an export: in the filter's order, by default oldest first, and never all in memory."""
    order = params.get("sort", "time")
    events = matching(params | {"sort": order})
    if order.removeprefix("-") != "time":
        # No index has such an order, so each short query would sort all rows anew.
        return events.iterator(_CHUNK)
    return _by_time(events, rising=order == "time")


def _by_time(events: QuerySet[Event], *, rising: bool) -> Iterator[Event]:
    """A short query at a time, so that no transaction stays open."""
    ahead, behind = ("gte", "lte") if rising else ("lte", "gte")
    some = list(events[:_CHUNK])
    while some:
        yield from some
        last = some[-1]
        rest = events.filter(**{f"time__{ahead}": last.time})
        rest = rest.exclude(time=last.time, **{f"id__{behind}": last.pk})
        some = list(rest[:_CHUNK]) if len(some) == _CHUNK else []


def row(event: Event) -> Row:
    """Of an event that `matching` found."""
    is_finding = event.kind == Kind.FINDING
    own: dict[str, Any] = vars(event) | {
        "device": vars(event)["device_name"],
        "groups": event.groups,
        "subject": event.detail if is_finding else "",
        "detail": "" if is_finding else event.detail,
    }
    return Row(*(own[name] for name in COLUMNS))


def _with_outcome(outcome: str) -> Q:
    if outcome == "monitored":
        return Q(enforced=False, verdict__in=["deny", "ask", "rewrite"])
    verdict = outcome.removeprefix("would-")
    return Q(verdict=verdict) & (Q() if verdict == "record" else Q(enforced=verdict == outcome))
