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
from agentclient.install.users.messages import RECEIPT, Order, Receipt
from agentclient.machine import Machine

if sys.platform == "win32":
    from agentclient.install import windows
    from agentclient.install.users import windows_helper_dir

HELPER_SECONDS = 50

# Without a receipt, the order waits for the user's next hook, or the helper gave no valid answer.
Answer: TypeAlias = Receipt | Literal["waiting", "unanswered"]


def desk_of(machine: Machine, account: Account) -> str:
    return machine.state("users", account.id)


def carry_out(machine: Machine, account: Account, order: Order) -> Answer:
    desk = desk_of(machine, account)
    try:
        _open_desk(machine, desk, account)
        identity = _identity(machine, account)
        if identity is None:
            return _leave_for_a_hook(desk, order)
        receipt = reply_limits.decode(
            _ask(helper_start.helper_command(desk, *identity), order), Receipt
        )
    except OSError:
        return "unanswered"
    return receipt if receipt and receipt.order == order.digest else "unanswered"


def _open_desk(machine: Machine, desk: str, account: Account) -> None:
    files.make_dirs(desk, 0o700)
    if sys.platform == "win32":
        if not (machine.root or machine.home):
            windows_helper_dir.open_to(account.id, desk)
    elif os.geteuid() == 0 and os.lstat(desk).st_uid != account.uid:
        os.lchown(desk, account.uid, account.gid)


def _identity(machine: Machine, account: Account) -> list[str] | None:
    """What the helper needs to take on the account's rights. None if it could not."""
    if sys.platform == "win32":
        if machine.root or machine.home:
            return []
        return [account.id] if windows.is_signed_in(account.id) else None
    if os.geteuid() == account.uid:
        return []
    return [str(account.uid), str(account.gid)] if os.geteuid() == 0 else None


def _leave_for_a_hook(desk: str, order: Order) -> Answer:
    """Put the order on the desk, and return what the last helper made of the same one."""
    # On Windows, a lock that the user holds on a file makes anyone else's open of it wait.
    ran = deadlines.run({desk: partial(_exchange, desk, order)}, time.monotonic() + 1)
    receipt = reply_limits.decode(ran.done.get(desk, b""), Receipt)
    if receipt is None or receipt.order != order.digest:
        return "waiting"
    for result in receipt.results:
        result.repaired = False  # It would be told at every round.
    return receipt


def _exchange(desk: str, order: Order) -> bytes:
    with contextlib.suppress(ClientError, OSError):
        if sys.platform == "win32":
            windows_helper_dir.put(desk, helper_start.WAITING, order.encode())
            return windows_helper_dir.read(desk, RECEIPT, reply_limits.MAX_BYTES)
        files.write_atomic(os.path.join(desk, helper_start.WAITING), order.encode())
        return files.read(os.path.join(desk, RECEIPT), reply_limits.MAX_BYTES, follow=False) or b""
    return b""


def _ask(argv: list[str], order: Order) -> bytes:
    """The helper's first line, or nothing if that does not come in time."""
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

    def converse() -> None:
        # Only this thread waits for the process, which even a kill may not end.
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError), process:
            process.stdin.write(order.encode() + b"\n")
            process.stdin.close()
            lines.put(process.stdout.readline(reply_limits.MAX_BYTES + 1))
        lines.put(b"")

    threading.Thread(target=converse, daemon=True).start()
    try:
        return lines.get(timeout=HELPER_SECONDS)
    except queue.Empty:
        return b""
    finally:
        process.kill()
