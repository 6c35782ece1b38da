"""Finding single events, and the form in which they leave the server."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import msgspec
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.utils import timezone

from agentclient.policy.messages import Match
from policyhub.fleet.models import Device
from policyhub.telemetry import tallies
from policyhub.telemetry.models import Event, Kind, OtherMatch
from policyhub.ui.filters import Params

NEWEST_FIRST = "-time"
_CHUNK = 2_000
_FREQUENT = 20_000


@dataclass
class Row:
    """`user` is a pseudonym. `subject` is the redacted command or path, at the commands level.

    A finding is one action, named for its strictest rule. `other_matches` is null where the rest
    were not reported. `first_id` is set if it replaces an earlier finding of the same action.
    """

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
        """As JSON has it."""
        return vars(self) | {"other_matches": msgspec.to_builtins(self.other_matches)}


COLUMNS = [column.name for column in fields(Row)]


def first_day(days: int) -> date:
    return timezone.now().date() - timedelta(days=days - 1)


def matching(params: Params) -> QuerySet[Event]:
    """The events of an `EventFilter`, in its order."""
    events = Event.objects.filter(
        _exactly(params, "detail", "agent", "device", "exemption"), _with_match(params)
    )
    kind = params.get("kind", Kind.FINDING)
    if kind == "nudge":
        events = events.filter(kind=Kind.SIGNAL).exclude(rule="drift")
    elif kind != "all":
        events = events.filter(kind=kind)
    if params.get("matches") == "partial":
        is_partial = Q(other_matches__isnull=True) | Q(omitted_matches__gt=0)
        events = events.filter(is_partial, kind=Kind.FINDING)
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
            | Q(pk__in=OtherMatch.objects.filter(rule__icontains=text).values("event"))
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
        "other_matches": event.other_matches and [Match(**it) for it in event.other_matches],
        "subject": event.detail if is_finding else "",
        "detail": "" if is_finding else event.detail,
    }
    return Row(*(own[name] for name in COLUMNS))


def _exactly(params: Params, *names: str) -> Q:
    return Q(**{name: params[name] for name in names if name in params})


def _with_match(params: Params) -> Q:
    """A rule or a release may be any of a finding's. An outcome and a severity are then its own."""
    wanted = _exactly(params, "rule", "release", "severity")
    if "outcome" in params:
        wanted &= _with_outcome(params["outcome"])
    if params.get("matches") == "strictest" or not params.keys() & {"rule", "release"}:
        return wanted
    others = OtherMatch.objects.filter(wanted).values("event")
    if not others.exists():
        return wanted
    # A rare rule is found by both tables' indexes, and a frequent one sooner in the order of time.
    every = Event.objects.filter(wanted).values("pk").union(others, all=True)
    if "rule" in params and every[:_FREQUENT].count() < _FREQUENT:
        return Q(pk__in=every)
    return wanted | Q(Exists(others.filter(event=OuterRef("pk"))))


def _with_outcome(outcome: str) -> Q:
    if outcome == "monitored":
        return Q(enforced=False, verdict__in=["deny", "ask", "rewrite"])
    verdict = outcome.removeprefix("would-")
    return Q(verdict=verdict) & (Q() if verdict == "record" else Q(enforced=verdict == outcome))
