"""Answering a check-in: by its heartbeat where that is enough, and in full otherwise."""

from datetime import datetime

from django.conf import settings
from django.utils import timezone

from agentclient.policy.messages import CheckIn, CheckInAnswer, Enrolled, Report
from policyhub.accounts import audit
from policyhub.deviceapi import cached_answers, credentials, overload, wire
from policyhub.deviceapi.cached_answers import Beat, CachedAnswer
from policyhub.devices import adoption, enrollment, ephemeral, last_report, reassessment, timeline
from policyhub.errors import Refused
from policyhub.fleet import duplicates
from policyhub.fleet.models import Device, Standing
from policyhub.inventory import matching
from policyhub.policies import delivery
from policyhub.tools import lists

MAX_TARGET_BYTES = 256 * 1024  # of all that one answer carries, packed
_recording_at_once = overload.RateLimiter(seconds=50)


def check_in(credential: str, body: bytes) -> CheckInAnswer:
    message = wire.decode(body, CheckIn)
    if not 0 <= message.counter < 2**63:
        raise Refused("The counter must be from 0 to 2^63 - 1.", code="invalid")
    now = timezone.now()
    beat = cached_answers.beat(credential, message.report, message.counter, now)
    signed_state = delivery.current(beat.stamp if beat else None)
    if beat:
        if answer := _from_cache(beat, message, signed_state, now):
            if beat.has_adopted and _recording_at_once.take(settings.ADOPTIONS_AT_ONCE):
                adoption.record_some(Device.objects.filter(pk=beat.device))
            return answer
        # The counter has just been accepted, and must not be taken for a repeat.
        message.counter = 0
    answer, moved = _in_full(credential, message, signed_state, now)
    if moved:
        # Outside the device's transaction, since a change of groups takes the signing lock.
        matching.link(moved)
    return answer


def enrolled_message(
    device: Device, credential: str, signed_state: delivery.SignedState
) -> Enrolled:
    return Enrolled(
        device=str(device.pk),
        credential=credential,
        pseudonym_key=device.pseudonym_key,
        root=signed_state.first_root,
        ephemeral=device.ephemeral,
    )


def _from_cache(
    beat: Beat, message: CheckIn, signed_state: delivery.SignedState, now: datetime
) -> CheckInAnswer | None:
    """The answer, unless a change of policy bears on the device's state or its groups."""
    name, cached = str(beat.device), beat.cached
    is_revised = cached.revision != signed_state.revision
    if is_revised and len(cached.groups) >= wire.MAX_GROUPS:
        return None  # A new index may name a group for which there had been no room.
    channels = signed_state.channels(name, cached.groups)
    metadata = signed_state.metadata(message.versions)
    has_news = "targets.json" in metadata or channels != cached.channels
    is_current = _is_current(signed_state, name, message.report, cached.groups)
    # A device that hears of its new releases only now is given the time to take them.
    if is_current != cached.is_current and (is_current or not has_news):
        return None
    if channels != cached.channels or (is_revised and cached.requests):
        # A new index can settle a request.
        cached.requests = cached.requests and signed_state.requests(name)
        cached.revision, cached.channels = signed_state.revision, channels
        cached_answers.amend(beat.device, cached)
    answer = _answer(cached, metadata, signed_state, now)
    if has_news:
        _add_targets(answer, name, message, signed_state)
    return answer


@audit.atomic()
def _in_full(
    credential: str, message: CheckIn, signed_state: delivery.SignedState, now: datetime
) -> tuple[CheckInAnswer, Device | None]:
    """Store the report, assess the device, and work out its answer anew.

    Also returns the device, if the inventory must match it again.
    """
    locked = Device.objects.select_related("heartbeat").select_for_update(no_key=True)
    device = credentials.device_for(credential, locked)
    adoption.record([device], signed_state)
    report = wire.storable_report(message.report, signed_state.groups)
    reissued, counter = None, message.counter
    repeated = 0 < counter <= device.heartbeat.counter
    if repeated or last_report.is_other_hardware(device, report.identity):
        device, secret = enrollment.split_clone(device, report.identity)
        reissued = enrolled_message(device, secret, signed_state)
        counter = 0  # The clone may count on from here or start again.

    identity = _inventory_fields(device)
    if device.standing == Standing.SUPERSEDED:
        duplicates.reactivate(device)
    elif device.retired_itself:
        ephemeral.wake(device)
    last_report.store(device, report)
    last_heard, device.heartbeat.time = device.heartbeat.time, now
    reassessment.reassess([device], signed_state, now, fields=last_report.FIELDS)
    timeline.record_check_ins({device: (last_heard, now)})
    moved = reissued or identity != _inventory_fields(device)

    name = str(device.pk)
    cached = CachedAnswer(
        revision=signed_state.revision,
        groups=device.groups,
        channels=signed_state.channels(name, device.groups),
        requests=signed_state.requests(name),
        wants_tools=signed_state.collects_tools and lists.is_wanted(device, report.tools_digest),
        is_current=_is_current(signed_state, name, report, device.groups),
    )
    cached_answers.store(device, message.report, counter, cached, now)
    answer = _answer(cached, signed_state.metadata(message.versions), signed_state, now)
    answer.reissued = reissued
    _add_targets(answer, name, message, signed_state)
    return answer, device if moved else None


def _is_current(
    signed_state: delivery.SignedState, name: str, report: Report, groups: list[str]
) -> bool:
    held = {release.name: release.digest for release in report.releases}
    return signed_state.is_current(name, report.identity.os, groups, held)


def _answer(
    cached: CachedAnswer,
    metadata: dict[str, str],
    signed_state: delivery.SignedState,
    now: datetime,
) -> CheckInAnswer:
    return CheckInAnswer(
        next_check_in=settings.CHECK_IN_SECONDS,
        server_time=int(now.timestamp()),
        metadata=metadata,
        groups=cached.groups,
        channels=cached.channels,
        requests=cached.requests,
        wants_tools=cached.wants_tools and signed_state.collects_tools,
    )


def _add_targets(
    answer: CheckInAnswer, name: str, message: CheckIn, signed_state: delivery.SignedState
) -> None:
    """Add what the device would download next, as far as there is room."""
    if not message.takes_targets:
        return
    report, room = message.report, MAX_TARGET_BYTES
    held = {report.index, *(release.digest for release in report.releases)}
    due = signed_state.releases(name, report.identity.os, answer.groups)
    for digest in (signed_state.index_digest, *(pointer["digest"] for pointer in due.values())):
        if digest not in held and len(packed := signed_state.packed(digest)) <= room:
            answer.targets[digest] = packed
            room -= len(packed)


def _inventory_fields(device: Device) -> tuple[str, ...]:
    return device.standing, device.name, device.serial_key, device.uuid_key
