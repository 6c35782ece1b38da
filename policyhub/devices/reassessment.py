"""Assessing devices and storing their states: at a changed check-in, and as time passes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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
from policyhub.telemetry import bulk

FIELDS = ("state", "cause", "state_since", "outdated_since", "reassess_at", "agent_found")
_CHUNK = 200
_SCANNED = "devices.reassessment.scanned"


def reassess(
    devices: Sequence[Device],
    signed_state: delivery.SignedState,
    now: datetime,
    fields: Collection[str] = (),
) -> None:
    """Assess these devices, and save their states along with `fields`. The caller locks them."""
    save({device: update_state(device, signed_state, now) for device in devices}, fields)


def save(assessed: Mapping[Device, Assessment], fields: Collection[str] = ()) -> None:
    """Save what `update_state` found of each device, along with `fields`."""
    stored: dict[int, dict[str, str]] = defaultdict(dict)
    states = AgentState.objects.filter(device__in=list(assessed)).order_by()
    for pk, agent, cause in states.values_list("device", "agent", "cause"):
        stored[pk][agent] = cause
    bulk.update(Device, assessed, [*FIELDS, *fields])
    changed = {it: found for it, found in assessed.items() if found.agents != stored[it.pk]}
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


def reassess_due() -> None:
    """Reassess the devices whose state may have changed without a check-in.

    Silence, a new release and the end of a proof all do that.
    """
    signed_state, now = delivery.current(), timezone.now()
    _mark_outdated(signed_state, now)
    # One whose adoption waits to be recorded is not behind, whatever its record says.
    due = Device.objects.in_use().filter(reassess_at__lte=now, heartbeat__adopted=None)
    # A device that is locked is checking in, which reassesses it anyway.
    free = due.select_related("heartbeat").select_for_update(
        no_key=True, skip_locked=True, of=["self"]
    )
    while True:
        with transaction.atomic():
            devices = list(free[:_CHUNK])
            reassess(devices, signed_state, now)
        if len(devices) < _CHUNK:
            return


def _grace() -> timedelta:
    """How long a device may hold other releases than it should before it is behind."""
    return timedelta(seconds=2 * settings.CHECK_IN_SECONDS)


def update_state(device: Device, signed_state: delivery.SignedState, now: datetime) -> Assessment:
    """Assess the device and set its FIELDS, without saving them."""
    revoked = device.standing == Standing.REVOKED
    is_gone = revoked or (device.report is not None and device.report.uninstalled)
    if is_gone or signed_state.is_current(
        str(device.pk), device.system, device.groups, device.releases
    ):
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
    device.agent_found, device.reassess_at = found.agent_found, found.reassess_at
    return found


def _mark_outdated(signed_state: delivery.SignedState, now: datetime) -> None:
    """Correct each device's `outdated_since`, once after each change of policy.

    It waits until the devices that are online have had time to follow. An ephemeral device
    that has not followed is gone, and not behind.
    """
    if now < signed_state.changed + _grace() or cache.get(_SCANNED) == signed_state.changed:
        return
    rows = Device.objects.active().lasting().filter(simulated=False)
    columns = rows.values_list("pk", "os", "groups", "releases", "outdated_since")
    # Those whose mark is wrong, either way: a rollback makes an outdated device current again.
    wrong = [
        pk
        for pk, os, groups, held, since in columns.iterator(5_000)
        if signed_state.is_current(str(pk), cast(OS, os), groups, held) != (since is None)
    ]
    for start in range(0, len(wrong), _CHUNK):
        chunk = Device.objects.filter(pk__in=wrong[start : start + _CHUNK])
        chunk.update(outdated_since=signed_state.changed, reassess_at=now)
    cache.set(_SCANNED, signed_state.changed, timeout=3_600)
