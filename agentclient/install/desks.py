"""The service's side of the per-user helper: it never opens a user's file with its own rights."""

import contextlib
import os
import subprocess
import sys

from agentclient import files, saved
from agentclient.install import helper, managed, nudge
from agentclient.install.accounts import Account
from agentclient.install.orders import RECEIPT, Order, Receipt
from agentclient.machine import Machine

_HELPER_SECONDS = 60


def desk_of(machine: Machine, account: Account) -> str:
    return machine.state("users", account.name.lower() if sys.platform == "win32" else account.id)


def carry_out(machine: Machine, account: Account, order: Order) -> tuple[Receipt | None, bool]:
    """The receipt, or None while the order waits for a hook; and whether the helper just ran."""
    desk = desk_of(machine, account)
    if receipt := _current_receipt(desk, order):
        return receipt, False
    _open_desk(machine, desk, account)
    waiting = os.path.join(desk, nudge.WAITING)
    ran = _run_as(machine, account, desk, order)
    receipt = saved.load(os.path.join(desk, RECEIPT), Receipt)
    if ran and receipt and receipt.order == order.digest:
        files.remove(waiting)
        return receipt, True
    saved.save(waiting, order, public=True)
    return None, False


def _current_receipt(desk: str, order: Order) -> Receipt | None:
    receipt = saved.load(os.path.join(desk, RECEIPT), Receipt)
    if receipt is None or receipt.order != order.digest:
        return None
    # SYSTEM would sign in to whichever server a path names.
    local = {path: was for path, was in receipt.stamps.items() if set(path[:2]) - set("\\/")}
    return receipt if all(managed.stamp(path) == was for path, was in local.items()) else None


def _open_desk(machine: Machine, desk: str, account: Account) -> None:
    files.make_dirs(desk, 0o700)
    if sys.platform == "win32":
        if not (machine.root or machine.home):
            from agentclient.install import windows

            windows.secure(desk, windows.private_to(account.id))
    elif os.geteuid() == 0 and os.lstat(desk).st_uid != account.uid:
        os.lchown(desk, account.uid, account.gid)


def _run_as(machine: Machine, account: Account, desk: str, order: Order) -> bool:
    acting: contextlib.AbstractContextManager[bool] = contextlib.nullcontext(True)
    if sys.platform == "win32":
        if not (machine.root or machine.home):
            from agentclient.install import windows

            acting = windows.impersonating(account.id)
    elif os.geteuid() != account.uid:
        return os.geteuid() == 0 and _spawn(account, desk, order)
    with acting as able:
        if able:
            helper.carry_out(order, desk)
        return able


def _spawn(account: Account, desk: str, order: Order) -> bool:
    argv = nudge.helper_command(desk, str(account.uid), str(account.gid))
    try:
        done = subprocess.run(
            argv,
            input=order.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
            timeout=_HELPER_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
