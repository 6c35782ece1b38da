"""Starts a helper or a worker: the command line, and the start of a helper by a hook call.

A hook call imports this module, so it uses built-in modules alone.
"""

from __future__ import annotations

import os
import sys

from agentclient.ledger import spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.machine import Machine

WAITING_REQUEST = "order.json"
TAKEN_REQUEST = "order.taken"
DETACHED = 8 if sys.platform == "win32" else 0  # as `creationflags`: with no console window


def helper_command(*arguments: str) -> list[str]:
    return python_command("agentclient.install.users.helper", *arguments)


def python_command(module: str, *arguments: str) -> list[str]:
    """A command that calls the module's `main`, and finds modules where this process does."""
    path = [folder for folder in sys.path if os.path.isabs(folder)]
    program = f"import sys; sys.path[:] = {path!a}; from {module} import main"
    return [sys.executable, "-I", "-S", "-c", f"{program}; main(*sys.argv[1:])", *arguments]


def start_helper_if_due(machine: Machine) -> None:
    helper_dir = machine.helper_dir(spool.user_label())
    try:
        # Of several hooks at once, one wins the rename.
        os.replace(
            os.path.join(helper_dir, WAITING_REQUEST), os.path.join(helper_dir, TAKEN_REQUEST)
        )
        import subprocess

        subprocess.Popen(
            helper_command(helper_dir),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=helper_dir,
            start_new_session=True,
            creationflags=DETACHED,
        )
    except (OSError, ValueError):
        return
