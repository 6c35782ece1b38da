"""The small files that a home needs so that our wiring does not hinder an agent there.

Each is written only where its user has none, and removed only while it is as we wrote it.
"""

import contextlib
import os
from collections.abc import Callable, Iterable

from agentclient import files, state_files
from agentclient.agents.settings import layout_of
from agentclient.errors import ClientError

_HEADER = "# Written by policyhub, which removes it when it is no longer needed.\n"


def update(helper_dir: str, home: str, agents: Iterable[str], check: Callable[[str], None]) -> None:
    """Write what these agents need in the home, and remove the rest.

    `check` raises for a path that must not be written.
    """
    record = os.path.join(helper_dir, "extra-files.json")
    needed = {
        path: _HEADER + text
        for agent in agents
        for path, text in layout_of(agent).extra_files(home).items()
    }
    # An agent is guarded without these files, so no failure here is a problem of the device.
    with contextlib.suppress(ClientError, OSError):
        written = state_files.load(record, dict[str, str]) or {}
        for path, text in written.items():
            if needed.get(path) != text and files.holds(path, text.encode(), 0o644):
                files.remove(path)
        if needed != written:
            state_files.save(record, needed)
        for path, text in needed.items():
            if not os.path.lexists(path):
                check(path)
                files.write_atomic(path, text.encode())


def withdraw(helper_dir: str) -> None:
    update(helper_dir, "", (), lambda path: None)
