"""Sending each destination what it has not had.

A record arrives at least once, or is counted as rejected.
"""

import time
from typing import NamedTuple

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from policyhub.exports import destination_state, own_records, receivers
from policyhub.exports.models import Destination
from policyhub.exports.posting import AllRejected, Undelivered
from policyhub.exports.streams import STREAMS
from policyhub.reports.ocsf import Record

BATCH = 500
FIRST_RETRY, LONGEST_WAIT = 5, 900
# A long backlog yields after this, so that the other streams and destinations get their turn.
_SECONDS_A_STREAM = 10


class _Batch(NamedTuple):
    """What came of a batch that is not to be sent again."""

    sent: int
    rejected: int
    rejection: str


def forward_all() -> None:
    due = Destination.objects.filter(enabled=True).exclude(retry_at__gt=timezone.now())
    for destination in due:
        _forward_streams(destination)


def _forward_streams(destination: Destination) -> None:
    """Send each of the destination's streams, and record the result if anything was sent."""
    failures, delivered = [], False
    for name in destination.streams:
        try:
            delivered |= _forward(destination, name)
        except Undelivered as failure:
            failures.append(failure)
            if not failure.blames_records:
                break
    if failures:
        wait = max(FIRST_RETRY * 2 ** min(destination.failures, 10), failures[0].retry_after)
        destination_state.record_failure(destination, failures[0], wait=min(wait, LONGEST_WAIT))
    elif delivered:
        destination_state.record_success(destination)


def _forward(destination: Destination, name: str) -> bool:
    """Send one stream's new records in batches, and return whether the receiver kept any.

    A batch that is refused for its content is halved, until the record at fault stands alone.
    """
    size, deadline = BATCH, time.monotonic() + _SECONDS_A_STREAM
    sent = rejected = 0
    while (cursor := _cursor(destination, name)) is not None:
        if not (rows := STREAMS[name].after(cursor, size)):
            break
        try:
            batch = _send(destination, [one for _, one in rows])
        except Undelivered as failure:
            if not failure.blames_records or len(rows) == 1:
                raise
            size = len(rows) // 2
            continue
        _advance(destination, name, (cursor, rows[-1][0]), batch)
        sent, rejected = sent + batch.sent, rejected + batch.rejected
        size = min(2 * size, BATCH)
        # Only after a step forward, or a slow receiver's halving would start over for ever.
        if time.monotonic() > deadline:
            break
    if sent and rejected == sent:
        raise AllRejected
    return sent > 0


def _send(destination: Destination, records: list[Record]) -> _Batch:
    """Send a batch. One record that is refused is left out, if a notice of that is taken instead.

    A wrong port or index is also answered with a 400, and must not cost any record.
    """
    send, url = receivers.kinds()[destination.kind].send, destination.url
    try:
        dropped = send(url, destination.secret, records)
    except Undelivered as failure:
        if not failure.blames_records or len(records) > 1:
            raise
        uid = records[0]["metadata"]["uid"]
        if send(url, destination.secret, [own_records.left_out(destination, uid, failure.status)]):
            raise
        return _Batch(1, 1, f"It refused the record {uid}, which was left out. {failure}")
    return _Batch(len(records), dropped, f"It took a batch, and dropped {dropped} of its records.")


def _cursor(destination: Destination, name: str) -> int | None:
    """Read a stream's cursor anew. None if an admin has paused, changed or removed it since."""
    now = destination_state.unchanged(destination).filter(enabled=True).first()
    return now.cursors.get(name) if now else None


@transaction.atomic
def _advance(destination: Destination, name: str, step: tuple[int, int], batch: _Batch) -> None:
    """Count a batch, and move the cursor past it unless a backfill has moved it meanwhile."""
    row, (start, end) = destination_state.unchanged(destination), step
    if now := row.select_for_update().first():
        row.update(
            cursors=now.cursors | ({name: end} if now.cursors.get(name) == start else {}),
            sent=F("sent") + batch.sent,
            rejected=F("rejected") + batch.rejected,
            last_sent=timezone.now() if batch.rejected < batch.sent else now.last_sent,
        )
        if batch.rejected:
            row.update(last_rejected=timezone.now(), rejection=batch.rejection)
