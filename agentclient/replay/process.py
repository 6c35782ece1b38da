"""The replay of one user's history, in a process that has only that user's rights.

The service never parses a user's commands itself, and reads the reply as untrusted input.
"""

import contextlib
import gc
import importlib
import os
import pkgutil
import sys
import threading

import msgspec

from agentclient.agents import registry
from agentclient.install.accounts import Account
from agentclient.install.users import helper_start, user_process
from agentclient.machine import Machine
from agentclient.policy.release import OS, Question
from agentclient.replay.tally import Tally

SECONDS = 600
_NICENESS = 10
_BELOW_NORMAL = 0x4000  # the same on Windows


class _Request(msgspec.Struct):
    os: OS
    root: str  # these two as in `Machine`
    install_home: str
    owner: str
    home: str
    question: Question


def tally_of(machine: Machine, account: Account, question: Question) -> Tally | None:
    """The account's counts. None if its rights cannot be had, or no sound reply comes in time."""
    identity = user_process.identity_of(machine, account)
    if identity is None:
        return None
    request = _Request(machine.os, machine.root, machine.home, account.id, account.home, question)
    command = helper_start.python_command(__name__, *identity)
    with contextlib.suppress(OSError, ValueError, RecursionError):
        line = user_process.exchange(command, msgspec.json.encode(request), SECONDS)
        tally = msgspec.json.decode(line, type=Tally)
        return tally if tally.fits(question) else None
    return None


def main(*identity: str) -> None:
    """Read a request on stdin, and print the tally. `identity` is a uid and a gid, or a SID."""
    from agentclient.replay import counting

    request = msgspec.json.decode(sys.stdin.buffer.readline(), type=_Request)
    # It ends by itself, even if the service has gone meanwhile.
    threading.Timer(SECONDS, os._exit, [1]).start()
    try:
        if identity and request.root:
            _import_all()
        _yield_to_hooks()
        # Each command leaves a little garbage, which is cheapest to collect while it is fresh.
        gc.freeze()
        gc.set_threshold(1_000, 20, 50)
        with user_process.take_rights(*identity)():
            machine = Machine(request.os, request.root, request.install_home)
            tally = counting.count(machine, request.question, request.owner, request.home)
        sys.stdout.buffer.write(msgspec.json.encode(tally) + b"\n")
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def _import_all() -> None:
    """Import what the engine would import late. Under --root, a user may be unable to."""
    for name in ("agentclient.engine", "agentclient.shell"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    for name in ("binascii", "fnmatch", "json", "unicodedata"):
        importlib.import_module(name)
    for agent in (*registry.NAMES, registry.GENERIC):
        registry.load(agent)


def _yield_to_hooks() -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL)
    else:
        os.nice(_NICENESS)
