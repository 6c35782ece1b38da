"""This device's record on the server: getting one, and checking in under it."""

import hashlib
from contextlib import suppress

import msgspec

from agentclient import __version__, state_files
from agentclient.machine import Machine
from agentclient.policy.messages import CheckIn, CheckInAnswer, Enrolled, Enrollment, Report
from agentclient.sync import trust
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure, Rejected
from agentclient.sync.transport import Server

REMOVED_CODES = ("revoked", "retired")


class DeviceRecord(msgspec.Struct, kw_only=True):
    format: int = 1
    enrolled: Enrolled
    token_digest: str
    counter: int = 0


# A new record that the disk would not take, by the file and the credential that are there instead.
# Without it the service would get yet another record in each round.
_unsaved: dict[tuple[str, str], DeviceRecord] = {}


def load(machine: Machine) -> DeviceRecord | None:
    stored = state_files.load(_path(machine), DeviceRecord)
    return _unsaved.get(_unsaved_key(machine, stored), stored)


def connect(
    machine: Machine, server: Server, config: Config, report: Report, *, enrolling: bool
) -> tuple[DeviceRecord, CheckInAnswer]:
    """Check in, enrolling first if the server does not know this device.

    `enrolling` is whether someone ran `enroll`. With another token, that gives an ephemeral device
    a new record, since the token decides its groups and whether coverage counts it.
    """
    record = load(machine)
    if record is not None:
        try:
            answer = check_in(machine, server, config, record, report)
        except Rejected as error:
            # A restored backup may predate this device. Revocation, though, ends only when
            # someone runs `enroll` with a token other than the one that is lying on the laptop.
            readmitted = enrolling and error.code in REMOVED_CODES and not has_token(record, config)
            if error.code != "unknown-credential" and not readmitted:
                raise
        else:
            if not has_token(record, config) and not record.enrolled.ephemeral:
                record.token_digest = _digest(config)
                with suppress(OSError):  # The next round tries again.
                    state_files.save(_path(machine), record)
            if has_token(record, config) or not enrolling:
                return record, answer
    device = _enroll(server, config, report)
    if record is not None and not is_of_server(device, config):
        raise trust.wrong_root()
    _save_new(machine, device)
    return device, check_in(machine, server, config, device, report)


def has_token(record: DeviceRecord, config: Config) -> bool:
    return record.token_digest == _digest(config)


def is_of_server(record: DeviceRecord, config: Config) -> bool:
    """Whether the record comes from the server whose root of trust these settings pin."""
    return trust.matches_pin(record.enrolled.root, config.root_sha256)


def check_in(
    machine: Machine, server: Server, config: Config, device: DeviceRecord, report: Report
) -> CheckInAnswer:
    server.credential = device.enrolled.credential
    versions = trust.load(machine, config.root_sha256).versions
    counter = _next_counter(machine, device)
    message = CheckIn(versions=versions, report=report, counter=counter, takes_targets=True)
    answer = server.post("check-in", message, CheckInAnswer)
    if answer.reissued is not None:
        device.enrolled, device.counter = answer.reissued, 0
        server.credential = device.enrolled.credential
        _save_new(machine, device)
    return answer


def _save_new(machine: Machine, device: DeviceRecord) -> None:
    try:
        state_files.save(_path(machine), device)
    except OSError:
        _unsaved[_unsaved_key(machine, state_files.load(_path(machine), DeviceRecord))] = device
        raise


def _unsaved_key(machine: Machine, stored: DeviceRecord | None) -> tuple[str, str]:
    return _path(machine), stored.enrolled.credential if stored else ""


def _enroll(server: Server, config: Config, report: Report) -> DeviceRecord:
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
    return DeviceRecord(enrolled=enrolled, token_digest=_digest(config))


def _next_counter(machine: Machine, device: DeviceRecord) -> int:
    """Save and return the next check-in counter, or 0 if it cannot be saved.

    A number that was not saved could be sent twice, and this device taken for a clone.
    """
    device.counter += 1
    try:
        state_files.save(_path(machine), device)
    except OSError:
        return 0
    return device.counter


def _digest(config: Config) -> str:
    return hashlib.sha256(config.token.encode()).hexdigest()


def _path(machine: Machine) -> str:
    return machine.state("private", "device.json")
