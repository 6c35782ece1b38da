"""The service's part of the agent setup: the machine's files, and the work for the helpers."""

import os
from collections.abc import Iterable

from agentclient import files, state_files
from agentclient.hook_files.managed import ManagedFile
from agentclient.install import system_folders
from agentclient.install.agent_setup.planning import Plan, Work
from agentclient.install.agent_setup.writing import SetupWriter
from agentclient.install.outcome import records_dir
from agentclient.machine import Machine


def writer(machine: Machine, gate_files: Iterable[ManagedFile]) -> SetupWriter:
    """The writer of the system's files, or without root of the files that call the gate."""

    def prepare(path: str) -> None:
        if not machine.home:
            system_folders.secure_agent_folder(machine, path)

    return SetupWriter(
        records_dir(machine),
        lambda path: local_path(machine, machine.home, path),
        public=not machine.home,
        hook_file={each.path: each for each in gate_files}.get,
        prepare=prepare,
        other_records=[records_dir(machine)],
    )


def share_out(machine: Machine, plan: Plan, gate_files: Iterable[ManagedFile]) -> tuple[Work, Work]:
    """The service's own work, and that of each user's helper."""
    own_files = {each.path for each in gate_files} if machine.home else set()
    for_helpers = {
        path: it
        for path, it in plan.destinations.items()
        if it.in_home and local_path(machine, machine.home, path) not in own_files
    }
    own = (it for path, it in plan.destinations.items() if path not in for_helpers)
    return plan.work(own), plan.work(for_helpers.values(), probing=True)


def local_path(machine: Machine, home: str, path: str) -> str:
    return os.path.join(home, *path.split("/")[1:]) if path[:2] == "~/" else machine.local(path)


def publish(machine: Machine, work: Work) -> None:
    """Put the helpers' work where they can read it. It is too large to send at every round."""
    path = work_file(machine, work.digest)
    if work.digest and not (os.path.isfile(path) and os.stat(path).st_mode & 0o4):
        state_files.save(path, work, public=True)
    folder = os.path.dirname(path)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name != os.path.basename(path):
            files.remove(os.path.join(folder, name))


def work_file(machine: Machine, digest: str) -> str:
    return machine.state("setup", f"{digest}.json")
