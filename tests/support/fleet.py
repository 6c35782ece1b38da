"""Devices and events made straight in the database, for tests that need no client."""

from itertools import count

from django.db import transaction
from django.utils import timezone

from agentclient.policy.messages import Enrollment, Identity
from policyhub.accounts.audit import Actor
from policyhub.devices import enrollment
from policyhub.fleet.models import Device
from policyhub.telemetry import stream
from policyhub.telemetry.models import Event

_numbers = count(1)


def make_device(name=None, *, os="linux", groups=(), serial=None, hardware_uuid="", **fields):
    """An enrolled device. Other keywords set its columns, such as `state` or `releases`."""
    number = next(_numbers)
    _, token = enrollment.create_token(Actor.system("test"), group_names=groups)
    machine = Identity(
        hostname=name or f"laptop-{number}",
        os=os,
        serial=f"SN{number:06}" if serial is None else serial,
        hardware_uuid=hardware_uuid,
    )
    device, _ = enrollment.enroll(Enrollment(token=token, identity=machine, client_version="1.0"))
    Device.objects.filter(pk=device.pk).update(**{"reassess_at": None, **fields})
    return Device.objects.get(pk=device.pk)


def make_event(device, kind="finding", **fields):
    """An event, by default an enforced denial. It is not added to the daily totals."""
    denial = {"rule": "base/no-force", "verdict": "deny", "enforced": True, "severity": "high"}
    defaults = {"time": timezone.now(), "agent": "cursor", **(denial if kind == "finding" else {})}
    event = Event(device=device, kind=kind, **defaults | fields)
    with transaction.atomic():
        stream.append([event])
    return event
