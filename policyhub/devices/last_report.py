"""Storing the last report that a device sent."""

import msgspec
from msgspec.structs import replace

from agentclient.install.foreign_hooks import MAX_REPORTED
from agentclient.policy.messages import Identity, Report
from policyhub.devices import enrollment
from policyhub.devices.assessment import from_unix_time
from policyhub.fleet import identity
from policyhub.fleet.models import Device, ForeignHook
from policyhub.groups import membership

# What `store` sets on a device.
FIELDS = (
    *("name", "os", "os_version", "serial", "hardware_uuid", "serial_key", "uuid_key"),
    *("report_json", "client_version", "features", "scope", "releases"),
    *("uncovered_wsl", "hooks_cut", "paused_until"),
)


def is_other_hardware(device: Device, machine: Identity) -> bool:
    """Whether this comes from another machine than the one that enrolled."""
    pairs = [
        (device.serial_key, identity.serial_key(machine.serial)),
        (device.uuid_key, identity.uuid_key(machine.hardware_uuid)),
    ]
    return any(known and said and known != said for known, said in pairs)


def store(device: Device, report: Report) -> None:
    """Update the device's fields and related rows from a report. The caller locks and saves it."""
    previous, report = device.report, replace(_after_uninstall(report), index="")
    if (
        previous is None
        or report.groups != previous.groups
        or membership.not_listed_in(device, report.groups)
    ):
        membership.set_configured(device, report.groups)
    if report == previous:
        return
    if report.foreign_hooks != (previous.foreign_hooks if previous else []):
        device.foreign_hooks.all().delete()
        ForeignHook.objects.bulk_create(foreign_hooks(device, report))
    copy_fields(device, report)


def _after_uninstall(report: Report) -> Report:
    """Empty the releases and hooks of a report that announces an uninstall.

    A client's last report describes it just before it removed its policy and its hooks.
    """
    if not report.uninstalled:
        return report
    agents = [replace(agent, layers=[], self_test="skipped") for agent in report.agents]
    return replace(report, releases=[], agents=agents, paused_until=0)


def copy_fields(device: Device, report: Report) -> None:
    enrollment.identify(device, report.identity)
    set_report(device, report)
    device.client_version, device.features = report.client_version, report.features
    device.scope = report.scope
    device.uncovered_wsl = bool(report.uncovered_wsl)
    device.hooks_cut = hooks_cut(report)
    device.paused_until = from_unix_time(report.paused_until)


def set_report(device: Device, report: Report) -> None:
    device.report, device.report_json = report, msgspec.json.encode(report).decode()
    device.releases = {held.name: held.digest for held in report.releases}


def whole(device: Device) -> Report | None:
    """The last report, with the index that the device's heartbeat keeps."""
    return device.report and replace(device.report, index=device.heartbeat.index)


def hooks_cut(report: Report) -> bool:
    """Whether it may have more foreign hooks than it lists. Older clients cut without a word."""
    return report.foreign_hooks_omitted > 0 or len(report.foreign_hooks) >= MAX_REPORTED


def foreign_hooks(device: Device, report: Report) -> list[ForeignHook]:
    distinct = {msgspec.structs.astuple(hook): hook for hook in report.foreign_hooks}
    return [
        ForeignHook(device=device, **msgspec.structs.asdict(hook)) for hook in distinct.values()
    ]
