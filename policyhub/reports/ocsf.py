"""Records in the Open Cybersecurity Schema Framework."""

from datetime import datetime
from typing import Any

from agentclient import __version__
from agentclient.policy.messages import Match
from policyhub.reports.events import EventRow
from policyhub.telemetry.models import Kind

Record = dict[str, Any]

VERSION = "1.3.0"
COMPLIANCE_FINDING, DETECTION_FINDING, ENTITY_MANAGEMENT = 2003, 2004, 3004
CREATE, UPDATE = 1, 2

_SEVERITIES = {"info": 1, "low": 2, "medium": 3, "high": 4, "critical": 5}
_ALLOWED, _DENIED = 1, 2
_PERMITTED, _BLOCKED, _APPROVED = 1, 2, 8
_CORRECTED, _DETECTED, _LOGGED, _CHALLENGE = 11, 15, 17, 23
_DISPOSITIONS = {"deny": _BLOCKED, "ask": _CHALLENGE, "rewrite": _CORRECTED, "record": _LOGGED}
# The title and severity of each kind of event that is not a rule's finding.
_OTHERS: dict[str, tuple[str, str]] = {
    Kind.TAMPER: ("A hook file was changed, and repaired", "high"),
    Kind.CHAIN_BREAK: ("The device's ledger chain is broken", "high"),
    Kind.GAP: ("Events were lost on the device", "medium"),
    Kind.GATE_ERROR: ("The gate could not judge an action", "low"),
    Kind.HOOK_FAILURE: ("A hook failed", "low"),
    Kind.SET_ASIDE: ("An event could not be read", "low"),
    Kind.EXEMPTED: ("An exemption was used", "info"),
    Kind.SIGNAL: ("Supervision noticed something", "info"),
}
_UNMAPPED = (
    "kind",
    "verdict",
    "enforced",
    "agent",
    "groups",
    "user",
    "reference",
    "subject",
    "detail",
    "other_matches",
    "exemption",
    "mcp_server",
    "mcp_tool",
)


def record(
    class_uid: int, activity: int, uid: str, time: datetime, severity: str, message: str, **own: Any
) -> Record:
    """Build a record. `uid` is the same each time it is sent, so a receiver can drop repeats."""
    product = {"name": "policyhub", "vendor_name": "policyhub", "version": __version__}
    return {
        "class_uid": class_uid,
        "category_uid": class_uid // 1000,
        "activity_id": activity,
        "type_uid": class_uid * 100 + activity,
        "time": milliseconds(time),
        "severity_id": _SEVERITIES.get(severity, 0),
        "message": message,
        "metadata": {"version": VERSION, "product": product, "uid": uid},
    } | own


def milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)


def of_event(event: EventRow) -> Record:
    title, severity = _OTHERS.get(event.kind) or (f"{event.rule}: {event.outcome}", event.severity)
    title += ", allowed once by the developer" * event.allowed_once
    info: Record = {"uid": _uid(event, event.first_id), "title": title, "types": [event.kind]}
    if event.rule:
        info["analytic"] = _analytic(event)
    if event.other_matches:
        info["related_analytics"] = [*map(_analytic, event.other_matches)]
    disposition = _disposition(event)
    fields = event.plain()
    unmapped = {name: fields[name] for name in _UNMAPPED if fields[name] not in ("", None)}
    if event.omitted_matches:
        unmapped["omitted_matches"] = event.omitted_matches
    if event.allowed_once:
        unmapped["allowed_once"] = True
    made = record(
        DETECTION_FINDING,
        UPDATE if event.first_id else CREATE,
        _uid(event),
        event.time,
        severity,
        title,
        finding_info=info,
        count=event.count,
        device={"type_id": 0, "name": event.device, "uid": str(event.device_id)},
        action_id=_DENIED if disposition == _BLOCKED else _ALLOWED,
        disposition_id=disposition,
        unmapped=unmapped,
    )
    made["metadata"]["profiles"] = ["host", "security_control"]
    return made


def _uid(event: EventRow, first_id: int | None = None) -> str:
    # With the time, since a restored database hands out its ids a second time.
    return f"event-{first_id or event.id}-{milliseconds(event.received)}"


def _analytic(match: EventRow | Match) -> Record:
    return {"type_id": 1, "name": match.rule, "version": match.release}


def _disposition(event: EventRow) -> int:
    if event.kind == Kind.EXEMPTED:
        return _PERMITTED
    if event.allowed_once and event.verdict == "ask":
        return _APPROVED
    return _DISPOSITIONS.get(event.verdict, _DETECTED) if event.enforced else _DETECTED
