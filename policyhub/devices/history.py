"""Which policy was on a device when, and who approved it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

from policyhub.devices import held_releases, timeline
from policyhub.devices.held_releases import Held
from policyhub.fleet.models import SHUT_OUT, Device
from policyhub.fleet.states import CAUSES


@dataclass(frozen=True)
class Entry:
    """A stretch of time. Where the device was silent, its state is `unknown`."""

    start: datetime
    end: datetime
    state: str
    reason: str
    releases: list[Held]
    reported: bool = False  # whether the device said so, and `releases` is what it held


def of(device: Device, day: date | None = None) -> list[Entry]:
    """The device's whole life, or one day in UTC, newest first."""
    start, end = device.enrolled, timezone.now()
    if day is not None:
        midnight = datetime.combine(day, time(), UTC)
        if midnight > end:
            return []
        start, end = midnight, min(midnight + timedelta(days=1), end)
    stretches = timeline.between(device, start, end)[::-1]
    held = held_releases.describe(one.period.releases if one.period else {} for one in stretches)
    return [_entry(device, one, named) for one, named in zip(stretches, held, strict=True)]


def _entry(device: Device, stretch: timeline.Stretch, held: list[Held]) -> Entry:
    span, period = (stretch.start, stretch.end), stretch.period
    if period is None:
        return Entry(*span, "unknown", _why_unknown(device, stretch), [])
    if period.cause in SHUT_OUT:
        why = f"{period.cause.capitalize()}, so the server took no reports and gave no policy"
        return Entry(*span, period.state, why, [])
    return Entry(*span, period.state, CAUSES[period.cause].title, held, reported=True)


def _why_unknown(device: Device, stretch: timeline.Stretch) -> str:
    if stretch.start < device.enrolled:
        return f"The device enrolled on {device.enrolled.day} {device.enrolled:%b %Y, %H:%M} UTC"
    return "The server has no word from the device for this time"
