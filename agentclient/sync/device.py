"""This device's record on the server: getting one, and checking in under it."""

import hashlib
from contextlib import suppress

import msgspec

from agentclient import __version__, saved
from agentclient.machine import Machine
from agentclient.policy.messages import CheckIn, CheckInAnswer, Enrolled, Enrollment, Report
from agentclient.sync import trust
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure, Rejected
from agentclient.sync.transport import Server

TURNED_AWAY = ("revoked", "retired")


class Device(msgspec.Struct, kw_only=True):
    format: int = 1
    enrolled: Enrolled
    token_digest: str
    counter: int = 0


# A new record that the disk would not take, by the file and the credential that are there instead.
# Without it the service would get yet another record in each round.
_unsaved: dict[tuple[str, str], Device] = {}


def load(machine: Machine) -> Device | None:
    stored = saved.load(_path(machine), Device)
    return _unsaved.get(_place(machine, stored), stored)


def connect(
    machine: Machine, server: Server, config: Config, report: Report, *, asked: bool
) -> tuple[Device, CheckInAnswer]:
    """Check in, enrolling first if the server does not know this device.

    `asked` is whether someone ran `enroll`.
    """
    known = load(machine)
    if known is not None:
        try:
            answer = check_in(machine, server, config, known, report)
        except Rejected as error:
            # A restored backup may predate this device. Revocation, though, ends only when
            # someone runs `enroll` with a token other than the one that is lying on the laptop.
            readmitted = (
                asked and error.code in TURNED_AWAY and known.token_digest != _digest(config)
            )
            if error.code != "unknown-credential" and not readmitted:
                raise
        else:
            if known.token_digest != _digest(config):
                known.token_digest = _digest(config)
                with suppress(OSError):  # The next round tries again.
                    saved.save(_path(machine), known)
            return known, answer
    device = _enroll(server, config, report)
    if known is not None and not trust.matches(device.enrolled.root, config.root_sha256):
        raise trust.wrong_root()
    _adopt(machine, device)
    return device, check_in(machine, server, config, device, report)


def check_in(
    machine: Machine, server: Server, config: Config, device: Device, report: Report
) -> CheckInAnswer:
    server.credential = device.enrolled.credential
    versions = trust.load(machine, config.root_sha256).versions
    message = CheckIn(versions=versions, report=report, counter=_advance(machine, device))
    answer = server.post("check-in", message, CheckInAnswer)
    if answer.reissued is not None:
        device.enrolled, device.counter = answer.reissued, 0
        server.credential = device.enrolled.credential
        _adopt(machine, device)
    return answer


def _adopt(machine: Machine, device: Device) -> None:
    try:
        saved.save(_path(machine), device)
    except OSError:
        _unsaved[_place(machine, saved.load(_path(machine), Device))] = device
        raise


def _place(machine: Machine, stored: Device | None) -> tuple[str, str]:
    return _path(machine), stored.enrolled.credential if stored else ""


def _enroll(server: Server, config: Config, report: Report) -> Device:
    server.credential = ""
    message = Enrollment(
        token=config.token,
        identity=report.identity,
        client_version=__version__,
        groups=config.groups,
        scope=report.scope,
    )
    try:
        enrolled = server.post("enroll", message, Enrolled)
    except Rejected as error:
        detail = f"The server rejected the enrollment token: {error}"
        raise Failure("token-rejected", detail) from error
    return Device(enrolled=enrolled, token_digest=_digest(config))


def _advance(machine: Machine, device: Device) -> int:
    """A number that was not saved could be sent twice, and this device taken for a clone."""
    device.counter += 1
    try:
        saved.save(_path(machine), device)
    except OSError:
        return 0
    return device.counter


def _digest(config: Config) -> str:
    return hashlib.sha256(config.token.encode()).hexdigest()


def _path(machine: Machine) -> str:
    return machine.state("private", "device.json")
