"""Starts a helper or a worker: the command line, and the start of a helper by a hook call."""

import os
import subprocess
import sys

from agentclient.machine import WAITING_REQUEST

TAKEN_REQUEST = "order.taken"
DETACHED = 8 if sys.platform == "win32" else 0  # as `creationflags`: with no console window


def helper_command(*arguments: str) -> list[str]:
    return python_command("agentclient.install.users.helper", *arguments)


def python_command(module: str, *arguments: str) -> list[str]:
    """A command that calls the module's `main`, and finds modules where this process does."""
    path = [folder for folder in sys.path if os.path.isabs(folder)]
    # By default the garbage collector would search what is imported many times over.
    prepare = f"import gc, sys; gc.set_threshold(50_000); sys.path[:] = {path!a}"
    program = f"{prepare}; from {module} import main"
    return [sys.executable, "-I", "-S", "-c", f"{program}; main(*sys.argv[1:])", *arguments]


def start_for_waiting_request(helper_dir: str) -> None:
    """Start this user's helper, where the service could not take on their rights to do so."""
    try:
        # Of several hooks at once, one wins the rename.
        os.replace(
            os.path.join(helper_dir, WAITING_REQUEST), os.path.join(helper_dir, TAKEN_REQUEST)
        )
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
