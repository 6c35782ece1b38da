"""Which enrolled device is which line of the inventory. Pure, and linear in both."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_DEFAULT_HOST = re.compile(
    r"localhost|unknown|none|n/a|-|ubuntu|debian|fedora|linux|computer|laptop|desktop|pc"
    r"|i?mac|mac[ -]?(book[ -]?)?(pro|air|mini|studio)?"
)


class Keys(NamedTuple):
    id: int
    serial: str
    uuid: str
    host: str


class Link(NamedTuple):
    device: int | None
    match: str
    duplicate: bool


def host_key(name: str) -> str:
    """Without case or domain, and empty for a name that machines have out of the box."""
    name = name.strip().casefold()
    short = name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0]
    # macOS makes "Sams-MacBook" of the computer name "Sam's MacBook".
    short = re.sub(r"\s+", "-", re.sub(r"['\u2019]", "", short))
    return "" if _DEFAULT_HOST.fullmatch(short) else short[:255]


def join(assets: Sequence[Keys], devices: Iterable[Keys]) -> dict[int, Link]:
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
    free = _unique_hosts(devices)
    listed = _unique_hosts([asset for asset in assets if machines[asset.id] == asset.id])
    for host in free.keys() & listed.keys():
        asset, device = listed[host], free[host]
        # Two real serial numbers that differ are two machines, whatever they are called.
        if device.id not in taken and not (asset.serial and device.serial):
            found.setdefault(asset.id, (device.id, "hostname"))
    links = {}
    for asset_id, machine in machines.items():
        device_id, match = found.get(machine, (None, ""))
        links[asset_id] = Link(device_id, match, duplicate=machine != asset_id)
    return links


def _machines(assets: Sequence[Keys]) -> dict[int, int]:
    """For each asset, the first one that is the same machine."""
    by_serial: dict[str, int] = {}
    by_uuid: dict[str, Keys] = {}
    machines: dict[int, int] = {}
    for asset in assets:
        twin = by_uuid.get(asset.uuid)
        if asset.serial in by_serial:
            machines[asset.id] = by_serial[asset.serial]
        elif twin and not (twin.serial and asset.serial):
            machines[asset.id] = machines[twin.id]
        else:
            machines[asset.id] = asset.id
        if asset.serial:
            by_serial.setdefault(asset.serial, machines[asset.id])
        if asset.uuid:
            by_uuid.setdefault(asset.uuid, asset)
    return machines


def _unique_hosts(rows: Sequence[Keys]) -> dict[str, Keys]:
    counts = Counter(row.host for row in rows)
    return {row.host: row for row in rows if row.host and counts[row.host] == 1}
