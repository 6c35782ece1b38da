"""Retiring, revoking and reinstating a device."""

from django.utils import timezone

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.devices import adoption, reassessment, timeline
from policyhub.fleet import duplicates, heartbeats
from policyhub.fleet.models import Device, Standing
from policyhub.inventory import matching
from policyhub.policies import delivery

ACTIONS = {"retire": Standing.RETIRED, "revoke": Standing.REVOKED, "reinstate": Standing.ACTIVE}


def change(actor: Actor, device: Device, action: str, reason: str = "") -> Device:
    """Apply one of ACTIONS to a device, and return the device as it then is.

    The server refuses a retired or revoked device's check-ins. Only a revoked one still counts in
    coverage. Retiring an ephemeral device that has retired by itself keeps it from waking.
    """
    actor.require(Permission.OPERATE)
    device = _change(actor, device, action, reason)
    # Outside the device's transaction, since a change of groups takes the signing lock.
    matching.link(device)
    return device


@audit.atomic()
def _change(actor: Actor, device: Device, action: str, reason: str) -> Device:
    locked = Device.objects.select_related("heartbeat").select_for_update(no_key=True)
    device = locked.get(heartbeat__pk=device.pk, heartbeat__isnull=False)
    before, after = device.standing, ACTIONS[action]
    # A superseded record's successor counts in its place, and must go on doing so alone.
    if after == Standing.REVOKED and before in (Standing.SUPERSEDED, Standing.RETIRED):
        after = Standing.RETIRED
    if before == after and not device.retired_itself:
        return device
    signed_state = delivery.current()
    adoption.record([device], signed_state)
    device.standing, device.duplicate, device.retired_itself = after, False, False
    if after == Standing.ACTIVE:
        duplicates.reactivate(device)
    now = timezone.now()
    fields = ["standing", "duplicate", "retired_itself"]
    reassessment.reassess([device], signed_state, now, fields)
    timeline.record_standing(device, now)
    heartbeats.clear_cached_answers([device.pk])
    audit.record(
        actor,
        f"device.{action}",
        device,
        before={"standing": before},
        after={"standing": after, "reason": reason},
        any_version=after == Standing.REVOKED,
    )
    return device
