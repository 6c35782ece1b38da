"""The service's side of the per-user helper.

The service never touches a user's path itself, not even for a stat.
"""

import contextlib
import os
import sys
import time
from functools import partial
from typing import Literal, TypeAlias

from agentclient import files
from agentclient.errors import ClientError
from agentclient.install.accounts import Account
from agentclient.install.users import deadlines, helper_start, reply_limits, user_process
from agentclient.install.users.messages import REPLY_FILE, HelperReply, HelperRequest
from agentclient.machine import WAITING_REQUEST, Machine

if sys.platform == "win32":
    from agentclient.install.users import windows_helper_dir

HELPER_SECONDS = 50

# Without a reply, the request waits for the user's next hook, or the helper gave no valid answer.
HelperAnswer: TypeAlias = HelperReply | Literal["waiting", "unanswered"]


def send(machine: Machine, account: Account, request: HelperRequest) -> HelperAnswer:
    """Have the account's helper carry out the request, now or at the user's next hook call."""
    helper_dir = machine.helper_dir(account.id)
    try:
        _prepare_helper_dir(machine, helper_dir, account)
        identity = user_process.identity_of(machine, account)
        if identity is None:
            return _queue_for_next_hook(helper_dir, request)
        command = helper_start.helper_command(helper_dir, *identity)
        line = user_process.exchange(command, request.encode(), HELPER_SECONDS)
        reply = reply_limits.decode(line, HelperReply)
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
