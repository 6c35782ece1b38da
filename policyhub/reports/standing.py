"""Retiring, revoking and reinstating a device."""

from django.db import transaction
from django.utils import timezone

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.fleet import heartbeats, twins
from policyhub.fleet.models import Device, Standing
from policyhub.inventory import matching
from policyhub.policies import delivery
from policyhub.reports import reviewing

ACTIONS = {"retire": Standing.RETIRED, "revoke": Standing.REVOKED, "reinstate": Standing.ACTIVE}


@transaction.atomic
def change(actor: Actor, device: Device, action: str, reason: str = "") -> Device:
    """A retired or revoked device is shut out. Only a revoked one still counts in coverage."""
    actor.require(Permission.OPERATE)
    locked = Device.objects.select_related("heartbeat").select_for_update(no_key=True)
    device = locked.get(heartbeat__pk=device.pk, heartbeat__isnull=False)
    before, after = device.standing, ACTIONS[action]
    # A superseded record's successor counts in its place, and must go on doing so alone.
    if after == Standing.REVOKED and before in (Standing.SUPERSEDED, Standing.RETIRED):
        after = Standing.RETIRED
    if before == after:
        return device
    device.standing, device.duplicate = after, False
    if after == Standing.ACTIVE:
        twins.revive(device)
    reviewing.review([device], delivery.current(), timezone.now(), ["standing", "duplicate"])
    heartbeats.forget_answers([device.pk])
    matching.link(device)
    audit.record(
        actor,
        f"device.{action}",
        device,
        before={"standing": before},
        after={"standing": after, "reason": reason},
    )
    return device
