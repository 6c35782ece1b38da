"""Which enrolled device is which line of the inventory. Pure, and linear in both."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_DEFAULT_HOST = re.compile(
    r"localhost|unknown|none|n/a|-|ubuntu|debian|fedora|linux|computer|laptop|desktop|pc"
    r"|i?mac|mac[ -]?(book[ -]?)?(pro|air|mini|studio)?"
)


class MatchKeys(NamedTuple):
    id: int
    serial: str
    uuid: str
    host: str


class AssetLink(NamedTuple):
    device: int | None
    match: str
    duplicate: bool


def host_key(name: str) -> str:
    """The form in which host names are compared: no case or domain, and empty for a default."""
    name = name.strip().casefold()
    short = name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0]
    # macOS makes "Sams-MacBook" of the computer name "Sam's MacBook".
    short = re.sub(r"\s+", "-", re.sub(r"['\u2019]", "", short))
    return "" if _DEFAULT_HOST.fullmatch(short) else short[:255]


def join(assets: Sequence[MatchKeys], devices: Iterable[MatchKeys]) -> dict[int, AssetLink]:
    """Each asset's link, by its id. Of devices that share a key, the last is taken."""
    devices = list(devices)
    machines = _machines(assets)
    by_serial = {device.serial: device.id for device in devices if device.serial}
    by_uuid = {device.uuid: device.id for device in devices if device.uuid}
    found: dict[int, tuple[int, str]] = {}
    for asset in assets:
        if asset.serial in by_serial:
            found[machines[asset.id]] = by_serial[asset.serial], "serial"
        elif asset.uuid in by_uuid:
            found.setdefault(machines[asset.id], (by_uuid[asset.uuid], "uuid"))
    taken = {device for device, _ in found.values()}
    free = _unique_hosts((device.host, device.id) for device in devices)
    listed = _unique_hosts((asset.host, machines[asset.id]) for asset in assets)
    numbered_machines = {machines[asset.id] for asset in assets if asset.serial}
    numbered_devices = {device.id for device in devices if device.serial}
    for host in sorted(free.keys() & listed.keys()):
        machine, device = listed[host], free[host]
        # Two real serial numbers that differ are two machines, whatever they are called.
        differ = machine in numbered_machines and device in numbered_devices
        if device not in taken and not differ and machine not in found:
            found[machine] = device, "hostname"
    links = {}
    for asset_id, machine in machines.items():
        device_id, match = found.get(machine, (None, ""))
        links[asset_id] = AssetLink(device_id, match, duplicate=machine != asset_id)
    return links


def _machines(assets: Sequence[MatchKeys]) -> dict[int, int]:
    """For each asset, the first one that is the same machine."""
    by_serial: dict[str, int] = {}
    by_uuid: dict[str, MatchKeys] = {}
    machines: dict[int, int] = {}
    # A row with both keys goes first, since it ties together rows that have one each.
    for asset in sorted(assets, key=lambda it: not (it.serial and it.uuid)):
        same_uuid = by_uuid.get(asset.uuid)
        if asset.serial in by_serial:
            machines[asset.id] = by_serial[asset.serial]
        elif same_uuid and not (same_uuid.serial and asset.serial):
            machines[asset.id] = machines[same_uuid.id]
        else:
            machines[asset.id] = asset.id
        if asset.serial:
            by_serial.setdefault(asset.serial, machines[asset.id])
        if asset.uuid:
            by_uuid.setdefault(asset.uuid, asset)
    firsts: dict[int, int] = {}
    return {asset.id: firsts.setdefault(machines[asset.id], asset.id) for asset in assets}


def _unique_hosts(named: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The host names that only one id has."""
    pairs = set(named)
    counts = Counter(host for host, _ in pairs)
    return {host: owner for host, owner in pairs if host and counts[host] == 1}
