"""A helper's folder on Windows, made so that it cannot lead the service anywhere else.

Whoever may write to an empty folder can make it a junction, and SYSTEM would follow that with its
own rights, even to a share. Import this on Windows only.
"""

import contextlib
import ctypes
import os
import shutil
import sys

from agentclient import files

assert sys.platform == "win32"

import msvcrt  # noqa: E402

from agentclient.install import windows  # noqa: E402
from agentclient.ledger.windows_owner import check  # noqa: E402

_SERVICE_FOLDER = "service"
_RECORDS = ("user", "project")
_MODIFY, _MODIFY_BUT_NOT_DELETE, _READ_AND_DELETE = "0x1301bf", "0x1201bf", "0x130089"
_READ, _SHARE_ALL, _OPEN_EXISTING, _DO_NOT_FOLLOW = 0x120089, 7, 3, 0x200000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = ctypes.c_ssize_t


def open_to(sid: str, helper_dir: str) -> None:
    """Let the user work in the folder, but not delete it or the subfolder that keeps it filled."""
    service = os.path.join(helper_dir, _SERVICE_FOLDER)
    windows.secure(service, f"{windows.PRIVATE}(A;OIIO;{_READ_AND_DELETE};;;{sid})")
    own = f"(A;;{_MODIFY_BUT_NOT_DELETE};;;{sid})(A;OICIIO;{_MODIFY};;;{sid})"
    windows.secure(helper_dir, windows.PRIVATE + own)


def put(helper_dir: str, name: str, data: bytes) -> None:
    """Write a file where only the service can, and move it over whatever has its name."""
    draft = os.path.join(helper_dir, _SERVICE_FOLDER, name)
    files.write_atomic(draft, data)
    os.replace(draft, os.path.join(helper_dir, name))


def read(helper_dir: str, name: str, limit: int) -> bytes:
    """The start of a file. A link is not followed."""
    path = os.path.join(helper_dir, name)
    handle = _kernel.CreateFileW(
        path, _READ, _SHARE_ALL, None, _OPEN_EXISTING, _DO_NOT_FOLLOW, None
    )
    check(handle != -1, path)
    with open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb") as file:
        return file.read(limit)


def migrate_former_dir(helper_dir: str) -> None:
    """Move in the records from a helper's folder that is named for the home, not for the SID.

    The helper does this with the user's rights, so it cannot take the folder of a namesake.
    """
    users_dir, sid = os.path.split(helper_dir)
    if home := dict(windows.profiles()).get(sid):
        former = os.path.join(users_dir, os.path.basename(home))
        with contextlib.suppress(OSError):
            for name in set(_RECORDS).intersection(os.listdir(former)):
                os.rename(os.path.join(former, name), os.path.join(helper_dir, name))
            shutil.rmtree(former)
