"""How many devices are offered a change, and how many say that they hold it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast

from django.db.models import Count, OuterRef, Q, Subquery
from django.utils import timezone

from agentclient.policy.release import OS
from policyhub.fleet.models import Device
from policyhub.policies import index
from policyhub.policies.delivery import narrowed, offers
from policyhub.policies.delivery.statuses import AWAITS_SIGNATURE, LIFTS_NOTHING, ReleaseStatus
from policyhub.policies.models import Exemption, Release, SignedIndex
from policyhub.policies.stages import EVERYONE

_INDEX_SIGNED = Subquery(
    SignedIndex.objects.filter(pk=OuterRef("heartbeat__index")).values("signed")
)


@dataclass(frozen=True)
class Counts:
    """How many devices are offered something, and how many hold it.

    A revoked device is offered nothing, and holds what it last reported.
    """

    offered: int
    held: int


@dataclass(frozen=True)
class ReleaseCounts(Counts):
    status: ReleaseStatus
    ephemeral: int = 0  # those that hold it, which `offered` and `held` leave out


@dataclass(frozen=True)
class ExemptionStatus(Counts):
    """A client that is too old for a narrowed exemption is offered it, and never holds it."""

    exemption: Exemption
    too_old: int = 0
    kind_conflicts: dict[int, str] = field(default_factory=dict)  # see `SignedState`

    @property
    def lifts_nothing(self) -> str:
        """In which releases its rule is of another kind than its matcher, as a sentence."""
        conflicts = self.kind_conflicts.items() if self.exemption.in_force else ()
        return " ".join(f"It lifts nothing in release {n}: {why}." for n, why in conflicts if why)

    @property
    def label(self) -> str:
        state = self.exemption.state
        if state == "active" and self.lifts_nothing and all(self.kind_conflicts.values()):
            return LIFTS_NOTHING
        if not self.exemption.awaits_signature:
            return state
        return AWAITS_SIGNATURE if state == "active" else "in force until signed"


def of_releases(name: str) -> list[ReleaseCounts]:
    """Count the devices for each release that is approved, offered or held, newest first."""
    signed_state, offered, held = offers.current(), Counter[str](), Counter[str]()
    # Devices that are alike are counted together, unless a percentage tells them apart.
    by_id = signed_state.stages.get(name, EVERYONE).percent not in (0, 100)
    rows = Device.objects.counted().order_by()
    columns = rows.values_list("pk" if by_id else "os", "standing", "os", "groups", "releases")
    for pk, standing, os, groups, releases, count in columns.annotate(n=Count("pk")).iterator():
        held[releases.get(name)] += count
        due = standing == "active" and signed_state.release(name, str(pk), cast(OS, os), groups)
        offered[due["digest"] if due else ""] += count
    apart = Counter[str]()
    ephemeral = Device.objects.ephemeral().in_use().values_list("releases")
    for releases, count in ephemeral.annotate(n=Count("pk")):
        apart[releases.get(name)] += count
    status = signed_state.status(name)
    digests = {*held, *apart, *(one.digest for one in status.releases)}
    known = Release.objects.filter(policy_set__name=name, digest__in=digests)
    return [
        ReleaseCounts(offered[digest], held[digest], status.of(number, digest), apart[digest])
        for number, digest in known.values_list("number", "digest")
    ]


def of_exemptions(exemptions: Iterable[Exemption]) -> list[ExemptionStatus]:
    """Count the devices for each exemption, in order and in a fixed number of queries.

    An ephemeral device counts only for an exemption that names it.
    """
    exemptions = list(exemptions)
    devices = Device.objects.in_use().order_by().annotate(signed=_INDEX_SIGNED)
    named = devices.filter(pk__in=[one.device_id for one in exemptions if one.device_id])
    columns = "standing", "signed", "features", "cause"
    singles = {pk: row for pk, *row in named.values_list("pk", *columns)}
    wider = devices.lasting() if any(not one.device_id for one in exemptions) else devices.none()
    alike = list(wider.values_list("groups", *columns).annotate(n=Count("pk")))
    found, signed_state = [], offers.current()
    for one in exemptions:
        reached: list[list[Any]]  # the columns, and how many devices have them
        if one.device_id:
            reached = [[*singles[one.device_id], 1]] if one.device_id in singles else []
        else:
            reached = [row for groups, *row in alike if one.repo or one.group in groups]
        offered = held = too_old = 0
        for standing, signed, features, cause, n in reached:
            is_offered = standing == "active" and one.in_force
            ignores = narrowed.lacks(features, cause, one.requires)
            offered += n * is_offered
            held += n * (_holds(one, signed) and not ignores)
            too_old += n * (is_offered and ignores)
        found.append(ExemptionStatus(offered, held, one, too_old, signed_state.kind_conflicts(one)))
    return found


def exemptions_of(device: Device) -> list[ExemptionStatus]:
    """Return the exemptions that a device is offered, holds or is about to get."""
    held_index = SignedIndex.objects.filter(pk=device.heartbeat.index)
    signed = held_index.values_list("signed", flat=True).first()
    own = Exemption.objects.filter(Q(device=device) | Q(group__in=device.groups))
    statuses, signed_state = [], offers.current()
    for one in own.filter(expires__gt=timezone.now()):
        ignores = narrowed.is_too_old(device, one.requires)
        offered, held = one.in_force and not device.is_shut_out, _holds(one, signed) and not ignores
        conflicts = signed_state.kind_conflicts(one, device)
        statuses.append(ExemptionStatus(offered, held, one, ignores, conflicts))
    return [one for one in statuses if one.offered or one.held or not one.exemption.revoked]


def of_settings() -> Counts:
    """Count the devices that are offered, and that hold, the signed index's settings."""
    same = SignedIndex.objects.filter(settings=offers.current().index["settings"])
    devices = Device.objects.counted()
    holding = devices.filter(heartbeat__index__in=same.values("pk"))
    return Counts(devices.active().count(), holding.count())


def unsigned_settings() -> list[str]:
    """Return the names of the settings whose approved value is not the signed one."""
    signed = offers.current().index["settings"].items()
    return [name for name, value in index.settings().items() if (name, value) not in signed]


def _holds(exemption: Exemption, index_signed: datetime | None) -> bool:
    """Whether an index that was signed at this time names it. Its expiry holds offline."""
    if index_signed is None or exemption.signed is None or exemption.expires <= timezone.now():
        return False
    dropped = exemption.dropped
    return exemption.signed <= index_signed and (dropped is None or index_signed < dropped)
