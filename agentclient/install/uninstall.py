"""Uninstalls the client, and restores every file. It needs no server and no policy."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from agentclient import files
from agentclient.errors import ClientError
from agentclient.hook_files.restore_records import managed_paths
from agentclient.install import launcher, layers
from agentclient.install.agent_setup import reporting, service
from agentclient.install.gate_files import gate_files
from agentclient.install.outcome import records_dir
from agentclient.install.users import user_files
from agentclient.machine import Machine
from agentclient.policy.messages import Scope
from agentclient.policy.selection import default_settings

# While it is in the state folder, the service does not enroll again from the MDM's settings.
MARKER = "uninstalled"


class Leftovers(NamedTuple):
    """What could not be undone. A second run tries that again."""

    in_system: list[str]
    in_homes: list[str]


def uninstall(machine: Machine, *, purge: bool = False) -> Leftovers:
    left = Leftovers([], [])
    with layers.lock(machine):
        files.write_atomic(machine.state(MARKER), b"")
        launcher.make_inert(machine)
        state = layers.load_state(machine)
        wired = gate_files(machine, state.scope, default_settings())
        setup = service.writer(machine, (each.file for each in wired))
        left.in_system.extend(reporting.leftovers(setup.withdraw()))
        # An editor that is still open starts its hooks in the file's folder, so that stays. A
        # helper removes the folders that it finds empty, so without root it goes first.
        if machine.home:
            left.in_homes.extend(user_files.withdraw(machine, state))
        left.in_system.extend(_restore_gate_files(machine, keep_folders=True))
        if not machine.home:
            left.in_homes.extend(user_files.withdraw(machine, state))
        if purge and not left.in_system:
            left.in_system.extend(_restore_gate_files(machine, keep_folders=False))
    if purge and not any(left):
        _purge(machine)
    else:
        _clear_state(machine, keep_records=any(left))
    return left


def _restore_gate_files(machine: Machine, *, keep_folders: bool) -> Iterator[str]:
    scopes: tuple[Scope, ...] = ("plugin", "user") if machine.home else ("system",)
    for scope in scopes:
        for gate_file in gate_files(machine, scope, default_settings()):
            # A system file is cleared even if its record is lost. A user's may be the helper's.
            wired = gate_file.layer == "system" and any(
                found.ours for found in gate_file.file.entries()
            )
            try:
                if gate_file.file.is_managed or wired:
                    gate_file.restore(keep_folders=keep_folders)
            except (ClientError, OSError) as error:
                yield str(error)


def _clear_state(machine: Machine, *, keep_records: bool) -> None:
    keep = {machine.state(MARKER), machine.private_dir}
    if keep_records or managed_paths(records_dir(machine)):
        keep.add(records_dir(machine))
    if keep_records:
        keep |= {machine.state("users"), os.path.join(machine.private_dir, "layers.json")}
    for folder in (machine.private_dir, machine.state_dir):
        for path in {os.path.join(folder, name) for name in os.listdir(folder)} - keep:
            _delete(path)


def _purge(machine: Machine) -> None:
    launcher.purge(machine)
    _delete(machine.state_dir)
    _delete(os.path.splitext(machine.launcher)[0] + ".old")
    for folder in (os.path.dirname(machine.launcher), machine.install_dir):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    if os.path.isdir(machine.install_dir):  # The package stays, and so does its service.
        files.write_atomic(machine.state(MARKER), b"")


def _delete(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):  # Windows keeps a file that is open.
            os.unlink(path)
