"""What a destination can take: ordered rows, each with a position and an OCSF record."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from django.db.models import F, Max
from django.utils import timezone

from policyhub.accounts import audit
from policyhub.accounts.models import AuditEntry
from policyhub.exports import alerts
from policyhub.exports.models import Bulletin
from policyhub.fleet.states import COVERED
from policyhub.reports import events, ocsf
from policyhub.reports.models import Census
from policyhub.telemetry import stream
from policyhub.ui.links import public_url

Rows = list[tuple[int, ocsf.Record]]

_UPDATE, _CLOSE = 3, 3
_ACTIVITIES = {"create": 1, "import": 1, "delete": 4, "remove": 4, "resolve": 2, "export": 2}
_PASS, _FAIL = 1, 3


@dataclass(frozen=True)
class Stream:
    label: str
    after: Callable[[int, int], Rows]  # from a cursor, at most so many
    newest: Callable[[], int]


def _events(cursor: int, limit: int) -> Rows:
    found = stream.after(cursor).annotate(device_name=F("device__name"))[:limit]
    return [(event.pk, ocsf.of_event(events.row(event))) for event in found]


def _audit(cursor: int, limit: int) -> Rows:
    entries = AuditEntry.objects.filter(id__gt=cursor).order_by("id")[:limit]
    return [(entry.id, _audit_record(entry)) for entry in entries]


def _audit_record(entry: AuditEntry) -> ocsf.Record:
    made = ocsf.record(
        ocsf.ENTITY_MANAGEMENT,
        _ACTIVITIES.get(entry.action.rpartition(".")[2], _UPDATE),
        f"audit-{entry.hash}",
        entry.time,
        "info",
        str(entry),
        entity={"name": entry.target, "type": entry.target_type, "uid": entry.target_id},
        actor={"user": {"name": entry.actor}},
        unmapped={"action": entry.action, "via": entry.via, "previous": entry.previous},
    )
    made["metadata"] |= {"sequence": entry.id, "profiles": ["host"]}
    return made


def _coverage(cursor: int, limit: int) -> Rows:
    """The censuses of the days that are over. Today's still changes."""
    days = Census.objects.filter(
        day__gt=date.fromordinal(cursor or 1), day__lt=timezone.now().date()
    )
    goal = alerts.preferences().coverage_below
    return [
        (census.day.toordinal(), _census_record(census, goal))
        for census in days.defer("data")[:limit]
    ]


def _census_record(census: Census, goal: int) -> ocsf.Record:
    total, covered = sum(census.states.values()), sum(census.states[state] for state in COVERED)
    passed = 100 * covered >= goal * total
    uid, title = f"coverage-{census.day}", f"{covered:,} of {total:,} devices are covered"
    return ocsf.record(
        ocsf.COMPLIANCE_FINDING,
        ocsf.CREATE,
        uid,
        census.taken,
        "info" if passed else "medium",
        title,
        finding_info={"uid": uid, "title": title},
        compliance={"standards": ["policyhub coverage"], "status_id": _PASS if passed else _FAIL},
        unmapped={"states": census.states, "threshold_percent": goal},
    )


def _alerts(cursor: int, limit: int) -> Rows:
    bulletins = Bulletin.objects.filter(id__gt=cursor).select_related("alert")[:limit]
    return [(bulletin.pk, _bulletin_record(bulletin)) for bulletin in bulletins]


def _bulletin_record(bulletin: Bulletin) -> ocsf.Record:
    alert, is_over = bulletin.alert, bulletin.state == "resolved"
    uid = f"alert-{alert.pk}-{ocsf.milliseconds(alert.opened)}"
    info = {"uid": uid, "title": alert.title, "desc": alert.detail, "types": [alert.kind]}
    return ocsf.record(
        ocsf.DETECTION_FINDING,
        _CLOSE if is_over else ocsf.CREATE,
        f"{uid}-{bulletin.state}",
        bulletin.time,
        "info" if is_over else "high",
        str(bulletin),
        finding_info=info | {"src_url": public_url() + alert.path},
    )


STREAMS = {
    "events": Stream("Findings, tampering and other device events", _events, stream.last_final_id),
    "audit": Stream("Admin actions", _audit, lambda: audit.head()[0]),
    "coverage": Stream("Daily coverage", _coverage, lambda: timezone.now().toordinal() - 1),
    "alerts": Stream("Alerts", _alerts, lambda: Bulletin.objects.aggregate(n=Max("id"))["n"] or 0),
}
