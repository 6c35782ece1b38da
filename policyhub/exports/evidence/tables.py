"""What the evidence of a period holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from policyhub.accounts.models import AuditEntry
from policyhub.fleet import models as fleet
from policyhub.fleet.states import STATES
from policyhub.policies.models import Change, Exemption, Period
from policyhub.reports.models import Census
from policyhub.reports.population import Population
from policyhub.signing.models import KeyChange


@dataclass(frozen=True)
class Span:
    """Whole days in UTC, both included."""

    since: date
    until: date

    @property
    def start(self) -> datetime:
        return datetime.combine(self.since, time(), UTC)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.until, time.max, UTC)

    def in_force(self) -> QuerySet[Period]:
        return Period.objects.filter(start__lte=self.end).exclude(end__lt=self.start)

    def days(self) -> list[date]:
        return [self.since + timedelta(days=n) for n in range((self.until - self.since).days + 1)]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    meaning: str
    header: Sequence[str]
    rows: Iterable[Sequence[object]]

    @property
    def labels(self) -> list[str]:
        return [name.replace("_", " ").capitalize() for name in self.header]


def readable(span: Span) -> list[Table]:
    """Short enough to be in the report too."""
    return [table(span) for table in (_coverage, _releases, _approvals, _exemptions, _key_changes)]


def long(span: Span) -> list[Table]:
    return [_population(), _device_history(span), _audit_trail(span)]


def _coverage(span: Span) -> Table:
    known = dict(
        Census.objects.filter(day__range=(span.since, span.until)).values_list("day", "states")
    )
    order = list(reversed(STATES))
    rows = [
        [day, sum(known[day].values()), *(known[day][state] for state in order)]
        if day in known
        else [day, "unknown", *[""] * len(order)]
        for day in span.days()
    ]
    meaning = "Devices by state at each day's last count. Unknown is a day with no count."
    return Table("coverage", "Daily coverage", meaning, ["day", "devices", *order], rows)


def _releases(span: Span) -> Table:
    rows = [
        [
            str(r),
            r.mode,
            r.audience,
            p.channel,
            p.start,
            p.end,
            r.published_by,
            r.approved_by,
            r.digest,
        ]
        for p in span.in_force().select_related("release__policy_set").order_by("start", "id")
        for r in [p.release]
    ]
    header = [
        "release",
        "mode",
        "for",
        "channel",
        "from",
        "to",
        "published_by",
        "approved_by",
        "sha256",
    ]
    meaning = "Every release that was in force. No approver means that approvals were off."
    return Table("releases", "Releases", meaning, header, rows)


def _approvals(span: Span) -> Table:
    within = (span.start, span.end)
    changes = Change.objects.filter(Q(proposed__range=within) | Q(closed__range=within))
    columns = ["title", "kind", "state", "proposed", "proposed_by", "approved_by", "closed"]
    rows = list(changes.order_by("id").values_list(*columns))
    return Table(
        "approvals", "Changes and approvals", "Proposed or decided in the period.", columns, rows
    )


def _exemptions(span: Span) -> Table:
    held = Exemption.objects.filter(created__lte=span.end, expires__gte=span.start)
    columns = [
        "rule",
        "scope",
        "reason",
        "created",
        "expires",
        "revoked",
        "created_by",
        "approved_by",
    ]
    rows = [
        [getattr(exemption, name) for name in columns]
        for exemption in held.exclude(revoked__lt=span.start)
        .select_related("device")
        .order_by("id")
    ]
    return Table("exemptions", "Exemptions", "In force at any time in the period.", columns, rows)


def _key_changes(span: Span) -> Table:
    changes = KeyChange.objects.filter(time__range=(span.start, span.end)).order_by("version")
    rows = [
        [c.version, c.time, c.actor, ", ".join(sorted(c.roles)) or "renewal only"] for c in changes
    ]
    header = ["root_version", "time", "by", "roles_with_new_keys"]
    return Table("key-changes", "Key changes", "Each new root of trust.", header, rows)


def _population() -> Table:
    columns = ["id", "name", "serial", "os", "groups", "state", "cause", "last_seen"]
    rows = ([getattr(row, name) for name in columns] for row in Population({}))
    meaning = "Every enrolled device and every missing machine, at the time of the export."
    return Table("population", "Population", meaning, columns, rows)


def _device_history(span: Span) -> Table:
    def rows() -> Iterator[Sequence[object]]:
        periods = fleet.Period.objects.annotate(last=Coalesce("end", "device__heartbeat__time"))
        within = periods.filter(start__lte=span.end, last__gte=span.start).order_by(
            "device", "start"
        )
        fields = ("device", "device__name", "start", "last", "state", "cause", "releases")
        for *first, releases in within.values_list(*fields).iterator():
            yield [*first, sorted(releases.values())]

    header = ["id", "name", "from", "to", "state", "cause", "releases"]
    meaning = "Each device's state and releases over time. What lies between two rows is unknown."
    return Table("device-history", "Device history", meaning, header, rows())


def _audit_trail(span: Span) -> Table:
    entries = AuditEntry.objects.filter(time__range=(span.start, span.end)).order_by("id")
    columns = ["id", "time", "actor", "via", "action", "target", "previous", "hash"]
    rows = entries.values_list(*columns).iterator()
    return Table("audit-trail", "Audit trail", "Every admin action.", columns, rows)
