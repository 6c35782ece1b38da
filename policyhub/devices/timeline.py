"""Recording which state and releases a device reported over time, and reading that back.

Nothing is claimed for a time in which it was silent. For a time in which it was revoked or retired,
the cause is that standing, and there are no releases, since it could not report any.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Case, DateTimeField, F, QuerySet, Value, When
from django.db.models.functions import Coalesce

from policyhub.fleet.models import SHUT_OUT, Device, Period
from policyhub.fleet.states import CAUSES
from policyhub.telemetry import bulk

# A night's sleep between two reports of the same policy leaves no doubt worth a row.
BRIDGED_SILENCE = timedelta(hours=24)


@dataclass(frozen=True)
class Interval:
    start: datetime
    end: datetime
    period: Period | None  # None where it is unknown


def record_check_ins(heard: Mapping[Device, tuple[datetime, datetime]]) -> None:
    """Continue each device's open period, or close it and start another.

    Each has the time at which it was heard before, and that of this check-in.
    """
    current = {it.device_id: it for it in Period.objects.filter(device__in=list(heard), end=None)}
    ended, begun = [], []
    for device, (last_heard, now) in heard.items():
        said = {"releases": device.releases, "state": device.state, "cause": device.cause}
        silence = now - last_heard
        if period := current.get(device.pk):
            same = all(getattr(period, field) == value for field, value in said.items())
            if same and silence < BRIDGED_SILENCE:
                continue
            period.end = now if silence <= usual_silence() else max(last_heard, period.start)
            ended.append(period)
        begun.append(Period(device_id=device.pk, start=now, **said))
    bulk.update(Period, ended, ["end"])
    Period.objects.bulk_create(begun)


def record_standing(device: Device, now: datetime) -> None:
    """Record that an operator has revoked, retired or reinstated the device."""
    if current := device.periods.filter(end=None).first():
        heard = device.heartbeat.time
        is_known = current.cause in SHUT_OUT or now - heard <= usual_silence()
        current.end = now if is_known else max(heard, current.start)
        current.save(update_fields=["end"])
    if device.is_shut_out:
        state = CAUSES["revoked"].state if device.is_in_use else device.standing
        Period.objects.create(device=device, start=now, state=state, cause=device.standing)


def with_last_known(periods: QuerySet[Period], now: datetime) -> QuerySet[Period]:
    """Give each period `last`, the latest moment at which it is known to have held."""
    last = Case(
        When(end__isnull=False, then=F("end")),
        When(cause__in=SHUT_OUT, then=Value(now)),
        default=Coalesce("device__heartbeat__adopted", "device__heartbeat__time"),
        output_field=DateTimeField(),
    )
    return periods.annotate(last=last)


def between(device: Device, start: datetime, end: datetime) -> list[Interval]:
    """Return intervals that cover the whole span with no hole, oldest first."""
    heard = device.heartbeat.time
    is_present = device.is_shut_out or end - heard <= usual_silence()
    open_until = device.heartbeat.adopted or (end if is_present else heard)
    intervals = []
    reached = start
    for period in device.periods.filter(start__lt=end).exclude(end__lt=start).order_by("start"):
        first, last = max(period.start, start), min(period.end or open_until, end)
        if last < first:
            continue
        if first > reached:
            intervals.append(Interval(reached, first, None))
        intervals.append(Interval(first, last, period))
        reached = last
    if reached < end:
        intervals.append(Interval(reached, end, None))
    return intervals


def usual_silence() -> timedelta:
    """The silence that is usual between the check-ins of a running device."""
    return timedelta(seconds=max(3 * settings.CHECK_IN_SECONDS, 180))
