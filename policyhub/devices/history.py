"""Which policy was on a device when, and who approved it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

from policyhub.devices import held_releases, timeline
from policyhub.devices.held_releases import DeviceRelease
from policyhub.fleet.models import SHUT_OUT, Device
from policyhub.fleet.states import CAUSES


@dataclass(frozen=True)
class TimelineEntry:
    """A stretch of time. Where the device was silent, its state is `unknown`."""

    start: datetime
    end: datetime
    state: str
    reason: str
    releases: list[DeviceRelease]
    reported: bool = False  # whether the device said so, and `releases` is what it held


def of(device: Device, day: date | None = None) -> list[TimelineEntry]:
    """Return the entries of the device's whole life, or of one day in UTC, newest first."""
    start, end = device.enrolled, timezone.now()
    if day is not None:
        midnight = datetime.combine(day, time(), UTC)
        if midnight > end:
            return []
        start, end = midnight, min(midnight + timedelta(days=1), end)
    intervals = timeline.between(device, start, end)[::-1]
    held = held_releases.describe(one.period.releases if one.period else {} for one in intervals)
    return [_entry(device, one, named) for one, named in zip(intervals, held, strict=True)]


def _entry(device: Device, interval: timeline.Interval, held: list[DeviceRelease]) -> TimelineEntry:
    span, period = (interval.start, interval.end), interval.period
    if period is None:
        return TimelineEntry(*span, "unknown", _why_unknown(device, interval), [])
    if period.cause in SHUT_OUT:
        why = f"{period.cause.capitalize()}, so the server took no reports and gave no policy"
        return TimelineEntry(*span, period.state, why, [])
    return TimelineEntry(*span, period.state, CAUSES[period.cause].title, held, reported=True)


def _why_unknown(device: Device, interval: timeline.Interval) -> str:
    if interval.start < device.enrolled:
        return f"The device enrolled on {device.enrolled.day} {device.enrolled:%b %Y, %H:%M} UTC"
    if device.heartbeat.adopted and interval.start >= device.heartbeat.adopted:
        return "The device has reported other releases, which the server has yet to record"
    return "The server has no word from the device for this time"
