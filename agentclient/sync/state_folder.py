"""Making the client's state folder, and the lock that lets one round use it at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from agentclient import files
from agentclient.install import system_folders
from agentclient.machine import Machine
from agentclient.sync import failure_report


def prepare(machine: Machine) -> None:
    with failure_report.on_disk_error(machine):
        system_folders.secure_state(machine)
        files.make_dirs(machine.private_dir, 0o700)


@contextmanager
def locked(machine: Machine, *, wait: float = 300) -> Iterator[None]:
    """Keep other rounds out while the block runs."""
    with ExitStack() as stack:
        with failure_report.on_disk_error(machine):
            stack.enter_context(files.Lock(machine.state("private", "sync.lock"), wait=wait))
        yield
