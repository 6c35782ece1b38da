"""Sending each destination what it has not had. A record arrives at least once."""

import time

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from policyhub.exports import outcomes, receivers
from policyhub.exports.models import Destination
from policyhub.exports.posting import AllRejected, Undelivered
from policyhub.exports.streams import STREAMS

BATCH = 500
FIRST_RETRY, LONGEST_WAIT = 5, 900
# A long backlog yields after this, so that the other streams and destinations get their turn.
_SECONDS_A_STREAM = 10


def forward_all() -> None:
    due = Destination.objects.filter(enabled=True).exclude(retry_at__gt=timezone.now())
    for destination in due:
        _forward_streams(destination)


def _forward_streams(destination: Destination) -> None:
    """A turn with nothing to send says nothing of the receiver, and leaves its state alone."""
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
        outcomes.note_failure(destination, failures[0], wait=min(wait, LONGEST_WAIT))
    elif delivered:
        outcomes.note_success(destination)


def _forward(destination: Destination, name: str) -> bool:
    """Returns whether the receiver kept anything."""
    receiver, delivered = receivers.kinds()[destination.kind], False
    size, deadline = BATCH, time.monotonic() + _SECONDS_A_STREAM
    while time.monotonic() < deadline:
        cursor = _cursor(destination, name)
        if cursor is None or not (rows := STREAMS[name].after(cursor, size)):
            break
        try:
            rejected = receiver.send(destination.url, destination.secret, [one for _, one in rows])
        except Undelivered as failure:
            if failure.status != 413 or len(rows) == 1:
                raise
            size = len(rows) // 2
            continue
        _advance(destination, name, (cursor, rows[-1][0]), len(rows), rejected)
        if rejected == len(rows):
            raise AllRejected
        delivered = True
    return delivered


def _cursor(destination: Destination, name: str) -> int | None:
    """Read for each batch. None if an admin has meanwhile paused, changed or removed it."""
    now = outcomes.unchanged(destination).filter(enabled=True).first()
    return now.cursors.get(name) if now else None


@transaction.atomic
def _advance(
    destination: Destination, name: str, step: tuple[int, int], sent: int, rejected: int
) -> None:
    """Count a batch, and move the cursor past it unless a backfill has moved it meanwhile."""
    row, (start, end) = outcomes.unchanged(destination), step
    if now := row.select_for_update().first():
        row.update(
            cursors=now.cursors | ({name: end} if now.cursors.get(name) == start else {}),
            sent=F("sent") + sent,
            rejected=F("rejected") + rejected,
            last_sent=timezone.now() if rejected < sent else now.last_sent,
        )
