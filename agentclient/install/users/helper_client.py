"""The service's side of the per-user helper.

The service never touches a user's path itself, not even for a stat, and takes from a helper only
one bounded line, within a deadline.
"""

import contextlib
import os
import queue
import subprocess
import sys
import threading
import time
from functools import partial
from typing import Literal, TypeAlias

from agentclient import files
from agentclient.errors import ClientError
from agentclient.install.accounts import Account
from agentclient.install.users import deadlines, helper_start, reply_limits
from agentclient.install.users.messages import REPLY_FILE, HelperReply, HelperRequest
from agentclient.machine import WAITING_REQUEST, Machine

if sys.platform == "win32":
    from agentclient.install import windows
    from agentclient.install.users import windows_helper_dir

HELPER_SECONDS = 50

# Without a reply, the request waits for the user's next hook, or the helper gave no valid answer.
HelperAnswer: TypeAlias = HelperReply | Literal["waiting", "unanswered"]


def send(machine: Machine, account: Account, request: HelperRequest) -> HelperAnswer:
    """Have the account's helper carry out the request, now or at the user's next hook call."""
    helper_dir = machine.helper_dir(account.id)
    try:
        _prepare_helper_dir(machine, helper_dir, account)
        identity = _identity(machine, account)
        if identity is None:
            return _queue_for_next_hook(helper_dir, request)
        reply = reply_limits.decode(
            _run_helper(helper_start.helper_command(helper_dir, *identity), request), HelperReply
        )
    except OSError:
        return "unanswered"
    return reply if reply and reply.request_digest == request.digest else "unanswered"


def _prepare_helper_dir(machine: Machine, helper_dir: str, account: Account) -> None:
    files.make_dirs(helper_dir, 0o700)
    if sys.platform == "win32":
        if not (machine.root or machine.home):
            windows_helper_dir.open_to(account.id, helper_dir)
    elif os.geteuid() == 0 and os.lstat(helper_dir).st_uid != account.uid:
        os.lchown(helper_dir, account.uid, account.gid)


def _identity(machine: Machine, account: Account) -> list[str] | None:
    """What the helper needs to take on the account's rights. None if it could not."""
    if sys.platform == "win32":
        if machine.root or machine.home:
            return []
        return [account.id] if windows.is_signed_in(account.id) else None
    if os.geteuid() == account.uid:
        return []
    return [str(account.uid), str(account.gid)] if os.geteuid() == 0 else None


def _queue_for_next_hook(helper_dir: str, request: HelperRequest) -> HelperAnswer:
    """Leave the request in the helper's folder, and return any reply to the same one."""
    # On Windows, a lock that the user holds on a file makes anyone else's open of it wait.
    ran = deadlines.run({helper_dir: partial(_exchange, helper_dir, request)}, time.monotonic() + 1)
    reply = reply_limits.decode(ran.done.get(helper_dir, b""), HelperReply)
    if reply is None or reply.request_digest != request.digest:
        return "waiting"
    for result in reply.results:
        result.repaired = False  # It would be told at every round.
    if reply.setup:
        reply.setup.repaired = []
    return reply


def _exchange(helper_dir: str, request: HelperRequest) -> bytes:
    """Write the request's file, and read the reply's."""
    with contextlib.suppress(ClientError, OSError):
        if sys.platform == "win32":
            windows_helper_dir.put(helper_dir, WAITING_REQUEST, request.encode())
            return windows_helper_dir.read(helper_dir, REPLY_FILE, reply_limits.MAX_BYTES)
        files.write_atomic(os.path.join(helper_dir, WAITING_REQUEST), request.encode())
        return (
            files.read(os.path.join(helper_dir, REPLY_FILE), reply_limits.MAX_BYTES, follow=False)
            or b""
        )
    return b""


def _run_helper(argv: list[str], request: HelperRequest) -> bytes:
    """Start the helper, and return its first line, or nothing if that does not come in time."""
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

    def exchange() -> None:
        # Only this thread waits for the process, which even a kill may not end.
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError), process:
            process.stdin.write(request.encode() + b"\n")
            process.stdin.close()
            lines.put(process.stdout.readline(reply_limits.MAX_BYTES + 1))
        lines.put(b"")

    threading.Thread(target=exchange, daemon=True).start()
    try:
        return lines.get(timeout=HELPER_SECONDS)
    except queue.Empty:
        return b""
    finally:
        process.kill()
