"""The server's side of a device's credential."""

import hashlib
import secrets
from collections.abc import Iterable

from policyhub.fleet.models import Device, Heartbeat


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(device: Device) -> str:
    """A new device's credential, which cannot be shown again."""
    secret = "phd_" + secrets.token_urlsafe(32)
    Heartbeat.objects.create(device=device, credential=digest(secret), time=device.enrolled)
    return secret


def forget_answers(device_ids: Iterable[int]) -> None:
    """Have these devices' next check-ins worked out afresh.

    Call it in the transaction that changes anything which one device's answer depends on.
    """
    Heartbeat.objects.filter(pk__in=device_ids).update(fingerprint="")
