"""The query parameters of the list of events, and of the reports."""

from datetime import UTC, datetime, time

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import StrIndex

from policyhub.fleet.models import Device
from policyhub.reports import events
from policyhub.telemetry.models import NAMES_MCP, Event, Kind, OtherMatch
from policyhub.ui import filters
from policyhub.ui.filters import Params, applied_elsewhere

Events = QuerySet[Event]
OUTCOMES = ("deny", "ask", "rewrite", "record", "would-deny", "would-ask", "would-rewrite")
EVENT_ORDERS = ("time", "rule", "device", "agent", "verdict")
_FREQUENT = 20_000


class DaysFilter(filters.FilterSet):
    days = filters.number("Days in UTC, today included.", most=366, default=30)


class RuleFilter(DaysFilter):
    """The arguments of `findings.rule_use`."""

    q = filters.text("Part of a rule's id.")
    show = filters.choice(
        ("silent", "monitored"), "Live rules that never fired, or those in monitor mode."
    )
    sort = filters.order(("rule", "total", "last_fired"))


class EventFilter(filters.FilterSet):
    q = filters.text(
        "Part of a rule, a device's name, a reference, a command, or an MCP server or tool.",
        method="search",
    )
    kind = filters.choice(
        [*Kind.values, "nudge", "all"],
        "By default finding. A nudge is any signal but drift.",
        method="by_kind",
    )
    rule = filters.text(
        "A rule's or hook's full id, among any of a finding's matches, or a signal's name.",
        method=applied_elsewhere,
    )
    outcome = filters.choice(
        [*OUTCOMES, "monitored", "allowed-once"],
        "`monitored` is all that was not enforced, and `allowed-once` the asks that a developer "
        "answered with `policyhub-agent allow`. With `rule` or `release`, that match's outcome.",
        method=applied_elsewhere,
    )
    matches = filters.choice(
        ("strictest", "partial"),
        "`strictest` holds `rule` and `release` to the match that a finding is named for. "
        "`partial` gives the findings that may not list every rule that matched.",
        method="by_matches",
    )
    exemption = filters.number("An id, with the kind `exempted`.")
    mcp_server = filters.text("An MCP server's whole name.", method="by_mcp_name")
    mcp_tool = filters.text("An MCP tool's whole name.", method="by_mcp_name")
    detail = filters.text("A hook failure's or a signal's outcome.")
    severity = filters.text("low, medium, high or critical.", method=applied_elsewhere)
    agent = filters.text("Such as cursor.")
    group = filters.text(
        "A group that the device was in when the event arrived.", method="by_group"
    )
    device = filters.number("A device's id.")
    release = filters.text(
        "A release's digest, among any of a finding's matches.", method=applied_elsewhere
    )
    days = filters.number("Days in UTC, today included.", most=3650, method="by_days")
    since = filters.date_or_time("A date or a time.", field_name="time", lookup_expr="gte")
    until = filters.date_or_time(
        "A date, which is included, or a time, which is not.",
        is_end=True,
        field_name="time",
        lookup_expr="lt",
    )
    sort = filters.order(EVENT_ORDERS)

    class Meta:
        model = Event
        fields: list[str] = []

    def filter_queryset(self, queryset: Events) -> Events:
        rows = queryset.filter(_with_match(self.params))
        if self.params.get("outcome") == "allowed-once":
            rows = rows.filter(allowed_once=True)
        if "kind" not in self.params:
            rows = rows.filter(kind=Kind.FINDING)
        order = self.params.get("sort", events.NEWEST_FIRST)
        return events.ordered(super().filter_queryset(rows), order)

    def search(self, rows: Events, _: str, text: str) -> Events:
        return rows.filter(
            Q(rule__icontains=text)
            | Q(pk__in=OtherMatch.objects.filter(rule__icontains=text).values("event"))
            | Q(reference__iexact=text)
            | Q(detail__icontains=text)
            | Q(mcp_server__icontains=text)
            | Q(mcp_tool__icontains=text)
            | Q(device__in=Device.objects.filter(name__icontains=text))
        )

    def by_mcp_name(self, rows: Events, field: str, name: str) -> Events:
        return rows.filter(NAMES_MCP, **{field: name})

    def by_kind(self, rows: Events, _: str, kind: str) -> Events:
        if kind == "nudge":
            return rows.filter(kind=Kind.SIGNAL).exclude(rule="drift")
        return rows if kind == "all" else rows.filter(kind=kind)

    def by_matches(self, rows: Events, _: str, matches: str) -> Events:
        is_partial = Q(other_matches__isnull=True) | Q(omitted_matches__gt=0)
        return rows.filter(is_partial, kind=Kind.FINDING) if matches == "partial" else rows

    def by_group(self, rows: Events, _: str, name: str) -> Events:
        # Unlike `contains`, this heeds letter case on SQLite too.
        return rows.alias(at=StrIndex("group_lines", Value(f"\n{name}\n"))).filter(at__gt=0)

    def by_days(self, rows: Events, _: str, days: int) -> Events:
        return rows.filter(time__gte=datetime.combine(events.first_day(days), time(), UTC))


class EventExportFilter(EventFilter):
    format = filters.file_format(["ndjson", "csv", "ocsf"])


def _with_match(params: Params) -> Q:
    """Build the condition for `rule`, `release`, `outcome` and `severity`, which go together.

    A rule or a release may be that of any of a finding's matches. The outcome and the severity
    must then be those of the same match.
    """
    wanted = Q(**{name: params[name] for name in ("rule", "release", "severity") if name in params})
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
    if outcome == "allowed-once":
        return Q(enforced=True, verdict="ask")
    verdict = outcome.removeprefix("would-")
    return Q(verdict=verdict) & (Q() if verdict == "record" else Q(enforced=verdict == outcome))
