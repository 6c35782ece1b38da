"""What this machine says it is, for matching it with the MDM's inventory."""

import functools
import hashlib
import os
import platform
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress

from agentclient.machine import Machine
from agentclient.policy.messages import Identity
from agentclient.sync import wsl


def identify(machine: Machine) -> Identity:
    return _of_root_folder(machine) if machine.root else _this_computer(int(time.time() // 3_600))


def from_smbios(table: bytes) -> tuple[str, str]:
    """The serial and UUID in the System Information structure of an SMBIOS table."""
    while len(table) >= 4:
        kind, length = table[0], table[1]
        end = table.find(b"\0\0", max(length, 4))
        if end < 0:
            break
        if kind == 1 and length >= 24:
            strings = dict(enumerate(table[length:end].split(b"\0"), start=1))
            serial = strings.get(table[7], b"").decode(errors="replace").strip()
            return serial, str(uuid.UUID(bytes_le=table[8:24]))
        table = table[end + 2 :]
    return "", ""


def _of_root_folder(machine: Machine) -> Identity:
    """Return the identity of a client that runs under `--root`.

    A folder is a device of its own, unless it holds the files in which Linux keeps these.
    """
    serial, hardware_uuid = _dmi(machine.root)
    made_up = "ROOT-" + hashlib.sha256(os.fsencode(machine.root)).hexdigest()[:10].upper()
    folder = os.fsencode(os.path.basename(machine.root)).decode(errors="replace")
    return Identity(
        hostname=_line(os.path.join(machine.root, "etc", "hostname")) or folder or made_up,
        os=machine.os,
        serial=serial or made_up,
        hardware_uuid=hardware_uuid,
    )


@functools.lru_cache(maxsize=1)
def _this_computer(_hour: int) -> Identity:
    name = socket.gethostname().encode(errors="replace").decode()
    if sys.platform == "win32":
        version, (serial, hardware_uuid) = platform.version(), _firmware()
    elif sys.platform == "darwin":
        version, (serial, hardware_uuid) = platform.mac_ver()[0], _io_registry()
    else:
        version, (serial, hardware_uuid) = _distribution(), _dmi("/")
        if distribution := wsl.own_distribution():
            # It shares its host's name, and must not be taken for the host.
            name, serial, hardware_uuid = f"{name} (WSL {distribution})", "", ""
    return Identity(
        hostname=name,
        os=Machine().os,
        os_version=version,
        serial=serial,
        hardware_uuid=hardware_uuid,
    )


def _line(path: str) -> str:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.readline(200).strip()
    return ""


def _dmi(root: str) -> tuple[str, str]:
    folder = os.path.join(root, "sys", "class", "dmi", "id")
    return _line(f"{folder}/product_serial"), _line(f"{folder}/product_uuid")


def _distribution() -> str:
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return platform.release()


def _io_registry() -> tuple[str, str]:
    import plistlib

    argv = ["/usr/sbin/ioreg", "-a", "-r", "-d", "1", "-c", "IOPlatformExpertDevice"]
    with suppress(OSError, subprocess.SubprocessError, ValueError, LookupError):
        output = subprocess.check_output(argv, stdin=subprocess.DEVNULL, timeout=20)
        device = plistlib.loads(output)[0]
        return device["IOPlatformSerialNumber"], device["IOPlatformUUID"]
    return "", ""


def _firmware() -> tuple[str, str]:
    table = b""
    if sys.platform == "win32":
        import ctypes

        read = ctypes.WinDLL("kernel32").GetSystemFirmwareTable
        provider = int.from_bytes(b"RSMB")
        buffer = ctypes.create_string_buffer(read(provider, 0, None, 0))
        read(provider, 0, buffer, len(buffer))
        table = buffer.raw[8:]  # after Windows' own header
    return from_smbios(table)
