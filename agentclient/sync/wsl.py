"""WSL distributions, each of which needs a client of its own.

Looking inside one would start its virtual machine. So a client in a distribution leaves an empty
file in the spool folder of the Windows client, which compares those with the registry's list.
"""

import functools
import os
import platform
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from agentclient import files
from agentclient.machine import Machine

_LIST = r"Software\Microsoft\Windows\CurrentVersion\Lxss"
# Container engines keep these for themselves, and nobody works in them.
_APPLIANCES = ("docker-desktop", "rancher-desktop", "podman-machine")


def uncovered(machine: Machine, distributions: Iterable[str] | None = None) -> list[str]:
    if distributions is None:
        distributions = [] if machine.root else _registered()
    return sorted(
        name
        for name in set(distributions)
        if not name.lower().startswith(_APPLIANCES)
        and not os.path.exists(marker(machine.spool_dir, name))
    )


def mark_presence(machine: Machine, *, present: bool) -> None:
    """From inside a distribution, tell the Windows client whether there is a client here."""
    name = "" if machine.root else own_distribution()
    if name and (folder := _translate("-u", r"C:\ProgramData\Policyhub\spool")):
        with suppress(OSError):
            if not present:
                files.remove(marker(folder, name))
            elif not os.path.exists(marker(folder, name)):
                open(marker(folder, name), "xb").close()


def marker(spool_dir: str, distribution: str) -> str:
    return os.path.join(spool_dir, "wsl-" + distribution.lower().encode(errors="replace").hex())


def own_distribution() -> str:
    if sys.platform != "linux" or "microsoft" not in platform.release().lower():
        return ""
    # Services get no WSL_DISTRO_NAME, but the share that holds the root is named after it.
    return _translate("-w", "/").rstrip("\\").rpartition("\\")[2]


@functools.cache
def _translate(direction: str, path: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        argv = ["/bin/wslpath", direction, path]
        output = subprocess.check_output(argv, stdin=subprocess.DEVNULL, timeout=10)
        return output.decode(errors="replace").strip()
    return ""


def _registered() -> list[str]:
    """The distributions of the users who are signed in."""
    names: list[str] = []
    if sys.platform == "win32":
        import winreg

        def children(path: str) -> list[str]:
            with suppress(OSError), winreg.OpenKey(winreg.HKEY_USERS, path) as key:
                return [winreg.EnumKey(key, n) for n in range(winreg.QueryInfoKey(key)[0])]
            return []

        for user in children(""):
            for entry in children(rf"{user}\{_LIST}"):
                path = rf"{user}\{_LIST}\{entry}"
                with suppress(OSError), winreg.OpenKey(winreg.HKEY_USERS, path) as key:
                    names.append(str(winreg.QueryValueEx(key, "DistributionName")[0]))
    return names
