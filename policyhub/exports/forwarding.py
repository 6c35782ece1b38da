"""Sending each destination what it has not had. A record arrives at least once."""

import time
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from policyhub.exports import receivers
from policyhub.exports.models import Destination
from policyhub.exports.posting import Undelivered
from policyhub.exports.streams import STREAMS

BATCH = 500
FIRST_RETRY, LONGEST_WAIT = 5, 900
# A long backlog yields after this, so that the other streams and destinations get their turn.
_SECONDS_A_STREAM = 10


def forward_all() -> None:
    for destination in Destination.objects.filter(enabled=True).exclude(
        retry_at__gt=timezone.now()
    ):
        failures = []
        for name in destination.streams:
            try:
                _forward(destination, name)
            except Undelivered as failure:
                failures.append(failure)
                if failure.status not in (400, 413):  # Only those can be about one stream's rows.
                    break
        _note_outcome(destination, failures[0] if failures else None)


def _forward(destination: Destination, name: str) -> None:
    receiver, cursor = receivers.kinds()[destination.kind], destination.cursors[name]
    size, deadline = BATCH, time.monotonic() + _SECONDS_A_STREAM
    while time.monotonic() < deadline and (rows := STREAMS[name].after(cursor, size)):
        try:
            rejected = receiver.send(destination.url, destination.secret, [one for _, one in rows])
        except Undelivered as failure:
            if failure.status != 413 or len(rows) == 1:
                raise
            size = len(rows) // 2
            continue
        cursor = rows[-1][0]
        if not _advance(destination, name, cursor, len(rows), rejected):
            return


@transaction.atomic
def _advance(destination: Destination, name: str, cursor: int, sent: int, rejected: int) -> bool:
    """Returns whether to go on: an admin may have changed the destination meanwhile."""
    row = Destination.objects.filter(pk=destination.pk, url=destination.url)
    now = row.select_for_update().first()
    if now is None or name not in now.cursors:
        return False
    row.update(
        cursors=now.cursors | {name: cursor},
        sent=F("sent") + sent,
        rejected=F("rejected") + rejected,
        last_sent=timezone.now(),
    )
    return now.enabled


def _note_outcome(destination: Destination, failure: Undelivered | None) -> None:
    row, now = Destination.objects.filter(pk=destination.pk), timezone.now()
    if failure:
        wait = max(FIRST_RETRY * 2 ** min(destination.failures, 10), failure.retry_after)
        row.update(
            failures=F("failures") + 1,
            failing_since=destination.failing_since or now,
            retry_at=now + timedelta(seconds=min(wait, LONGEST_WAIT)),
            error=str(failure),
        )
    elif destination.failures:
        row.update(failures=0, failing_since=None, retry_at=None, error="")
