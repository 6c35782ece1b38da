"""A process with one user's rights: how the service talks to it, and how it takes them on.

The service takes from it only one bounded line, within a deadline.
"""

import contextlib
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from agentclient.install.accounts import Account
from agentclient.install.users import helper_start, reply_limits
from agentclient.machine import Machine

if sys.platform == "win32":
    from agentclient.install import windows

# Gives the calling thread the user's rights, where the process as a whole does not have them.
AsUser: TypeAlias = Callable[[], contextlib.AbstractContextManager[object]]


def identity_of(machine: Machine, account: Account) -> list[str] | None:
    """What `take_rights` needs for this account. None if a process could not have its rights."""
    if sys.platform == "win32":
        if machine.root or machine.home:
            return []
        return [account.id] if windows.is_signed_in(account.id) else None
    if os.geteuid() == account.uid:
        return []
    return [str(account.uid), str(account.gid)] if os.geteuid() == 0 else None


def take_rights(*identity: str) -> AsUser:
    """Take on the rights of a uid and a gid, or of a SID. With neither, keep this process's."""
    if not identity:
        return contextlib.nullcontext
    if sys.platform == "win32":
        return partial(windows.impersonating, *identity)
    import pwd

    uid, gid = map(int, identity)
    try:
        os.initgroups(pwd.getpwuid(uid).pw_name, gid)
    except KeyError:
        os.setgroups([gid])
    os.setgid(gid)
    os.setuid(uid)
    return contextlib.nullcontext


def exchange(argv: list[str], request: bytes, seconds: float) -> bytes:
    """Start the process, and return its first line, or nothing if that does not come in time."""
    process = subprocess.Popen(
        argv,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=None if sys.platform == "win32" else {},
        start_new_session=True,
        creationflags=helper_start.DETACHED,
    )
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def talk() -> None:
        # Only this thread waits for the process, which even a kill may not end.
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError), process:
            process.stdin.write(request + b"\n")
            process.stdin.close()
            lines.put(process.stdout.readline(reply_limits.MAX_BYTES + 1))
        lines.put(b"")

    threading.Thread(target=talk, daemon=True).start()
    try:
        return lines.get(timeout=seconds)
    except queue.Empty:
        return b""
    finally:
        process.kill()
