"""Deleting what has passed its time."""

from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from policyhub.telemetry.models import Event, Kind, Tally

_CHUNK = 10_000


def cutoff(days: int) -> datetime:
    """Return the start of the oldest day that is kept.

    Whole days go at once, so that a day's totals and its rows always agree.
    """
    return datetime.combine(timezone.now().date() - timedelta(days=days - 1), time(), UTC)


def purge_events() -> int:
    oldest = cutoff(settings.RETENTION_DAYS)
    Tally.objects.filter(day__lt=oldest.date()).delete()
    return sum(erase(Event.objects.filter(kind=kind, time__lt=oldest)) for kind in Kind)


def erase(rows: QuerySet[Any]) -> int:
    """Delete in short transactions."""

    def delete() -> int:
        total = 0
        while deleted := rows.model.objects.filter(pk__in=rows.values("pk")[:_CHUNK]).delete()[0]:
            total += deleted
        return total

    return securely(delete)


def blank(rows: QuerySet[Any], field: str) -> None:
    securely(lambda: rows.update(**{field: ""}))


def securely(change: Callable[[], int]) -> int:
    """Leave no copy in SQLite's free pages or log. `change` says how many rows it touched."""
    _pragma("secure_delete = ON")
    if (changed := change()) and not connection.in_atomic_block:
        _pragma("wal_checkpoint(TRUNCATE)")
    return changed


def _pragma(text: str) -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA {text}")
