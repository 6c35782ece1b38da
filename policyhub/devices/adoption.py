"""Recording that devices hold other releases, in batches.

After a publish every device reports new releases and nothing else. Its check-in only notes them
and the time on its heartbeat, from where they come to its record, its state and its timeline. The
note is cleared in the transaction that records it, so a crash can only delay that.
"""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from django.db import transaction

from agentclient.policy.messages import HeldRelease
from policyhub.devices import last_report, reassessment, timeline
from policyhub.fleet.models import Device, DeviceQuerySet, Heartbeat
from policyhub.policies import delivery

_CHUNK = 500


def record_waiting() -> None:
    while record_some(Device.objects.order_by("heartbeat__adopted")) == _CHUNK:
        pass


def record_some(devices: DeviceQuerySet) -> int:
    """Record one batch of these devices' adoptions, and return its size."""
    waiting = devices.filter(heartbeat__adopted__isnull=False).select_related("heartbeat")
    signed_state = delivery.current()
    with transaction.atomic():
        # One that is locked is left to the next batch, unless its own check-in records it.
        batch = list(waiting.select_for_update(no_key=True, skip_locked=True)[:_CHUNK])
        record(batch, signed_state)
    return len(batch)


def record(devices: Iterable[Device], signed_state: delivery.SignedState) -> None:
    """Record any adoption that waits, as of its own time. The caller locks device and heartbeat.

    Call it before anything else is added to a device's timeline.
    """
    adopted: dict[Device, datetime] = {}
    for device in devices:
        if device.heartbeat.adopted and device.report:
            held = msgspec.json.decode(device.heartbeat.releases, type=list[HeldRelease])
            last_report.set_report(device, msgspec.structs.replace(device.report, releases=held))
            adopted[device], device.heartbeat.adopted = device.heartbeat.adopted, None
    if adopted:
        found = {it: reassessment.update_state(it, signed_state, at) for it, at in adopted.items()}
        reassessment.save(found, ["report_json", "releases"])
        # A check-in notes an adoption only if the device was heard shortly before.
        timeline.record_check_ins({device: (at, at) for device, at in adopted.items()})
        Heartbeat.objects.filter(pk__in=[device.pk for device in adopted]).update(adopted=None)
