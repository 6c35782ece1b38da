"""A hook starts the user's helper when the service could not.

The gate imports this module, so it uses built-in modules alone until there is something to do.
"""

from __future__ import annotations

import os
import sys

from agentclient.ledger import spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.machine import Machine

WAITING = "order.json"
TAKEN = "order.taken"
DETACHED = 8 if sys.platform == "win32" else 0  # as `creationflags`: with no console window


def helper_command(*arguments: str) -> list[str]:
    return python_command("agentclient.install.users.helper", *arguments)


def python_command(module: str, *arguments: str) -> list[str]:
    """Calls the module's `main`. It finds modules where this process did, in any environment."""
    path = [folder for folder in sys.path if os.path.isabs(folder)]
    program = f"import sys; sys.path[:] = {path!a}; from {module} import main"
    return [sys.executable, "-I", "-S", "-c", f"{program}; main(*sys.argv[1:])", *arguments]


def start_helper_if_due(machine: Machine) -> None:
    desk = machine.state("users", spool.user_label())
    try:
        # Of several hooks at once, one wins the rename.
        os.replace(os.path.join(desk, WAITING), os.path.join(desk, TAKEN))
        import subprocess

        subprocess.Popen(
            helper_command(desk),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=desk,
            start_new_session=True,
            creationflags=DETACHED,
        )
    except (OSError, ValueError):
        return
