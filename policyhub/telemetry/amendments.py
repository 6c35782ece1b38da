"""Keeping an action one finding when its hooks were read in different rounds."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import msgspec

from agentclient.policy import matches
from agentclient.policy.messages import Finding
from policyhub.fleet.models import Device
from policyhub.telemetry.models import Event, Kind

# An action's hooks are minutes apart at most, but an unbelievable time becomes that of arrival.
_LOOK_BACK = timedelta(days=1)
_SAME_NAME = ("rule", "verdict", "enforced", "severity", "agent", "release", "user", "reference")


def columns(finding: Finding) -> dict[str, Any]:
    """What an `Event` keeps of a finding, apart from its time."""
    return {name: getattr(finding, name) for name in _SAME_NAME} | {
        "kind": Kind.FINDING,
        "detail": finding.subject,
        "other_matches": msgspec.to_builtins(finding.other_matches),
        "omitted_matches": finding.omitted_matches,
        "allowed_once": finding.allowed_once,
        "mcp_server": finding.mcp_server,
        "mcp_tool": finding.mcp_tool,
    }


def merge(
    device: Device, events: list[Event], amends: Mapping[int, str]
) -> tuple[list[Event], list[Event]]:
    """The events to store, and the stored findings that they replace.

    `amends` has a reference for the position of each amendment. It takes in the latest finding
    with that reference, or stands alone if that was lost. A finding is replaced and not changed,
    so that whoever follows the stream hears of it.
    """
    if not amends:
        return events, []
    stored = device.events.select_for_update().filter(
        kind=Kind.FINDING,
        reference__in=amends.values(),
        time__gte=min(events[at].time for at in amends) - _LOOK_BACK,
    )
    latest = {(event.user, event.reference): event for event in stored.order_by("id")}
    merged: dict[int, Event] = {}  # by identity, since some have no key yet
    for at, event in enumerate(events):
        if at in amends and (earlier := latest.pop((event.user, amends[at]), None)):
            _merge_into(event, earlier)
            merged[id(earlier)] = earlier
        if event.kind == Kind.FINDING:
            latest[event.user, event.reference] = event
    kept = [event for event in events if id(event) not in merged]
    return kept, [event for event in merged.values() if event.pk]


def _merge_into(event: Event, earlier: Event) -> None:
    # Only one of an action's hooks may know the server, and it need not be the stricter.
    names = {name: vars(event)[name] or vars(earlier)[name] for name in ("mcp_server", "mcp_tool")}
    vars(event).update(columns(matches.merged(_finding(earlier), _finding(event))) | names)
    event.time, event.received = earlier.time, earlier.received
    event.group_lines, event.first_id = earlier.group_lines, earlier.first_id or earlier.pk


def _finding(event: Event) -> Finding:
    return msgspec.convert(
        vars(event) | {"kind": "finding", "time": 0, "subject": event.detail}, Finding
    )
