"""Keeping each device's stored state true: at a changed check-in, and as time passes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import cast

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone

from agentclient.policy.release import OS
from policyhub.devices import held_releases
from policyhub.devices.assessment import Assessment, Facts, assess
from policyhub.fleet.models import AgentState, Device, Standing
from policyhub.fleet.states import CAUSES
from policyhub.policies import delivery

FIELDS = ("state", "cause", "state_since", "outdated_since", "review_at", "agent_found")
_CHUNK = 200
_SCANNED = "reports.reviewing.scanned"


def review(
    devices: Sequence[Device],
    view: delivery.SignedState,
    now: datetime,
    fields: Collection[str] = (),
) -> None:
    """Assess these devices, whose rows the caller holds, and save that with `fields`."""
    stored: dict[int, dict[str, str]] = defaultdict(dict)
    states = AgentState.objects.filter(device__in=devices).order_by()
    for pk, agent, cause in states.values_list("device", "agent", "cause"):
        stored[pk][agent] = cause
    changed = {}
    for device in devices:
        found = judge(device, view, now)
        device.save(update_fields=[*FIELDS, *fields])
        if found.agents != stored[device.pk]:
            changed[device] = found
    if changed:
        AgentState.objects.filter(device__in=list(changed)).delete()
        AgentState.objects.bulk_create(
            row for device, found in changed.items() for row in agent_states(device, found)
        )


def agent_states(device: Device, found: Assessment) -> list[AgentState]:
    return [
        AgentState(device=device, agent=agent, state=CAUSES[cause].state, cause=cause)
        for agent, cause in found.agents.items()
    ]


def sweep() -> None:
    """Catch what changes with no word from the device: silence, a publish, the end of a proof."""
    view, now = delivery.current(), timezone.now()
    _notice_outdated(view, now)
    due = Device.objects.counted().filter(review_at__lte=now)
    # A device that is locked is checking in, which reviews it anyway.
    free = due.select_related("heartbeat").select_for_update(
        no_key=True, skip_locked=True, of=["self"]
    )
    while True:
        with transaction.atomic():
            devices = list(free[:_CHUNK])
            review(devices, view, now)
        if len(devices) < _CHUNK:
            return


def _grace() -> timedelta:
    return timedelta(seconds=2 * settings.CHECK_IN_SECONDS)


def judge(device: Device, view: delivery.SignedState, now: datetime) -> Assessment:
    """Set the device's FIELDS, without saving them."""
    revoked = device.standing == Standing.REVOKED
    is_gone = revoked or (device.report is not None and device.report.uninstalled)
    if is_gone or view.is_current(str(device.pk), device.system, device.groups, device.releases):
        device.outdated_since = None
    else:
        device.outdated_since = device.outdated_since or now
    facts = Facts(
        report=device.report,
        heard=device.heartbeat.time,
        revoked=revoked,
        behind_at=device.outdated_since + _grace() if device.outdated_since else None,
        reached=held_releases.agents_reached(device.releases.values(), device.system),
    )
    found = assess(facts, now)
    if found.state != device.state:
        device.state_since = now
    device.state, device.cause = found.state, found.cause
    device.agent_found, device.review_at = found.agent_found, found.review_at
    return found


def _notice_outdated(view: delivery.SignedState, now: datetime) -> None:
    """Once after each change, when the devices that are online have had their time to follow."""
    if now < view.changed + _grace() or cache.get(_SCANNED) == view.changed:
        return
    rows = Device.objects.active().filter(simulated=False)
    columns = rows.values_list("pk", "os", "groups", "releases", "outdated_since")
    # Those whose mark is wrong, either way: a rollback makes an outdated device current again.
    wrong = [
        pk
        for pk, os, groups, held, since in columns.iterator(5_000)
        if view.is_current(str(pk), cast(OS, os), groups, held) != (since is None)
    ]
    for start in range(0, len(wrong), _CHUNK):
        chunk = Device.objects.filter(pk__in=wrong[start : start + _CHUNK])
        chunk.update(outdated_since=view.changed, review_at=now)
    cache.set(_SCANNED, view.changed, timeout=3_600)
