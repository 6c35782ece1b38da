import uuid
from pathlib import Path

from agentclient.ledger import spool
from agentclient.machine import Machine
from agentclient.sync import identity, wsl


def test_each_scratch_root_is_a_device_of_its_own(tmp_path):
    one, two = (identity.identify(Machine("macos", str(tmp_path / name))) for name in "ab")
    assert (one.hostname, one.os) == ("a", "macos")
    assert one.serial and two.serial and one.serial != two.serial


def test_serial_and_uuid_are_found_in_an_smbios_table():
    hardware = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    bios = bytes([0, 6, 0, 0, 0, 0]) + b"Vendor\0\0"
    stringless = bytes([32, 5, 0, 0, 0]) + b"\0\0"
    system = bytes([1, 27, 1, 0, 1, 2, 0, 3]) + hardware.bytes_le + bytes(3)
    table = bios + stringless + system + b"Maker\0Model\0 5CD123 \0\0"
    assert identity.from_smbios(table) == ("5CD123", str(hardware))
    assert identity.from_smbios(table[:30]) == ("", "")


def test_a_wsl_distribution_is_uncovered_until_its_client_leaves_a_mark(tmp_path):
    machine = Machine("windows", str(tmp_path))
    spool.prepare(machine)
    Path(wsl.marker(machine.spool_dir, "Debian")).touch()
    assert wsl.uncovered(machine, ["Ubuntu", "debian", "docker-desktop"]) == ["Ubuntu"]
