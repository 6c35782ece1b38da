"""A check-in: one statement when nothing has changed, and the full reckoning otherwise."""

import hashlib
import random
from datetime import datetime
from typing import Any

import msgspec
from django.conf import settings
from django.db import connection
from django.utils import timezone

from agentclient.policy.messages import CheckInAnswer, Enrolled, Report, RequestOutcome
from agentclient.policy.release import Channel
from policyhub.accounts import audit
from policyhub.deviceapi import credentials, wire
from policyhub.devices import enrollment, reassessment, reporting, timeline
from policyhub.errors import Refused
from policyhub.fleet import duplicates
from policyhub.fleet.models import Device, Heartbeat, Standing
from policyhub.inventory import matching
from policyhub.policies import delivery

# An answer is worked out afresh at least this often, at a time of its own for each device.
_ANSWER_SECONDS = (3 * 3600, 6 * 3600)

_BEAT = """
    UPDATE fleet_heartbeat SET time = %s, counter = coalesce(nullif(%s, 0), counter)
    WHERE credential = %s AND fingerprint = %s AND answer_expires > %s AND (counter < %s OR %s)
    RETURNING answer, (SELECT stamp FROM signing_repository), device_id{}
"""
# Losing the last heartbeats in a crash harms nothing, so they need not wait for the disk.
_BEAT_SQL = {
    "postgresql": _BEAT.format(", set_config('synchronous_commit', 'off', true)"),
    "sqlite": _BEAT.format(""),
}


class CheckIn(msgspec.Struct):
    """`messages.CheckIn`, with the report left unread until it is known to have changed."""

    versions: dict[str, int]
    report: msgspec.Raw
    counter: int = 0


class Kept(msgspec.Struct):
    """The part of an answer that is the device's own, and the policy it was worked out for."""

    revision: str
    groups: list[str]
    channels: dict[str, Channel]
    requests: list[RequestOutcome]

    @property
    def outlasts_publish(self) -> bool:
        """A new index can settle a request, or name a group for which there had been no room."""
        return not self.requests and len(self.groups) < wire.MAX_GROUPS


def check_in(credential: str, body: bytes) -> CheckInAnswer:
    message = wire.decode(body, CheckIn)
    if not 0 <= message.counter < 2**63:
        raise Refused("The counter must be from 0 to 2^63 - 1.", code="invalid")
    now = timezone.now()
    fingerprint = hashlib.blake2b(message.report, digest_size=16).hexdigest()
    reissued = None
    if row := _beat(credential, fingerprint, message.counter, now):
        view = delivery.current(row[1])
        kept = msgspec.json.decode(row[0], type=Kept)
        # The counter has just been accepted, and must not be taken for a repeat below.
        message.counter = 0
    else:
        view, kept = delivery.current(), None
    metadata = view.metadata(message.versions)
    if row and kept and "targets.json" in metadata and kept.outlasts_publish:
        # The whole fleet comes here after a publish. Each device is reckoned when it reports what
        # it made of the new index, and the sweep finds any that never does.
        kept.channels = view.channels(str(row[2]), kept.groups)
    elif kept is None or kept.revision != view.revision:
        kept, reissued, moved = _reckon(credential, message, fingerprint, view, now)
        if moved:
            # Outside the device's transaction, since a change of groups takes the signing lock.
            matching.link(moved)
    return CheckInAnswer(
        next_check_in=settings.CHECK_IN_SECONDS,
        server_time=int(now.timestamp()),
        metadata=metadata,
        groups=kept.groups,
        channels=kept.channels,
        requests=kept.requests,
        reissued=reissued,
    )


def welcome(device: Device, credential: str, view: delivery.View) -> Enrolled:
    return Enrolled(
        device=str(device.pk),
        credential=credential,
        pseudonym_key=device.pseudonym_key,
        root=view.first_root,
    )


def _beat(credential: str, fingerprint: str, counter: int, now: datetime) -> tuple[Any, ...] | None:
    time = connection.ops.adapt_datetimefield_value(now)
    # Django's ping would double the round trips. A dead connection costs one 503, and is replaced.
    connection.health_check_done = True  # type: ignore[attr-defined]
    with connection.cursor() as cursor:
        cursor.execute(
            _BEAT_SQL[connection.vendor],
            [time, counter, credential, fingerprint, int(now.timestamp()), counter, not counter],
        )
        rows: list[tuple[Any, ...]] = cursor.fetchall()
    return rows[0] if rows else None


@audit.atomic()
def _reckon(
    credential: str, message: CheckIn, fingerprint: str, view: delivery.View, now: datetime
) -> tuple[Kept, Enrolled | None, Device | None]:
    """The answer, a clone's new credential, and the device if the inventory must join it anew."""
    locked = Device.objects.select_related("heartbeat").select_for_update(no_key=True)
    device = credentials.holder(credential, locked)
    report = wire.storable_report(wire.decode(message.report, Report), view.groups)
    reissued = None
    repeated = 0 < message.counter <= device.heartbeat.counter
    if repeated or reporting.is_other_hardware(device, report.identity):
        device, secret = enrollment.split_clone(device, report.identity)
        reissued = welcome(device, secret, view)
        # The clone may count on from here or start again.
        message.counter = 0

    identity = _as_inventory_sees(device)
    if device.standing == Standing.SUPERSEDED:
        duplicates.revive(device)
    reporting.store(device, report)
    last_heard, device.heartbeat.time = device.heartbeat.time, now
    reassessment.review([device], view, now, fields=reporting.FIELDS)
    timeline.extend(device, last_heard, now)
    moved = reissued or identity != _as_inventory_sees(device)

    name = str(device.pk)
    kept = Kept(
        view.revision, device.groups, view.channels(name, device.groups), view.requests(name)
    )
    expires = now.timestamp() + random.uniform(*_ANSWER_SECONDS)
    Heartbeat.objects.filter(pk=device.pk).update(
        time=now,
        counter=message.counter or device.heartbeat.counter,
        fingerprint=fingerprint,
        answer=msgspec.json.encode(kept).decode(),
        answer_expires=int(min(expires, (device.review_at or now).timestamp())),
    )
    return kept, reissued, device if moved else None


def _as_inventory_sees(device: Device) -> tuple[str, ...]:
    return device.standing, device.name, device.serial_key, device.uuid_key
