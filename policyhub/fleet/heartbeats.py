"""A device's heartbeat row: its credential, and the cached answer to its check-in."""

import hashlib
import secrets
from collections.abc import Iterable

from policyhub.fleet.models import Device, Heartbeat


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue_credential(device: Device) -> str:
    """Create a new device's heartbeat, and return its credential, which is not stored."""
    secret = "phd_" + secrets.token_urlsafe(32)
    Heartbeat.objects.create(device=device, credential=digest(secret), time=device.enrolled)
    return secret


def clear_cached_answers(device_ids: Iterable[int]) -> None:
    """Drop the cached answers of these devices, so that their next check-ins are computed anew.

    Call it in the transaction that changes anything which one device's answer depends on.
    """
    Heartbeat.objects.filter(pk__in=device_ids).update(fingerprint="")
