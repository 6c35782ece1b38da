"""Reading events in order, with an id as the cursor.

PostgreSQL hands out ids before commit, so a lower one can appear after a higher. Writers therefore
share a lock, which a reader takes alone for an instant: every id that it then sees is final.
"""

from operator import itemgetter

from django.db import connection, transaction
from django.db.models import Max, QuerySet

from agentclient.policy.messages import Match
from policyhub.telemetry import bulk
from policyhub.telemetry.models import Event, OtherMatch

_LOCK = 0x70_68_65_76_65_6E_74
_match_values = itemgetter(*Match.__struct_fields__)


def append(events: list[Event]) -> None:
    """Store events: the only way to. Call it inside a transaction, after taking any row locks."""
    if events:
        _lock("pg_advisory_xact_lock_shared")
        Event.objects.bulk_create(events)
        others = (
            (event.pk, *_match_values(match))
            for event in events
            for match in event.other_matches or ()
        )
        bulk.insert(OtherMatch, ["event_id", *Match.__struct_fields__], others)


def last_final_id() -> int:
    """The id up to which no more events can appear. Call it outside any long transaction."""
    with transaction.atomic():
        _lock("pg_advisory_xact_lock")
        return Event.objects.aggregate(last=Max("id"))["last"] or 0


def after(cursor: int) -> QuerySet[Event]:
    """The events past `cursor`, oldest first, with none left out."""
    return Event.objects.filter(id__gt=cursor, id__lte=last_final_id()).order_by("id")


def _lock(function: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [_LOCK])
