"""The calling user's home, from the OS and not from the environment, which any hook can set."""

from __future__ import annotations

import os
import sys

from agentclient.shell import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.machine import Machine


def home_of(machine: Machine, folder: str = "", hint: str = "") -> str:
    """The calling user's home folder.

    A scratch root has no accounts. There it is the `hint` if that fits, or else the home that
    `folder` lies in.
    """
    if not machine.root:
        return _account_home()
    folder = paths.resolve(folder, "", machine.os) if folder else ""
    if hint and paths.within(folder, hint.rstrip("/")):
        return hint
    if hint.startswith(machine.root + os.sep) and machine.native:
        return hint
    parts = folder.split("/")
    for depth in reversed(range(1, len(parts) - 1)):
        if parts[depth] in ("home", "Users"):
            return "/".join(parts[: depth + 2])
    if hint.startswith(machine.root + os.sep):
        return machine.command_path(hint)
    return hint or _account_home()


def _account_home() -> str:
    try:
        if sys.platform == "win32":
            import winreg

            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Volatile Environment") as key:
                return str(winreg.QueryValueEx(key, "USERPROFILE")[0])
        else:
            import pwd

            return pwd.getpwuid(os.geteuid()).pw_dir
    except (OSError, KeyError):  # An account that the OS does not list, as in some containers.
        return os.path.expanduser("~")
