"""Comparing errors and blocks on the devices that get a candidate with those on the rest."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q, Sum
from django.utils import timezone

from agentclient.policy.selection import selects
from policyhub.fleet.models import Device, Heartbeat
from policyhub.policies import delivery
from policyhub.policies.models import Release, Rollout
from policyhub.policies.stages import NOBODY
from policyhub.telemetry.models import Event, Kind

# Given long enough every device meets some error, so only the recent past counts.
WINDOW = timedelta(hours=24)


@dataclass
class Side:
    """The ids of the devices on the candidate, or on stable. A new set has no stable release."""

    release: Release | None
    devices: set[int] = field(default_factory=set)
    adopted: set[int] = field(default_factory=set)
    errors: set[int] = field(default_factory=set)
    blocks: dict[int, int] = field(default_factory=dict)

    @property
    def reached(self) -> int:
        """Count the devices that could have had trouble, with those that refused the release."""
        exposed = self.adopted if self.release else self.devices
        return len(exposed | self.errors | self.blocks.keys())

    @property
    def block_count(self) -> int:
        return sum(self.blocks.values())

    @property
    def blocks_per_device(self) -> float:
        return self.block_count / max(self.reached, 1)


@dataclass(frozen=True)
class Health:
    candidate: Side
    stable: Side
    since: datetime


def of(rollout: Rollout) -> Health:
    """Measure both sides. For a halted rollout, errors and blocks are those before the halt."""
    halted = rollout.halted if rollout.state == Rollout.State.HALTED else None
    until = halted or timezone.now()
    since = max(rollout.watched_since, until - WINDOW)
    health = Health(Side(rollout.release), Side(rollout.baseline), since)
    _add_devices(health, rollout)
    for side in (health.candidate, health.stable):
        _add_events(side, since, until)
    return health


def _add_devices(health: Health, rollout: Rollout) -> None:
    is_signed = delivery.current().status_of(rollout.release).signed
    name, stage = rollout.policy_set.name, rollout.stage if is_signed else NOBODY
    # Errors are recorded at once and adoptions in batches, which must not raise the errors' share.
    unrecorded = dict(Heartbeat.objects.exclude(adopted=None).values_list("pk", "releases"))
    # Ephemeral devices are on neither side: one broken job, run often enough, would be many.
    rows = Device.objects.active().lasting().values_list("pk", "os", "groups", "releases")
    for pk, os, groups, held in rows.iterator():
        side = health.candidate if stage.includes(name, str(pk), groups) else health.stable
        release = side.release or rollout.release
        if selects(release.devices, os, groups):  # type: ignore[arg-type]
            side.devices.add(pk)
            holds = release.digest in (unrecorded[pk] if pk in unrecorded else held.get(name, ""))
            if holds and side.release:
                side.adopted.add(pk)
    began_failing = Device.objects.filter(state="failing", state_since__gte=health.since)
    failing = set(began_failing.values_list("pk", flat=True))
    for side in (health.candidate, health.stable):
        side.errors = failing & side.devices


def _add_events(side: Side, since: datetime, until: datetime) -> None:
    # The gate's own errors name no release. Devices give whole seconds.
    wanted = Q(kind=Kind.GATE_ERROR)
    if side.release:
        # Other matches are left out: an action counts only against the release that blocked it.
        blocked = Q(kind=Kind.FINDING, verdict="deny", enforced=True)
        wanted |= Q(blocked | Q(kind=Kind.HOOK_FAILURE), release=side.release.digest)
    events = Event.objects.filter(
        wanted, time__gte=since.replace(microsecond=0), received__range=(since, until)
    )
    for device, kind, count in events.values_list("device", "kind").annotate(n=Sum("count")):
        if device not in side.devices:
            continue
        if kind == Kind.FINDING:
            side.blocks[device] = count
        else:
            side.errors.add(device)
