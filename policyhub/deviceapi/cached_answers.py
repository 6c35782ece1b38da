"""The answer that a device's heartbeat keeps, and the one statement that most check-ins need."""

import hashlib
import random
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from django.db import connection
from msgspec.structs import replace

from agentclient.policy.messages import Report, RequestOutcome
from agentclient.policy.release import Channel
from policyhub.deviceapi import prepared, wire
from policyhub.devices import timeline
from policyhub.fleet.models import Device, Heartbeat

# An answer is worked out afresh at least this often, at a time of its own for each device.
_ANSWER_SECONDS = (3 * 3600, 6 * 3600)

# Other releases are an adoption. A second one, or one after a silence, needs a full check-in,
# since the timeline would otherwise claim the wrong releases for the time before it.
_HEARTBEAT = """
    UPDATE fleet_heartbeat SET
        time = %(now)s,
        counter = coalesce(nullif(%(counter)s, 0), counter),
        "index" = %(index)s,
        releases = CASE WHEN releases = %(releases)s THEN releases ELSE %(releases)s END,
        adopted = CASE WHEN releases = %(releases)s THEN adopted ELSE %(now)s END
    WHERE credential = %(credential)s AND fingerprint = %(fingerprint)s
        AND answer_expires > %(seconds)s AND (counter < %(counter)s OR %(counter)s = 0)
        AND (releases = %(releases)s OR (adopted IS NULL AND time >= %(recently)s))
    RETURNING device_id, answer, adopted, (SELECT stamp FROM signing_repository){}
"""
# A crash may lose the last heartbeats, and devices say it all again. So none waits for the disk.
_HEARTBEAT_SQL = {
    "postgresql": _HEARTBEAT.format(", set_config('synchronous_commit', 'off', true)"),
    "sqlite": _HEARTBEAT.format(""),
}


class CachedAnswer(msgspec.Struct):
    """The part of an answer that is the device's own, and the policy it was worked out for."""

    revision: str
    groups: list[str]
    channels: dict[str, Channel]  # as it was last told them
    requests: list[RequestOutcome]
    wants_tools: bool
    is_current: bool  # whether it held its releases at its last full check-in


class Beat(NamedTuple):
    """A check-in that the heartbeat has taken."""

    device: int
    cached: CachedAnswer
    has_adopted: bool  # and that is yet to be recorded
    stamp: str  # the repository's


_decode = msgspec.json.Decoder(CachedAnswer).decode


def beat(credential: str, report: Report, counter: int, now: datetime) -> Beat | None:
    """Note a check-in that has no news but its index and releases, if its answer is fresh."""
    if not wire.are_storable(report.releases):
        return None
    adapt = connection.ops.adapt_datetimefield_value
    values = {
        **_summary(report),
        "credential": credential,
        "counter": counter,
        "now": adapt(now),
        "seconds": int(now.timestamp()),
        "recently": adapt(now - timeline.usual_silence()),
    }
    row = prepared.first_row(_HEARTBEAT_SQL, values)
    return Beat(row[0], _decode(row[1]), row[2] is not None, row[3]) if row else None


def store(
    device: Device, report: Report, counter: int, cached: CachedAnswer, now: datetime
) -> None:
    """Note a full check-in, of this report as it came."""
    expires = now.timestamp() + random.uniform(*_ANSWER_SECONDS)
    Heartbeat.objects.filter(pk=device.pk).update(
        **_summary(report),
        time=now,
        counter=counter or device.heartbeat.counter,
        answer=msgspec.json.encode(cached).decode(),
        answer_expires=int(min(expires, (device.reassess_at or now).timestamp())),
    )


def amend(device: int, cached: CachedAnswer) -> None:
    """Replace the answer alone. If it has been cleared meanwhile, it stays so."""
    Heartbeat.objects.filter(pk=device).update(answer=msgspec.json.encode(cached).decode())


def _summary(report: Report) -> dict[str, Any]:
    """The heartbeat's three columns for a report. One that announces an uninstall holds nothing."""
    rest = msgspec.json.encode(replace(report, index="", releases=[]))
    is_digest = len(report.index) <= 64 and report.index.isalnum()
    return {
        "fingerprint": hashlib.blake2b(rest, digest_size=16).hexdigest(),
        "index": report.index if is_digest and not report.uninstalled else "",
        "releases": msgspec.json.encode([] if report.uninstalled else report.releases).decode(),
    }
