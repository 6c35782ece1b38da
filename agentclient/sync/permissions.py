"""Keeping the files that a hook needs open to every user.

Root can open anything, so this looks at the modes rather than trying.
"""

import os
import stat
import sys
from pathlib import Path

from agentclient.agents.wiring import wirings
from agentclient.install import launcher
from agentclient.ledger import chain
from agentclient.machine import Machine
from agentclient.policy import presence
from agentclient.policy.messages import Problem
from agentclient.sync.state import State

_CODE = "closed-to-users"
_READ, _ENTER = 0o4, 0o1
# Folders on the way that are neither ours nor an agent's, and so not ours to change.
_SYSTEM_FOLDERS = ("etc", "opt", "var", "lib", "Library", "Application Support")


def problems(machine: Machine, device_state: State) -> list[Problem]:
    """Return a problem for each file or folder that keeps users' hooks from working."""
    found = []
    for path, bits in _closed(machine, device_state).items():
        letters = "r" * bool(bits & _READ) + "x" * bool(bits & _ENTER)
        detail = f"Ordinary users' hooks cannot use {path}. As root: chmod o+{letters} '{path}'"
        found.append(Problem(code=_CODE, detail=detail, failing=True))
    return found


def repair(machine: Machine, device_state: State) -> None:
    """Open what is ours or an agent's, and record a gap of unknown size for the time before."""
    closed = _closed(machine, device_state)
    ours = [path for path in closed if path.name not in _SYSTEM_FOLDERS]
    for path in ours:
        bits = _READ | closed[path]
        path.chmod(stat.S_IMODE(path.stat().st_mode) | bits << 3 | bits)
    if ours:
        chain.record_unknown_gap(machine, _CODE)


def _closed(machine: Machine, device_state: State) -> dict[Path, int]:
    """Return each path that users cannot use, with the mode bits that they need."""
    if sys.platform == "win32" or machine.home:
        return {}
    wired = (it for it in wirings() if it.name in presence.wired(device_state.agents))
    agents = [Path(machine.local(it.system_files[machine.os])) for it in wired]
    policy = Path(machine.state("policy"))
    needs = dict.fromkeys(
        [*agents, *map(Path, launcher.parts(machine)), *policy.rglob("[!.]*")], _READ
    )
    needs[Path(machine.launcher)] = _READ | _ENTER
    for path in [*needs, policy / "*"]:
        inside = (it for it in path.parents if str(it).startswith(machine.root + os.sep))
        needs |= dict.fromkeys(inside, _ENTER)
    needs[Path(machine.state_dir)] = _READ | _ENTER
    modes = {path: path.stat().st_mode for path in needs if os.path.exists(path)}
    return {path: needs[path] for path, mode in modes.items() if needs[path] & ~mode}
